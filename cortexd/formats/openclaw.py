"""OpenClaw and pi transcripts: as JSONL entries, exported SQLite rows, or the history feed."""

import re

from cortexd.formats.context import Context, remember
from cortexd.formats.fields import Fields
from cortexd.formats.session_keys import read_key
from cortexd.model.events import ASSISTANT, USER, Event, EventType

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "custom_message", "branch_summary")
_GATEWAY_MODELS = ("gateway-injected", "delivery-mirror")
_REPORTS_AN_ERROR = re.compile(r'\{\s*"status": ?"error"')
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def recognises(record: Fields, context: Context) -> bool:
    kind = record.word("type")
    if kind in ("", "message"):
        return "role" in record.child("message")
    return kind in ("session", "compaction", *_BOOKKEEPING) or (kind == "reset" and "parentid" in record)


def unwrap_row(record: Fields) -> Fields:
    """An exported SQLite row carries its entry under `event`, and its session beside it."""
    if "sessionkey" in record and "type" in record.child("event"):
        return Fields(record.child("event") | {"sessionkey": record["sessionkey"]})
    return record


def read(record: Fields, context: Context) -> list[Event]:
    kind = record.word("type")
    if kind == "session":
        context.session, context.cwd = record.text("id"), record.text("cwd")
        events = [Event(EventType.SESSION_START)]
    elif kind in ("compaction", "reset"):
        events = [Event(EventType.RESET if kind == "reset" else EventType.BEFORE_COMPACTION)]
    else:
        events = [] if kind in _BOOKKEEPING else _message(record.child("message"), context)
    for event in events:
        event.id = record.text("id", "messageid") or event.id
    _set_guests_apart(record.text("sessionkey"), events, context)
    return within_session(record.text("sessionkey", "session"), events)


def _message(message: Fields, context: Context) -> list[Event]:
    role, text = message.word("role"), message.prose("content")
    if role == "toolresult":
        ok = not message.flag("iserror") and not _REPORTS_AN_ERROR.match(text)
        return [context.result(message.text("toolcallid"), ok, message.text("toolname"), text)]
    if role == USER:
        by_machine = message.child("provenance").word("kind") in ("internal_system", "inter_session")
        return [
            Event(
                role=USER,
                text=text,
                host_id=host_id(message.text("idempotencykey").removesuffix(":user")),
                owner=message.child("openclaw").flag("senderisowner"),
                data={"machine": True} if by_machine else {},
            )
        ]
    if role != ASSISTANT or message.word("model") in _GATEWAY_MODELS:
        return []
    calls = any(block.word("type") == "toolcall" for block in message.children("content"))
    return [Event(role=ASSISTANT, text=text, narration=calls)]


def host_id(message_id: str) -> str:
    """A channel's own ids, such as Telegram's counters, repeat from chat to chat; only a UUID will do."""
    return message_id if _UUID.fullmatch(message_id) else ""


def within_session(key: str, events: list[Event]) -> list[Event]:
    """Apply what a session key says."""
    named = read_key(key)
    for event in events:
        event.session, event.agent = key, named.agent or event.agent
        if named.is_group:
            event.chat, event.room = "group", named.room
    return [] if named.is_machine else events


def _set_guests_apart(key: str, events: list[Event], context: Context) -> None:
    """A direct chat with someone other than the owner is an audience of its own, like a group."""
    named = read_key(key)
    for event in events if named.is_peer and not named.is_group else ():
        if event.role == USER and not event.data.get("machine"):
            remember(context.guests, named.room, not event.owner)
        if context.guests.get(named.room, True):
            event.chat, event.room = "group", named.room
