"""What a frame's label is worth. Training and replay weigh frames alike."""

from collections.abc import Iterable
from typing import NamedTuple

from cortexd.model.frames import FEEDBACK, GROUP, WANTED, Case, Frame, Label, Labeller

USEFUL, NOISE, HARM = 2.5, -1.0, -4.0
"""What an offer is worth. Losing a useful one costs more than a needless one does."""
BREAK_EVEN = -NOISE / (USEFUL - NOISE)
"""The chance of being wanted at which an offer starts to pay."""
_TRUST = {Labeller.PERSON: 1.0, Labeller.CONVERSATION: 0.7, Labeller.AGENT: 0.5, Labeller.MODEL: 0.5}
_LEAST_SILENCE = 0.05


class Sample(NamedTuple):
    number: int
    case: Case
    label: Label
    weight: float
    was_offered: bool

    @property
    def is_wanted(self) -> bool:
        return self.label in WANTED

    @property
    def worth(self) -> float:
        """Of offering it."""
        return USEFUL if self.is_wanted else HARM if self.label is Label.HARMFUL else NOISE

    @property
    def is_held_out(self) -> bool:
        """Two in five, by a hash, so that a frame stays on its side from one training to the next."""
        return (self.number * 2654435761 >> 11) % 5 < 2


def weigh(frames: Iterable[Frame]) -> list[Sample]:
    """A silence that nobody spoke of is weak evidence: most misses go unreported, as most offers go unrated.

    So it counts by the share of offers that do get a label.
    """
    own = [frame for frame in frames if frame.label is not Label.PENDING and GROUP not in frame.case.risks]
    offered = [_TRUST[frame.labeller] * (frame.label in FEEDBACK) for frame in own if frame.offered]
    silence = max(sum(offered) / (len(offered) or 1), _LEAST_SILENCE)
    return [
        Sample(f.number, f.case, f.label, silence if f.label is Label.UNMISSED else _TRUST[f.labeller], f.offered)
        for f in own
        # A recall that spoke and yet missed something says nothing on whether to speak.
        if f.label is not Label.UNCLEAR and not (f.offered and f.label is Label.MISSED)
    ]


def by_family(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    found: dict[str, list[Sample]] = {}
    for sample in samples:
        found.setdefault(sample.case.family, []).append(sample)
    return found


def total(samples: Iterable[Sample]) -> float:
    return sum(sample.weight for sample in samples)
