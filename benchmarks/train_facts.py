"""Fits patterns/facts.json to the labelled sentences. docs/quality.md has the method. Needs the extra `train`."""

import argparse
import json
from typing import NamedTuple

import numpy
import stated
from scenarios import DETECTOR
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from cortexd.detect.stating import BIAS, FEWEST_WORDS, FILE, LASTS, SUBJECT

WEIGHT = {"prompts": 1, "conversations": 2, "facts": 2}
"""The histories in prompts/ hold far more facts than people state."""
FREEDOM, RAREST, FAINTEST = {LASTS: 0.7, SUBJECT: 0.3}, {LASTS: 4, SUBJECT: 8}, 0.08


class Sample(NamedTuple):
    features: dict[str, float]
    answer: bool
    weight: float = 1


def samples(talks: list[stated.Talk]) -> dict[str, list[Sample]]:
    subjects, terms, stating = stated.labels("trained"), DETECTOR.lexicon.terms, DETECTOR.stating
    found: dict[str, list[Sample]] = {LASTS: [], SUBJECT: []}
    for talk in talks:
        for said in (message["content"] for message in talk.messages if message["role"] == "user"):
            message = DETECTOR.analyse(said, "user").sentences
            for sentence in (one for one in message if len(one.text.split()) >= FEWEST_WORDS and one.line >= 0):
                if (subject := subjects.get(sentence.text, "")) != stated.EITHER_WAY:
                    found[LASTS].append(Sample(stating.features(sentence, message), bool(subject), WEIGHT[talk.source]))
                if terms(subject):
                    for name, features in stating.subjects(sentence):
                        found[SUBJECT].append(Sample(dict.fromkeys(features, 1), terms(name) == terms(subject)))
    return found


def fit(question: str, rows: list[Sample]) -> dict[str, float]:
    columns = DictVectorizer()
    matrix = columns.fit_transform(row.features for row in rows)
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    kept = numpy.flatnonzero(matrix.getnnz(axis=0) >= RAREST[question])
    model = LogisticRegression(C=FREEDOM[question], solver="liblinear", intercept_scaling=10, random_state=0)
    model.fit(matrix[:, kept], [row.answer for row in rows], [row.weight for row in rows])
    weights = {columns.feature_names_[column]: weight for column, weight in zip(kept, model.coef_[0], strict=True)}
    telling = {name: round(w, 2) for name, w in weights.items() if abs(w) >= FAINTEST}
    return telling | {BIAS: round(model.intercept_[0], 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", type=int, metavar="N", help="leave out every Nth talk, to try a change on it")
    without = parser.parse_args().without
    talks = [talk for number, talk in enumerate(stated.talks("trained")) if not without or number % without]
    weights = {question: fit(question, rows) for question, rows in samples(talks).items()}
    about = "Written by benchmarks/train_facts.py from model-labelled sentences. In log odds."
    document = json.dumps({"about": about, "weights": weights}, indent=0, ensure_ascii=False)
    (stated.HERE.parent / "patterns" / FILE).write_text(document + "\n", "utf-8")


if __name__ == "__main__":
    main()
