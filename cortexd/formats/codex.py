"""Codex CLI rollouts, with and without the envelope around each line."""

import re
from datetime import UTC

from cortexd.formats.context import Context
from cortexd.formats.fields import Fields
from cortexd.model.events import ASSISTANT, USER, Event, EventType
from cortexd.text.timestamps import parse_timestamp

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|skill|user_shell_command|user_action"
    r"|subagent_notification|hook_prompt|/?image)\b|# AGENTS\.md instructions"
    r"|Another language model started to solve this problem)"
)
_CWD = re.compile(r"\s*<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]{1,1000})")
_EXIT_CODE = re.compile(r'(?:^Exit code: |^Process exited with code |"exit_code": ?)(-?\d{1,9})', re.M)
_IDE_REQUEST = "## My request for Codex:"
_COPYING_MS = 5000


def recognises(record: Fields, context: Context) -> bool:
    kind = record.word("type")
    if kind in _ENVELOPES:
        return "payload" in record
    if not kind:
        return "recordtype" in record or ("instructions" in record and "id" in record)
    return context.format == "codex" and any(key in record for key in ("callid", "role"))


def read(record: Fields, context: Context) -> list[Event]:
    kind = record.word("type")
    payload = record.child("payload") if kind in _ENVELOPES else record
    if kind == "session_meta" or "instructions" in record:
        return _meta(record, payload, context)
    if kind == "turn_context":
        context.cwd = payload.text("cwd") or context.cwd
    if _passed_over(record, payload, context):
        return []
    if kind == "compacted":
        return [Event(EventType.BEFORE_COMPACTION)]
    item = payload.word("type")
    if kind == "event_msg":
        return [Event(EventType.RUN_END)] if item == "task_complete" else []
    if item == "message":
        return _message(payload, context)
    if item.endswith("_call"):
        return context.call(payload.text("callid"), payload.text("name") or item)
    if item.endswith("_call_output"):
        output = payload.prose("output")
        return [context.result(payload.text("callid"), _succeeded(output), output=output)]
    return []


def _meta(record: Fields, payload: Fields, context: Context) -> list[Event]:
    if context.replay == "subagent" or (context.started_at and payload.text("id") == context.session):
        return []
    now = parse_timestamp(record.get("timestamp"), UTC) or 1
    if context.started_at and now - context.started_at < _COPYING_MS:
        context.replay = "fork"
        return []
    context.session, context.cwd, context.started_at = payload.text("id"), payload.text("cwd"), now
    if payload.word("threadsource") == "subagent" or "subagent" in payload.child("source"):
        context.replay = "subagent"
        return []
    return [Event(EventType.SESSION_START)]


def _passed_over(record: Fields, payload: Fields, context: Context) -> bool:
    """A fork starts with its parent's history under fresh timestamps.

    Turn ids are UUIDv7 and so sort by time. Where there are none, the copy is what was written at once.
    """
    if context.replay.startswith("fork"):
        now = parse_timestamp(record.get("timestamp"), UTC) or 0
        if (turn := payload.text("turnid"))[14:15] == "7":
            context.replay = "" if turn >= context.session else "fork by turn"
        elif context.replay == "fork" and now - (context.started_at or 0) > _COPYING_MS:
            context.replay = ""
    return bool(context.replay)


def _message(payload: Fields, context: Context) -> list[Event]:
    role = payload.word("role")
    if role == ASSISTANT:
        narration = {"commentary": True, "final_answer": False}.get(payload.word("phase"))
        return [Event(role=ASSISTANT, text=payload.prose("content"), narration=narration)]
    typed = []
    for passage in payload.passages("content") if role == USER else ():
        if cwd := _CWD.match(passage):
            context.cwd = cwd[1]
        if passage.startswith("# Context from my IDE"):
            typed.append(passage.partition(_IDE_REQUEST)[2])
        elif not _NOT_TYPED.match(passage):
            typed.append(passage)
    return [Event(role=USER, text="\n\n".join(typed))] if typed else []


def _succeeded(output: str) -> bool | None:
    # The code stands in a header, or in the metadata that ends a JSON string.
    if code := _EXIT_CODE.search(output[-200:] if output.startswith("{") else output[:300]):
        return code[1] == "0"
    return False if output.startswith(("failed in sandbox", "execution error", "aborted")) else None
