"""Fits a snapshot. Pure: the same samples give the same snapshot.

A logistic model is fitted to three fifths of them. The rest sets each family's threshold, and shows whether the
model's chances hold there.
"""

import math
from collections import defaultdict

from cortexd.learning.evidence import BREAK_EVEN, Sample, by_family, total
from cortexd.turn.snapshot import Family, Snapshot, inputs, sigmoid

LEAST_SUPPORT, LEAST_HELD_OUT = 20, 6
_SWEEPS, _PULL, _PULL_ON_A_SHIFT = 25, 1.5, 1.5
_TOLERANCE, _STANDARD_ERRORS = 0.1, 2.5


def train(samples: list[Sample]) -> Snapshot:
    model = Snapshot(_fit([sample for sample in samples if not sample.is_held_out]), {})
    for name, own in by_family(samples).items():
        held_out = [sample for sample in own if sample.is_held_out]
        if has_support(own) and is_calibrated(model, held_out):
            threshold = sigmoid(_odds(BREAK_EVEN) - _shift(model, held_out))
            model.families[name] = Family(round(threshold, 3), round(total(own), 1))
    return model


def has_support(own: list[Sample]) -> bool:
    return total(own) >= LEAST_SUPPORT and total(sample for sample in own if sample.is_held_out) >= LEAST_HELD_OUT


def is_calibrated(snapshot: Snapshot, unseen: list[Sample]) -> bool:
    """Whether memory was wanted about as often as it said, as far as so few frames can tell."""
    chances = [(sample, snapshot.chance(sample.case)) for sample in unseen]
    gap = sum(sample.weight * (sample.is_wanted - chance) for sample, chance in chances)
    spread = math.sqrt(sum(sample.weight**2 * chance * (1 - chance) for sample, chance in chances))
    return abs(gap) <= _TOLERANCE * total(unseen) + _STANDARD_ERRORS * spread


def _fit(samples: list[Sample]) -> dict[str, float]:
    """By Newton steps on one weight at a time, each pulled towards zero. A daemon should not need numpy for this."""
    columns: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for row, sample in enumerate(samples):
        for name, value in inputs(sample.case).items():
            columns[name].append((row, value))
    weights, odds = dict.fromkeys(columns, 0.0), [0.0] * len(samples)
    answers, shares = [sample.is_wanted for sample in samples], [sample.weight for sample in samples]
    for _ in range(_SWEEPS):
        for name, column in sorted(columns.items()):
            pull = 0.01 if name == "bias" else _PULL
            slope, curve = -pull * weights[name], pull
            for row, value in column:
                chance = 1 / (1 + math.exp(-odds[row]))
                slope += shares[row] * value * (answers[row] - chance)
                curve += shares[row] * value * value * chance * (1 - chance)
            weights[name] += (step := max(min(slope / curve, 1), -1))
            for row, value in column:
                odds[row] += step * value
    return {name: round(weight, 2) for name, weight in weights.items() if abs(weight) >= 0.005}


def _shift(model: Snapshot, held_out: list[Sample]) -> float:
    """By how much the odds are too low in a family."""
    shift, odds = 0.0, [(sample, _odds(model.chance(sample.case))) for sample in held_out]
    for _ in range(5):
        chances = [(sample, sigmoid(one + shift)) for sample, one in odds]
        slope = sum(sample.weight * (sample.is_wanted - chance) for sample, chance in chances)
        curve = sum(sample.weight * chance * (1 - chance) for sample, chance in chances)
        shift += (slope - _PULL_ON_A_SHIFT * shift) / (curve + _PULL_ON_A_SHIFT)
    return shift


def _odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
