"""The weights belong to the features that they were fitted to; this notices when the two drift apart."""

import re
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def run(script, *sets):
    return subprocess.run(
        [sys.executable, BENCHMARKS / script, *sets], check=True, capture_output=True, text=True
    ).stdout


def test_the_development_sets_are_still_understood():
    scores = re.findall(r"F1 ([\d.]+), precision ([\d.]+)", run("quality.py", "w", "c"))
    assert len(scores) == 2
    assert all(float(f1) >= 0.75 and float(precision) >= 0.75 for f1, precision in scores), scores


def test_unrelated_conversations_mostly_stay_apart():
    merged, threads, wrong = map(int, re.search(r"(\d+) of (\d+) threads.*?(\d+) of", run("crowding.py", "w")).groups())
    assert merged < threads / 10
    assert wrong == 0
