"""Finds the item that already says what a note, an import or an agent's `remember` says."""

from cortexd.memory import headings, matching
from cortexd.memory.decisions import NEGATIVE
from cortexd.memory.turn import Turn
from cortexd.model.events import GAP
from cortexd.model.items import FROM_A_NOTE, REMEMBERED, TEXT_CHARS, Item, Kind, Status
from cortexd.model.signals import Act
from cortexd.text.values import signs_differ, values_in
from cortexd.text.variation import variation


def known(turn: Turn, kind: Kind) -> Item | None:
    terms, is_negative, data = own_terms(turn), turn.does(Act.NEGATION), turn.event.data
    for item in turn.notes.sharing(kind, terms, turn.event.audience, 8):
        if item.status is Status.RETRACTED or (kind is not Kind.FACT and is_negative != (NEGATIVE in item.marks)):
            continue
        if item.place not in ("", data.get("place", item.place)):
            continue
        new = set(terms).difference(item.terms)
        # A note rewords what was said. What is handed over on purpose is meant word for word.
        is_verbatim = data.get("by") == REMEMBERED or (data.get("is_verbatim") and item.status is Status.OPEN)
        if new and (is_verbatim or turn.does(Act.REVERSE, Act.CHANGE)):
            continue
        missing = set(item.terms).difference(terms)
        has_other_value = any(map(str.isdigit, "".join(new))) or not values_in(turn.event.text) <= values_in(item.text)
        is_swap = bool(new and missing) and len(terms) < 6
        is_alike = not has_other_value and not is_swap and len(terms) >= max(3 * len(new), len(item.terms) / 3)
        if is_alike and not _says_more(turn, item, has_new_term=bool(new)) and not _is_anothers(turn, item):
            return item
    return None


def _says_more(turn: Turn, item: Item, *, has_new_term: bool) -> bool:
    varied = variation(turn.lexicon, item.text, turn.event.text)
    if varied.says_more or (item.kind is Kind.FACT and varied.is_denial and not has_new_term):
        return True
    if item.made_by != FROM_A_NOTE or item.status not in (Status.OPEN, Status.RETIRED):
        return False
    # Else the item would outlast its own line, and go on saying what no note says.
    text = headings.with_prohibition(turn.event, turn.detector)[:TEXT_CHARS]
    is_edited = varied.words_lost == varied.words_gained == 1 or has_new_term or signs_differ(text, item.text)
    return is_edited or (not item.edited and not set(item.terms) <= set(turn.lexicon.terms(text)))


def _is_anothers(turn: Turn, item: Item) -> bool:
    """Whether it stands under another name than the statement does, or is another person's word on themselves."""
    lexicon, event = turn.lexicon, turn.event
    if matching.is_of_another_person(lexicon, item, event.text, event.speaker):
        return True
    both = event, turn.notes.archive.event(item.sources[0])
    is_one_name_forgotten = len({GAP in one.data.get("subject", "") for one in both}) > 1
    owners = (lexicon.terms(headings.owner(one, turn.detector)) for one in both)
    return item.status is not Status.DISMISSED and (is_one_name_forgotten or headings.differ(*owners))


def own_terms(turn: Turn) -> tuple[str, ...]:
    """Without those of a label such as "Decision:"."""
    filed = turn.sentences[0].signals.get(Act.FILED) if turn.sentences else None
    label = turn.lexicon.terms(filed.matched) if filed else ()
    return tuple(term for term in turn.lexicon.terms(turn.event.text) if term not in label)
