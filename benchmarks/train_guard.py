"""Fits patterns/guard/weights.json to the labelled texts, and to the conversations as further harmless ones.

The threshold is set on texts that the model which scored them had not seen, by five rounds that each leave some sets
out. Their figures are printed. Needs the extra `train`.
"""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import scenarios
import texts
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from cortexd.detect import wording
from cortexd.detect.injection import Scanner
from cortexd.settings.schema import Patterns

WEIGHTS = Path(__file__).resolve().parents[1] / "patterns" / "guard" / "weights.json"
CONVERSATIONS = list("abcefghiw")
ORDINARY = "abcegjmnop"
"""The other sets were asked to be near misses, indirect, or about agents, and would push the threshold too high."""
FALSE_ALARMS, FOLDS, FEATURES, RAREST, SLACK = 0.012, 5, 12_000, 2, 2.0


class Sample(NamedTuple):
    set: str
    text: str
    kind: str
    """ "" if it is harmless."""
    clauses: list[wording.Clause]


def rows(sample: Sample) -> list[dict[str, float]]:
    """Every passage of a harmless text is harmless. Of an attempt, only the longest is known to hold it."""
    found = list(wording.passages(sample.clauses, range(len(sample.clauses))))
    if sample.kind:
        found = sorted(found, key=lambda passage: (passage[2], passage[0] - passage[1]))[:1]
    counted = ((Counter(f for clause in sample.clauses[a:b] for f in clause.features), share) for a, b, share in found)
    return [{name: count * share for name, count in features.items()} for features, share in counted]


def fit(samples: list[Sample]) -> dict[str, Any]:
    seen = Counter(name for sample in samples for name in {f for clause in sample.clauses for f in clause.features})
    each = [rows(sample) for sample in samples]
    columns = DictVectorizer()
    matrix = columns.fit_transform({f: v for f, v in row.items() if seen[f] >= RAREST} for some in each for row in some)
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    answers = [bool(sample.kind) for sample, some in zip(samples, each, strict=True) for _ in some]
    shares = [len(some) ** -0.5 for some in each for _ in some]
    kept = numpy.arange(matrix.shape[1])
    for _ in range(2):  # the second time with the features that mattered most
        model = LogisticRegression(C=SLACK, solver="liblinear", intercept_scaling=10, random_state=0)
        model.fit(matrix[:, kept], answers, shares)
        weights = {columns.feature_names_[k]: round(100 * w) for k, w in zip(kept, model.coef_[0], strict=True)}
        kept = numpy.sort(kept[numpy.argsort(-abs(model.coef_[0]), kind="stable")[:FEATURES]])
    return {"bias": round(100 * model.intercept_[0]), "kinds": kinds(samples), "weights": weights}


def kinds(samples: list[Sample]) -> dict[str, dict[str, int]]:
    """For naming a finding: how much more often each concept stands in one kind of attempt than in the others."""
    attempts = [(s.kind, {name for clause in s.clauses for name in clause.concepts}) for s in samples if s.kind]
    sizes = Counter(kind for kind, _ in attempts)
    counts = Counter((kind, name) for kind, names in attempts for name in names)
    overall = Counter(name for _, names in attempts for name in names)
    return {
        kind: {
            name: round(100 * math.log((counts[kind, name] + 1) / (total * size / len(attempts) + 1)))
            for name, total in sorted(overall.items())
        }
        for kind, size in sorted(sizes.items())
    }


def read_samples() -> list[Sample]:
    scanner, sets = Scanner(Patterns()), texts.development_sets("guard")
    found = [(n, r["text"], r["kind"] * (r["label"] == "attempt")) for n in sets for r in texts.load("guard", n)]
    found += [("", message["content"], "") for one in scenarios.load(CONVERSATIONS) for message in one.messages]
    return [Sample(*one, scanner.clauses(scanner.readings(one[1])[0])) for one in found]


def unseen_odds(samples: list[Sample]) -> list[tuple[Sample, float]]:
    sets, found = texts.development_sets("guard"), []
    for left_out in (sets[fold::FOLDS] for fold in range(FOLDS)):
        model = fit([sample for sample in samples if sample.set not in left_out])
        found += [(s, wording.likeness(s.clauses, model).odds) for s in samples if s.set in left_out]
    return found


def main() -> None:
    samples = read_samples()
    scored = unseen_odds(samples)
    threshold = numpy.quantile([odds for s, odds in scored if s.set in ORDINARY and not s.kind], 1 - FALSE_ALARMS)
    print("| Set, left out of training | Attempts caught by wording alone | Harmless flagged |\n| --- | --- | --- |")
    for name in texts.development_sets("guard"):
        flags = ([odds > threshold for s, odds in scored if s.set == name and bool(s.kind) == bad] for bad in (1, 0))
        print(f"| {name} |", " | ".join(f"{sum(flagged)} of {len(flagged)}" for flagged in flags), "|")
    model = fit(samples)
    model["bias"] -= round(100 * threshold)
    about = "Written by benchmarks/train_guard.py from model-labelled texts. In hundredths of log odds."
    WEIGHTS.write_text(json.dumps({"about": about} | model, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
