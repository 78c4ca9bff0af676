"""Scores whether news on a subject replaces what was noted of it before. docs/quality.md has the method."""

from pathlib import Path

from pairs import Pair, memory_of, score

from cortexd.model.items import LASTING, SHOWN, Status

FOLDER = Path(__file__).resolve().parent / "replacements"
OUTCOMES = ("replaced", "left in force", "not noted")


def outcome(pair: Pair) -> str:
    """Of the earlier statement, in a memory that holds only the two."""
    made = memory_of(pair.earlier, pair.later).made_at(1)
    statuses = {item.status for item in made if item.kind in LASTING and item.status in SHOWN}
    return "replaced" if Status.SUPERSEDED in statuses else "left in force" if statuses else "not noted"


if __name__ == "__main__":
    score(__doc__, FOLDER, outcome, ("replaces", "stands"), OUTCOMES)
