"""What is stated outside conversation: by `remember`, in an imported extract, or in the agent's own notes.

A note or an import has the agent's authority. It joins an item that says the same, whatever has become of
that, so only a later day's note can bring back what a note replaced. It replaces nothing that a person said.
"""

from collections.abc import Set
from contextlib import suppress
from datetime import date

from cortexd.formats.notes import COPIED, topic_of
from cortexd.memory import facts, headings, joining, matching, replacing
from cortexd.memory.decisions import NEGATIVE
from cortexd.memory.turn import Turn, impact
from cortexd.model.events import EventType
from cortexd.model.items import FROM_A_NOTE, IMPORTED, Item, Kind, Scope, Status
from cortexd.model.signals import Act, Analysis
from cortexd.model.times import day, end_of
from cortexd.text.lexicon import Lexicon

_NOTE_CONFIDENCE = 0.7
_TAG_CHARS = 40
_KINDS = {"decision": Kind.DECISION, "lesson": Kind.RULE, "fact": Kind.FACT}


def remember(turn: Turn) -> None:
    data = turn.event.data
    kind = Kind(data["kind"])
    if not turn.by_person and (known := joining.known(turn, kind)):
        turn.notes.put(known._replace(sources=(*known.sources[:12], turn.seq)))
        return
    fields = {name: data[name] for name in ("confidence", "detail", "place") if data.get(name)}
    with suppress(ValueError, OverflowError):
        due = date.fromisoformat(data.get("due", "")[:10])
        fields["due"] = end_of(due, turn.settings.zone) if due.year < 2200 else 0
    fields |= {"scope": Scope(data.get("scope", Scope.AGENT)), "edited": turn.seq * turn.by_person}
    if turn.event.data.get("scope") == Scope.GLOBAL:
        turn.notes.archive.name(kind, turn.seq, 0, wish=f"g{turn.seq}")
    _create(turn, kind, data["by"], **fields)
    replacing.follow_through(turn)


def read_note(turn: Turn, heading: Analysis) -> None:
    """`turn` holds the line, and `heading` what it stands under."""
    line, lead = turn.event.data["line"], turn.sentences[:1]
    if line.endswith(COPIED) and turn.notes.of_line(line.removesuffix(COPIED)):
        return
    labels = (sentence.sort_of(Act.FILED) for sentence in (*lead, *heading.sentences))
    filed = next(filter(None, labels), "")
    if not lead or filed == "task" or lead[0].text.endswith(("?", ":")) or not _says_enough(turn, filed):
        return
    if not filed and turn.does(Act.DECISION):
        filed = "decision"
    elif not filed and any(sentence.sort_of(Act.RULE) == "lesson" for sentence in turn.sentences):
        filed = "lesson"
    elif not filed and (turn.event.data["lasting"] or any(map(facts.is_stated, turn.sentences))):
        filed = "fact"
    if filed not in _KINDS:
        return
    kind = _KINDS[filed]
    # The same words may be a fact in a note and a decision in conversation.
    if known := next(filter(None, (joining.known(turn, other) for other in (kind, *_KINDS.values()))), None):
        status = Status.OPEN if known.status is Status.RETIRED else known.status
        sources, lines = (*known.sources[:12], turn.seq), (*known.lines[-30:], line)
        known = turn.notes.put(known._replace(sources=sources, lines=lines, status=status))
        is_plain = set(joining.own_terms(turn)) <= set(known.terms) and not turn.does(Act.STANDS, Act.NEGATION)
        if is_plain and kind is known.kind and not turn.event.data["lasting"]:
            _bring_back(turn, known, topic_of(turn.event.data["heading"]))
    else:
        fields = {"detail": "lesson"} if kind is Kind.RULE else {}
        _create(turn, kind, FROM_A_NOTE, confidence=_NOTE_CONFIDENCE, lines=(line,), **fields)


def _says_enough(turn: Turn, filed: str) -> bool:
    text, terms = turn.event.text, set(turn.lexicon.terms(turn.event.text))
    is_a_sentence = filed == "lesson" and text.count(" ") > 1
    return bool(joining.own_terms(turn)) and (len(terms) > 1 or is_a_sentence or not turn.lexicon.values(text) <= terms)


def follow_notes(turn: Turn) -> None:
    """Lines have left the notes, or have come back. An item that rests on nothing else goes and comes with them."""
    gone, back, again = (set(turn.event.data.get(name, ())) for name in ("gone", "back", "again"))
    turned = []
    for item in turn.notes.from_notes():
        if not again.isdisjoint(item.lines):
            _bring_back(turn, turn.current(item), turn.event.data["topic"], again)
        if gone.isdisjoint(item.lines) and back.isdisjoint(item.lines_gone):
            continue
        known = (*item.lines, *item.lines_gone)
        lines = tuple(line for line in known if line in back or (line in item.lines and line not in gone))
        lines_gone = tuple(line for line in known if line not in lines)[-30:]
        before = turn.current(item)
        after = turn.notes.put(_as_its_lines_say(turn, before._replace(lines=lines, lines_gone=lines_gone)))
        turned += [item.id] * (after.status is not before.status)
    for item in filter(None, map(turn.notes.get, turned)):
        _follow_with_the_replaced(turn, item)


def has_no_ground(turn: Turn, item: Item) -> bool:
    """Whether it rests on notes alone, and their lines are gone."""
    if item.lines or not item.lines_gone or item.edited or item.promoted:
        return False
    return all(turn.notes.archive.event(seq).type is EventType.NOTE for seq in item.sources)


def _as_its_lines_say(turn: Turn, item: Item) -> Item:
    if item.status is Status.OPEN and has_no_ground(turn, item):
        return item._replace(status=Status.RETIRED)
    heir = turn.notes.get(item.superseded_by) if item.lines and item.status is Status.SUPERSEDED else None
    if heir and heir.status is Status.RETIRED:
        # Its line was gone when its heir's went, so what it had replaced itself came back instead.
        turn.notes.put(heir._replace(undo=(item.id,)))
        return item._replace(status=Status.OPEN, superseded_by="", undo=heir.undo)
    return item._replace(status=Status.OPEN) if item.lines and item.status is Status.RETIRED else item


def _bring_back(turn: Turn, item: Item, topic: str, beside: Set[str] = frozenset()) -> None:
    """A daily note says it again, so it replaces the earlier day's note that had replaced it.

    Not under another heading, such as "Outdated"; nor if the newer line is `beside` it, as in a copy of both.
    """
    if topic != topic_of(turn.notes.archive.event(item.sources[0]).data.get("heading", "")):
        return
    newer, seen = item, set[str]()
    while newer.status is Status.SUPERSEDED and newer.id not in seen:
        seen.add(newer.id)
        newer = turn.notes.get(newer.superseded_by) or newer
    is_a_note = newer.made_by == FROM_A_NOTE and newer.by_agent and not newer.edited
    is_earlier = day(newer.updated, turn.settings.zone) < day(turn.event.at, turn.settings.zone)
    if seen and is_a_note and is_earlier and newer.status is Status.OPEN and beside.isdisjoint(newer.lines):
        turn.notes.put(newer._replace(status=Status.SUPERSEDED, superseded_by=item.id))
        turn.notes.put(item._replace(status=Status.OPEN, superseded_by="", updated=turn.event.at))


def _follow_with_the_replaced(turn: Turn, item: Item) -> None:
    """A line that is gone replaces nothing, and one that is back does so again."""
    notes = turn.notes
    if item.status is Status.OPEN:
        for old in (old for old in map(notes.get, item.undo) if old and old.status is Status.OPEN and old.by_agent):
            notes.put(old._replace(status=Status.SUPERSEDED, superseded_by=item.id))
        notes.put(item._replace(undo=()))
        return
    replaced, newer = [], {item.id}
    for old in sorted(notes.from_notes(), key=lambda one: -one.sources[0]):
        if old.status is Status.SUPERSEDED and old.superseded_by in newer:
            replaced += [notes.put(old._replace(status=Status.OPEN, superseded_by="")).id] if old.lines else []
            newer |= set() if old.lines else {old.id}
    notes.put(item._replace(undo=tuple(replaced)))


def _create(turn: Turn, kind: Kind, made_by: str, **fields: object) -> None:
    data, lexicon = turn.event.data, turn.lexicon
    filed_under = lexicon.terms(data["subject"]) if data.get("by") == IMPORTED else ()
    is_filed_apart = not set(filed_under) <= set(lexicon.terms(turn.event.text))
    stating = next((sentence for sentence in turn.sentences if sentence.does(Act.FACT, Act.ASSIGN)), None)
    if kind is Kind.FACT:
        fields |= facts.describe(lexicon, turn.event.text, stating, data.get("subject", ""))
        if owner := headings.owner(turn.event, turn.detector):
            detail = data.get("subject") or f"{owner}: {fields['detail']}"
            fields |= {"detail": detail, "context": lexicon.terms(owner)}
        elif is_filed_apart:
            # Under its topic alone, it would pass for another thing than later words on it.
            fields["subject"] = facts.describe(lexicon, turn.event.text, stating)["subject"]
    elif kind is Kind.THREAD:
        fields["subject"] = lexicon.terms(turn.event.text)
    else:
        assign = stating.signals.get(Act.ASSIGN) if stating else None
        fields["subject"] = lexicon.terms(assign.subject) if assign else ()
        fields["marks"] = (NEGATIVE,) * turn.does(Act.NEGATION)
        fields["tags"] = (data["subject"][:_TAG_CHARS],) if is_filed_apart else ()
    if data.get("tags"):
        fields["tags"] = tuple(data["tags"])
    text = headings.with_prohibition(turn.event, turn.detector)
    item = turn.create(kind, 0, text, made_by, priority=impact(*turn.sentences), **fields)
    if kind is Kind.FACT:
        facts.replace_older(turn, item, announced=turn.does(Act.CHANGE, Act.REVERSE))
    for other in turn.notes.sharing(kind, item.terms, item.audience, 8):
        old, new = sorted((other, item), key=lambda one: 0 if turn.event.is_present else one.created)
        if other.id != item.id and other.status is Status.OPEN and is_at_odds(lexicon, old, new):
            if kind is not Kind.FACT and headings.tell_apart(turn, old, new):
                continue
            if old.by_agent or not new.by_agent:
                turn.notes.put(old._replace(status=Status.SUPERSEDED, superseded_by=new.id))
            if old is item:
                break


def is_at_odds(lexicon: Lexicon, old: Item, new: Item) -> bool:
    if new.kind is Kind.FACT:
        return facts.conflict(lexicon, old, new)
    return new.kind in (Kind.DECISION, Kind.RULE) and matching.contradict(lexicon, old, new)
