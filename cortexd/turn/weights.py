"""Weighs what recall measures: one logistic model for each of its questions, over measures and wording.

benchmarks/train_recall.py and train_overrides.py make the files. A language that they have no words of is judged by
the measures.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from itertools import repeat
from typing import NamedTuple

from cortexd.disk import shipped_model
from cortexd.store.index import SPEAKER

BIAS, BEST = "bias", "odds of the best memory"
BY_WORDS, WITH_EMBEDDINGS, OVERRIDES = "recall.json", "recall_embeddings.json", "overrides.json"
_TOKENS_READ, _USUAL_TOKENS, _STEM_CHARS = 40, 16, 6

Tables = dict[str, dict[str, float]]
"""The weights of the measures, under "", and those of each wording under its name."""


class Question(StrEnum):
    FITS = "fits"
    """Is this the memory that the prompt needs, if it needs one?"""
    HELPS = "helps"
    """Would recall help with this prompt, given the memory that fits it best?"""
    OUTDATES = "outdates"
    """Does a later message change what this memory says?"""
    OVERRIDES = "overrides"
    """Does the prompt?"""


class Evidence(NamedTuple):
    measures: dict[str, float]
    wordings: dict[str, Sequence[str]]
    """The tokens of each text whose wording counts."""


class Weights:
    def __init__(self, tables: dict[str, Tables] | None = None) -> None:
        self._tables = tables or shipped_model(BY_WORDS)["weights"] | shipped_model(OVERRIDES)["weights"]

    def with_embeddings(self) -> "Weights":
        """For a memory that has a vector. Beside its meaning, its words count for less."""
        return Weights(self._tables | shipped_model(WITH_EMBEDDINGS)["weights"])

    def odds(self, question: Question, evidence: Evidence, about: Sequence[tuple[int, str]] = ()) -> float:
        """Their logarithm. `about` has the position and text of what is judged; only training looks at that."""
        tables = self._tables[question]
        total = tables[""][BIAS] + self.added_by(question, evidence.measures)
        for name, tokens in evidence.wordings.items():
            features, share = wording(tokens)
            total += share * math.fsum(map(tables.get(name, {}).get, features, repeat(0)))
        return total

    def added_by(self, question: Question, measures: dict[str, float]) -> float:
        weight = self._tables[question][""].get
        return sum([weight(name, 0) * value for name, value in measures.items()])


def wording(tokens: Sequence[str]) -> tuple[set[str], float]:
    """Words and pairs of words, and the factor that keeps a long text from winning by its length."""
    stems = [
        "0" if token[0].isdigit() else token[:_STEM_CHARS] for token in tokens[:_TOKENS_READ] if token[0] != SPEAKER
    ]
    pairs = map(" ".join, zip(["^", *stems], stems, strict=False))
    return {*stems, *pairs}, (_USUAL_TOKENS / max(len(stems), _USUAL_TOKENS)) ** 0.5
