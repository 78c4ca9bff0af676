"""Scores memory against sets of labelled conversations."""

import argparse
from collections import Counter

from scenarios import KINDS, compare, load, measure, remember


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="names under conversations/, or paths")
    parser.add_argument("--explain", action="store_true", help="list every miss and false alarm")
    arguments = parser.parse_args()
    for name in arguments.sets:
        counts: Counter[tuple[str, str]] = Counter()
        for scenario in load([name]):
            for kind, outcome, detail in compare(scenario, remember(scenario.messages)):
                counts[kind, outcome] += 1
                if arguments.explain and outcome != "hit":
                    print(f"{scenario.name}: {outcome} {kind}: {detail}")
        (precision, recall, f1), mood = measure(counts), measure(counts, ["mood"])[1]
        print(f"{name}: F1 {f1:.2f}, precision {precision:.2f}, recall {recall:.2f}, mood {mood:.2f}")
        print("  " + "; ".join("{} P {:.2f} R {:.2f}".format(kind, *measure(counts, [kind])) for kind in KINDS))


if __name__ == "__main__":
    main()
