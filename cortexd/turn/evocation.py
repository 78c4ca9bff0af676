"""Finds the memories whose words call one of the prompt's to mind. The index lists those words with each row."""

import math
from collections.abc import Container

from cortexd.detect.associations import label_of
from cortexd.store.index import Filter, Index, Row
from cortexd.turn.ranking import leading
from cortexd.turn.relevance import Scale

_WORDS, _ROWS = 8, 6
_MOST_HOLDERS = 200
"""A word that more messages call to mind points to none of them."""


class Evocations:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, scale: Scale, index: Index) -> None:
        self._index = index
        self._words: list[tuple[str, str, float]] = []
        scores: dict[int, float] = {}
        for token, weight in list(scale.telling.items())[:_WORDS]:
            if (holders := index.holders(label := label_of(token), _MOST_HOLDERS)) is not None:
                worth = weight / max(len(holders), 1) ** 0.5
                self._words.append((token, label, worth))
                for seq in holders:
                    scores[seq] = scores.get(seq, 0) + worth
        self.messages = leading(scores, _ROWS)

    def items(self) -> list[int]:
        labels = [label for _, label, _ in self._words]
        return self._index.rows("item_words", [labels], Filter(), _ROWS) if labels else []

    def of(self, row: Row, known: Container[str] = ()) -> float:
        """Up to 1 for each word, other than the `known` ones."""
        return math.fsum([worth for token, label, worth in self._words if label in row.evoked and token not in known])
