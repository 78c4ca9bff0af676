"""What sets two statements apart beside their terms: a number, a weekday, a "not", or "after" for "before".

Terms leave all that out, so by those alone "we meet on Tuesdays" repeats "we meet on Mondays".
"""

import re
from functools import lru_cache
from itertools import filterfalse, takewhile, zip_longest
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon

_TERM = "="
_LONGEST_NAME, _LONGEST_LINK = 2, 3
"""In words."""
_LETTERED = re.compile(r"(?:\w+ ){0,2}?(\w+) ([A-HJ-Z]) \w")
_LEAD = re.compile(r"^\w+, ")


class Variation(NamedTuple):
    """Of a later statement from an earlier one."""

    has_new_value: bool
    has_other_value: bool
    """Another weekday, or another amount of the same thing."""
    names_another: bool
    """Its subject has another number, as "node 2" has beside "node 1"."""
    sets_apart: bool
    """It begins with "the other dog", or with "server B" after "server A"."""
    has_opposite: bool
    is_swapped: bool
    """Two things have changed places, as in "tabs, not spaces" and "spaces, not tabs"."""
    is_denial: bool
    """One says "not", and the other does not."""
    is_affirmed: bool
    """Neither does. "Never on Fridays" holds beside "never on Mondays"."""
    forbids: bool
    """It says "not" before it names anything, as in "never copy staging to production"."""
    is_addition: bool
    """It says "also", and so takes nothing back."""
    keeps_the_terms: bool
    """Amounts, weekdays and opposites aside, it has the same terms."""
    words_lost: int
    words_gained: int
    """Values and vague words among them, but no stop words."""

    @property
    def places(self) -> int:
        """In how many one word has given way to another. "Mondays at 3" may well hold beside "Fridays at 5"."""
        return min(self.words_lost, self.words_gained)

    @property
    def says_more(self) -> bool:
        return self.has_new_value or self.has_other_value or self.has_opposite or self.is_swapped

    @property
    def revises(self) -> bool:
        """It says the same, but with something else in one place."""
        is_alike = self.keeps_the_terms and not self.is_addition and self.is_affirmed and self.places < 2
        return (is_alike and (self.has_other_value or self.has_opposite)) or self.reverses

    @property
    def reverses(self) -> bool:
        """It says the same the other way round."""
        return self.is_swapped and self.keeps_the_terms and not (self.is_addition or self.is_denial or self.forbids)


class _Reading(NamedTuple):
    words: set[str]
    roots: set[str]
    values: set[str]
    measures: set[tuple[str, str]]
    """Each amount with what it counts, and each weekday."""
    label: str
    denies: bool
    terms: set[str]
    places: list[str]
    """Its words in their order, each term as its stem with a mark before it."""


def variation(lexicon: Lexicon, earlier: str, later: str) -> Variation:
    old, new = _read(lexicon, earlier), _read(lexicon, later)
    gone, come = old.words - new.words, new.words - old.words
    replaced = {of for _, of in old.measures - new.measures} & {of for _, of in new.measures - old.measures}
    return Variation(
        has_new_value=not new.values <= old.values,
        has_other_value=bool(replaced),
        names_another=old.label != new.label and bool(old.label and new.label),
        sets_apart=_sets_apart(earlier, later, old, new, lexicon),
        has_opposite=any(group & gone and group & come for group in lexicon.opposites),
        is_swapped=_is_swapped(old.places, new.places, lexicon),
        forbids=not lexicon.denials.isdisjoint(map(lexicon.root, takewhile(_is_no_term, new.places))),
        is_denial=old.denies != new.denies,
        is_affirmed=not old.denies and not new.denies,
        is_addition=not come.isdisjoint(lexicon.signs["additions"]),
        keeps_the_terms=old.terms == new.terms,
        words_lost=len(old.roots - new.roots),
        words_gained=len(new.roots - old.roots),
    )


def qualifies(lexicon: Lexicon, earlier: str, later: str) -> bool:
    """Whether a small word sets `later` apart, as in "only iOS" and "the other car".

    Most are fillers as often. So a condition must come or go with other words, and any other must be all that is new.
    """
    old, new, varied = _read(lexicon, earlier).words, _read(lexicon, later).words, variation(lexicon, earlier, later)
    if not lexicon.conditions.isdisjoint(old ^ new) and (varied.words_lost or varied.words_gained):
        return True
    is_all_that_differs = varied.words_gained <= 1 and set(lexicon.terms(earlier)) <= set(lexicon.terms(later))
    return is_all_that_differs and not varied.is_denial and not lexicon.qualifiers.isdisjoint(new - old)


def amounts_in(lexicon: Lexicon, text: str) -> set[str]:
    return {number for number, counted in _read(lexicon, text).measures if counted}


def _sets_apart(earlier: str, later: str, old: _Reading, new: _Reading, lexicon: Lexicon) -> bool:
    one, other = _LETTERED.match(earlier), _LETTERED.match(later)
    if one and other and one[1].lower() == other[1].lower():
        return one[2] != other[2]
    opening = set(takewhile(_is_no_term, new.places))
    thing = next(filterfalse(_is_no_term, new.places), "")
    is_the_other = not lexicon.others.isdisjoint(opening) and lexicon.others.isdisjoint(old.words)
    return is_the_other and len(opening) <= _LONGEST_LINK and thing in old.places


def _is_swapped(old: list[str], new: list[str], lexicon: Lexicon) -> bool:
    before, after = (
        [word for word in dict.fromkeys(own) if word[0] == _TERM and word in other]
        for own, other in ((old, new), (new, old))
    )
    if before == after:
        return False
    swapped = _links(old) & {(right, link, left) for left, link, right in _links(new)}
    return any(lexicon.list_words.isdisjoint(link) for _, link, _ in swapped)


def _links(places: list[str]) -> set[tuple[tuple[str, ...], ...]]:
    """Each two names with the few words between them."""
    spans = ((start, start + size) for start in range(len(places)) for size in range(1, _LONGEST_NAME + 1))
    names = [
        (start, end) for start, end in spans if end <= len(places) and not any(map(_is_no_term, places[start:end]))
    ]
    return {
        (tuple(places[start:end]), tuple(places[end:later]), tuple(places[later:last]))
        for start, end in names
        for later, last in names
        if 0 < later - end <= _LONGEST_LINK
    }


def _is_no_term(word: str) -> bool:
    return word[0] != _TERM


@lru_cache(maxsize=256)  # a person's message is heard twice, and compared with several items
def _read(lexicon: Lexicon, text: str) -> _Reading:
    words, values = lexicon.words(text), lexicon.values(text)
    measures = {(value, "") for value in values if not value[0].isdigit()}
    varying = frozenset(lexicon.numbers).union(*lexicon.opposites)
    terms: list[str] = []
    label, follows_a_term = "", False
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        number = str(lexicon.numbers.get(word, word))
        is_number, own = number[0].isdigit(), () if word in varying or lexicon.values(word) else lexicon.terms(word)
        if word[0].isdigit() and follows_a_term and len(terms) == 1 and following:
            label, own = word, (word,)
        elif is_number and following[:1].isalpha() and not lexicon.is_stop_word(following):
            measures.add((number, lexicon.root(following)))
        elif word[0].isdigit():
            own = (word,)  # it counts nothing, and may be a name
        # "A" is a number only against another of the same thing.
        values |= {number} if is_number and number != "1" else set()
        terms += own
        follows_a_term = bool(own)
    # A "no," in front answers something else.
    stated = lexicon.words(_LEAD.sub("", text))
    denials = sum(lexicon.root(word.partition("'")[0]) in lexicon.denials for word in stated)
    roots = {lexicon.root(str(lexicon.numbers.get(word, word))) for word in words if not lexicon.is_stop_word(word)}
    places = [_TERM + stems[0] if (stems := lexicon.terms(word)) else word.partition("'")[0] for word in words]
    return _Reading(set(words), roots, values, measures, label, denials % 2 == 1, set(terms), places)
