"""OpenClaw and pi transcripts: as JSONL entries, exported SQLite rows, or the history feed."""

import re

from cortexd.formats.context import Context
from cortexd.formats.fields import Fields
from cortexd.model.events import ASSISTANT, USER, Event, EventType
from cortexd.text.digest import short_digest

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "custom_message", "branch_summary")
_GATEWAY_MODELS = ("gateway-injected", "delivery-mirror")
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
    return within_session(record.text("sessionkey", "session"), events)


def _message(message: Fields, context: Context) -> list[Event]:
    role, text = message.word("role"), message.prose("content")
    if role == "toolresult":
        return [context.result(message.text("toolcallid"), not message.flag("iserror"), message.text("toolname"))]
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
    """Apply what a session key, `agent:<id>:<rest>`, says. Scheduled jobs and subagents are no conversation."""
    scheme, agent, *rest = [*key.split(":"), ""]
    if scheme == "agent" and {"cron", "subagent"} & set(rest):
        return []
    for event in events:
        event.session = key
        if scheme == "agent":
            event.agent = agent
        if scheme == "agent" and {"group", "channel"} & set(rest):
            event.chat, event.room = "group", short_digest(key)
    return events
