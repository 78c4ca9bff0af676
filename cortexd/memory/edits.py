"""Corrections by command.

Each event carries a copy of the item that it is about. So the item outlives a rebuild with patterns that
no longer find it, or that find it under another id.
"""

from typing import Any

from cortexd.memory import facts, matching
from cortexd.memory.statements import has_no_ground
from cortexd.memory.turn import Turn
from cortexd.model.events import USER
from cortexd.model.items import CLAIMED, LASTING, Item, Kind, Scope, Status
from cortexd.model.signals import Act
from cortexd.text.values import values_in

_COPIED = "id kind text created updated who made_by sources audience status confidence priority due thread"
_COPIED += " superseded_by by_agent tags scope place"
_WIDTH = {Scope.SESSION: 0, Scope.PROJECT: 1, Scope.AGENT: 2, Scope.GLOBAL: 2}
_PINNABLE = ("text", "detail", "priority", "due")


def copy_of(item: Item) -> dict[str, Any]:
    """A thread's summary is left out: it follows the conversation."""
    names = [*_COPIED.split(), *["detail"] * (item.kind is not Kind.THREAD)]
    return {name: value for name, value in item.to_json().items() if name in names}


def apply(turn: Turn) -> None:
    data = turn.event.data
    item = _standing(turn, data["item"])
    steps = {
        "keep": lambda turn, item: item,
        "edit": _edit,
        "close": _close,
        "reopen": _reopen,
        "merge": _merge,
        "dismiss": _dismiss,
        "reinstate": _reinstate,
    }
    if data["action"] == "promote":
        turn.notes.put(item._replace(promoted=data["promoted"], policy=data["policy"]))
        return
    changed = steps[data["action"]](turn, item)
    if turn.by_person:
        # Marked as edited by this very event, which is what lets it change pinned fields. An agent gains no such right.
        changed = changed._replace(edited=turn.seq, relabelled_after=item.affirmed if _only_relabels(data) else None)
    turn.notes.put(changed)


def _only_relabels(data: dict[str, Any]) -> bool:
    return bool(data.get("changes")) and data["changes"].keys() <= {"tags", "priority"}


def _standing(turn: Turn, copy: dict[str, Any]) -> Item:
    notes = turn.notes
    if (item := notes.get(copy["id"])) and item.status is not Status.RETRACTED:
        return item
    item = Item.from_json(copy)
    item = _with_terms(turn, item)
    for twin in notes.resting_on(item.kind, item.sources[0]):
        is_same = twin.sources[0] == item.sources[0] and matching.shared(turn.lexicon, item.terms, twin.terms)
        if is_same and twin.status is not Status.RETRACTED and not twin.edited:
            notes.put(twin._replace(status=Status.MERGED, superseded_by=item.id))
            item = item._replace(links=twin.links, sources=twin.sources)
    return notes.put(item)


def _with_terms(turn: Turn, item: Item) -> Item:
    terms = turn.lexicon.terms(item.text)
    if item.kind is Kind.THREAD:
        return item._replace(subject=terms, terms=tuple(dict.fromkeys((*terms, *item.terms))))
    subject = tuple(term for term in turn.lexicon.terms(item.detail) if term in terms or term not in item.context)
    return item._replace(terms=terms, subject=subject if item.kind is Kind.FACT else item.subject)


def _edit(turn: Turn, item: Item) -> Item:
    """An emptied field is free to follow the conversation again."""
    changes = turn.event.data["changes"]
    pinned = [name for name in _PINNABLE if changes.get(name, name in item.pinned)]
    is_cut_from_the_text = item.kind is Kind.FACT and "detail" not in pinned and _holds_its_subject(turn, item)
    before, after = (set(turn.lexicon.terms(text)) for text in (item.text, changes.get("text", item.text)))
    # A model's hints were for the old words.
    is_of_its_matter = before <= after or 2 * len(before & after) >= max(len(before), len(after))
    item = Item.from_json(item._asdict() | changes | {"hints": item.hints * is_of_its_matter})
    if "text" in changes and is_cut_from_the_text and not _holds_its_subject(turn, item):
        stating = next((s for s in turn.detector.analyse(item.text, USER).sentences if s.does(Act.FACT)), None)
        item = item._replace(detail=facts.describe(turn.lexicon, item.text, stating)["detail"])
    if "text" in changes and item.kind in LASTING and "due" not in (*pinned, *changes):
        item = item._replace(due=_end_after_rewording(turn, item, turn.event.data["item"]["text"]))
    if item.kind in (Kind.FACT, Kind.RULE) and not _only_relabels(turn.event.data):
        item = item._replace(updated=max(item.updated, turn.event.at))
    if "text" in changes or not changes:
        item = item._replace(by_agent=False, confidence=1.0)
    return _with_terms(turn, item._replace(pinned=tuple(pinned)))


def _end_after_rewording(turn: Turn, item: Item, before: str) -> int:
    """To mend a typo beside "this week" does not make that the present week."""
    end = turn.holds_until(item.text)
    return item.due if end == turn.holds_until(before) else end


def _holds_its_subject(turn: Turn, fact: Item) -> bool:
    subject, text = ({*turn.lexicon.terms(part), *values_in(part)} for part in (fact.detail, fact.text))
    return subject <= text


def _close(turn: Turn, item: Item) -> Item:
    for wait in turn.notes.linked(item, Kind.WAIT):
        turn.notes.put(wait._replace(status=Status.CLOSED, edited=turn.seq * turn.by_person))
    return _turned(turn, item, Status.CLOSED)._replace(next_step="")


def _reopen(turn: Turn, item: Item) -> Item:
    return _turned(turn, item, Status.OPEN)


def _turned(turn: Turn, item: Item, status: Status) -> Item:
    marks = tuple(mark for mark in item.marks if mark != CLAIMED)
    return item._replace(status=status, marks=marks, updated=max(item.updated, turn.event.at))


def _merge(turn: Turn, item: Item) -> Item:
    """The id stays, as an alias. An item that was made global lives on in the shared store."""
    data = turn.event.data
    if "other" not in data:
        return item._replace(status=Status.MERGED, superseded_by=data["into"], scope=Scope.GLOBAL)
    other = _standing(turn, data["other"])
    for linked in filter(None, map(turn.notes.get, item.links)):
        turn.notes.put(linked._replace(thread=other.id))
    first, *later = sorted({*other.sources, *item.sources})
    joined = other._replace(
        sources=(first, *later[-13:]),
        links=(*other.links, *item.links),
        terms=tuple(dict.fromkeys((*other.terms, *item.terms))),
        tags=tuple(dict.fromkeys((*other.tags, *item.tags))),
        noted=(*other.noted, *item.noted),
        detail=other.detail or item.detail,
        created=min(other.created, item.created),
        updated=max(other.updated, item.updated),
        status=Status.OPEN if item.status is Status.OPEN else other.status,
        edited=turn.seq,
        by_agent=other.by_agent and item.by_agent,
    )
    if other.until:
        joined = joined._replace(due=item.until and max(item.until, other.until))
    if _WIDTH[item.scope] > _WIDTH[other.scope]:
        joined = joined._replace(scope=item.scope, place=item.place)
    turn.notes.put(joined)
    return item._replace(status=Status.MERGED, superseded_by=other.id, links=())


def _dismiss(turn: Turn, item: Item) -> Item:
    """What was never said replaced nothing."""
    olds = (old for old in map(turn.notes.get, turn.event.data["replaced"]) if old)
    heirs = ((old, turn.notes.resolve(old.superseded_by)) for old in olds)
    replaced = [
        turn.notes.put(old._replace(superseded_by=item.id)) for old, heir in heirs if heir and heir.id == item.id
    ]
    item = item._replace(status=Status.DISMISSED, undo=(item.status, *(old.id for old in replaced)))
    _settle_the_replaced(turn, item, is_replaced=_has_an_heir(turn, item))
    return item


def _reinstate(turn: Turn, item: Item) -> Item:
    if item.status is not Status.DISMISSED:
        return item._replace(status=Status.OPEN, superseded_by="", confidence=max(item.confidence, 0.5))
    _settle_the_replaced(turn, item, is_replaced=True)
    if _has_an_heir(turn, item):
        return item._replace(status=Status.SUPERSEDED, undo=())
    status = Status(item.undo[0]) if item.undo and item.undo[0] != Status.SUPERSEDED else Status.OPEN
    return item._replace(status=status, superseded_by="", undo=())


def _has_an_heir(turn: Turn, item: Item) -> bool:
    """Whether something that is not dismissed has replaced it, or has replaced what did."""
    newer = turn.notes.get(item.superseded_by)
    return newer is not None and (newer.status is not Status.DISMISSED or _has_an_heir(turn, newer))


def _settle_the_replaced(turn: Turn, item: Item, *, is_replaced: bool) -> None:
    """Those that a dismissed item had replaced. Where one is dismissed too, it passes on to those that it had."""
    olds = (old for old in map(turn.notes.get, item.undo[1:]) if old and old.superseded_by in ("", item.id))
    for old in olds:
        if old.status is Status.DISMISSED:
            turn.notes.put(old._replace(superseded_by=item.id))
            _settle_the_replaced(turn, old, is_replaced=is_replaced)
        elif old.status in (Status.OPEN, Status.SUPERSEDED, Status.RETIRED):
            old = old if is_replaced else _as_before(turn, old, item)
            status = Status.SUPERSEDED if is_replaced else Status.RETIRED if has_no_ground(turn, old) else Status.OPEN
            turn.notes.put(old._replace(status=status, superseded_by=item.id * is_replaced))


def _as_before(turn: Turn, old: Item, dismissed: Item) -> Item:
    """The message that replaced it would otherwise pass for one that renewed it."""
    *sources, last = old.sources
    if not sources or last != dismissed.sources[0] or old.updated != dismissed.created:
        return old
    events = map(turn.notes.archive.event, filter(None, (*sources, old.affirmed)))
    renewed = max((event.at for event in events if event.role == USER), default=old.created)
    return old._replace(sources=tuple(sources), updated=renewed)
