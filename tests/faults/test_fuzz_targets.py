"""`make fuzz` without the fuzzer."""

from random import Random

import pytest

from fuzz.mutation import mutate
from fuzz.targets import TARGETS
from tests.faults.outcome import sized


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_reads_its_seeds_and_most_of_their_mutations(name):
    (run, seeds), dice = TARGETS[name], Random(1)
    assert sum(map(bool, map(run, seeds))) >= len(seeds) / 2 > 0
    texts = [dice.choice(seeds).decode(errors="replace") for _ in range(sized(10, 500))]
    assert sum(bool(run(mutate(text, dice).encode(errors="backslashreplace"))) for text in texts) > len(texts) / 10
