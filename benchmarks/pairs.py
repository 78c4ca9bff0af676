"""Runs files of two statements on one matter, said a week apart, each with a verdict on the two."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from cases import by_person, print_tally, read_arguments
from scenarios import remember

from cortexd.model.times import DAY
from cortexd.store.derived import Derived

_START = 1_767_600_000_000


class Pair(NamedTuple):
    verdict: str
    earlier: str
    later: str


def memory_of(*statements: str) -> Derived:
    """Each has a session and a reply, so they stand at positions 1 and 3."""
    return remember(
        {"role": role, "content": text, "session": f"s{week}", "timestamp": _START + 7 * week * DAY}
        for week, said in enumerate(statements)
        for role, text in (("user", said), ("assistant", "Okay."))
    )


def score(
    description: str | None,
    folder: Path,
    outcome: Callable[[Pair], str],
    verdicts: Sequence[str],
    outcomes: Sequence[str],
) -> None:
    arguments = read_arguments(description, folder)
    counts: Counter[tuple[str, str]] = Counter()
    for pair in (pair for path in arguments.files for _, pairs in by_person(path, Pair) for pair in pairs):
        counts[pair.verdict, found := outcome(pair)] += 1
        if arguments.explain:
            print(pair.verdict, found, pair.earlier, pair.later, sep=" | ")
    print_tally(counts, verdicts, outcomes)
