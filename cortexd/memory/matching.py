"""How well words fit an item, and which thread a sentence is about."""

import math
from functools import lru_cache

from cortexd.memory.turn import Turn
from cortexd.model.items import Item, Kind, Status
from cortexd.text.lexicon import Lexicon

_TITLE, _SAID_BY_PERSON, _CONTEXT = 1.0, 0.7, 0.4
_AS_PART = 0.8
_CANDIDATES, _LATEST = 4, 4
_COMMON_FROM = 4
"""In how many threads a word may stand before it counts for less."""


def shared(lexicon: Lexicon, terms: tuple[str, ...], others: tuple[str, ...]) -> float:
    """How many of `terms` are among `others`. Being part of a compound counts a little less."""
    return math.fsum(_akin(lexicon, terms, others).values())


def fit(turn: Turn, terms: tuple[str, ...], thread: Item) -> float:
    weights = dict.fromkeys(_vocabulary(turn.lexicon, terms)[0].intersection(thread.context), _CONTEXT)
    if akin := _akin(turn.lexicon, terms, thread.terms):
        titled = _akin(turn.lexicon, terms, thread.subject)
        weights |= {term: kinship * (_TITLE if term in titled else _SAID_BY_PERSON) for term, kinship in akin.items()}
    frequency = turn.notes.frequency
    return math.fsum(w * _COMMON_FROM / max(frequency(Kind.THREAD, term), _COMMON_FROM) for term, w in weights.items())


def best_other(turn: Turn, terms: tuple[str, ...]) -> tuple[Item | None, float]:
    """The thread besides the one in focus that fits best, and how well: about 1 for each telling word."""
    if not terms:
        return None, 0
    key = (terms, turn.dialogue.focus)
    if key not in turn.matches:
        turn.matches[key] = _search(turn, terms)
    thread_id, score = turn.matches[key]
    return turn.notes.get(thread_id), score


def _search(turn: Turn, terms: tuple[str, ...]) -> tuple[str, float]:
    notes, dialogue, audience = turn.notes, turn.dialogue, turn.event.audience
    keys = frozenset.union(*_vocabulary(turn.lexicon, terms))
    known = [*map(notes.get, dialogue.recent[1:]), *notes.sharing(Kind.THREAD, keys, audience, _CANDIDATES)]
    known += notes.latest(Kind.THREAD, _LATEST)
    best, best_fit = "", 0.0
    for thread in {thread.id: thread for thread in known if thread}.values():
        if thread.id != dialogue.focus and thread.audience == audience and thread.status is not Status.RETRACTED:
            score = fit(turn, terms, thread) * (0.85 if thread.status is Status.CLOSED else 1)
            if thread.id not in dialogue.recent:
                # One word in common with some thread from another day is as likely to be chance.
                score *= min(1, 0.45 + score / len(terms))
            if score > best_fit:
                best, best_fit = thread.id, score
    return best, best_fit


def named_in(turn: Turn, terms: tuple[str, ...], at_least: float = 0.65) -> Item | None:
    """The thread that `terms` fit clearly better than they fit the one in focus."""
    other, score = best_other(turn, terms)
    if score < at_least:
        return None
    focus = turn.focus
    return other if focus is None or score > fit(turn, terms, focus) + 0.2 else None


def concerned(turn: Turn, terms: tuple[str, ...]) -> Item | None:
    """The thread that a remark plainly names, or else the one under discussion."""
    return named_in(turn, terms, 0.9 if turn.by_person else 1.3) or turn.focus


def _akin(lexicon: Lexicon, terms: tuple[str, ...], others: tuple[str, ...]) -> dict[str, float]:
    """Those of `terms` that `others` hold, whole or by way of a compound."""
    (mine, my_parts), (theirs, their_parts) = _vocabulary(lexicon, terms), _vocabulary(lexicon, others)
    found = dict.fromkeys(mine & their_parts, _AS_PART)
    if not my_parts.isdisjoint(theirs):
        found |= {term: _AS_PART for term in terms if not theirs.isdisjoint(lexicon.parts(term))}
    return found | dict.fromkeys(mine & theirs, 1.0)


@lru_cache(maxsize=1024)
def _vocabulary(lexicon: Lexicon, terms: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(terms), frozenset().union(*map(lexicon.parts, terms))
