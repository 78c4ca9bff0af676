"""The parts of a statement: its clauses, and the names in it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon

_LONGEST_LINK = 2
"""In words, as "for the" in "the timeout for the import"."""


class _Clause(NamedTuple):
    terms: set[str]
    """Those that no other clause has."""
    values: set[str]
    stands_alone: bool


def clauses_of(lexicon: Lexicon, text: str) -> list[str]:
    return _breaks(lexicon.joiners).split(text.rstrip(".!"))[::2]


def left_untouched(lexicon: Lexicon, old: str, new: str) -> set[str]:
    """The terms of those clauses of `old` that say something of their own, of which `new` says nothing."""
    clauses, said = _clauses(lexicon, old), lexicon.terms(new)
    touched = [clause for clause in clauses if not clause.terms.isdisjoint(said)]
    # A new value is for the clause that has one, even if it is the other that names the thing.
    is_value_placed = not lexicon.values(new) or any(clause.values for clause in touched)
    others = (clause for clause in clauses if touched and clause not in touched and clause.stands_alone)
    return {term for clause in others if is_value_placed or not clause.values for term in clause.terms}


def names_a_sibling(lexicon: Lexicon, old: str, new: str, asked: str) -> bool:
    """Whether `new` has "the glass bin" where both `old` and `asked` have "the paper bin"."""
    wanted = set(_names(lexicon, old)).intersection(_names(lexicon, asked, is_introduced=False))
    before, after = lexicon.terms(old), lexicon.terms(new)
    others = {thing for thing, which in _names(lexicon, new) if which not in before} if wanted else ()
    return any(thing in others and which not in after for thing, which in wanted)


def _clauses(lexicon: Lexicon, text: str) -> list[_Clause]:
    pieces, found = _breaks(lexicon.joiners).split(text), []
    terms = [set(lexicon.terms(clause)) for clause in pieces[::2]]
    for place, clause in enumerate(pieces[::2] if pieces[1:] else ()):
        own, values = terms[place].difference(*terms[:place], *terms[place + 1 :]), lexicon.values(clause)
        start = "".join(lexicon.words(clause)[:1])
        goes_on = place > 0 and lexicon.is_stop_word(start) and start not in lexicon.articles  # "and she reviews it"
        # After a mere comma, a clause without a value mostly gives a reason.
        is_joined = any(mark != ", " for mark in pieces[max(2 * place - 1, 1) : 2 * place + 2 : 2])
        found.append(
            _Clause(own, values, not goes_on and (bool(own - values) if values else is_joined and len(own) > 1))
        )
    return found


def _names(lexicon: Lexicon, text: str, *, is_introduced: bool = True) -> Iterator[tuple[tuple[str, str], str]]:
    """Each thing with the word that says which one: the term before it, or one that a few words join to it."""
    words = lexicon.words(text)
    places = [(place, terms[0]) for place, word in enumerate(words) if (terms := lexicon.terms(word))]
    for (start, first), (end, second) in pairwise(places):
        is_a_name = not is_introduced or (start and words[start - 1] in lexicon.articles)
        if is_a_name and end - start <= _LONGEST_LINK + 1 and not any(map(lexicon.is_a_value, (first, second))):
            yield ((second, ""), first) if end == start + 1 else ((first, words[start + 1]), second)


@cache
def _breaks(joiners: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"([,;]? (?:{'|'.join(map(re.escape, sorted(joiners))) or '&'}) |[,;] )")
