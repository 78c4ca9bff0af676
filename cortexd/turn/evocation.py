"""Finds the memories whose words call one of the prompt's to mind. The index lists those words with each row."""

import math
from collections.abc import Container

from cortexd.store.index import EVOKED, Filter, Index, Row
from cortexd.turn.ranking import leading
from cortexd.turn.relevance import Scale

_WORDS, _ROWS = 8, 6
_MOST_HOLDERS = 200
"""A word that more messages call to mind points to none of them."""


class Evocations:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, scale: Scale, index: Index) -> None:
        self._index = index
        self._worth: dict[str, float] = {}
        scores: dict[int, float] = {}
        for token, weight in list(scale.telling.items())[:_WORDS]:
            if (holders := index.holders(EVOKED + token, _MOST_HOLDERS)) is not None:
                self._worth[token] = worth = weight / max(len(holders), 1) ** 0.5
                for seq in holders:
                    scores[seq] = scores.get(seq, 0) + worth
        self.messages = leading(scores, _ROWS)

    def items(self) -> list[int]:
        labels = [EVOKED + token for token in self._worth]
        return self._index.rows("item_words", [labels], Filter(), _ROWS) if labels else []

    def of(self, row: Row, known: Container[str] = ()) -> float:
        """Up to 1 for each word, other than the `known` ones."""
        words = self._worth.items() if row.evoked else ()
        return math.fsum([worth for token, worth in words if f"{EVOKED}{token} " in row.evoked and token not in known])
