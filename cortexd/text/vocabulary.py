"""Finds listed words and phrases in a text, in time that does not grow with the lists."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from cortexd.text.word_cache import WordCache

T = TypeVar("T")
_WORD = re.compile(r"[^\W_]+")
_PART = re.compile(r"(?:[^\W_]|\*)+")
_LONGEST_WORD = 40


class Found(NamedTuple, Generic[T]):
    place: int
    """The number of its first word."""
    words: str
    meanings: list[T]


def words_of(folded: str) -> list[str]:
    """People leave apostrophes out, so no word has one."""
    return _WORD.findall(folded.replace("'", ""))


class Vocabulary(Generic[T]):
    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        """An entry is folded words, set apart by anything. `*` stands for the rest of a word, at either end."""
        self._by_first: dict[str, list[tuple[list[str], T]]] = defaultdict(list)
        for phrase, meaning in entries:
            if parts := _PART.findall(phrase.replace("'", "")):
                self._by_first[parts[0]].append((parts[1:], meaning))
        self._inner = [shape for shape in self._by_first if shape.startswith("*") and shape.endswith("*")]
        self._starting_with = WordCache(self._look_up)

    def find(self, words: list[str]) -> Iterator[Found[T]]:
        """A phrase uses up its words, so "post office" can keep "post" from counting."""
        reached = 0
        for place, entries in enumerate(map(self._starting_with.__getitem__, words)):
            if entries and place >= reached:
                longest, meanings = 0, list[T]()
                following = words[place + 1] if place + 1 < len(words) else ""
                for rest, meaning in entries:
                    # Most phrases fail at their second word.
                    if not rest or ((rest[0] == following or "*" in rest[0]) and _goes_on(words, place + 1, rest)):
                        if len(rest) > longest:
                            longest, meanings = len(rest), []
                        if len(rest) == longest:
                            meanings.append(meaning)
                if meanings:
                    reached = place + 1 + longest
                    yield Found(place, " ".join(words[place:reached]), meanings)

    def _look_up(self, word: str) -> tuple[tuple[list[str], T], ...]:
        """A word that is listed whole is not also taken for a form of another."""
        if len(word) > _LONGEST_WORD:
            return ()
        sizes = range(2, len(word) + 1)
        shapes = [f"{word[:size]}*" for size in sizes] + [f"*{word[-size:]}" for size in sizes]
        shapes += [shape for shape in self._inner if shape[1:-1] in word]
        whole, partial = self._by_first.get(word, []), chain(*filter(None, map(self._by_first.get, shapes)))
        is_listed = any(not rest for rest, _ in whole)
        return (*whole, *(entry for entry in partial if entry[0] or not is_listed))


def _goes_on(words: list[str], place: int, rest: list[str]) -> bool:
    if place + len(rest) > len(words):
        return False
    for shape in rest:
        if shape != words[place] and not ("*" in shape and fnmatchcase(words[place], shape)):
            return False
        place += 1
    return True
