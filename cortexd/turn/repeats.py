"""People say some things again and again. All those times together tell no more than two of them."""

from collections.abc import Iterable

_LEAST_SHARED, _SHARE = 6, 0.7
"""In tokens, and of the longer text's. A shorter text is too often another statement that is built alike."""


class Repeats:
    """Goes through texts in the order of their worth."""

    def __init__(self, allowed: int = 2) -> None:
        """By default two may be alike, since the one word in which they differ can be the point."""
        self._allowed = allowed
        self._kept: list[set[str]] = []

    def admits(self, tokens: Iterable[str]) -> bool:
        """False if enough texts like this one have been admitted."""
        words = set(tokens)
        if sum(_are_alike(words, other) for other in self._kept) >= self._allowed:
            return False
        self._kept.append(words)
        return True


def _are_alike(one: set[str], other: set[str]) -> bool:
    shared = len(one & other)
    if shared < _LEAST_SHARED or shared < _SHARE * max(len(one), len(other)):
        return False
    # Another number makes it another statement.
    return not any(map(str.isdigit, "".join(one ^ other)))
