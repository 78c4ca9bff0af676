"""Memory as files for other tools: a list, a graph, and a summary to read."""

import json
from collections import Counter, defaultdict
from typing import Any

from cortexd.memory import headings
from cortexd.model import times
from cortexd.model.items import BY_ITS_WORDING, SHOWN, Item, Kind, Scope, Status
from cortexd.settings import Settings
from cortexd.turn.doubts import Doubts
from cortexd.turn.graph import Graph
from cortexd.views import lines
from cortexd.views.documents import EXPORTS
from cortexd.views.escape import json_line, markdown
from cortexd.workspace import Workspace

_HEADINGS = {
    "decision": "Decisions",
    "preference": "Preferences",
    "learning": "Learnings",
    "commitment": "Commitments",
    "fact": "Facts",
}
_REVERSE = {"supersedes": "superseded_by", "superseded_by": "supersedes"}
_KEYWORDS = 10


def render_export(workspace: Workspace, settings: Settings) -> dict[str, str]:
    workspace.update_index()
    with workspace.reading():
        everything = {item.id: item for item in workspace.derived.everything() if item.status in SHOWN}
        items = [item for item in everything.values() if item.kind not in (Kind.THREAD, Kind.WAIT)]
        items.sort(key=lambda item: (item.created, item.sources[0]))
        doubts = Doubts(workspace, settings)
        nodes = {item.id: _node(item, everything, workspace, settings, doubts.about(item)) for item in items}
        graph, links = Graph(workspace, settings.graph.similarity_threshold), {}
        for item in items:
            for link, other in graph.nearby(item):
                if other.id in nodes:
                    links[item.id, other.id] = link.type, link.strength
                    links[other.id, item.id] = _REVERSE.get(link.type, link.type), link.strength
        updated = workspace.derived.overview().last_event_at
    for source, target in links:
        nodes[source]["links"].append(target)
    edges = [
        {"source": a, "target": b, "strength": strength, "type": kind} for (a, b), (kind, strength) in links.items()
    ]
    metadata = {"version": 1, "updated": times.iso(updated), "node_count": len(nodes), "link_count": len(edges)}
    metadata["types"] = Counter(node["type"] for node in nodes.values())
    document = {"generator": "cortexd", "nodes": list(nodes.values()), "links": edges, "metadata": metadata}
    in_force = [item for item in items if item.status is Status.OPEN]
    plain = ("type", "content", "subject", "confidence", "date", "source", "doubted_by")
    entries = (
        {"generator": "cortexd"} | {name: nodes[item.id][name] for name in plain} | _more(item, settings)
        for item in in_force
        # An import knows nothing of later words, and would bring such a guess back into force.
        if item.scope is not Scope.SESSION and not (item.made_by == BY_ITS_WORDING and nodes[item.id]["doubted_by"])
    )
    texts = (
        "".join(map(json_line, entries)),
        json.dumps(document, ensure_ascii=False, indent=1) + "\n",
        _summary(in_force, nodes, settings),
    )
    return dict(zip(EXPORTS, texts, strict=True))


def _more(item: Item, settings: Settings) -> dict[str, Any]:
    due = times.day(item.due, settings.zone) if item.due else None
    project = item.place if item.scope is Scope.PROJECT else None
    return {"who": item.who, "due": due, "project": project, "group": item.audience or None}


def _node(
    item: Item, everything: dict[str, Item], workspace: Workspace, settings: Settings, doubted_by: str | None
) -> dict[str, Any]:
    lexicon, event = workspace.detector().lexicon, workspace.derived.event(item.sources[0])
    thread, newer = everything.get(item.thread), everything.get(item.superseded_by)
    keywords = list(
        dict.fromkeys(w.lower() for w in workspace.detector().tokenizer.chunks(item.text) if lexicon.terms(w))
    )
    own_subject = " ".join(word for word in keywords if set(lexicon.terms(word)) <= set(item.subject))
    own_subject = event.data.get("subject") or headings.owner(event, workspace.detector()) or own_subject
    ended = item.until if item.status is Status.OPEN else newer.created if newer else item.updated
    return {
        "id": item.id,
        "type": item.kind.value
        if item.kind is not Kind.RULE
        else "learning"
        if item.detail == "lesson"
        else "preference",
        "content": item.text,
        "subject": item.detail
        if item.kind is Kind.FACT
        else own_subject or (thread.text if thread else " ".join(keywords[:3])),
        "confidence": item.confidence,
        "date": times.day(item.created, settings.zone),
        "source": event.data.get("file") or event.data.get("source") or event.session or item.made_by,
        "keywords": keywords[:_KEYWORDS],
        "tags": list(item.tags),
        "valid_from": times.iso(item.created),
        "valid_to": times.iso(ended) if ended else None,
        "doubted_by": doubted_by,
        "links": [],
    }


def _summary(in_force: list[Item], nodes: dict[str, dict[str, Any]], settings: Settings) -> str:
    entries: dict[str, list[str]] = defaultdict(list)
    standing = {item.id for item in in_force}
    for item in reversed(in_force):
        related = ", ".join([other for other in nodes[item.id]["links"] if other in standing][:5])
        doubt = f"{later} may have changed it" if (later := nodes[item.id]["doubted_by"]) else ""
        line = lines.item_line(item, settings.zone, item.who, item.owner, doubt)
        entries[nodes[item.id]["type"]].append(f"{line}\n  - See also: {markdown(related)}" if related else line)
    sections = [lines.section(heading, entries[name]) for name, heading in _HEADINGS.items()]
    return lines.document("Knowledge Summary", sections if in_force else ["Nothing is known yet."])
