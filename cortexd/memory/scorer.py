"""Weighs evidence: one small logistic model for each question that patterns alone cannot settle.

Features name acts and the shape of the dialogue, never words, so the weights serve any language pack.
benchmarks/train.py makes patterns/weights.toml.
"""

import math
import tomllib
from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from itertools import repeat

from cortexd.disk import shipped

LIKELY = 0.5
OUTRIGHT = 0.95
"""The confidence in what a speaker said in so many words."""


class Question(StrEnum):
    OPENS = "opens"
    FINISHED = "finished"
    DECIDES = "decides"
    REPLACES = "replaces"
    WAITS = "waits"
    PROMISES = "promises"
    LAYS_DOWN = "lays_down"


@cache
def _shipped_weights() -> dict[str, dict[str, float]]:
    return tomllib.loads((shipped("patterns") / "weights.toml").read_text(encoding="utf-8"))


class Scorer:
    def __init__(self, weights: dict[str, dict[str, float]] | None = None) -> None:
        self._weights = weights or _shipped_weights()

    def confidence(self, question: Question, features: Iterable[str], about: str, seq: int) -> float:
        """`about` and `seq` say what is being judged; only training looks at them."""
        weights = self._weights[question]
        total = weights["bias"] + math.fsum(map(weights.get, set(features), repeat(0)))
        return round(1 / (1 + math.exp(-total)), 2)
