"""Scores whether a later statement is rightly taken for a repeat of an earlier one. docs/quality.md has the method."""

from pathlib import Path

from pairs import Pair, memory_of, score

from cortexd.model.items import SHOWN, Item, Kind

FOLDER = Path(__file__).resolve().parent / "repeats"
OUTCOMES = ("taken for a repeat", "noted", "passed over", "with no earlier item")
_LATER = 3


def items_of(*statements: str) -> list[Item]:
    return [
        item for item in memory_of(*statements).everything() if item.kind is not Kind.THREAD and item.status in SHOWN
    ]


def outcome(pair: Pair) -> str:
    """Of the later statement. It is noted if it makes an item, or changes the words or the status of one."""
    before, after = items_of(pair.earlier), items_of(pair.earlier, pair.later)
    if not before:
        return "with no earlier item"
    if {(one.id, one.text, one.status) for one in after} != {(one.id, one.text, one.status) for one in before}:
        return "noted"
    return "taken for a repeat" if any(_LATER in item.sources for item in after) else "passed over"


if __name__ == "__main__":
    score(__doc__, FOLDER, outcome, ("differs", "same"), OUTCOMES)
