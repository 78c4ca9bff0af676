"""Folding: one spelling for all the ways a word gets typed."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import accumulate

import regex

_TYPOGRAPHY = {"’": "'", "‘": "'", "´": "'", "ʼ": "'", "`": "'", "–": "-", "—": "-", "İ": "i", "\ufe0f": ""}
# Normalising a run of accents takes time by its square, and no script piles up this many.
_PILED_MARKS = regex.compile(r"\p{M}{30}\K\p{M}+")


class Folder:
    """Lower-cases, straightens punctuation and applies the packs' spellings, such as ä to ae."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        both_cases = {k.upper(): v for k, v in spellings.items() if len(k.upper()) == 1} | dict(spellings)
        self._table = str.maketrans(_TYPOGRAPHY | both_cases)
        self._respelt = re.compile(f"[{re.escape(''.join(map(chr, self._table)))}]+")
        resized = (letter for letter, other in (_TYPOGRAPHY | both_cases).items() if len(other) != 1)
        self._resizing = regex.compile("|".join(map(regex.escape, resized)))

    def fold(self, text: str) -> str:
        return self.respell(text).lower()

    def respell(self, text: str) -> str:
        """Fold all but the case, as a regex needs: `\\W` is not `\\w`."""
        if text.isascii() and "`" not in text:
            return text
        # Beyond ASCII, `translate` is slow for every character that it leaves alone.
        return self._respelt.sub(lambda run: run[0].translate(self._table), text)

    def span(self, text: str, start: int, end: int) -> tuple[int, int]:
        """Which part of `text` folds to `fold(text)[start:end]`."""
        if start == end or text.isascii() or not self._resizing.search(text, 0, end):
            return start, end
        ends = list(accumulate(len(self._table.get(ord(character), character)) for character in text))
        return bisect_right(ends, start), bisect_left(ends, end) + 1


def compose(text: str) -> str:
    """Join letters with their accents: macOS may write ü as two characters."""
    return unicodedata.normalize("NFC", _PILED_MARKS.sub("", text))
