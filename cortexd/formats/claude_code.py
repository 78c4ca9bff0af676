"""Claude Code transcripts."""

import re

from cortexd.formats import native
from cortexd.formats.context import Context
from cortexd.formats.fields import Fields
from cortexd.model.events import ASSISTANT, USER, Event, EventType
from cortexd.text.digest import short_digest
from cortexd.text.spans import cut_spans

_NOT_TYPED = re.compile(
    r"<(?:local-command-|bash-|task-notification|user-prompt-submit-hook|teammate-message)"
    r"|\[Request interrupted by user|Stop hook feedback|Operation stopped by hook|Implement the following plan"
    r"|This session is being continued from a previous|Caveat: The messages below|The user wants to clarify"
)
_INJECTED = re.compile(r"(?<!`)<(?:system-reminder|ide_\w+)>"), re.compile(r"</(?:system-reminder|ide_\w+)>")
IMAGE = re.compile(r"\[Image[ :][^\]\n]{0,300}\]")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>|\Z)", re.S)
_ANSWER = re.compile(r'"([^"]{1,1000})"="(.{1,4000}?)"(?=, "|\.|\s|$)', re.S)
_BOOKKEEPING = ("summary", "file-history-snapshot")
_QUEUE_LENGTH = 32


def recognises(record: Fields, context: Context) -> bool:
    kind = record.word("type")
    if kind in (USER, ASSISTANT):
        return bool(record.child("message"))
    if kind in ("queue-operation", *_BOOKKEEPING):
        return True
    return "sessionid" in record and kind not in ("", "message") and not native.recognises(record, context)


def read(record: Fields, context: Context) -> list[Event]:
    if any(record.flag(key) for key in ("issidechain", "ismeta", "iscompactsummary", "isapierrormessage")):
        return []
    context.session = record.text("sessionid") or context.session
    context.cwd = record.text("cwd") or context.cwd
    kind, attachment = record.word("type"), record.child("attachment")
    events = []
    if kind == USER and "plancontent" not in record:
        events = _user(record.child("message"), context)
    elif kind == ASSISTANT:
        events = _assistant(record.child("message"), context)
    elif kind == "queue-operation":
        events = _queue(record, context)
    elif attachment.word("type") == "queued_command" and attachment.word("commandmode") in ("", "prompt"):
        if attachment.child("origin").word("kind") in ("", "human"):
            events = _typed(_unqueued(attachment.prose("prompt"), context, ("waiting", "sent", "removed")))
    elif kind == "system" and record.word("subtype") == "compact_boundary":
        events = [Event(EventType.BEFORE_COMPACTION)]
    if uuid := record.text("uuid"):
        for index, event in enumerate(events):
            event.id = event.id or (f"{uuid}#{index}" if index else uuid)
            # A fork copies entries under a new session id, with their uuids.
            event.host_id = event.id if len(uuid) > 30 and "[" not in uuid else ""
    return events


def _assistant(message: Fields, context: Context) -> list[Event]:
    if message.text("model") == "<synthetic>":
        return []
    calls = [block for block in message.children("content") if block.word("type") == "tool_use"]
    marks = [mark for call in calls for mark in context.call(call.text("id"), call.text("name"))]
    if text := message.prose("content"):
        # Each block of a reply is a line of its own, mostly without the reason why the reply stopped.
        narration = True if calls else {"tool_use": True, "end_turn": False}.get(message.word("stopreason"))
        return [Event(role=ASSISTANT, text=text, narration=narration)]
    return marks[:1]


def _user(message: Fields, context: Context) -> list[Event]:
    events = []
    for block in message.children("content"):
        if block.word("type") == "tool_result":
            output = block.prose("content")
            events.append(context.result(block.text("tooluseid"), not block.flag("iserror"), output=output))
            events += _words_in_result(output)
    return events + _typed(_unqueued(message.prose("content"), context, ("waiting", "sent")))


def _words_in_result(output: str) -> list[Event]:
    if output.startswith("The user doesn't want to proceed"):
        return _typed(output.partition("the user said:\n")[2].partition("\n\nNote: The user's next")[0])
    if output.startswith("User has answered your questions:"):
        pairs = _ANSWER.findall(output[:20_000])
        return [event for asked, said in pairs for event in (Event(role=ASSISTANT, text=asked), *_typed(said))]
    return []


def _typed(text: str) -> list[Event]:
    text = IMAGE.sub("", cut_spans(text, *_INJECTED)).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = _COMMAND_ARGUMENTS.search(text)
        # A word or two is a switch, such as a model's name; more is the person talking.
        text = arguments[1] if arguments and len(arguments[1].split()) > 3 else ""
    return [Event(role=USER, text=text)] if text and not _NOT_TYPED.match(text) else []


def _queue(record: Fields, context: Context) -> list[Event]:
    """Queued text is taken at once, since it may never come again. `_unqueued` drops it if it does."""
    operation = record.word("operation")
    if not context.cwd and not context.position:
        return []  # a session's first prompt does come again, and only then says which project it is in
    if operation == "enqueue":
        text = record.prose("content").strip()
        context.queue = [*context.queue[-_QUEUE_LENGTH:], [short_digest(text), "waiting"]]
        return [] if text.startswith(("<", "{")) else _typed(text)
    waiting = [entry for entry in context.queue if entry[1] == "waiting"]
    for entry in waiting if operation == "popall" else waiting[:1]:
        entry[1] = "removed" if operation == "remove" else "sent"
    return []


def _unqueued(text: str, context: Context, states: tuple[str, ...]) -> str:
    """`text` without what was already taken from the queue. Several entries may come joined by line ends."""
    if not context.queue or not text.strip():
        return text

    def taken(part: str) -> bool:
        key = short_digest(part.strip())
        entry = next((entry for entry in context.queue if entry[0] == key and entry[1] in states), None)
        if entry:
            context.queue.remove(entry)
        return entry is not None

    if taken(text):
        return ""
    rest = "\n".join(line for line in text.split("\n") if not taken(line))
    if _typed(rest):
        # Something new was typed, so what has left the queue will not come any more.
        context.queue = [entry for entry in context.queue if entry[1] == "waiting"]
    return rest
