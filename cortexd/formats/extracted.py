"""A line of `extracted.jsonl`, as `cortexd export` and other memory tools write it."""

from cortexd.formats.context import Context
from cortexd.formats.fields import Fields
from cortexd.model.errors import RecordError
from cortexd.model.events import ASSISTANT, Event, EventType
from cortexd.model.items import IMPORTED, Kind, Scope

TYPES = {
    "decision": (Kind.DECISION, ""),
    "preference": (Kind.RULE, "preference"),
    "learning": (Kind.RULE, "lesson"),
    "commitment": (Kind.COMMITMENT, ""),
    "fact": (Kind.FACT, ""),
}


def recognises(record: Fields, context: Context) -> bool:
    """One with no type would otherwise pass for a person's message."""
    is_untyped = not record.text("type") and "subject" in record and "confidence" in record
    return (record.word("type") in TYPES or is_untyped) and "role" not in record


def read(record: Fields, context: Context) -> list[Event]:
    """Whoever extracted it, it was no person: it has the agent's authority."""
    if not (content := record.text("content").strip()):
        raise RecordError("an extracted entry needs its content")
    kind, detail = TYPES[record.word("type") or "fact"]
    try:
        confidence = float(record.text("confidence"))
    except ValueError:
        confidence = 0.7
    confidence = min(max(confidence / 100 if confidence > 1 else confidence, 0.5), 1) if confidence >= 0 else 0.7
    data = {"kind": kind.value, "by": IMPORTED, "detail": detail, "confidence": confidence}
    data |= {name: record.text(name)[:200] for name in ("subject", "source", "due")}
    if is_our_own := record.text("generator") == "cortexd":
        data["is_verbatim"] = True
    # Other tools give a project's name here, which is no folder.
    if (project := record.text("project")[:1000]).startswith("/"):
        data |= {"scope": Scope.PROJECT.value, "place": project}
    event = Event(EventType.REMEMBER, ASSISTANT, record.text("who")[:200], text=content[:2000], data=data)
    event.session = event.feed = "extracted"
    # Another tool may mean a category by it.
    if is_our_own and (group := record.text("group")):
        event.chat, event.room = "group", group
    return [event]
