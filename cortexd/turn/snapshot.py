"""A learned policy: weights that give the chance that memory is wanted, and a threshold for each family it knows."""

import json
import math
from functools import lru_cache
from typing import NamedTuple

from cortexd.model.frames import GROUP, RULE, Case

FORMAT = 1


class Family(NamedTuple):
    threshold: float
    support: float
    """The weight of the frames that it was learned from."""


class Snapshot(NamedTuple):
    weights: dict[str, float]
    families: dict[str, Family]

    def chance(self, case: Case) -> float:
        weight = self.weights.get
        return sigmoid(sum(weight(name, 0) * value for name, value in inputs(case).items()))

    def decide(self, case: Case) -> bool | None:
        """Whether to offer. None if it abstains, as it must in a group, and where a standing rule would be lost."""
        is_protected = GROUP in case.risks or (RULE in case.risks and case.by_heuristic)
        if is_protected or (family := self.families.get(case.family)) is None:
            return None
        return self.chance(case) >= family.threshold

    def to_bytes(self) -> bytes:
        families = {name: family._asdict() for name, family in sorted(self.families.items())}
        document = {"format": FORMAT, "families": families, "weights": dict(sorted(self.weights.items()))}
        return json.dumps(document, indent=1, ensure_ascii=False).encode()


def offers(snapshot: Snapshot | None, case: Case) -> bool:
    """What recall does under a snapshot, or with None under the heuristic."""
    decision = snapshot.decide(case) if snapshot else None
    return case.by_heuristic if decision is None else decision


def inputs(case: Case) -> dict[str, float]:
    intent, _, kind = case.family.partition("/")
    named = ("bias", f"intent {intent}", f"kind {kind}", f"family {case.family}", *(f"risk {r}" for r in case.risks))
    return dict.fromkeys(named, 1.0) | {"the heuristic offers": float(case.by_heuristic)} | case.features


def sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-max(min(odds, 30), -30)))


@lru_cache(maxsize=32)
def read_snapshot(data: bytes | None) -> Snapshot | None:
    """None unless it is valid."""
    try:
        document = json.loads(data or b"")
        weights = {name: float(weight) for name, weight in document["weights"].items()}
        families = {
            name: Family(float(f["threshold"]), float(f["support"])) for name, f in document["families"].items()
        }
        is_sound = all(map(math.isfinite, weights.values())) and all(0 <= f.threshold <= 1 for f in families.values())
        return Snapshot(weights, families) if is_sound and document["format"] == FORMAT else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
