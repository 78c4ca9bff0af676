"""Search over one store's messages, items and notes: keywords, and embeddings where there are some."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from cortexd.formats.notes import COPIED
from cortexd.model import times
from cortexd.model.events import ASSISTANT, Event, EventType
from cortexd.model.items import MESSAGE, SHOWN, Item, Status
from cortexd.store.index import SPEAKER, Filter, speaker_token
from cortexd.turn.query import Query
from cortexd.turn.ranking import rank_items, rank_messages, rank_notes
from cortexd.workspace import Workspace

MESSAGES, NOTES = "message", "note"
_AS_AN_ITEM, _IF_REPLACED = 1.25, 0.5
_BY_MEANING = 1.0
"""Of the best keyword score: what a text with the query's very meaning gains."""
_CLOSE_ENOUGH = 0.25
_HIT_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    kind: str
    text: str
    score: float
    event_id: str | None
    """The id that a message's event came with."""
    who: str
    date: str
    session: str | None
    status: str | None
    """An item's. A message has one only while it is in quarantine or dismissed."""


def search(workspace: Workspace, query: Query, where: Filter, limit: int, vector: Sequence[float] | None) -> list[Hit]:
    """The caller holds a transaction."""
    index, hits, kinds = workspace.index, {}, tuple(kind for kind in where.kinds if kind not in (MESSAGES, NOTES))
    wants = {False: not where.kinds or MESSAGES in where.kinds, True: not where.kinds or bool(kinds)}
    depth = limit if vector is None else 3 * limit
    if wants[False]:
        for ranked in rank_messages(index, workspace.journal, query, where, depth):
            hit = _message_hit(ranked.row, workspace.derived.event(ranked.row), ranked.score, query, workspace)
            hits[hit.id] = hit
    if wants[True]:
        for ranked, item in rank_items(index, query, replace(where, kinds=kinds, statuses=SHOWN), 2 * depth):
            hits[item.id] = _item_hit(item, ranked.score * _AS_AN_ITEM)
    if (not where.kinds or NOTES in where.kinds) and where.speaker in ("", SPEAKER + ASSISTANT):
        hits |= _note_hits(workspace, query, where, limit, shown=hits.keys())
    best = max((hit.score for hit in hits.values()), default=1)
    likeness = workspace.vectors.likeness(vector) if vector else None
    for items, is_wanted in wants.items():
        for key, closeness in (
            likeness.nearest(3 * depth, items=items) if likeness and likeness.is_gauged and is_wanted else ()
        ):
            if key not in hits and closeness < _CLOSE_ENOUGH:
                continue
            if known := hits.get(key) or _by_meaning(key, items, query, where, workspace):
                hits[key] = replace(known, score=known.score + _BY_MEANING * best * closeness)
    found = (
        replace(h, score=round(h.score * (_IF_REPLACED if h.status == Status.SUPERSEDED else 1), 3))
        for h in hits.values()
    )
    return sorted(found, key=lambda hit: -hit.score)[:limit]


def _note_hits(workspace: Workspace, query: Query, where: Filter, limit: int, shown: Set[str]) -> dict[str, Hit]:
    """A line goes by the file that it now stands in. One whose item is among the hits is left out."""
    found = {}
    for score, line in rank_notes(workspace.index, query, where, limit):
        is_new = shown.isdisjoint(item.id for item in workspace.derived.made_at(line.seq))
        if (
            is_new
            and not workspace.derived.event(line.seq).is_quarantined
            and (file := workspace.index.notes.file_of(line))
        ):
            found[f"{file} {line.key.removesuffix(COPIED)}"] = Hit(
                file, NOTES, line.text, score, None, ASSISTANT, times.iso(line.at), None, None
            )
    return found


def _by_meaning(key: str, is_item: bool, query: Query, where: Filter, workspace: Workspace) -> Hit | None:
    if is_item:
        item = workspace.derived.item(key)
        if item is None or item.status not in SHOWN or (where.kinds and item.kind not in where.kinds):
            return None
        hit, at, names = _item_hit(item, 0), item.created, [item.who]
    else:
        seq = int(key.removeprefix(MESSAGE))
        if (event := workspace.derived.event(seq)).type is not EventType.MESSAGE:
            return None
        if len(workspace.detector().lexicon.terms(event.text[:_HIT_CHARS])) < 2:
            return None  # models put "noted" and "thanks" near any short query
        hit, at, names = _message_hit(seq, event, 0, query, workspace), event.at, [event.role, event.sender]
    speakers = [speaker_token(workspace.detector().tokenizer, name) for name in names]
    return hit if where.since <= at <= where.until and where.speaker in ("", *speakers) else None


def _message_hit(seq: int, event: Event, score: float, query: Query, workspace: Workspace) -> Hit:
    text = event.text if len(event.text) <= _HIT_CHARS else _excerpt(event.text, query, workspace, _HIT_CHARS)
    event_id, date = event.id or event.host_id or None, times.iso(event.at)
    status = Status.DISMISSED.value if workspace.journal.is_dismissed(seq) else None
    status = Status.QUARANTINED.value if event.is_quarantined else status
    return Hit(f"{MESSAGE}{seq}", MESSAGES, text, score, event_id, event.speaker, date, event.session, status)


def _item_hit(item: Item, score: float) -> Hit:
    return Hit(
        item.id, item.kind.value, item.text, score, None, item.who, times.iso(item.created), None, item.status.value
    )


def _excerpt(text: str, query: Query, workspace: Workspace, size: int) -> str:
    """The stretch of a long text around its first mention of the query's most telling word."""
    tokenizer = workspace.detector().tokenizer
    places = {token: chunk for chunk in reversed(tokenizer.chunks(text)) for token in tokenizer.of_chunk(chunk)}
    chunk = next((places[form] for term in query.terms for form in term.forms if form in places), "")
    start = max(min(text.find(chunk) - size // 20, len(text) - size), 0)
    return "…" * (start > 0) + text[start : start + size] + "…" * (start + size < len(text))
