"""Finds the memories of a prompt's situation, which need share no word with it.

The index labels each row with its situations, once more for each half word that speaks for one. Many rows
share a situation, so only the newest are looked at, and beside them the newest of those that always hold.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from cortexd.detect.situations import Cue
from cortexd.model.events import USER
from cortexd.store.index import SPEAKER, STANDING, Filter, Index, situation_label

_SITUATIONS, _NEWEST, _STANDING = 4, 6, 4
_MOST_WORDS = 2
_STRETCH = 50
"""How often a situation comes up is counted in so many messages."""


class Kinship(NamedTuple):
    """How far a text is about a prompt's situations."""

    words: float = 0
    """1 for a word on each side."""
    rare_words: float = 0
    """Less for a situation that comes up often."""
    share: float = 0
    """Of all that both are about."""


class About(NamedTuple):
    shares: dict[str, float]
    """How many of a row's words speak for each situation."""
    size: float
    """Their length as a vector."""

    def cosine(self, other: "About") -> float:
        both = sum([self.shares[label] * other.shares[label] for label in self.shares if label in other.shares])
        return both and both / (self.size * other.size)


_UNRELATED = Kinship()


class Situations:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, cues: dict[Cue, float], index: Index, newest: int, left_out: Collection[int]) -> None:
        raised: dict[str, float] = defaultdict(float)
        for cue, share in cues.items():
            raised[situation_label(cue.situation)] += share
        self._index, self._size = index, math.hypot(*raised.values())
        self._raised = {label: raised[label] for label in heapq.nlargest(_SITUATIONS, raised, key=raised.__getitem__)}
        self._rarity: dict[str, float] = {}
        self.messages: set[int] = set()
        for label in self._raised:
            rows = index.rows("message_words", [[label]], Filter(SPEAKER + USER), _NEWEST)
            stretch = newest - rows[-1] if len(rows) == _NEWEST else newest
            rows = [row for row in rows if row not in left_out]
            self._rarity[label] = 1 / (1 + len(rows) * _STRETCH / max(stretch, _STRETCH))
            self.messages.update(rows)

    def items(self) -> set[int]:
        labels = list(self._raised)
        rows = set(self._index.rows("item_words", [labels], Filter(), 2 * _NEWEST) if labels else ())
        if len(rows) == 2 * _NEWEST:
            rows.update(self._index.rows("item_words", [labels, [STANDING]], Filter(), 2 * _STANDING))
        return rows

    def kinship(self, labels: str) -> Kinship:
        about = situations_of(labels)
        if self._raised.keys().isdisjoint(about.shares):
            return _UNRELATED
        words = rare_words = both = 0.0
        for label, raised in self._raised.items():
            if told := about.shares.get(label):
                worth = (min(raised, _MOST_WORDS) * min(told, _MOST_WORDS)) ** 0.5
                words += worth
                rare_words += worth * self._rarity[label] ** 0.5
                both += raised * told
        return Kinship(words, rare_words, both / (self._size * about.size))


@lru_cache(maxsize=256)
def situations_of(labels: str) -> About:
    """A recall asks this several times for each row."""
    shares: dict[str, float] = {}
    for label in labels.split():
        if label[1:2].isalnum():
            shares[label] = shares.get(label, 0) + 0.5
    return About(shares, math.hypot(*shares.values()))
