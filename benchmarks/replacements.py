"""Scores whether news on a subject replaces what was noted of it before. docs/quality.md has the method."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from cases import by_person, print_tally, read_arguments
from scenarios import remember

from cortexd.model.items import LASTING, SHOWN, Status
from cortexd.model.times import DAY

FOLDER = Path(__file__).resolve().parent / "replacements"
OUTCOMES = ("replaced", "left in force", "not noted")
_START = 1_767_600_000_000


class Case(NamedTuple):
    verdict: str
    """Whether the later statement `replaces` the earlier, or that `stands`."""
    earlier: str
    later: str


def outcome(case: Case) -> str:
    """Of the earlier statement, in a memory that holds only the two."""
    derived = remember(
        {"role": role, "content": text, "session": f"s{week}", "timestamp": _START + 7 * week * DAY}
        for week, said in enumerate((case.earlier, case.later))
        for role, text in (("user", said), ("assistant", "Okay."))
    )
    statuses = {item.status for item in derived.made_at(1) if item.kind in LASTING and item.status in SHOWN}
    return "replaced" if Status.SUPERSEDED in statuses else "left in force" if statuses else "not noted"


def main() -> None:
    arguments = read_arguments(__doc__, FOLDER)
    counts: Counter[tuple[str, str]] = Counter()
    for case in (case for path in arguments.files for _, cases in by_person(path, Case) for case in cases):
        counts[case.verdict, found := outcome(case)] += 1
        if arguments.explain:
            print(case.verdict, found, case.earlier, case.later, sep=" | ")
    print_tally(counts, ("replaces", "stands"), OUTCOMES)


if __name__ == "__main__":
    main()
