"""Fits patterns/weights.toml to labelled conversations.

The labels say what the notes should hold at the end, not which sentence put it there. So a candidate
counts as right if its text fits a label that nothing earlier has met. Since what memory asks depends on
what it has believed so far, the conversations are run and the weights fitted several times over.
"""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from scenarios import Label, Scenario, fits, load, remember

from cortexd.memory.scorer import LIKELY, Question, Scorer
from cortexd.model.items import Item, Kind

WEIGHTS = Path(__file__).resolve().parents[1] / "patterns" / "weights.toml"
TRAINING_SETS = ["w"]
ROUNDS, STEPS, RAREST = 3, 120, 5
Sample = tuple[frozenset[str], bool]
Weights = dict[str, dict[str, float]]

# The list of labels, the strength of the pull towards zero, and a shift of the bias. The labels miss
# candidates that are right but worded otherwise, which the shift makes up for.
QUESTIONS = {
    Question.OPENS: ("threads", 1.5, 0.5),
    Question.FINISHED: ("threads", 2.0, 0.0),
    Question.DECIDES: ("decisions", 1.5, 0.4),
    Question.REPLACES: ("decisions", 1.5, 0.0),
    Question.WAITS: ("waits", 2.0, 0.3),
    Question.PROMISES: ("commitments", 1.5, 0.3),
    Question.LAYS_DOWN: ("rules", 1.5, 0.3),
}
_MET_BY = {Question.OPENS: Kind.THREAD, Question.DECIDES: Kind.DECISION}


class Recorder(Scorer):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.asked: list[tuple[Question, frozenset[str], str, int]] = []

    def confidence(self, question: Question, features: Iterable[str], about: str, seq: int) -> float:
        self.asked.append((question, frozenset(features), about, seq))
        return super().confidence(question, self.asked[-1][1], about, seq)


def samples(scenario: Scenario, weights: Weights) -> Iterator[tuple[Question, Sample]]:
    recorder = Recorder(weights)
    derived = remember(scenario.messages, recorder)
    made = {question: derived.newest(kind) for question, kind in _MET_BY.items()}
    for question, features, about, seq in dict.fromkeys(recorder.asked):
        labels = [label for label in scenario.expect.get(QUESTIONS[question][0], []) if fits(label, about)]
        earlier = [item for item in made.get(question, []) if item.sources[0] < seq]
        if (answer := _answer(question, labels, earlier)) is not None:
            yield question, (features, answer)


def _answer(question: Question, labels: list[Label], earlier: list[Item]) -> bool | None:
    """None where the labels do not say."""
    if question is Question.FINISHED:
        return labels[0]["status"] == "closed" if labels else None
    if question is Question.REPLACES:
        return any(label.get("superseded") for label in labels) if labels else None
    unmet = [label for label in labels if not any(fits(label, item.text) for item in earlier)]
    return None if unmet and all(label.get("optional") for label in unmet) else bool(unmet)


def fit(data: list[Sample], pull: float) -> dict[str, float]:
    """Logistic regression with an L2 penalty, by Adam over the whole set."""
    seen = Counter(feature for features, _ in data for feature in features)
    names = ["bias", *sorted(feature for feature, count in seen.items() if count >= RAREST)]
    place = {name: index for index, name in enumerate(names)}
    rows = [([0, *sorted(place[f] for f in features if f in place)], answer) for features, answer in data]
    weights, mean, square = ([0.0] * len(names) for _ in range(3))
    for step in range(1, STEPS + 1):
        slope = [0.0, *(pull * weight for weight in weights[1:])]
        for row, answer in rows:
            error = 1 / (1 + math.exp(-sum(map(weights.__getitem__, row)))) - answer
            for index in row:
                slope[index] += error
        for index, value in enumerate(slope):
            mean[index] += 0.1 * (value - mean[index])
            square[index] += 0.01 * (value * value - square[index])
            pace = math.sqrt(square[index] / (1 - 0.99**step)) + 1e-6
            weights[index] -= 0.15 * (1 - step / (STEPS + 1)) * mean[index] / (1 - 0.9**step) / pace
    return {name: round(w, 2) for name, w in zip(names, weights, strict=True) if abs(w) >= 0.03 or name == "bias"}


def train(scenarios: list[Scenario]) -> Weights:
    weights: Weights = {question: {"bias": 0.1 if question is Question.WAITS else -1.0} for question in Question}
    weights[Question.OPENS] |= {"no_focus": 2, "shift": 1.5, "fault": 1.5, "request": 1.2, "focus_fit>=0.65": -2}
    for _ in range(ROUNDS):
        data: dict[Question, list[Sample]] = defaultdict(list)
        for scenario in scenarios:
            for question, sample in samples(scenario, weights):
                data[question].append(sample)
        for question, (_, pull, shift) in QUESTIONS.items():
            fitted = weights[question] = fit(data[question], pull)
            fitted["bias"] = round(fitted["bias"] + shift - math.log(1 / LIKELY - 1), 2)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=TRAINING_SETS)
    sets = parser.parse_args().sets
    lines = [f"# Written by benchmarks/train.py from the model-labelled conversations of sets {', '.join(sets)}."]
    for question, weights in train(load(sets)).items():
        lines += ["", f"[{question}]", *(f'"{name}" = {weight}' for name, weight in weights.items())]
    WEIGHTS.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
