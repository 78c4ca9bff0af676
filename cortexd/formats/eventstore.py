"""The envelopes of OpenClaw's nats-eventstore plugin, and the session-sync variant of them."""

from cortexd.formats.context import Context, tool_data
from cortexd.formats.envelopes import display_name
from cortexd.formats.fields import Fields
from cortexd.formats.openclaw import host_id, within_session
from cortexd.model.events import ASSISTANT, DEFAULT_AGENT, USER, Event, EventType
from cortexd.text.digest import short_digest

SENDING_FEED = "eventstore-sending"
_ROLES = {
    "msg.in": USER,
    "msg.out": ASSISTANT,
    "msg.sending": ASSISTANT,
    "conversation.message.in": USER,
    "conversation.message.out": ASSISTANT,
}
_MARKERS = {
    "session.start": EventType.SESSION_START,
    "session.end": EventType.SESSION_END,
    "session.reset": EventType.RESET,
    "run.end": EventType.RUN_END,
}


def recognises(record: Fields, context: Context) -> bool:
    return "." in record.text("type") and "payload" in record


def unwrap_capture(record: Fields) -> Fields:
    """A saved NATS message carries its body under `data`."""
    return record.child("data") if "subject" in record and record.child("data") else record


def read(record: Fields, context: Context) -> list[Event]:
    kind, payload = record.word("legacytype", "type"), record.child("payload")
    event = _event(kind, payload)
    if event is None:
        return []
    # The plugin's ids repeat between the tool calls of one run.
    call = record.child("scope").text("toolcallid")
    event.id = record.text("id") and short_digest(record.text("id"), kind, record.text("ts"), call, event.text)
    # One reply may be published both before and after delivery; as two feeds, the pair counts once.
    event.feed = SENDING_FEED if kind == "msg.sending" else "eventstore"
    event.channel = payload.text("channel")
    # The plugin takes the main agent's name from the wrong end of its session key.
    event.agent = DEFAULT_AGENT if record.text("agent") in ("agent", "unknown") else record.text("agent")
    session = record.text("session")
    return within_session(f"agent:{event.agent}:main" if session == "unknown" else session, [event])


def _event(kind: str, payload: Fields) -> Event | None:
    if kind in _ROLES:
        metadata = payload.child("metadata")
        return Event(
            role=_ROLES[kind],
            sender=display_name(metadata.text("sendername") or payload.text("from")),
            text=payload.prose("content") or payload.prose("textpreview"),
            host_id=host_id(metadata.text("messageid")) if _ROLES[kind] == USER else "",
        )
    if kind in ("tool.result", "conversation.tool_result"):
        name = payload.text("toolname") or payload.child("data").text("name")
        failed = payload.get("error") or payload.child("data").flag("iserror")
        return Event(EventType.TOOL, data=tool_data(name, not failed, payload.text("error")))
    if "compact" in kind:
        ended = kind.endswith(("end", "ended", "compacted"))
        return Event(EventType.AFTER_COMPACTION if ended else EventType.BEFORE_COMPACTION)
    return Event(_MARKERS[kind]) if kind in _MARKERS else None
