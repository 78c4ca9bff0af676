"""What is stated outside conversation: by `remember`, in an imported extract, or in the agent's own notes.

A note or an import has the agent's authority. It joins an item that says the same, whatever has become of
that, so an old note cannot bring back what was replaced. It replaces nothing that a person said.
"""

from contextlib import suppress
from datetime import date

from cortexd.memory import facts, headings, matching
from cortexd.memory.decisions import NEGATIVE
from cortexd.memory.turn import Turn, impact
from cortexd.model.events import EventType
from cortexd.model.items import REMEMBERED, Item, Kind, Scope, Status
from cortexd.model.signals import Act, Analysis
from cortexd.model.times import end_of
from cortexd.text.lexicon import Lexicon
from cortexd.text.variation import variation

NOTE = "note"
_NOTE_CONFIDENCE = 0.7
_KINDS = {"decision": Kind.DECISION, "lesson": Kind.RULE, "fact": Kind.FACT}


def remember(turn: Turn) -> None:
    data = turn.event.data
    kind = Kind(data["kind"])
    if not turn.by_person and (known := _known(turn, kind)):
        turn.notes.put(known._replace(sources=(*known.sources[:12], turn.seq)))
        return
    fields = {name: data[name] for name in ("confidence", "detail", "place") if data.get(name)}
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(data.get("due", "")[:10])
        fields["due"] = end_of(day, turn.settings.zone) if day.year < 2200 else 0
    fields |= {"scope": Scope(data.get("scope", Scope.AGENT)), "edited": turn.seq * turn.by_person}
    if turn.event.data.get("scope") == Scope.GLOBAL:
        turn.notes.archive.name(kind, turn.seq, 0, wish=f"g{turn.seq}")
    _create(turn, kind, data["by"], **fields)


def read_note(turn: Turn, heading: Analysis) -> None:
    """`turn` holds the line, and `heading` what it stands under."""
    line, lead = turn.event.data["line"], turn.sentences[:1]
    labels = (sentence.sort_of(Act.FILED) for sentence in (*lead, *heading.sentences))
    filed = next(filter(None, labels), "")
    terms = turn.lexicon.terms(turn.event.text)
    says_enough = len(terms) > 1 or (terms and turn.lexicon.values(turn.event.text) - set(terms))
    if not lead or filed == "task" or lead[0].text.endswith(("?", ":")) or not says_enough:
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
    if known := next(filter(None, (_known(turn, other) for other in (kind, *_KINDS.values()))), None):
        status = Status.OPEN if known.status is Status.RETIRED else known.status
        sources, lines = (*known.sources[:12], turn.seq), (*known.lines[-30:], line)
        turn.notes.put(known._replace(sources=sources, lines=lines, status=status))
    else:
        fields = {"detail": "lesson"} if kind is Kind.RULE else {}
        _create(turn, kind, NOTE, confidence=_NOTE_CONFIDENCE, lines=(line,), **fields)


def follow_notes(turn: Turn) -> None:
    """Lines have left the notes, or have come back. An item that rests on nothing else goes and comes with them."""
    gone, back = (set(turn.event.data.get(name, ())) for name in ("gone", "back"))
    turned = []
    for item in turn.notes.from_notes():
        if gone.isdisjoint(item.lines) and back.isdisjoint(item.lines_gone):
            continue
        known = (*item.lines, *item.lines_gone)
        lines = tuple(line for line in known if line in back or (line in item.lines and line not in gone))
        status = item.status
        if lines and status is Status.RETIRED:
            status = Status.OPEN
        elif not lines and status is Status.OPEN and not (item.edited or item.promoted):
            sources = map(turn.notes.archive.event, item.sources)
            status = Status.RETIRED if all(event.type is EventType.NOTE for event in sources) else status
        lines_gone = tuple(line for line in known if line not in lines)[-30:]
        turn.notes.put(item._replace(lines=lines, lines_gone=lines_gone, status=status))
        turned += [item.id] * (status is not item.status)
    for item in filter(None, map(turn.notes.get, turned)):
        _follow_with_the_replaced(turn, item)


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
    stating = next((sentence for sentence in turn.sentences if sentence.does(Act.FACT, Act.ASSIGN)), None)
    if kind is Kind.FACT:
        fields |= facts.describe(lexicon, turn.event.text, stating, data.get("subject", ""))
        if owner := headings.owner(turn.event, turn.detector):
            fields |= {"detail": f"{owner}: {fields['detail']}", "context": lexicon.terms(owner)}
    elif kind is Kind.THREAD:
        fields["subject"] = lexicon.terms(turn.event.text)
    else:
        assign = stating.signals.get(Act.ASSIGN) if stating else None
        fields["subject"] = lexicon.terms(assign.subject) if assign else ()
        fields["marks"] = (NEGATIVE,) * turn.does(Act.NEGATION)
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


def _known(turn: Turn, kind: Kind) -> Item | None:
    terms, is_negative = turn.lexicon.terms(turn.event.text), turn.does(Act.NEGATION)
    if (filed := turn.sentences[0].signals.get(Act.FILED) if turn.sentences else None) is not None:
        terms = tuple(term for term in terms if term not in turn.lexicon.terms(filed.matched))
    for item in turn.notes.sharing(kind, terms, "", 8):
        if item.status is Status.RETRACTED or (kind is not Kind.FACT and is_negative != (NEGATIVE in item.marks)):
            continue
        new = set(terms).difference(item.terms)
        # A note rewords what was said. What is handed over on purpose is meant word for word.
        if new and (turn.event.data.get("by") == REMEMBERED or turn.does(Act.REVERSE, Act.CHANGE)):
            continue
        missing, has_other_value = set(item.terms).difference(terms), any(map(str.isdigit, "".join(new)))
        is_swap = bool(new and missing) and len(terms) < 6
        is_alike = not has_other_value and not is_swap and len(terms) >= max(3 * len(new), len(item.terms) / 3)
        if is_alike and not _says_more(turn, item, has_new_term=bool(new)):
            return item
    return None


def _says_more(turn: Turn, item: Item, *, has_new_term: bool) -> bool:
    varied = variation(turn.lexicon, item.text, turn.event.text)
    if varied.says_more or (item.kind is Kind.FACT and varied.is_denial and not has_new_term):
        return True
    # An edited line says what it says now, unless a person has had the last word on it.
    is_edited = varied.words_lost == varied.words_gained == 1 or (has_new_term and not varied.words_lost)
    return is_edited and item.made_by == NOTE and item.status in (Status.OPEN, Status.RETIRED)
