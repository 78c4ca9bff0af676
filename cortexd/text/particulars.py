"""Where a text names a value, a weekday or a month, and whether another can be put in its place."""

import re
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon
from cortexd.text.values import VALUE, sort_of

_PIECE = re.compile(rf"(?:{VALUE.pattern}|\w|(?<=[^\W\d])['’](?=\w))+")
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,]\d{3})+")
_MARK = re.compile(r"[$€£¥%°+~±<]|(?<!\w)-(?=\d)|(?<!-)>")
WEEKDAY, _MONTH, _COUNT = "weekday", "month", "0"
_FURTHEST = 10
"""The factor by which a number can be off and still be meant for the same thing."""


class Particular(NamedTuple):
    text: str
    sort: str
    """For what has digits, its shape: "3pm" and "11pm" have one, and "3", "S3" and "3.11" each another."""
    size: float = 1

    def could_be_meant_for(self, other: "Particular") -> bool:
        least, most = sorted((self.size, other.size))
        return self.sort == other.sort and most <= _FURTHEST * max(least, 1)

    def is_the_same(self, other: "Particular") -> bool:
        """As "four" and "4" are."""
        return self.size == other.size if self.sort == other.sort == _COUNT else self.text.lower() == other.text.lower()


def take_apart(text: str, lexicon: Lexicon) -> tuple[list[Particular], list[str]]:
    """Its particulars, and its other words, folded."""
    found, rest = [], []
    for piece in _PIECE.findall(text):
        if particular := _read(piece, lexicon):
            found.append(particular)
        else:
            rest.append(lexicon.fold(piece))
    return found, rest


def sole_particular(said: str, correction: str, new: Particular, lexicon: Lexicon) -> Particular | None:
    """What `new` can replace and leave true words.

    A second particular may hang on the first, as a sum or a day of the month does, or be the one that is meant.
    """
    given, words = take_apart(said, lexicon)
    if len(given) != 1 or not new.could_be_meant_for(old := given[0]):
        return None
    if not set(_MARK.findall(correction)) <= set(_MARK.findall(said)):
        return None
    if old.sort in (WEEKDAY, _MONTH):
        # It may be part of a name, as in "Black Friday".
        lead = said.partition(old.text)[0].split()[-1:]
        is_plain = not any(word.istitle() and lexicon.terms(word) for word in lead)
    elif old.sort in ("path", "name"):
        is_plain = set(lexicon.terms(" ".join(lexicon.words(new.text)))).isdisjoint(lexicon.terms(" ".join(words)))
    else:
        # "A room for 3 nights" has two numbers, and the 7 of "half past 7" is not the time.
        counts_one = new.sort == _COUNT and new.size <= _FURTHEST and not lexicon.numbers.keys().isdisjoint(words)
        is_plain = not counts_one and lexicon.fractions.isdisjoint(words)
    return old if is_plain else None


def replaced(text: str, old: Particular, new: Particular) -> str:
    """Unchanged unless `old` stands there just once."""
    places = [piece for piece in _PIECE.finditer(text) if piece[0] == old.text]
    return text[: places[0].start()] + new.text + text[places[0].end() :] if len(places) == 1 else text


def _read(piece: str, lexicon: Lexicon) -> Particular | None:
    word = lexicon.fold(piece)
    if value := VALUE.search(piece):
        if isinstance(sort := sort_of(value[0]), str):
            return Particular(piece, sort)
        digits = re.sub("[.,]", "", value[0]) if _THOUSANDS.fullmatch(value[0]) else value[0]
        shape = re.sub(r"\d+", _COUNT, word.replace(value[0], digits))
        return Particular(piece, shape, float(re.split("[.,:]", digits)[0]))
    if word in lexicon.weekdays or word[:-1] in lexicon.weekdays:
        return Particular(piece, WEEKDAY)
    if lexicon.is_stop_word(word):
        return None
    if word in lexicon.numbers:
        return Particular(piece, _COUNT, lexicon.numbers[word])
    return Particular(piece, _MONTH) if word in lexicon.months else None
