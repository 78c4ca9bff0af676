"""Runs two policies over the same stored cases. Pure."""

import math
from typing import NamedTuple

from cortexd.learning.evidence import Sample, total
from cortexd.model.frames import Label
from cortexd.turn.snapshot import Snapshot, offers

_LATEST, _FEWEST, _SURELY_WORSE, _MOST_HARM = 80, 10, -2.5, 3


class Outcome(NamedTuple):
    """What a policy would have offered, by the frames' weights."""

    useful: float
    noise: float
    harm: float


class Edge(NamedTuple):
    """How one policy does against another where they differ."""

    gain: float
    sureness: float
    """The gain in standard errors."""
    differing: int


def outcome(snapshot: Snapshot | None, samples: list[Sample]) -> Outcome:
    offered = [sample for sample in samples if offers(snapshot, sample.case)]
    useful, harm = total(s for s in offered if s.is_wanted), total(s for s in offered if s.label is Label.HARMFUL)
    return Outcome(*(round(weight, 1) for weight in (useful, abs(total(offered) - useful - harm), harm)))


def differing(one: Snapshot | None, other: Snapshot | None, samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if offers(one, sample.case) != offers(other, sample.case)]


def edge(one: Snapshot | None, other: Snapshot | None, samples: list[Sample]) -> Edge:
    gains = [s.weight * s.worth * (1 if offers(one, s.case) else -1) for s in differing(one, other, samples)]
    return Edge(sum(gains), sum(gains) / (math.hypot(*gains) or 1), len(gains))


def skill(snapshot: Snapshot, unseen: list[Sample]) -> float:
    """In standard errors: how far its chances go with what was wanted. Near 0 if feedback is random.

    Offers and silences are taken apart, since they are not labelled alike.
    """
    products = []
    for side in ([sample for sample in unseen if sample.was_offered is was] for was in (True, False)):
        chances, weight = [snapshot.chance(sample.case) for sample in side], total(side) or 1
        usual = sum(sample.weight * chance for sample, chance in zip(side, chances, strict=True)) / weight
        wanted = total(sample for sample in side if sample.is_wanted) / weight
        products += [
            s.weight * (chance - usual) * (s.is_wanted - wanted) for s, chance in zip(side, chances, strict=True)
        ]
    return sum(products) / (math.hypot(*products) or 1)


def regression(active: Snapshot, other: Snapshot | None, live: list[Sample]) -> str:
    """In what way it has of late done worse than the other would have; "" if it has not."""
    latest = differing(active, other, live)[-_LATEST:]
    opened = [sample for sample in latest if offers(active, sample.case)]
    harm = total(sample for sample in opened if sample.label is Label.HARMFUL)
    if harm >= _MOST_HARM and harm > total(sample for sample in opened if sample.is_wanted):
        return f"{harm:.0f} of the offers that only it made were harmful"
    # Needs change, so a bad run counts even after a good one.
    for run in (latest[-_LATEST // 4 :], latest[-_LATEST // 2 :], latest):
        if len(run) >= _FEWEST and edge(active, other, run).sureness <= _SURELY_WORSE:
            missed = sum(sample.is_wanted and not offers(active, sample.case) for sample in run)
            needless = sum(not sample.is_wanted and offers(active, sample.case) for sample in run)
            return (
                f"of the last {len(run)} turns on which they differ, it missed {missed} and spoke in vain on {needless}"
            )
    return ""
