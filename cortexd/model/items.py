"""What memory keeps. All of it is derived from the journal."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

PRIORITIES = ("low", "medium", "high", "critical")
MOODS = ("neutral", "frustrated", "excited", "tense", "productive", "exploratory")


class Kind(StrEnum):
    THREAD = "thread"
    DECISION = "decision"
    WAIT = "wait"


class Status(StrEnum):
    OPEN = "open"
    """Of a decision: in force."""
    CLOSED = "closed"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    """Found in what then proved to be narration. Never shown."""


class Item(NamedTuple):
    id: str
    kind: Kind
    text: str
    """A thread's title; otherwise what was decided or is waited for."""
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
    """A thread's summary, a decision's reason."""
    priority: str = "medium"
    mood: str = "neutral"
    terms: tuple[str, ...] = ()
    """Stems by which later messages find it."""
    thread: str = ""
    links: tuple[str, ...] = ()
    """A thread's latest decisions and waits."""
    noted: tuple[str, ...] = ()
    """The decisions that an imported thread listed, which are plain strings."""
    superseded_by: str = ""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Item":
        plain = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
        item = cls(**plain)  # type: ignore[arg-type]
        return item._replace(kind=Kind(item.kind), status=Status(item.status))


@dataclass(slots=True)
class Overview:
    """The state of one agent's conversation as a whole."""

    messages: int = 0
    last_event_at: int = 0
    last_message_at: int = 0
    session: str = ""
    """The one with the newest message."""
    feed: str = ""
    mood: str = "neutral"
    snapshot_seq: int = 0
    snapshot_at: int = 0
    snapshot_session: str = ""
    snapshot_reason: str = ""
