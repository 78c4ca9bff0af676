"""What the recall policy learns from: one frame for each recall that had something to offer. It holds no text."""

from enum import StrEnum
from typing import NamedTuple

HEURISTIC = "heuristic"
RULE, GROUP = "rule", "group"
"""The risks under which no learned policy may overrule the heuristic."""


class Label(StrEnum):
    PENDING = ""
    HELPFUL = "helpful"
    NOISE = "noise"
    HARMFUL = "harmful"
    MISSED = "missed"
    UNMISSED = "unmissed"
    """Recall was silent, and nobody has said that it should not have been."""
    UNCLEAR = "unclear"


FEEDBACK = (Label.HELPFUL, Label.NOISE, Label.HARMFUL, Label.MISSED)
WANTED = (Label.HELPFUL, Label.MISSED)


class Labeller(StrEnum):
    """Lowest first. A label gives way only to one from as high or higher."""

    NOBODY = ""
    CONVERSATION = "conversation"
    MODEL = "model"
    AGENT = "agent"
    PERSON = "person"


class Case(NamedTuple):
    """A turn, as a policy sees it."""

    family: str
    """The prompt's intent, a slash, and the kind of the memory that fits best."""
    features: dict[str, float]
    risks: tuple[str, ...]
    by_heuristic: bool
    """Whether the heuristic would offer it."""


class Frame(NamedTuple):
    number: int
    """That of the recall's proof."""
    at: int
    session: str
    position: int
    """Where the journal stood."""
    case: Case
    offered: bool
    score: float
    """How well the best memory fitted."""
    policy: str
    evidence: tuple[str, ...]
    """The ids that were offered, or would have been."""
    label: Label = Label.PENDING
    labeller: Labeller = Labeller.NOBODY
