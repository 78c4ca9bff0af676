"""Finds the memories of a prompt's situation, which need share no word with it.

The index labels each row with its situations, once more for each half word that speaks for one. Many rows
share a situation, so only the newest are looked at, and beside them the newest of those that always hold.
"""

import math
from collections import defaultdict

from cortexd.detect.situations import Cue, Side
from cortexd.model.events import USER
from cortexd.store.index import MOST_LABELS, SPEAKER, STANDING, Filter, Index, Table, cue_label

_SITUATIONS, _NEWEST, _STANDING = 4, 8, 4
_FIT = {
    Side.BOTH: {Side.BOTH: 0.8, Side.TELLING: 1.0},
    Side.ASKING: {Side.BOTH: 0.5, Side.TELLING: 0.9},
    Side.TELLING: {Side.BOTH: 0.5, Side.TELLING: 0.5},
}
"""What a word of the prompt and a word of a memory are worth together, by the lists that they are on."""
_MOST_WORDS = 2
_PER_RIVAL = 0.15


class Situations:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, cues: dict[Cue, float], index: Index) -> None:
        raised: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for cue, share in cues.items():
            for side, worth in _FIT[cue.side].items():
                raised[cue.situation][cue_label(Cue(cue.situation, side))] += share * worth
        leading = sorted(raised.values(), key=lambda labels: -max(labels.values()))[:_SITUATIONS]
        self._wanted = [{label: min(worth, _MOST_WORDS) ** 0.5 for label, worth in one.items()} for one in leading]
        self._index = index

    def fits(self, table: Table, known: list[int]) -> dict[int, float]:
        """How well the `known` rows and a few others fit, on the scale of a shared word."""
        found = [self._rows(table, wanted) for wanted in self._wanted]
        labels = self._index.labels(table, set(known).union(*found) if found else ())
        fits: dict[int, list[float]] = defaultdict(list)
        for wanted, rows in zip(self._wanted, found, strict=True):
            rivalry = 1 + _PER_RIVAL * math.log(len(rows) or 1)
            for row, own in labels.items():
                if worths := [wanted[label] for label in own if label in wanted]:
                    fits[row].append(max(worths) * (min(len(worths), MOST_LABELS) / 2) ** 0.5 / rivalry)
        # One word often raises two situations, so all but the best count half.
        return {row: (sum(each) + max(each)) / 2 for row, each in fits.items()}

    def _rows(self, table: Table, wanted: dict[str, float]) -> set[int]:
        if table == "message_words":
            return set(self._index.rows(table, [wanted], Filter(SPEAKER + USER), _NEWEST))
        rows = set(self._index.rows(table, [wanted], Filter(), _NEWEST))
        if len(rows) == _NEWEST:
            rows.update(self._index.rows(table, [wanted, [STANDING]], Filter(), _STANDING))
        return rows
