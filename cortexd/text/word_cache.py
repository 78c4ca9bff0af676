"""Remembers what was worked out for each word. People repeat their words, if not their sentences."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

T = TypeVar("T")
_LONGEST = 48
_GENERATION = 5400
"""A daemon holds about ten such caches, and they are the part of its memory that grows with the vocabulary.
At 5,462 entries a dict doubles its table."""


class WordCache(dict[str, T]):
    """`cache[word]` is `work_out(word)`. It keeps two generations of short words, and so is bounded in bytes.

    A hit is a plain lookup in a dict, which takes half the time and the memory that `lru_cache` does.
    """

    def __init__(self, work_out: Callable[[str], T], generation: int = _GENERATION) -> None:
        self._work_out, self._generation = work_out, generation
        self._older: dict[str, T] = {}

    def __missing__(self, word: str) -> T:
        older = self._older
        value = older[word] if word in older else self._work_out(word)
        if len(word) <= _LONGEST:
            if len(self) >= self._generation:
                self._older = self.copy()
                self.clear()
            self[word] = value
        return value


def word_by_word(cache: WordCache[tuple[T, ...]], text: str) -> Iterator[T]:
    """All that `cache` finds in `text`, provided that none of it reaches across white space."""
    return chain.from_iterable(map(cache.__getitem__, text.split()))
