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


def test_a_simulated_user_gets_a_policy_which_is_rolled_back_when_their_needs_change():
    assert "was rolled back within" in run("policy.py", "--only", "regression", "--seed", "1")


def test_the_guard_and_the_router_still_know_a_development_set():
    scores = run("turn.py", "c")
    caught, flagged = (int(re.search(rf"{label} \| (\d+)", scores)[1]) for label in ("attempt", "harmless"))
    assert caught >= 135
    assert flagged <= 2
    assert int(re.search(r"(\d+) of 440", scores)[1]) >= 374


def test_recall_still_knows_two_development_sets():
    scores = re.findall(r"silent (\d+)/60, included (\d+)/60", run("recall.py", "a", "b"))
    assert len(scores) == 2
    assert all(int(silent) >= 52 and int(included) >= 42 for silent, included in scores), scores


def test_a_models_answers_let_recall_find_more():
    alone, helped = (int(re.search(r"included (\d+)", run("recall.py", "h", *more))[1]) for more in ([], ["--llm"]))
    assert helped >= alone + 5 >= 38


def test_a_models_answers_improve_the_briefing():
    alone, helped = (float(re.search(r"F1 ([\d.]+),", run("quality.py", "d", *more))[1]) for more in ([], ["--llm"]))
    assert helped > alone
