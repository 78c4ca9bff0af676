"""What memory keeps. All of it is derived from the journal."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from cortexd.model.events import USER, Event

MESSAGE = "m"
"""With its position in the journal, a message's id."""
REMEMBERED, IMPORTED, FROM_A_NOTE, BY_ITS_PLACE = "remember", "import", "note", "dialogue"
"""What made an item, if no pattern did: that command, another tool's file, a note, or its place in the dialogue."""
PUT_RIGHT = "slip"
"""Or words such as "sorry, 120", from the item that they put right."""
BY_ITS_WORDING = "wording"
"""Or its likeness to how facts are stated."""
BY_THE_MODEL = "llm"
TEXT_CHARS = 240
"""The longest text of an item."""
CLAIMED = "claimed"
"""Marks a thread that only the agent has called done."""
PRIORITIES = ("low", "medium", "high", "critical")
MOODS = ("neutral", "frustrated", "excited", "tense", "productive", "exploratory")


class Kind(StrEnum):
    THREAD = "thread"
    DECISION = "decision"
    WAIT = "wait"
    COMMITMENT = "commitment"
    RULE = "rule"
    FACT = "fact"


LASTING = (Kind.DECISION, Kind.RULE, Kind.FACT)
"""The kinds that hold until they are replaced."""


class Status(StrEnum):
    OPEN = "open"
    """Of a decision, a rule or a fact: in force."""
    CLOSED = "closed"
    SUPERSEDED = "superseded"
    DOUBTFUL = "doubtful"
    """Not shown unless it is confirmed, as a correction is by being made again."""
    RETRACTED = "retracted"
    """Taken back in the light of what came next. Never shown."""
    DISMISSED = "dismissed"
    """A person has called it a false detection."""
    MERGED = "merged"
    """Its id is an alias of `superseded_by`."""
    RETIRED = "retired"
    """Its only source was a line in the notes, which has been deleted."""
    QUARANTINED = "quarantined"
    """Of a message that stands in for an item. Nothing is made of it until a person reinstates it."""


SHOWN = (Status.OPEN, Status.CLOSED, Status.SUPERSEDED)


class Scope(StrEnum):
    SESSION = "session"
    PROJECT = "project"
    AGENT = "agent"
    GLOBAL = "global"


class Item(NamedTuple):
    id: str
    kind: Kind
    text: str
    """A thread's title; otherwise what was decided, promised, laid down or is waited for."""
    created: int
    updated: int
    who: str
    made_by: str
    """The pattern or command."""
    sources: tuple[int, ...]
    """Journal positions: the first message, and the latest ones."""
    audience: str = ""
    status: Status = Status.OPEN
    detail: str = ""
    """Where a thread stands; a decision's reason; a rule's kind; the message behind a commitment; a fact's subject."""
    confidence: float = 1.0
    priority: str = "medium"
    mood: str = "neutral"
    terms: tuple[str, ...] = ()
    """Stems by which later messages find it."""
    context: tuple[str, ...] = ()
    """Weaker ones: what else was said in a thread, the options that a decision passed over, or a fact's heading."""
    subject: tuple[str, ...] = ()
    """Those of a thread's title, or of what a decision is expressly for."""
    marks: tuple[str, ...] = ()
    """What happened last in a thread; whether a decision or a rule is negative."""
    next_step: str = ""
    due: int = 0
    """The end of a commitment's day, or of the last day for which a decision, a rule or a fact was meant."""
    thread: str = ""
    links: tuple[str, ...] = ()
    """A thread's latest decisions, waits and commitments."""
    noted: tuple[str, ...] = ()
    """The decisions that an imported thread listed, which are plain strings."""
    superseded_by: str = ""
    tags: tuple[str, ...] = ()
    scope: Scope = Scope.AGENT
    place: str = ""
    """The session or the folder that its scope means."""
    by_agent: bool = False
    """Whether only the agent vouches for it, and no person."""
    amended: int = 0
    """The journal position of the last event other than a message that changed it."""
    edited: int = 0
    """That of the last correction by command."""
    pinned: tuple[str, ...] = ()
    """The fields that were set by hand, which nothing else may change."""
    undo: tuple[str, ...] = ()
    """While it is dismissed or retired: the items that it had replaced, in the first case after its former status."""
    lines: tuple[str, ...] = ()
    """The keys of the lines in the notes that say it."""
    lines_gone: tuple[str, ...] = ()
    promoted: bool | None = None
    """Whether it stands in MEMORY.md. False once a person has taken it out."""
    policy: int = 0
    """Its number there, if it is a gating policy."""
    hints: str = ""
    """A model's guess at the words of prompts that it bears on. They are searched, and never offered."""
    relabelled_after: int | None = None
    """While the last correction set only its tags or its priority: the position of the last other one, or 0."""
    doubted: int = 0
    """The position of a message that may have changed it, and has since aged out."""

    @property
    def affirmed(self) -> int:
        """The position of the last correction that stands for its words. A new tag or priority does not."""
        return self.edited if self.relabelled_after is None else self.relabelled_after

    @property
    def until(self) -> int:
        """The end of the time for which it was meant, or 0."""
        return self.due if self.kind in LASTING else 0

    def has_ended(self, as_of: int) -> bool:
        return 0 < self.until < as_of

    @property
    def is_a_message(self) -> bool:
        """Whether it only stands in for an item. Nothing has made such a one."""
        return not self.made_by

    @property
    def owner(self) -> str:
        """Whom or what a fact is of, where its text does not say: a note's heading, or an import's subject."""
        return self.detail.partition(": ")[0] if self.kind is Kind.FACT and self.context else ""

    def rests_on_a_guest(self, event: Callable[[int], Event]) -> bool:
        """Whether it was first said by another than the owner, and the owner has not said or corrected it since."""
        if self.edited or event(self.sources[0]).owner is not False:
            return False
        return not any(said.role == USER and said.owner is not False for said in map(event, self.sources[1:]))

    def to_json(self) -> dict[str, Any]:
        """Defaults are left out, and so are part of the stored format."""
        return {name: value for name, value in zip(self._fields, self, strict=True) if value != _DEFAULTS.get(name)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Item":
        plain: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        for name, sort in (("kind", Kind), ("status", Status), ("scope", Scope)):
            if name in plain:
                plain[name] = sort(plain[name])
        return cls(**plain)


_DEFAULTS = Item._field_defaults


@dataclass(slots=True)
class Overview:
    """The state of one agent's conversation as a whole."""

    messages: int = 0
    last_event_at: int = 0
    last_message_at: int = 0
    last_message_seq: int = 0
    session: str = ""
    """The one with the newest message."""
    feed: str = ""
    mood: str = "neutral"
    snapshot_seq: int = 0
    snapshot_at: int = 0
    snapshot_session: str = ""
    snapshot_reason: str = ""
