"""Scores how the end of a statement is read: `limits.py [FILE] [--explain]`. By default the kept-out file.

A line is the last day or `none`, a bar, and what was said on 11 March 2026.
"""

import argparse
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from cortexd.detect.detector import Detector
from cortexd.model import times
from cortexd.settings.schema import Patterns

SAID_AT = times.from_datetime(datetime(2026, 3, 11, 12, tzinfo=UTC))


def outcome(label: str, found: str) -> str:
    if label == "none":
        return "no end: taken for ending" if found else "no end: right"
    if not found:
        return "with an end: missed"
    return f"with an end: {'right' if found == label else 'too early' if found < label else 'too late'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).parent / "limits" / "kept-out.txt")
    parser.add_argument("--explain", action="store_true", help="Print the errors. Not for the kept-out file.")
    arguments, detector, counts = parser.parse_args(), Detector(Patterns()), Counter[str]()
    for line in arguments.file.read_text(encoding="utf-8").splitlines():
        label, text = line.split(" | ")
        found = times.day(end, UTC) if (end := detector.limits.end(text, SAID_AT, UTC)) else ""
        counts[told := outcome(label, found)] += 1
        if arguments.explain and not told.endswith("right"):
            print(f"{told} {found}: {line}")
    for told, count in sorted(counts.items()):
        print(f"{count:>4}  {told}")


if __name__ == "__main__":
    main()
