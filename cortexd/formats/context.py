"""What a format must remember from one record to the next. It is saved with the source's cursor."""

from dataclasses import dataclass, field
from typing import TypeVar

from cortexd.model.events import Event, EventType
from cortexd.text.failures import describe_failure

_KEPT = 64
V = TypeVar("V")


@dataclass(slots=True)
class Context:
    """Holds names and hashes only, never conversation text."""

    format: str = ""
    session: str = ""
    cwd: str = ""
    began_in: str = ""
    last_stated_at: int | None = None
    position: int = 0
    muted: dict[str, bool] = field(default_factory=dict)
    """Sessions in which the assistant is answering a machine."""
    rooms: dict[str, str] = field(default_factory=dict)
    """Sessions whose last prompt came from a group."""
    guests: dict[str, bool] = field(default_factory=dict)
    """OpenClaw: for each peer's session, whether its last prompt was not the owner's."""
    calls: dict[str, str] = field(default_factory=dict)
    """Tool names by call id, until the result comes."""
    unsure: bool = False
    """Whether the last message may yet prove to be narration."""
    queue: list[list[str]] = field(default_factory=list)
    """Claude Code: hash and state of what was typed while the agent worked."""
    replay: str = ""
    """Codex: why records are being passed over."""
    started_at: int | None = None

    def call(self, call_id: str, name: str) -> list[Event]:
        """Note a tool call. Returns the mark for the message before it, if that is owed one."""
        remember(self.calls, call_id[:200], name[:200])
        return [Event(EventType.NARRATION, id=call_id and f"before:{call_id}")] if self.unsure else []

    def result(self, call_id: str, ok: bool | None, name: str = "", output: str = "") -> Event:
        name = self.calls.pop(call_id[:200], "") or name
        return Event(EventType.TOOL, id=call_id and f"tool:{call_id}", data=tool_data(name, ok, output))


def tool_data(name: str, ok: bool | None, output: str) -> dict[str, object]:
    return {"name": name[:200], "ok": ok, **(describe_failure(output) if ok is False else {})}


def remember(table: dict[str, V], key: str, value: V) -> None:
    """Set a key in a table that forgets its oldest entries."""
    table.pop(key, None)
    table[key] = value
    if len(table) > _KEPT:
        del table[next(iter(table))]
