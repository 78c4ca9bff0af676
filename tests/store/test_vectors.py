"""The search for the nearest vectors, against comparing them all."""

import math
import random

import pytest

from cortexd.agents.roster import Roster
from cortexd.settings import Settings
from cortexd.store.vectors import Wanted


@pytest.fixture
def vectors(workspace):
    with Roster(workspace, Settings(), workspace) as roster, (store := roster.workspace(workspace)).bookkeeping():
        yield store.vectors


def save(vectors, found):
    vectors.save(((Wanted(key, key, key[0] != "m"), vector) for key, vector in found.items()), {})


def nearest(vectors, query, limit=1, items=False):
    return [near.key for near in vectors.likeness(query).nearest(limit, items=items)]


@pytest.mark.parametrize("dimensions", [61, 64, 384])
def test_the_nearest_of_many_is_found(vectors, dimensions):
    dice = random.Random(dimensions)
    stored = {f"{'mf'[n % 2]}{n}": [dice.gauss(0, 1) for _ in range(dimensions)] for n in range(1500)}
    save(vectors, stored)
    for key in dice.sample(sorted(stored), 20):
        query = [value + dice.gauss(0, 1) for value in stored[key]]
        assert nearest(vectors, query, items=key[0] == "f") == [key]
        cosine = sum(a * b for a, b in zip(query, stored[key], strict=True)) / math.hypot(*query)
        closeness = vectors.likeness(query).closeness([key, "m9999"])
        assert closeness == {key: pytest.approx(cosine / math.hypot(*stored[key]), abs=0.05)}


def test_it_follows_what_is_added_replaced_and_dropped(vectors):
    assert nearest(vectors, [1, 0, 0]) == []
    save(vectors, {"m1": [1, 0, 0]})
    assert nearest(vectors, [1, 0, 0]) == ["m1"]
    save(vectors, {"m1": [0, 1, 0], "m2": [1, 1, 0]})
    assert nearest(vectors, [1, 0, 0], 5) == ["m2"]
    vectors.drop(["m2"])
    assert (nearest(vectors, [1, 0, 0]), nearest(vectors, [0, 1, 0])) == ([], ["m1"])


def test_vectors_of_another_length_are_passed_over(vectors):
    save(vectors, {"m1": [1, 0, 0], "m2": [1, 0, 0, 0]})
    assert (nearest(vectors, [1, 0, 0], 5), nearest(vectors, [1e200, 0, 0, 0], 5)) == (["m1"], ["m2"])
