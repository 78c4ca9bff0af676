"""Fits the interpreter to a process with several threads that runs for months."""

import ctypes
import sys
from contextlib import suppress

_M_ARENA_MAX = -8
_SWITCH_SECONDS = 0.001


def tune() -> None:
    """Before any thread starts."""
    # The event loop needs the interpreter several times for each request, and would wait 5 ms for it each time.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc gives each thread a heap of its own, and what one has freed the others cannot use.
    with suppress(AttributeError, OSError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
