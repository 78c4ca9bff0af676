"""Finds the memories of a prompt's situation, which need share no word with it.

The index labels each row with its situations, once more for each half word that speaks for one. Many rows
share a situation, so only the newest are looked at, and beside them the newest of those that always hold.
"""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

from cortexd.detect.situations import Cue
from cortexd.model.events import USER
from cortexd.store.index import SPEAKER, STANDING, Filter, Index, situation_label

_SITUATIONS, _NEWEST, _STANDING = 4, 8, 4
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


_UNRELATED = Kinship()


class Situations:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, cues: dict[Cue, float], index: Index, newest: int) -> None:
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
            self._rarity[label] = 1 / (1 + len(rows) * _STRETCH / max(stretch, _STRETCH))
            self.messages.update(rows)

    def items(self) -> set[int]:
        labels = list(self._raised)
        rows = set(self._index.rows("item_words", [labels], Filter(), 2 * _NEWEST) if labels else ())
        if len(rows) == 2 * _NEWEST:
            rows.update(self._index.rows("item_words", [labels, [STANDING]], Filter(), 2 * _STANDING))
        return rows

    def kinship(self, labels: list[str]) -> Kinship:
        if self._raised.keys().isdisjoint(labels):
            return _UNRELATED
        about = situations_of(labels)
        common = [label for label in self._raised if label in about]
        each = [(min(self._raised[label], _MOST_WORDS) * min(about[label], _MOST_WORDS)) ** 0.5 for label in common]
        return Kinship(
            sum(each),
            sum(worth * self._rarity[label] ** 0.5 for worth, label in zip(each, common, strict=True)),
            sum(self._raised[label] * about[label] for label in common) / (self._size * math.hypot(*about.values())),
        )


def situations_of(labels: list[str]) -> dict[str, float]:
    """How many of a row's words speak for each."""
    return {label: labels.count(label) / 2 for label in dict.fromkeys(labels) if label[1:2].isalnum()}
