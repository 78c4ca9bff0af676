"""Where a text names a value, a weekday or a month, and how to put another in its place."""

import re
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon
from cortexd.text.values import VALUE, sort_of

_PIECE = re.compile(rf"(?:{VALUE.pattern}|\w|(?<=[^\W\d])['’](?=\w))+")
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,]\d{3})+")
_NUMBER = "number"
_FURTHEST = 10
"""The factor by which a number can be off and still be meant for the same thing."""


class Particular(NamedTuple):
    whole: str
    """With the letters that cling to it, as in "3pm"."""
    core: str
    sort: object
    size: float = 1

    def could_be_meant_for(self, other: "Particular") -> bool:
        return self.sort == other.sort and max(self.size, other.size) <= _FURTHEST * min(self.size, other.size)

    def is_the_same(self, other: "Particular") -> bool:
        """As "four" and "4" are."""
        is_spelt_out = self.sort == other.sort == _NUMBER and self.core.isalpha() != other.core.isalpha()
        return self.size == other.size if is_spelt_out else self.core.casefold() == other.core.casefold()


def take_apart(text: str, lexicon: Lexicon) -> tuple[list[Particular], list[str]]:
    """Its particulars, and its other words, folded."""
    found, rest = [], []
    for piece in _PIECE.findall(text):
        if particular := _read(piece, lexicon):
            found.append(particular)
        else:
            rest.append(lexicon.fold(piece))
    return found, rest


def replaced(text: str, old: Particular, new: Particular) -> str:
    """Unchanged unless `old` stands there just once. A bare "4" makes "3pm" into "4pm"."""
    places = [piece for piece in _PIECE.finditer(text) if piece[0] == old.whole]
    whole = old.whole.replace(old.core, new.core) if new.whole == new.core else new.whole
    return text[: places[0].start()] + whole + text[places[0].end() :] if len(places) == 1 else text


def _read(piece: str, lexicon: Lexicon) -> Particular | None:
    word, values = lexicon.fold(piece), VALUE.findall(piece)
    if len(values) > 1:
        return Particular(piece, piece, "code")
    if values:
        value, sort = values[0], sort_of(values[0])
        return (
            Particular(piece, value, sort) if isinstance(sort, str) else Particular(piece, value, _NUMBER, _size(value))
        )
    if word in lexicon.weekdays or word[:-1] in lexicon.weekdays:
        return Particular(piece, piece, "weekday")
    if lexicon.is_stop_word(word):
        return None
    if word in lexicon.numbers:
        return Particular(piece, piece, _NUMBER, lexicon.numbers[word])
    return Particular(piece, piece, "month") if word in lexicon.months else None


def _size(number: str) -> float:
    """Roughly: what follows a decimal point or a colon does not count."""
    digits = re.sub("[.,]", "", number) if _THOUSANDS.fullmatch(number) else re.split("[.,:]", number)[0]
    return max(float(digits), 1)
