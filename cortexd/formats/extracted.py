"""A line of `extracted.jsonl`, as `cortexd export` and other memory tools write it."""

from cortexd.formats.context import Context
from cortexd.formats.fields import Fields
from cortexd.model.errors import RecordError
from cortexd.model.events import ASSISTANT, Event, EventType
from cortexd.model.items import Kind

TYPES = {
    "decision": (Kind.DECISION, ""),
    "preference": (Kind.RULE, "preference"),
    "learning": (Kind.RULE, "lesson"),
    "commitment": (Kind.COMMITMENT, ""),
    "fact": (Kind.FACT, ""),
}


def recognises(record: Fields, context: Context) -> bool:
    return record.word("type") in TYPES and "role" not in record


def read(record: Fields, context: Context) -> list[Event]:
    """Whoever extracted it, it was no person: it has the agent's authority."""
    if not (content := record.text("content").strip()):
        raise RecordError("an extracted entry needs its content")
    kind, detail = TYPES[record.word("type")]
    try:
        confidence = float(record.text("confidence"))
    except ValueError:
        confidence = 0.7
    confidence = min(max(confidence / 100 if confidence > 1 else confidence, 0.5), 1) if confidence >= 0 else 0.7
    data = {"kind": kind.value, "by": "import", "detail": detail, "confidence": confidence}
    data |= {name: record.text(name)[:200] for name in ("subject", "source", "due")}
    return [
        Event(
            EventType.REMEMBER,
            ASSISTANT,
            record.text("who")[:200],
            text=content[:2000],
            session="extracted",
            data=data,
            feed="extracted",
        )
    ]
