"""How well words fit an item, and which thread a sentence is about."""

import math
from collections.abc import Mapping
from functools import lru_cache

from cortexd.memory.turn import Turn
from cortexd.model.events import ASSISTANT, USER
from cortexd.model.items import SHOWN, Item, Kind, Status
from cortexd.model.signals import Act
from cortexd.model.times import DAY, HOUR
from cortexd.text.lexicon import Lexicon
from cortexd.text.variation import variation

ONE_MATTER = 0.3
"""The tie from which two notes may be on one matter."""
_TITLE, _SAID_BY_PERSON, _CONTEXT = 1.0, 0.7, 0.4
_IF_CLOSED = 0.85
_SHORT_WORD = 4
_ONE_PLACE = 2
_PAUSE = 2 * HOUR
_AS_PART = 0.8
_CANDIDATES, _FEW = 5, 8
_CURRENT_FOR = 30 * DAY
_COMMON_FROM = 4
"""In how many threads a word may stand before it counts for less."""


def shared(lexicon: Lexicon, terms: tuple[str, ...], others: tuple[str, ...]) -> float:
    """How many of `terms` are among `others`. Being part of a compound counts a little less."""
    return math.fsum(_akin(lexicon, terms, others).values())


def tie(lexicon: Lexicon, words: str, item: Item) -> float:
    """From 0 to 1, how far a finding's text and hints are those of an item."""
    mine, theirs = set(lexicon.terms(words)), set(lexicon.terms(f"{item.text} {item.hints}"))
    return len(mine & theirs) / math.sqrt(len(mine) * len(theirs) or 1)


def swaps(lexicon: Lexicon, terms: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether each has a term that the other lacks. Two such statements are two, however alike they are."""
    return len(_akin(lexicon, terms, others)) < len(terms) and len(_akin(lexicon, others, terms)) < len(others)


def is_of_another_person(lexicon: Lexicon, item: Item, text: str, speaker: str) -> bool:
    """Whether two people with names each speak of themselves."""
    if speaker == item.who or not {USER, ASSISTANT}.isdisjoint((speaker, item.who)):
        return False
    return not any(lexicon.myself.isdisjoint(lexicon.words(said)) for said in (item.text, text))


def revises(lexicon: Lexicon, old: Item, new: Item) -> bool:
    """Whether `new` says the same with something else in one place. Most are quickly told apart by their terms."""
    is_close = len(set(new.terms).symmetric_difference(old.terms)) <= _ONE_PLACE
    return is_close and variation(lexicon, old.text, new.text).revises


def contradict(lexicon: Lexicon, old: Item, new: Item) -> bool:
    """Whether a decision or a rule is another's negation, revises it, or gives its job to something else."""
    if revises(lexicon, old, new):
        return True
    if set(old.terms) == set(new.terms):
        return old.marks != new.marks and not variation(lexicon, old.text, new.text).has_other_value
    return bool(old.subject) and old.subject == new.subject and old.marks == new.marks == ()


def fit(turn: Turn, terms: tuple[str, ...], thread: Item) -> float:
    weights = dict.fromkeys(_vocabulary(turn.lexicon, terms)[0].intersection(thread.context), _CONTEXT)
    if akin := _akin(turn.lexicon, terms, thread.terms):
        titled = _akin(turn.lexicon, terms, thread.subject)
        weights |= {term: kinship * (_TITLE if term in titled else _SAID_BY_PERSON) for term, kinship in akin.items()}
    if not weights:
        return 0.0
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
    notes, recent, audience = turn.notes, turn.dialogue.recent, turn.event.audience
    scores = [(thread, fit(turn, terms, thread)) for thread in map(notes.resolve, recent[1:]) if thread]
    latest = notes.latest(Kind.THREAD, _FEW + 1)
    current = [thread for thread in latest if turn.event.at - thread.updated < _CURRENT_FOR]
    # While there are few threads about, a word in common is seldom chance.
    near = {thread.id: thread for thread in current if thread.id not in recent} if len(current) <= _FEW else {}
    scores += [
        (thread, (score := fit(turn, terms, thread)) * min(1, 0.6 + score / len(terms))) for thread in near.values()
    ]
    if turn.by_person:
        known = notes.sharing(Kind.THREAD, frozenset.union(*_vocabulary(turn.lexicon, terms)), audience, _CANDIDATES)
        far = {thread.id: thread for thread in (*known, *latest[:_CANDIDATES])}.values()
        needed = _shares_needed(turn)
        scores += [
            (thread, fit(turn, terms, thread))
            for thread in far
            if thread.id not in recent and thread.id not in near and _is_meant(turn.lexicon, terms, thread, *needed)
        ]
    scores = [
        (thread, score * (_IF_CLOSED if thread.status is Status.CLOSED else 1))
        for thread, score in scores
        if score and thread.audience == audience and thread.status in SHOWN
    ]
    best, score = max(scores, key=lambda pair: pair[1], default=(None, 0.0))
    return best.id if best else "", score


def _shares_needed(turn: Turn) -> tuple[float, float]:
    """How much of a sentence a far thread's words must make up, if they are several and if there is one.

    It is less if the person is plainly picking something up again.
    """
    dialogue = turn.dialogue
    if turn.does(Act.TOPIC) or any(s.sort_of(Act.QUESTION) == "status" for s in turn.sentences):
        return 0.3, 0.4
    resumes = not dialogue.recent or turn.event.at - dialogue.last_at > _PAUSE
    return (0.3, 0.5) if resumes else (0.5, math.inf)


def _is_meant(lexicon: Lexicon, terms: tuple[str, ...], thread: Item, if_several: float, if_one: float) -> bool:
    """Among all the threads of other sessions, some word is always shared by chance."""
    if not _akin(lexicon, terms, thread.subject):
        return False
    akin = _akin(lexicon, terms, thread.terms)
    if len(akin) / len(terms) < if_several:
        return False
    # Numbers recur everywhere, and short words turn up inside long ones.
    compounds = _akin(lexicon, _long(terms), _long(thread.terms)) if _AS_PART in akin.values() else {}
    telling = tuple(t for t, kinship in akin.items() if not t[0].isdigit() and (kinship == 1 or t in compounds))
    titled = shared(lexicon, telling, thread.subject)
    share = (titled + 0.6 * (len(telling) - titled)) / len(terms)
    return titled > 0 and (
        share >= if_several if len(telling) > 1 else thread.status is Status.OPEN and share >= if_one
    )


def _long(terms: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(term for term in terms if len(term) > _SHORT_WORD)


def named_in(turn: Turn, terms: tuple[str, ...], at_least: float = 0.65) -> Item | None:
    """The thread that `terms` fit clearly better than they fit the one in focus."""
    other, score = best_other(turn, terms)
    if score < at_least:
        return None
    focus = turn.focus
    return other if focus is None or score > fit(turn, terms, focus) + 0.2 else None


def concerned(turn: Turn, terms: tuple[str, ...]) -> Item | None:
    """The thread that a remark plainly names, or else the one under discussion.

    Where a session has not turned to any yet, a faint likeness will do.
    """
    if focus := turn.focus:
        return named_in(turn, terms, 0.9 if turn.by_person else 1.3) or focus
    return named_in(turn, terms, 0.25)


@lru_cache(maxsize=256)  # a person's message is heard twice, and asks the same both times
def _akin(lexicon: Lexicon, terms: tuple[str, ...], others: tuple[str, ...]) -> Mapping[str, float]:
    """Those of `terms` that `others` hold, whole or by way of a compound."""
    if not terms or not others:
        return {}
    (mine, my_parts), (theirs, their_parts) = _vocabulary(lexicon, terms), _vocabulary(lexicon, others)
    found = {} if mine.isdisjoint(their_parts) else dict.fromkeys(mine & their_parts, _AS_PART)
    if not my_parts.isdisjoint(theirs):
        found |= {term: _AS_PART for term in terms if not theirs.isdisjoint(lexicon.parts(term))}
    for term in mine & theirs:
        found[term] = 1.0
    return found


@lru_cache(maxsize=256)  # four times that would cost 2 MB, and hit only 3% more often
def _vocabulary(lexicon: Lexicon, terms: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(terms), frozenset().union(*map(lexicon.parts, terms))
