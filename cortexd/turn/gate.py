"""Puts a turn to the learned policy. It can only say whether recall speaks: what may be said is authority's matter."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cortexd.model.frames import GROUP, HEURISTIC, RULE, Case
from cortexd.model.items import Kind
from cortexd.settings.schema import Mode
from cortexd.store.policies import Policies, Stage
from cortexd.turn.authority import STALE, Occasion, Verdict
from cortexd.turn.candidates import Candidate
from cortexd.turn.policy import Need
from cortexd.turn.snapshot import Snapshot, read_snapshot

SERVING_MODES = ("gated", "manual")


class Loaded(NamedTuple):
    name: str = HEURISTIC
    snapshot: Snapshot | None = None


def load(policies: Policies, stage: Stage) -> Iterator[Loaded]:
    """Newest first, without those whose snapshot is missing or damaged. The caller holds a transaction."""
    found = (Loaded(one.name, read_snapshot(policies.snapshot(one))) for one in policies.in_use() if one.stage is stage)
    return (one for one in found if one.snapshot)


def serving(policies: Policies, mode: Mode) -> tuple[Loaded, Loaded | None]:
    """What serves, and the candidate in its shadow. The caller holds a transaction."""
    active = next(load(policies, Stage.PROMOTED), None) if mode in SERVING_MODES else None
    return active or Loaded(), None if mode == "collect" else next(load(policies, Stage.SHADOW), None)


def describe(
    allowed: Sequence[tuple[Candidate, Verdict]], need: Need, occasion: Occasion, intent: str, by_heuristic: bool
) -> Case:
    """`allowed` is not empty, and comes best first."""
    candidates = [candidate for candidate, _ in allowed]
    best, terms = candidates[0], {term for sentence in occasion.sentences for term in sentence.terms}
    features = {
        "fit against the floor": _log(best.score / best.fit.floor),
        "shared words": _log(best.fit.words),
        "shared situation": min(best.fit.situation, 1.5),
        "likeness of meaning": min(best.fit.meaning, 1.5),
        "length of the prompt": _log(len(terms) / 6),
        "number of candidates": _log(len(candidates)) / 2,
        need.reason: 1,
    }
    risks = {
        RULE: any(one.item.kind is Kind.RULE for one in candidates),
        GROUP: bool(occasion.group),
        "stale": any(verdict in STALE for _, verdict in allowed),
        "agent's word": best.item.by_agent,
    }
    return Case(
        f"{intent}/{'message' if best.is_quote else best.item.kind}",
        {name: round(value, 2) for name, value in features.items() if value},
        tuple(name for name, is_there in risks.items() if is_there),
        by_heuristic,
    )


def _log(value: float) -> float:
    return max(min(math.log(max(value, 1e-9)), 1.5), -1.5)
