"""Fits patterns/weights.toml to labelled conversations.

Messages are marked as opening a thread or settling a decision. For the other questions the labels say
only what the notes hold at the end, and a candidate counts as right if its text fits one. What memory
asks depends on what it has believed so far, so the conversations are run and fitted several times over.
"""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from scenarios import Label, Scenario, fits, load, remember

from cortexd.memory.scorer import Question, Scorer

WEIGHTS = Path(__file__).resolve().parents[1] / "patterns" / "weights.toml"
TRAINING_SETS = list("abcefghiw")
ROUNDS, STEPS, RAREST = 3, 120, 5
Sample = tuple[frozenset[str], bool]
Weights = dict[str, dict[str, float]]

# For each question: its list of labels, and a shift of the bias. The labels miss candidates that are
# right but worded otherwise, which the shift makes up for.
QUESTIONS = {
    Question.OPENS: ("threads", 0.5),
    Question.FINISHED: ("threads", 0.5),
    Question.DECIDES: ("decisions", 0.2),
    Question.REPLACES: ("decisions", 0.0),
    Question.WAITS: ("waits", 0.2),
    Question.PROMISES: ("commitments", 0.0),
    Question.LAYS_DOWN: ("rules", 0.1),
}
MARKED = (Question.OPENS, Question.DECIDES)
# What a weight is pulled towards, if not zero: plain cases, of which the conversations hold too few.
PRIORS: Weights = {
    Question.OPENS: {
        "no_focus": 2,
        "shift": 1,
        "fault": 1,
        "request": 1,
        "chatter": -1.5,
        "anaphora": -1,
        "wait": -1,
        "new_work_after_claim": 1,
    },
    Question.FINISHED: {"last.claim:done": 1.5, "leaving": 1.5, "last.pending": -1.5, "now.thanks": 1},
    Question.DECIDES: {
        "accepted:question": 2,
        "accepted:recommendation": 2,
        "accepted:option": 1,
        "defer": -2,
        "echoed": 1,
    },
    Question.REPLACES: {"message.reverse": 2, "latest": 1},
    Question.WAITS: {"wait:blocked": 1, "wait:silent": 1, "narrate": -2, "promise": -1},
    Question.PROMISES: {"narrate": -2},
    Question.LAYS_DOWN: {"once": -2, "rule:general": 1, "reply.noted": 1},
}
# In real coding sessions new work shares more words with old work than it does in written ones.
HANDS_ON_SHIFT = 0.6
PULL = 4.0
# Features of the surroundings are many and each says little, so they are pulled harder.
SURROUNDINGS, THEIR_PULL = ("heard.", "reply.", "before.", "after.", "last.", "now.", "message.", "on_table."), 12.0


class Recorder(Scorer):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.asked: list[tuple[Question, frozenset[str], str, int]] = []

    def confidence(self, question: Question, features: Iterable[str], about: str, seq: int) -> float:
        self.asked.append((question, frozenset(features), about, seq))
        return super().confidence(question, self.asked[-1][1], about, seq)


def samples(scenario: Scenario, weights: Weights) -> Iterator[tuple[Question, Sample]]:
    recorder = Recorder(weights)
    # Numbered, so that a position in the journal leads back to its message.
    derived = remember([message | {"id": index} for index, message in enumerate(scenario.messages)], recorder)
    asked: dict[tuple[Question, int], list[tuple[frozenset[str], str]]] = defaultdict(list)
    for question, features, about, seq in dict.fromkeys(recorder.asked):
        asked[question, seq].append((features, about))
    for (question, seq), candidates in asked.items():
        labels = scenario.expect.get(QUESTIONS[question][0], [])
        answers = [_answer(question, [label for label in labels if fits(label, about)]) for _, about in candidates]
        if question is Question.WAITS and not any(answers):
            # Who is waited for may stand anywhere in the message.
            answers = [_answer(question, [label for label in labels if fits(label, derived.event(seq).text)])] * len(
                answers
            )
        if question in MARKED:
            mark = scenario.messages[int(derived.event(seq).id)].get(question, False)
            if not mark:
                answers = [mark] * len(answers)
            elif not any(answers):
                answers = [True if len({about for _, about in candidates}) == 1 else None] * len(answers)
        for (features, _), answer in zip(candidates, answers, strict=True):
            if answer is not None:
                yield question, (features, answer)


def _answer(question: Question, met: list[Label]) -> bool | None:
    """By the labels that a candidate fits. None where they do not say."""
    if question is Question.FINISHED:
        return met[0]["status"] == "closed" if met else None
    if question is Question.REPLACES:
        return any(label.get("superseded") for label in met) if met else None
    return None if met and all(label.get("optional") for label in met) else bool(met)


def fit(data: list[Sample], priors: dict[str, float]) -> dict[str, float]:
    """Logistic regression with an L2 penalty, by Adam over the whole set."""
    seen = Counter(feature for features, _ in data for feature in features)
    names = ["bias", *sorted(feature for feature, count in seen.items() if count >= RAREST or feature in priors)]
    place = {name: index for index, name in enumerate(names)}
    rows = [([0, *sorted(place[f] for f in features if f in place)], answer) for features, answer in data]
    pulls = [0.0, *(THEIR_PULL if name.startswith(SURROUNDINGS) else PULL for name in names[1:])]
    centres = [float(priors.get(name, 0)) for name in names]
    weights, mean, square = list(centres), [0.0] * len(names), [0.0] * len(names)
    for step in range(1, STEPS + 1):
        slope = [pull * (weight - centre) for pull, weight, centre in zip(pulls, weights, centres, strict=True)]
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
    weights: Weights = {question: {"bias": -1.0} | PRIORS[question] for question in Question}
    for _ in range(ROUNDS):
        data: dict[Question, list[Sample]] = defaultdict(list)
        for scenario in scenarios:
            for question, sample in samples(scenario, weights):
                data[question].append(sample)
        for question, (_, shift) in QUESTIONS.items():
            fitted = weights[question] = fit(data[question], PRIORS[question])
            fitted["bias"] = round(fitted["bias"] + shift, 2)
        weights[Question.OPENS]["hands_on"] = round(weights[Question.OPENS].get("hands_on", 0) + HANDS_ON_SHIFT, 2)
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
