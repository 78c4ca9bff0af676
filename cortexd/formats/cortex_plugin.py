"""The JSON files that the OpenClaw Cortex plugin leaves in a workspace."""

import json
from datetime import UTC
from typing import Any

from cortexd.model.events import Event, EventType
from cortexd.text.decode import decode
from cortexd.text.redact import redact_json
from cortexd.text.timestamps import parse_timestamp

LISTS = ("threads", "decisions", "commitments")
_TIME_FIELDS = ("last_activity", "extracted_at", "created", "date")


def read_plugin_file(name: str, data: bytes, now: int) -> list[Event]:
    """One event for each entry, which it carries whole. Other files, ours included, give none."""
    if b'"generator": "cortexd"' in data[:100]:
        return []
    try:
        document = redact_json(json.loads(decode(data)))
    except (ValueError, RecursionError):
        return []
    if not is_plugin_document(document, name):
        return []
    events: list[Event] = []
    for entry in document[name]:
        if isinstance(entry, dict) and isinstance(entry.get("title") or entry.get("what"), str):
            at = next(filter(None, (parse_timestamp(entry.get(key), UTC) for key in _TIME_FIELDS)), now)
            found = _storable({"list": name, "entry": entry, "mood": document.get("session_mood")})
            identity = f"{name}:{entry.get('id') or len(events)}"
            events.append(Event(EventType.IMPORT, id=identity, at=min(at, now), feed="import", data=found))
    return events


def is_plugin_document(document: Any, name: str) -> bool:
    return isinstance(document, dict) and isinstance(document.get(name), list) and "generator" not in document


def _storable(data: dict[str, Any]) -> Any:
    """Without half characters, NaN and infinity, which Python takes for JSON and SQLite does not."""
    return json.loads(json.dumps(data, ensure_ascii=False).encode("utf-8", "replace"), parse_constant=lambda _: None)
