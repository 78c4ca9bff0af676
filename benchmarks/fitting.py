"""Records what recall weighs, and fits its logistic models. Needs the extra `train`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from cortexd.turn.weights import BIAS, Evidence, Question, Tables, Weights, wording

PATTERNS = Path(__file__).resolve().parent.parent / "patterns"
FOLDS = 4
WORDING = {Question.FITS: 0.15, Question.HELPS: 0.5, Question.OUTDATES: 0.3, Question.OVERRIDES: 0.4}
"""What a word counts for beside a measure. The less, the more its weight is held back."""
FREEDOM = {Question.FITS: 1, Question.HELPS: 1, Question.OUTDATES: 2, Question.OVERRIDES: 1}
"""The more, the less all weights are held back."""
WORDS_KEPT, RAREST = 2500, 3
"""A word must stand in so many histories."""


class Sample(NamedTuple):
    history: int
    evidence: Evidence
    answer: bool
    weight: float
    is_plain: bool = False
    """Whether its prompt needs nothing."""


@dataclass
class Recorder(Weights):
    """Weighs as `inner` does, but calls for memory on every prompt."""

    inner: Weights
    seen: list[tuple[Question, Evidence, Sequence[tuple[int, str]], float]] = field(default_factory=list)

    def odds(self, question: Question, evidence: Evidence, about: Sequence[tuple[int, str]] = ()) -> float:
        odds = self.inner.odds(question, evidence)
        if not self.seen or self.seen[-1][1] is not evidence:  # it is weighed with embeddings, and again without
            self.seen.append((question, evidence, about, odds))
        return odds

    def with_embeddings(self) -> Weights:
        return self

    def added_by(self, question: Question, measures: dict[str, float]) -> float:
        return self.inner.added_by(question, measures)


class Fitter:
    """For one question."""

    def __init__(self, question: Question, samples: list[Sample]) -> None:
        self._scale, self._freedom, columns = WORDING[question], FREEDOM[question], DictVectorizer()
        matrix = columns.fit_transform(self._row(sample.evidence) for sample in samples)
        matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
        self._matrix, self._names = matrix, columns.feature_names_
        self._histories = numpy.array([sample.history for sample in samples])
        self._answers = numpy.array([sample.answer for sample in samples])
        self._weights = numpy.array([sample.weight for sample in samples])

    def fit(self, without_fold: int = -1) -> Tables:
        rows = self._histories % FOLDS != without_fold
        matrix, histories = self._matrix[rows], self._histories[rows]
        spread = sum(matrix[histories == history].getnnz(axis=0) > 0 for history in set(histories))
        is_measure = numpy.array([name.startswith("|") for name in self._names])
        kept = numpy.flatnonzero(spread >= RAREST)
        for _ in range(2):  # the second time with the words that mattered most
            model = LogisticRegression(C=self._freedom, solver="liblinear", intercept_scaling=10, random_state=0)
            model.fit(matrix[:, kept], self._answers[rows], self._weights[rows])
            fitted = list(zip(kept, model.coef_[0], strict=True))
            order = numpy.argsort(-abs(model.coef_[0]) - 99 * is_measure[kept], kind="stable")
            kept = numpy.sort(kept[order[: WORDS_KEPT + is_measure.sum()]])
        tables: Tables = {"": {BIAS: round(model.intercept_[0], 2)}}
        for column, weight in fitted:
            table, _, name = self._names[column].partition("|")
            if weight := round(weight * (self._scale if table else 1), 2):
                tables.setdefault(table, {})[name] = weight
        return tables

    def _row(self, evidence: Evidence) -> dict[str, float]:
        found = {f"|{name}": float(value) for name, value in evidence.measures.items() if value}
        for name, tokens in evidence.wordings.items():
            features, share = wording(tokens)
            found |= {f"{name}|{feature}": share * self._scale for feature in features}
        return found


def save(name: str, script: str, weights: dict[Question, Tables]) -> None:
    about = f"Written by benchmarks/{script} from model-labelled prompts. In log odds."
    document = json.dumps({"about": about, "weights": weights}, indent=0, ensure_ascii=False)
    (PATTERNS / name).write_text(document + "\n", "utf-8")
