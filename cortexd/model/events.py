"""What the journal holds, and the batches in which it arrives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from cortexd.model.attempts import QUARANTINED, Spans

DEFAULT_AGENT = "main"
USER = "user"
ASSISTANT = "assistant"
GAP = "[…]"
"""Stands for a forgotten sentence. It is a sentence itself, so that those after it keep their places and ids."""
PROBLEMS_NAMED = 100


class EventType(StrEnum):
    MESSAGE = "message"
    TOOL = "tool"
    RUN_END = "run_end"
    SESSION_START = "session_start"
    SESSION_END = "session_end"
    BEFORE_COMPACTION = "before_compaction"
    AFTER_COMPACTION = "after_compaction"
    RESET = "reset"
    # The rest are made by cortexd and are not accepted from outside.
    SNAPSHOT = "snapshot"
    IMPORT = "import"
    NARRATION = "narration"
    """The session's last message, stored as a reply, turned out to precede a tool call."""
    FINDINGS = "findings"
    """What a model proposed after reading some of the session's messages."""
    REMEMBER = "remember"
    EDIT = "edit"
    NOTE = "note"
    NOTES_CHANGED = "notes_changed"
    ERASED = "erased"
    """Forgotten or aged out. Its identity stays, so that it is not stored again."""


OUTSIDE_TYPES = frozenset(list(EventType)[: list(EventType).index(EventType.SNAPSHOT)])
COUNTED = (EventType.MESSAGE, EventType.REMEMBER)
"""What a tally calls messages."""
LOSS_OF_CONTEXT = (EventType.BEFORE_COMPACTION, EventType.AFTER_COMPACTION, EventType.RESET, EventType.SESSION_END)


@dataclass(slots=True)
class Event:
    type: EventType = EventType.MESSAGE
    role: str = ""
    sender: str = ""
    text: str = ""
    session: str = ""
    agent: str = ""
    id: str = ""
    """Unique within the session."""
    host_id: str = ""
    """Unique anywhere: the same turn carries it on every route from its host."""
    stated_at: int | None = None
    """The time that the record itself gave."""
    at: int = 0
    """The time that counts: `stated_at`, filled in or clamped once on arrival."""
    narration: bool | None = False
    """None while only the next record can tell."""
    chat: str = "direct"
    channel: str = ""
    room: str = ""
    """Names a group chat across its sessions."""
    cwd: str = ""
    owner: bool | None = None
    data: dict[str, Any] = field(default_factory=dict)
    feed: str = ""
    """The route it came by. One turn can arrive once on each."""
    position: int = 0
    """Grows through one reading of a source; tells a repeated line from a redelivered one."""
    written: int | None = None
    """If it was not seen to arrive: when it was put into its source."""
    is_of_project: bool = False
    """Whether its agent is named after its working folder."""
    began_in: str = ""
    """For such an agent, the folder in which its session began."""
    is_quarantined: bool = False
    """Whether this is only a stand-in, without the event's words."""
    is_present: bool = False
    """It happened just now, though the store holds later times: the clock has been set back."""

    def without(self, held: Spans | None) -> "Event":
        """As it is shown while that much of it is in quarantine."""
        if held is None:
            return self
        if not held:
            return replace(self, text=QUARANTINED, sender="", is_quarantined=True)
        edges = [0, *(edge for span in held for edge in span), len(self.text)]
        return replace(
            self, text=QUARANTINED.join(self.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        )

    @property
    def is_a_guests(self) -> bool:
        """Whether another person said it where the owner's own memory is kept. A group has a memory of its own."""
        return self.owner is False and not self.audience

    @property
    def audience(self) -> str:
        """Who heard it: a group's name, or "" for the agent's owner alone."""
        return (self.room or self.session) if self.chat == "group" else ""

    @property
    def speaker(self) -> str:
        return self.sender or self.role


@dataclass(frozen=True, slots=True)
class Problem:
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Cursor:
    """How far a source was read. Of the copies in several agents' stores, the highest `turn` holds."""

    name: str
    turn: int
    state: dict[str, Any]
    fed: dict[str, int] = field(default_factory=dict)
    """The store that each agent had when the source fed it."""
    is_void: bool = False
    """One of those stores is gone or is another now, so the source must be read again."""


@dataclass(slots=True)
class Batch:
    """What one read of a source gave. It is stored whole or not at all."""

    source: str
    reading: str
    """Changes whenever the source is read again from its start."""
    rereadable: bool = True
    """False where a second reading brings new events, not the old ones again."""
    events: list[Event] = field(default_factory=list)
    cursor: Cursor | None = None
    keeper: str = ""
    """The agent whose store takes the cursor if there are no events."""
    live_from: int | None = 0
    """What was written before then is old history, which no model is given unasked. None if all of it is."""
    has_forks: bool = False
    """Whether one session of this source can begin as a copy of another."""
    recognised: int = 0
    skipped: int = 0
    rejected: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def is_live(self, event: Event) -> bool:
        return self.live_from is not None and (event.written is None or event.written >= self.live_from)

    def keep(self, is_wanted: Callable[[Event], bool]) -> None:
        """Count the other events as skipped."""
        self.skipped += sum(event.type in COUNTED and not is_wanted(event) for event in self.events)
        self.events = list(filter(is_wanted, self.events))

    def tally(self, stored: int) -> "Tally":
        messages = sum(event.type in COUNTED for event in self.events)
        problems = [str(problem) for problem in (self.rejected + self.warnings)[:PROBLEMS_NAMED]]
        return Tally(stored, messages - stored, self.skipped, len(self.rejected), problems)


@dataclass(slots=True)
class Tally:
    messages: int = 0
    """Newly stored."""
    duplicates: int = 0
    skipped: int = 0
    """Records that hold no conversation: tool output, heartbeats, bookkeeping."""
    rejected: int = 0
    problems: list[str] = field(default_factory=list)
    """The place and cause of the first rejections and warnings."""

    def add(self, other: "Tally") -> None:
        self.messages += other.messages
        self.duplicates += other.duplicates
        self.skipped += other.skipped
        self.rejected += other.rejected
        self.problems += other.problems[: PROBLEMS_NAMED - len(self.problems)]
