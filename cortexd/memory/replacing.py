"""What follows once a statement has been heard: it may be history already, or change what is of another kind."""

from cortexd.memory import facts, matching
from cortexd.memory.turn import Turn
from cortexd.model.events import USER
from cortexd.model.items import BY_ITS_WORDING, BY_THE_MODEL, LASTING, Item, Kind, Scope, Status
from cortexd.model.signals import Act
from cortexd.text.lexicon import Lexicon
from cortexd.text.values import VALUE, has_another, values_in
from cortexd.text.variation import variation

_ALIKE = 0.6
_CUE_WORDS = 4
"""Room for "from now on" or "we have decided that"."""


def follow_through(turn: Turn) -> None:
    for item in map(turn.current, turn.made):
        if item.kind not in LASTING or item.status is not Status.OPEN:
            continue
        if newer := _heir(turn, item):
            turn.supersede(item, newer)
        elif turn.by_person and values_in(item.text):
            _give_the_new_value(turn, item)
    # Last of all, so that a twin falls to what is new of its own kind, if there is that.
    for old in map(turn.current, turn.replaced[:]):
        if new := turn.notes.get(old.superseded_by):
            for twin in twins(turn, old):
                if twin.status is Status.OPEN and twin.id != new.id and _falls_with(turn, twin, old, new):
                    turn.supersede(twin, new)


def _falls_with(turn: Turn, twin: Item, old: Item, new: Item) -> bool:
    """Not if it was said again or corrected, or says more than the new one speaks of."""
    return set(twin.sources) <= set(old.sources) and not twin.edited and not _says_more(turn.lexicon, twin, new)


def _says_more(lexicon: Lexicon, old: Item, new: Item) -> bool:
    """Values aside. Words count too, since "and you must always ask me first" has no term."""
    before, after = (VALUE.sub(" ", one.text) for one in (old, new))
    matter = {term for term in lexicon.terms(before) if not lexicon.is_a_value(term)}
    return not matter <= set(new.terms) or len(lexicon.words(before)) > len(lexicon.words(after)) + _CUE_WORDS


def twins(turn: Turn, item: Item) -> list[Item]:
    """The same words can be filed under two kinds: by two patterns, or by a pattern and the model."""
    lexicon, seq = turn.lexicon, item.sources[0]
    own = set(lexicon.terms(item.text))
    others = (one for kind in LASTING if kind is not item.kind for one in turn.notes.resting_on(kind, seq))

    def is_a_twin(one: Item) -> bool:
        terms = set(lexicon.terms(one.text))
        # The patterns keep a whole sentence, and the model only what it states.
        is_the_sentence = item.made_by == BY_THE_MODEL and one.made_by != BY_THE_MODEL and not one.hints
        return len(own & terms) > _ALIKE * max(len(own), 0 if is_the_sentence else len(terms))

    return [one for one in others if one.sources[0] == seq and is_a_twin(one)]


def _give_the_new_value(turn: Turn, item: Item) -> None:
    """ "From now on the host is alpha" is a rule, and "the host is beta" a fact. Either changes the other."""
    for old in [one for kind in LASTING for one in turn.notes.sharing(kind, item.terms, item.audience, 3)]:
        if old.status is Status.OPEN and turn.comes_after(old) and _differs_by_its_value(turn, old, item):
            turn.supersede(old, item)


def _differs_by_its_value(turn: Turn, old: Item, new: Item) -> bool:
    """And by nothing else. Two facts are compared by their subjects, which finds more."""
    if old.kind is new.kind is Kind.FACT or not has_another(values_in(old.text), values_in(new.text)):
        return False
    lexicon, (before, after) = turn.lexicon, (VALUE.sub(" ", one.text) for one in (old, new))
    terms = set(lexicon.terms(before))
    if not terms or terms != set(lexicon.terms(after)) or _says_more(lexicon, old, new):
        return False
    folders = {old.place or turn.notes.archive.event(old.sources[0]).cwd, new.place or turn.event.cwd} - {""}
    is_elsewhere = Scope.SESSION in (old.scope, new.scope) or len(folders) > 1
    if is_elsewhere or matching.is_of_another_person(lexicon, old, new.text, new.who):
        return False
    varied = variation(lexicon, old.text, new.text)
    is_beside_it = varied.is_addition or varied.names_another or varied.sets_apart or varied.has_opposite
    # "Mondays at 3" may well hold beside "Fridays at 5".
    gone = values_in(old.text) - values_in(new.text)
    is_one_value = len(gone) == 1 and lexicon.values(before) == lexicon.values(after)
    if is_beside_it or not (varied.is_affirmed and is_one_value):
        return False
    # What was decided or ordered may not have been done yet, and a bare fact may only report that.
    is_due = turn.does(Act.CHANGE, Act.REVERSE) or (old.kind is not Kind.DECISION and _states(turn, old))
    return is_due and _states(turn, new)


def _states(turn: Turn, item: Item) -> bool:
    """Whether it says what something is. Two orders, as to check one log and another, can both hold."""
    if item.kind is Kind.FACT:
        return item.made_by != BY_ITS_WORDING
    cues = (one.signals[Act.RULE] for one in turn.detector.analyse(item.text, USER).sentences[:1] if one.does(Act.RULE))
    rest = next((item.text[cue.start + len(cue.matched) :] for cue in cues), item.text)
    return Act.FACT in turn.detector.analyse(rest.lstrip(", "), USER).acts


def _heir(turn: Turn, item: Item) -> Item | None:
    """Of old history that arrives late: what would have replaced it, had that come after it."""
    known = turn.notes.sharing(item.kind, item.terms, item.audience, 8)
    newer = (one for one in known if one.status is Status.OPEN and not one.by_agent and turn.is_older_than(one))
    return next((one for one in newer if _would_replace(turn, item, one) and _was_said_since(turn, one)), None)


def _was_said_since(turn: Turn, item: Item) -> bool:
    """An item's date also moves with a guest's word, and with an edit that leaves its text."""
    said = map(turn.notes.archive.event, item.sources)
    is_repeated = any(one.role == USER and one.at > turn.event.at and not one.is_a_guests for one in said)
    return is_repeated or "text" in item.pinned


def _would_replace(turn: Turn, old: Item, new: Item) -> bool:
    if old.kind is not Kind.FACT:
        is_anothers = matching.is_of_another_person(turn.lexicon, old, new.text, new.who)
        return not is_anothers and matching.contradict(turn.lexicon, old, new)
    is_announced = not turn.detector.analyse(new.text, USER).acts.isdisjoint((Act.CHANGE, Act.REVERSE))
    return facts.replaces(turn.lexicon, old, new, announced=is_announced)
