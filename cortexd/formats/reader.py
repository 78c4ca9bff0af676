"""Recognises each record's format and turns it into clean, redacted, dated events."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import lru_cache

from cortexd.formats import chat, claude_code, codex, eventstore, extracted, native, openclaw
from cortexd.formats.context import Context, remember
from cortexd.formats.envelopes import cut_own_blocks, unwrap_prompt, unwrap_reply
from cortexd.formats.fields import Fields, read_fields
from cortexd.formats.framing import Record
from cortexd.model.errors import RecordError
from cortexd.model.events import ASSISTANT, COUNTED, USER, Batch, Event, EventType, Problem
from cortexd.text.clean import clean_text, storable
from cortexd.text.digest import short_digest
from cortexd.text.redact import redact
from cortexd.text.timestamps import parse_timestamp

_FORMATS: dict[str, tuple[Callable[[Fields, Context], bool], Callable[[Fields, Context], list[Event]]]] = {
    "eventstore": (eventstore.recognises, eventstore.read),
    "codex": (codex.recognises, codex.read),
    "claude-code": (claude_code.recognises, claude_code.read),
    "openclaw": (openclaw.recognises, openclaw.read),
    "extracted": (extracted.recognises, extracted.read),
    "event": (native.recognises, native.read),
}
_GATEWAY = ("openclaw", "eventstore")
_PER_PROJECT = ("codex", "claude-code")
_TIME_KEYS = ("timestamp", "ts", "createdat", "time")
_CLOCK_SKEW_MS = 5000
_NAME_CHARS = 300


@dataclass(slots=True)
class Reader:
    """Reads one source from front to back."""

    zone: tzinfo
    transport: str
    """file, nats, http or library."""
    session: str = "default"
    agent: str = ""
    """For records that name none."""
    project_agent: Callable[[str], str] | None = None
    """Names the agent after a working folder, for hosts that keep one memory per project."""
    context: Context = field(default_factory=Context)

    def read(self, record: Record, place: str, batch: Batch, now: int, *, history: bool = False) -> None:
        """Add what `record` holds to `batch`. In `history`, a record without a time is as old as the last."""
        try:
            if record.fault:
                raise RecordError(record.fault)
            fields = openclaw.unwrap_row(eventstore.unwrap_capture(read_fields(record.value)))
        except RecordError as error:
            batch.rejected.append(Problem(place, str(error)))
            return
        for part in chat.parts(fields) if chat.is_conversation(fields) else [fields]:
            try:
                events = self._events(part)
            except RecordError as error:
                batch.rejected.append(Problem(place, str(error)))
                continue
            batch.recognised += 1
            batch.skipped += not any(event.type in COUNTED for event in events)
            stated = self._stated_time(part, place, batch) or self._stated_time(fields, place, None)
            self.context.last_stated_at = stated or self.context.last_stated_at
            at = stated or (history and self.context.last_stated_at) or now
            for event in events:
                event.stated_at, event.at = stated, now if at > now + _CLOCK_SKEW_MS else at
                event.position = self.context.position = self.context.position + 1
            batch.events += events

    def _events(self, record: Fields) -> list[Event]:
        context = self.context
        name = next((name for name, (recognises, _) in _FORMATS.items() if recognises(record, context)), None)
        if name is None:
            if record.text("type") and context.format not in ("", "event", "extracted"):
                return []  # hosts add types of their own all the time
            cause = "its type is unknown" if "type" in record else "it has no content, message or text"
            raise RecordError(f"the record is in no known format: {cause}")
        events = []
        for event in _FORMATS[name][1](record, context):
            event.agent = event.agent or record.text("agent")
            self._locate(event, name)
            if event.type is EventType.REMEMBER:
                _clean_statement(event)
            events += self._clean(event, name in _GATEWAY) if event.type is EventType.MESSAGE else [event]
        for event in events:
            if event.type in (EventType.MESSAGE, EventType.NARRATION):
                context.unsure = event.narration is None
        context.format = name
        return events

    def _locate(self, event: Event, format_name: str) -> None:
        from_host = format_name not in ("event", "eventstore")
        event.session = safe_name(event.session or (from_host and self.context.session) or self.session)
        cwd = event.cwd or (self.context.cwd if from_host else "")
        event.cwd = safe_name(cwd)
        if self.project_agent and format_name in _PER_PROJECT:
            event.agent, event.is_of_project = self.project_agent(storable(cwd)), True
            event.began_in = self.context.began_in = self.context.began_in or event.cwd
        event.agent = safe_name(event.agent.strip() or self.agent)
        event.id, event.channel = event.id and safe_name(event.id), safe_name(event.channel)
        event.feed = event.feed or ("transcript" if from_host else self.transport)
        if event.type is EventType.TOOL:
            event.data["name"] = safe_name(event.data["name"])

    def _clean(self, event: Event, from_gateway: bool) -> list[Event]:
        """Keep a message's prose, if a person wrote it or it answers one."""
        context, events = self.context, []
        session = short_digest(event.agent, event.session)
        text = cut_own_blocks(storable(event.text.replace("\r\n", "\n")))
        if event.role == USER:
            prompt = unwrap_prompt(text)
            if prompt.resets:
                events.append(Event(EventType.RESET, session=event.session, agent=event.agent, feed=event.feed))
            by_machine = event.data.pop("machine", False) or prompt.from_machine
            text, event.sender = "" if by_machine else prompt.text, event.sender or prompt.sender
            if by_machine:
                remember(context.muted, session, True)
            elif text:
                context.muted.pop(session, None)
            if prompt.room is not None:
                remember(context.rooms, session, prompt.room)
        elif event.role == ASSISTANT:
            said, text = text, "" if session in context.muted else unwrap_reply(text)
            if said.strip() == "NO_REPLY" and session not in context.muted:
                events.append(replace(event, type=EventType.RUN_END, role="", text=""))
        if room := context.rooms.get(session):
            event.chat, event.room = "group", event.room or room
        if from_gateway and event.role == USER and event.chat == "group":
            event.owner = bool(event.owner)  # among several, only one whom the gateway vouches for
        if text:
            event.text, event.sender = redact(text), _label(event.sender[:_NAME_CHARS])
            events.append(event)
        return events

    def _stated_time(self, record: Fields, place: str, batch: Batch | None) -> int | None:
        for holder in (record, record.child("message")):
            for key in (*_TIME_KEYS, "date") if self.context.format == "extracted" else _TIME_KEYS:
                if holder.get(key) not in (None, ""):
                    stated = parse_timestamp(holder[key], self.zone)
                    if stated is None and batch is not None:
                        cause = f"kept, but its {key} is not ISO 8601 or epoch time and was ignored"
                        batch.warnings.append(Problem(place, cause))
                    return stated
        return None


def _clean_statement(event: Event) -> None:
    event.text, event.sender = clean_text(event.text), _label(event.sender)
    event.data = {key: clean_text(value) if isinstance(value, str) else value for key, value in event.data.items()}
    event.room = safe_name(event.room)
    event.id = short_digest(event.data["kind"], *event.text.split()) + event.room


_label = lru_cache(maxsize=1024)(clean_text)


def safe_name(name: str) -> str:
    """A name without secrets and of bounded length. Names that differ still differ."""
    safe = _label(name[:_NAME_CHARS])
    return name if safe == name else f"{safe}~{short_digest(name)}"
