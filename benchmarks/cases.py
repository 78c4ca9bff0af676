"""Reads the files of short cases, and tallies their outcomes.

A line with `#` starts a person's cases, and each further line has fields between bars.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
KEPT_OUT = "kept-out"


def by_person(path: Path, case: Callable[..., T]) -> Iterator[tuple[str, list[T]]]:
    for block in f"\n{path.read_text('utf-8')}".split("\n#")[1:]:
        person, *lines = filter(None, block.splitlines())
        yield person, [case(*line.split(" | ")) for line in lines]


def read_arguments(description: str | None, folder: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(folder.glob(f"{KEPT_OUT}*.txt")))
    parser.add_argument("--explain", action="store_true", help="list every case with its outcome")
    return parser.parse_args()


def print_tally(counts: Counter[tuple[str, str]], verdicts: Sequence[str], outcomes: Sequence[str]) -> None:
    for verdict in verdicts:
        print(f"{verdict}: " + ", ".join(f"{counts[verdict, found]} {found}" for found in outcomes))
