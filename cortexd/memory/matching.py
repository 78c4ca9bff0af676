"""How well words fit an item, and which thread a sentence is about."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from cortexd.memory.turn import Turn
from cortexd.model.items import Item, Kind, Status
from cortexd.text.lexicon import Lexicon

_TITLE, _SAID_BY_PERSON, _CONTEXT = 1.0, 0.7, 0.4
_AS_PART = 0.8
_CANDIDATES = 6
_COMMON_FROM = 4
"""In how many threads a word may stand before it counts for less."""


def shared(lexicon: Lexicon, terms: Iterable[str], others: tuple[str, ...]) -> float:
    """How many of `terms` are among `others`. Being part of a compound counts a little less."""
    return sum(_kinship(lexicon, term, others) for term in terms)


def fit(turn: Turn, terms: Sequence[str], thread: Item) -> float:
    total = 0.0
    for term in terms:
        for weight, words in ((_TITLE, thread.subject), (_SAID_BY_PERSON, thread.terms), (_CONTEXT, thread.context)):
            if kinship := _kinship(turn.lexicon, term, words):
                total += weight * kinship * min(1, _COMMON_FROM / max(turn.notes.frequency(Kind.THREAD, term), 1))
                break
    return total


def best_other(turn: Turn, terms: Sequence[str]) -> tuple[Item | None, float]:
    """The thread besides the one in focus that fits best, and how well: about 1 for each telling word."""
    if not terms:
        return None, 0
    notes, dialogue, audience = turn.notes, turn.dialogue, turn.event.audience
    keys = {*terms, *(part for term in terms for part in turn.lexicon.parts(term))}
    known = [*map(notes.get, dialogue.recent[1:]), *notes.sharing(Kind.THREAD, keys, audience, _CANDIDATES)]
    known += notes.latest(Kind.THREAD, _CANDIDATES)
    best, best_fit = None, 0.0
    for thread in {thread.id: thread for thread in known if thread}.values():
        if thread.id != dialogue.focus and thread.audience == audience and thread.status is not Status.RETRACTED:
            score = fit(turn, terms, thread) * (0.85 if thread.status is Status.CLOSED else 1)
            if thread.id not in dialogue.recent:
                # One word in common with some thread from another day is as likely to be chance.
                score *= min(1, 0.45 + score / len(terms))
            if score > best_fit:
                best, best_fit = thread, score
    return best, best_fit


def named_in(turn: Turn, terms: Sequence[str], at_least: float = 0.65) -> Item | None:
    """The thread that `terms` fit clearly better than they fit the one in focus."""
    other, score = best_other(turn, terms)
    if score < at_least:
        return None
    focus = turn.focus
    return other if focus is None or score > fit(turn, terms, focus) + 0.2 else None


def concerned(turn: Turn, terms: Sequence[str]) -> Item | None:
    """The thread that a remark plainly names, or else the one under discussion."""
    return named_in(turn, terms, 0.9 if turn.by_person else 1.3) or turn.focus


def _kinship(lexicon: Lexicon, term: str, others: tuple[str, ...]) -> float:
    whole, parts = _vocabulary(lexicon, others)
    if term in whole:
        return 1
    return _AS_PART if term in parts or not whole.isdisjoint(lexicon.parts(term)) else 0


@lru_cache(maxsize=512)
def _vocabulary(lexicon: Lexicon, terms: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(terms), frozenset().union(*map(lexicon.parts, terms))
