"""The shape of a model's answer, for the server and for our own reading of it."""

from typing import Any

from cortexd.model.findings import Sort
from cortexd.model.items import MOODS, PRIORITIES

FIELDS: dict[Sort, dict[str, str]] = {
    Sort.THREAD: {"id": "target", "title": "text", "summary": "detail", "status": "label"},
    Sort.DECISION: {
        "what": "text",
        "why": "detail",
        "who": "who",
        "impact": "label",
        "replaces": "target",
        "hints": "hints",
    },
    Sort.CLOSURE: {"id": "target"},
    Sort.WAIT: {"what": "text", "thread": "target"},
    Sort.COMMITMENT: {"what": "text", "due": "label"},
    Sort.RULE: {"what": "text", "kind": "label", "replaces": "target", "hints": "hints"},
    Sort.FACT: {"what": "text", "subject": "detail", "replaces": "target", "hints": "hints"},
    Sort.MOOD: {"mood": "label"},
}
"""An entry's keys besides `message` and `quote`, and the field of a finding that each fills."""

LABELS: dict[Sort, tuple[str, ...]] = {
    Sort.THREAD: ("open", "closed"),
    Sort.DECISION: ("medium", *(level for level in PRIORITIES if level != "medium")),
    Sort.RULE: ("preference", "correction", "lesson"),
    Sort.MOOD: MOODS,
}
"""The first stands in for one that is unknown."""


def key_of(sort: Sort) -> str:
    return sort.value if sort is Sort.MOOD else f"{sort}s"


def _strict(properties: dict[str, Any]) -> dict[str, Any]:
    # Only types, enums and required lists: servers refuse or silently drop a schema that has more.
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _entry(sort: Sort) -> dict[str, Any]:
    properties: dict[str, Any] = {"message": {"type": "integer"}, "quote": {"type": "string"}}
    for key, field in FIELDS[sort].items():
        properties[key] = {"type": "string"} | ({"enum": LABELS[sort]} if field == "label" and sort in LABELS else {})
    return _strict(properties) if sort is Sort.MOOD else {"type": "array", "items": _strict(properties)}


SCHEMA = _strict({key_of(sort): _entry(sort) for sort in FIELDS})
COMPARISON = _strict({"outdated": {"type": "array", "items": {"type": "integer"}}})
REWORDING = _strict({"briefing": {"type": "string"}})
RATING = _strict({"label": {"type": "string", "enum": ["helpful", "noise", "harmful", "unclear"]}})
