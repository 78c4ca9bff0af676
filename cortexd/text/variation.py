"""What sets two statements apart beside their terms: a number, a weekday, a "not", or "after" for "before".

Terms leave all that out, so by those alone "we meet on Tuesdays" repeats "we meet on Mondays".
"""

import re
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon

_LEAD = re.compile(r"^\w+, ")


class Variation(NamedTuple):
    """Of a later statement from an earlier one."""

    has_new_value: bool
    has_other_value: bool
    """Another weekday, or another amount of the same thing. A number that counts nothing may be a name."""
    has_opposite: bool
    is_denial: bool
    """One says "not", and the other does not."""
    is_affirmed: bool
    """Neither does. "Never on Fridays" holds beside "never on Mondays"."""
    is_addition: bool
    """It says "also", and so takes nothing back."""
    keeps_the_terms: bool
    """Values and opposites aside, it has the same terms."""

    @property
    def says_more(self) -> bool:
        return self.has_new_value or self.has_other_value or self.has_opposite

    @property
    def revises(self) -> bool:
        """It says the same, but with something else in one place."""
        is_alike = self.keeps_the_terms and not self.is_addition and self.is_affirmed
        return is_alike and (self.has_other_value or self.has_opposite)


class _Reading(NamedTuple):
    words: set[str]
    values: set[str]
    measures: set[tuple[str, str]]
    """Each amount with what it counts, and each weekday."""
    denies: bool
    terms: set[str]


def variation(lexicon: Lexicon, earlier: str, later: str) -> Variation:
    old, new = _read(lexicon, earlier), _read(lexicon, later)
    gone, come = old.words - new.words, new.words - old.words
    replaced = {of for _, of in old.measures - new.measures} & {of for _, of in new.measures - old.measures}
    return Variation(
        has_new_value=not new.values <= old.values,
        has_other_value=bool(replaced),
        has_opposite=any(group & gone and group & come for group in lexicon.opposites),
        is_denial=old.denies != new.denies,
        is_affirmed=not old.denies and not new.denies,
        is_addition=not come.isdisjoint(lexicon.signs["additions"]),
        keeps_the_terms=old.terms == new.terms,
    )


def _read(lexicon: Lexicon, text: str) -> _Reading:
    words, values = lexicon.words(text), lexicon.values(text)
    measures = {(value, "") for value in values if not value[0].isdigit()}
    spelt = [str(lexicon.numbers.get(word, word)) for word in words]
    for number, counted in zip(spelt, words[1:], strict=False):
        if number[0].isdigit() and not counted[0].isdigit() and not lexicon.is_stop_word(counted):
            measures.add((number, lexicon.root(counted)))
    # "A" is a number only against another of the same thing.
    values |= {word for word in spelt if word[0].isdigit() and word != "1"}
    # A "no," in front answers something else.
    stated = lexicon.words(_LEAD.sub("", text))
    denials = sum(lexicon.root(word.partition("'")[0]) in lexicon.denials for word in stated)
    varying = frozenset(lexicon.numbers).union(*lexicon.opposites)
    plain = " ".join(word for word in words if word not in varying and not lexicon.values(word))
    return _Reading(set(words), values, measures, denials % 2 == 1, set(lexicon.terms(plain)))
