"""cortexd's own event, which is also a line of plain chat JSONL."""

from typing import Any

from cortexd.formats.context import Context, tool_data
from cortexd.formats.fields import Fields
from cortexd.model.errors import RecordError
from cortexd.model.events import ASSISTANT, OUTSIDE_TYPES, USER, Event, EventType
from cortexd.model.times import iso

_CONTENT_KEYS = ("content", "message", "text")
_ROLES = dict.fromkeys(("user", "human"), USER) | dict.fromkeys(("assistant", "agent", "ai", "bot", "model"), ASSISTANT)
_MESSAGE_TYPES = {"": "", "message": "", "message_received": USER, "message_sent": ASSISTANT} | _ROLES
_OTHER_TYPES = OUTSIDE_TYPES - {EventType.MESSAGE}


def recognises(record: Fields, context: Context) -> bool:
    kind = record.word("type")
    if kind in _MESSAGE_TYPES:
        return "toolcalls" in record or any(key in record for key in _CONTENT_KEYS)
    return kind in _OTHER_TYPES


def read(record: Fields, context: Context) -> list[Event]:
    kind = record.word("type")
    if kind == EventType.TOOL:
        data = tool_data(record.text("name"), record.flag("ok"), record.text("error", "failure"))
        # As `write` gives it, which has no error to give.
        data |= {"way": record.text("way")[:6]} if record.text("way").isalnum() else {}
        events = [Event(EventType.TOOL, data=data)]
    elif kind in _OTHER_TYPES:
        events = [Event(EventType(kind))]
    else:
        events = _message(record, _MESSAGE_TYPES[kind], context)
    for event in events:
        event.id = record.text("id") or event.id
        event.session = record.text("session", "sessionid")
        event.channel = record.text("channel")
        event.cwd = record.text("cwd")
        event.chat = record.word("chat") or "direct"
        if event.chat not in ("direct", "group"):
            raise RecordError("chat must be direct or group")
    return events


def _message(record: Fields, implied_role: str, context: Context) -> list[Event]:
    named, sender = record.word("role"), record.text("sender", "from", "name")
    if named in ("system", "developer"):
        return []
    if named in ("tool", "function"):
        return [context.result(record.text("toolcallid"), None, record.text("name"))]
    if named and named not in _ROLES:
        raise RecordError("role must be user or assistant")
    role = _ROLES.get(named) or implied_role or _ROLES.get(sender.lower(), USER)
    calls = record.children("toolcalls") + [b for b in record.children("content") if b.word("type") == "tool_use"]
    for call in calls:
        context.call(call.text("id"), call.child("function").text("name") or call.text("name"))
    key = next((key for key in _CONTENT_KEYS if record.get(key) is not None), "content")
    if isinstance(record.get(key), bool) or (record.child(key) and "text" not in record.child(key)):
        raise RecordError(f"{key} must be a string or a list of blocks")
    text = record.text(key) or record.prose(key)
    narration = role == ASSISTANT and bool(calls or record.flag("narration"))
    return [Event(role=role, sender=sender, text=text, narration=narration, owner=record.flag("owner"))]


def write(event: Event) -> dict[str, Any]:
    """The record that reads back as `event`."""
    record = {
        "type": event.type.value,
        "role": event.role,
        "sender": event.sender,
        "content": event.text,
        "timestamp": event.stated_at and iso(event.stated_at),
        "id": event.id,
        "session": event.session,
        "agent": event.agent,
        "chat": event.chat if event.chat == "group" else None,
        "channel": event.channel,
        "cwd": event.cwd,
        "owner": event.owner,
        "narration": event.narration or None,
        **event.data,
    }
    return {key: value for key, value in record.items() if value not in (None, "")}
