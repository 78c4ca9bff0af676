import random

import pytest

from cortexd.llm import breaker
from cortexd.llm.failure import Blame, CallError

BUSY = CallError(Blame.SERVER, "busy")


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(breaker, "random", random.Random(1))


def after(failures):
    failing = breaker.Breaker()
    for _ in range(failures):
        failing.fail(BUSY, 0, failing.failures)
    return failing


@pytest.mark.parametrize(("failures", "longest"), [(1, 0.5), (2, 1), (5, 8), (40, 300)])
def test_pauses_double_up_to_a_cap_and_are_spread(failures, longest):
    pauses = {after(failures).retry_at for _ in range(20)}
    assert len(pauses) == 20
    assert longest / 2 <= min(pauses) < max(pauses) <= longest


def test_it_opens_on_the_fourth_failure_and_closes_on_an_answer():
    assert [after(failures).is_open for failures in (3, 4)] == [False, True]
    (mended := after(4)).succeed()
    assert (mended.is_open, mended.failures) == (False, 0)
