"""What the patterns found in a message. A signal says what a sentence does, not what that means."""

from dataclasses import dataclass, field
from enum import StrEnum


class Act(StrEnum):
    DECISION = "decision"
    CLOSE = "close"
    WAIT = "wait"
    TOPIC = "topic"
    REASON = "reason"
    MOOD = "mood"
    IMPACT = "impact"


@dataclass(frozen=True, slots=True)
class Signal:
    act: Act
    pattern: str
    matched: str
    subject: str = ""
    """What the pattern's `subject` group caught, in the speaker's spelling."""
    label: str = ""
    """Which mood, or which level of impact."""
    vetoed_by: str = ""


@dataclass(slots=True)
class Sentence:
    text: str
    index: int
    line: int
    label: str
    """The number or letter of its list entry; "-" under a bullet."""
    heading: bool
    signals: dict[Act, Signal] = field(default_factory=dict)
    """For each act, the first pattern that fired."""
    trace: list[Signal] = field(default_factory=list)
    """Every match that was found, vetoed or not."""


@dataclass(slots=True)
class Analysis:
    sentences: list[Sentence]
    pasted: list[str]
