"""Where an item came from, and what has happened to it."""

import re
from typing import Any

from cortexd.keeping.corrections import find_item, message_position
from cortexd.memory.screening import words_of
from cortexd.model import times
from cortexd.model.errors import MissingError
from cortexd.model.events import ASSISTANT, USER, Event, EventType
from cortexd.model.items import MESSAGE, Item, Status
from cortexd.settings import Settings
from cortexd.text.phrases import head_and_tail
from cortexd.turn.doubts import Doubts
from cortexd.turn.graph import Graph
from cortexd.views.documents import item_json
from cortexd.workspace import Workspace

_EDITORS = {USER: "command", ASSISTANT: "the agent"}
_RECALL_ID = re.compile(r"q([0-9]{1,15})")


def explain(workspace: Workspace, name: str, settings: Settings, role: str) -> dict[str, Any]:
    """Only a person is shown what is in quarantine, and only by asking for that very message."""
    workspace.update_index()
    with workspace.reading():
        if (recall := _RECALL_ID.fullmatch(name)) and not workspace.derived.item(name):
            if proof := workspace.proofs.get(int(recall[1])):
                return proof
            raise MissingError(f"there is no proof {name}; only the latest are kept")
        if (seq := message_position(workspace, name)) is not None:
            return _message(workspace, seq, role)
        item = find_item(workspace, name)
        sources = [_source(seq, workspace.derived.event(seq)) for seq in item.sources]
        links = [
            {"id": other.id, "type": link.type, "strength": link.strength, "text": other.text}
            for link, other in Graph(workspace, settings.graph.similarity_threshold).neighbours(item)
        ]
        history = [
            {"date": times.iso(at), "what": what} for at, what in sorted(_history(workspace, item), key=lambda e: e[0])
        ]
        doubted_by = Doubts(workspace, settings).about(item)
    origin = {"detector": item.made_by, "hints": item.hints.split(), "doubted_by": doubted_by}
    return item_json(item, settings.zone) | origin | {"sources": sources, "history": history, "links": links}


def _message(workspace: Workspace, seq: int, role: str) -> dict[str, Any]:
    event, journal = workspace.derived.event(seq), workspace.journal
    authority = "person" if event.role == USER else "agent"
    told = {"id": f"{MESSAGE}{seq}", "kind": "message", "text": event.text, "authority": authority}
    told |= {"status": Status.DISMISSED.value} if journal.is_dismissed(seq) else {}
    if held := workspace.derived.attempts.held(everything=True).get(seq):
        told |= {"status": Status.QUARANTINED.value, "detector": held.pattern or held.source}
        told |= {"text": words_of(journal.as_stored(seq))} if role == USER else {}
    around = [_source(place, workspace.derived.event(place)) for place, _ in journal.around(seq, 1)]
    history = [
        {"date": times.iso(edit.at), "what": f"by {_EDITORS[edit.role]}: {edit.data['action']}"}
        for edit in journal.edits_at(seq)
    ]
    return told | {"sources": around or [_source(seq, event)], "history": history, "links": []}


def _source(seq: int, event: Event) -> dict[str, Any]:
    return {
        "id": f"{MESSAGE}{seq}" if event.type is EventType.MESSAGE else None,
        "type": event.type.value,
        "date": times.iso(event.at),
        "who": event.speaker,
        "session": event.session or None,
        "file": event.data.get("file") or event.data.get("source") or None,
        "text": head_and_tail(event.text, 1500, 500),
    }


def _history(workspace: Workspace, item: Item) -> list[tuple[int, str]]:
    derived, found = workspace.derived, [(item.created, f"made by {item.made_by}")]
    older = (old for old in derived.replaced_by(item) if old.status is Status.SUPERSEDED)
    found += [(item.created, f"replaced {old.id}") for old in older]
    if item.amended and (event := derived.event(item.amended)).type is EventType.FINDINGS:
        found.append((max(event.at, item.created), f"read by the model {event.data['model']}"))
    edits = workspace.journal.edits_of(item.id)
    for event in edits:
        data = event.data
        what = f"edit of {', '.join(data['changes'])}" if data.get("changes") else data["action"]
        what = f"merge of {data['item']['id']} into {data['into']}" if "into" in data else what
        what = "taking it out of MEMORY.md" if data.get("promoted") is False else what
        was = f"; it read: {data['item']['text']}" if "text" in data.get("changes", ()) else ""
        found.append((event.at, f"by {_EDITORS.get(event.role, 'a setting')}: {what}{was}"))
    if item.status is Status.SUPERSEDED:
        newer = derived.item(item.superseded_by)
        found.append((newer.created if newer else item.updated, f"replaced by {item.superseded_by}"))
    elif item.status is Status.CLOSED and not (edits and edits[-1].data["action"] == "close"):
        found.append((item.updated, "closed in conversation"))
    return found
