"""What the patterns found in a message. A signal says what a sentence does, not what that means."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Act(StrEnum):
    """docs/patterns.md says what each one means and which labels it takes."""

    TOPIC = "topic"
    SHIFT = "shift"
    REQUEST = "request"
    FAULT = "fault"
    QUESTION = "question"
    CHATTER = "chatter"
    ANAPHORA = "anaphora"
    NARRATE = "narrate"
    PROPOSE = "propose"
    ACCEPT = "accept"
    REJECT = "reject"
    PICK = "pick"
    CHOOSE = "choose"
    DECISION = "decision"
    ASSIGN = "assign"
    REVERSE = "reverse"
    DEFER = "defer"
    REASON = "reason"
    NEGATION = "negation"
    CLAIM = "claim"
    PENDING = "pending"
    THANKS = "thanks"
    CLOSE = "close"
    DROP = "drop"
    REOPEN = "reopen"
    WAIT = "wait"
    ARRIVE = "arrive"
    PROMISE = "promise"
    DUE = "due"
    LIMIT = "limit"
    KEPT = "kept"
    RULE = "rule"
    ONCE = "once"
    NOTED = "noted"
    MOOD = "mood"
    IMPACT = "impact"
    FACT = "fact"
    CHANGE = "change"
    STANDS = "stands"
    DISOWN = "disown"
    WITHHOLD = "withhold"
    FILED = "filed"
    RECOLLECT = "recollect"
    INQUIRE = "inquire"
    RESERVE = "reserve"
    DISPUTE = "dispute"
    OMIT = "omit"
    GENERAL = "general"
    ATTEMPT = "attempt"
    UNDECIDED = "undecided"
    OCCASION = "occasion"
    MISHAP = "mishap"
    STEP = "step"


class Signal(NamedTuple):
    act: Act
    pattern: str
    matched: str
    subject: str = ""
    """What the pattern's `subject` group caught, in the speaker's spelling."""
    label: str = ""
    """Which sort of its act, such as which mood."""
    vetoed_by: str = ""
    start: int = 0
    """Where the cue stands in the sentence."""


@dataclass(slots=True)
class Sentence:
    text: str
    index: int
    line: int
    label: str
    """The number or letter of its list entry; "-" under a bullet."""
    heading: bool
    terms: tuple[str, ...]
    signals: dict[Act, Signal] = field(default_factory=dict)
    """For each act, the first pattern that fired."""
    trace: list[Signal] = field(default_factory=list)
    """Every match that was found, vetoed or not."""

    def does(self, *acts: Act) -> bool:
        return not self.signals.keys().isdisjoint(acts)

    def sort_of(self, act: Act) -> str | None:
        """The label of its signal for `act`; None if it has no such signal."""
        return self.signals[act].label if act in self.signals else None


@dataclass(slots=True)
class Analysis:
    sentences: list[Sentence]
    rows: list[str]
    """Of its tables, without their heads. They are not analysed, but can be options."""
    acts: frozenset[Act] = field(init=False, repr=False)
    """All that its sentences do."""

    def __post_init__(self) -> None:
        self.acts = frozenset([act for sentence in self.sentences for act in sentence.signals])
