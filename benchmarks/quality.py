"""Scores memory against sets of labelled conversations."""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

import recorded
from scenarios import KINDS, Scenario, compare, load, measure, remember

from cortexd.store.database import Database
from cortexd.store.derived import Derived


def remember_with_a_model(scenario: Scenario) -> Derived:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CORTEXD_HOME"] = folder
        recorded.ingest(scenario.path, Path(folder))
        database = Database(Path(folder) / ".cortexd" / "cortex.db")
        database.work_on_a_copy()
    return Derived(database.connection)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="names under conversations/, or paths")
    parser.add_argument("--explain", action="store_true", help="list every miss and false alarm")
    parser.add_argument("--llm", action="store_true", help="take in a model's recorded answers to each conversation")
    arguments = parser.parse_args()
    for name in arguments.sets:
        counts: Counter[tuple[str, str]] = Counter()
        for scenario in load([name]):
            derived = remember_with_a_model(scenario) if arguments.llm else remember(scenario.messages)
            for kind, outcome, detail in compare(scenario, derived):
                counts[kind, outcome] += 1
                if arguments.explain and outcome != "hit":
                    print(f"{scenario.name}: {outcome} {kind}: {detail}")
        (precision, recall, f1), mood = measure(counts), measure(counts, ["mood"])[1]
        print(f"{name}: F1 {f1:.2f}, precision {precision:.2f}, recall {recall:.2f}, mood {mood:.2f}")
        print("  " + "; ".join("{} P {:.2f} R {:.2f}".format(kind, *measure(counts, [kind])) for kind in KINDS))


if __name__ == "__main__":
    main()
