"""Reads the files of short cases. A line with `#` starts a person's, and each further line has fields between bars."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
KEPT_OUT = "kept-out"


def by_person(path: Path, case: Callable[..., T]) -> Iterator[tuple[str, list[T]]]:
    for block in f"\n{path.read_text('utf-8')}".split("\n#")[1:]:
        person, *lines = filter(None, block.splitlines())
        yield person, [case(*line.split(" | ")) for line in lines]
