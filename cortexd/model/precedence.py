"""Lets a question go ahead of a backlog.

Threads take turns at the interpreter, and lose theirs at each call into SQLite. A recall makes hundreds, so beside
a busy pipeline it spends most of its time waiting.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import length_hint
from typing import TypeVar

T = TypeVar("T")
_LONGEST_SECONDS = 0.1
_SHORT_JOB = 20
"""A job of so few steps never waits: it may hold a lock that the question needs, and will soon let go of it."""

_answered, _giving_way = threading.Event(), threading.Event()
_asker, _until = 0, 0.0


@contextmanager
def going_first() -> Iterator[None]:
    """For one thread at a time."""
    global _asker, _until
    _answered.clear()
    _asker, _until = threading.get_ident(), time.monotonic() + _LONGEST_SECONDS
    try:
        yield
    finally:
        _until = 0
        _answered.set()


def giving_way(steps: Iterable[T]) -> Iterator[T]:
    is_long = length_hint(steps) > _SHORT_JOB
    for number, step in enumerate(steps):
        if _until and (is_long or number >= _SHORT_JOB) and threading.get_ident() != _asker:
            _giving_way.set()
            _answered.wait(_until - time.monotonic())
            _giving_way.clear()
        yield step


def is_waited_for() -> bool:
    """If so, the locks that the other thread holds will not come free."""
    return _giving_way.is_set()
