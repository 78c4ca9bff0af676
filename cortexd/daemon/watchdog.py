"""Tells systemd that the daemon is alive, for as long as its pipeline gets on."""

import asyncio
from collections.abc import Awaitable, Callable

from cortexd.daemon import systemd
from cortexd.model import pulse

_START_SECONDS = 90
"""What systemd allows for a start or a stop, unless it hears more."""


async def ping(pass_through: Callable[[], Awaitable[object]]) -> None:
    """Until it is cancelled. `pass_through` returns once the pipeline has had time for an empty job."""
    if (seconds := systemd.watchdog_seconds()) is None:
        return
    while True:
        passed = asyncio.ensure_future(pass_through())
        try:
            while not passed.done():
                beats = pulse.beats()
                await asyncio.wait([passed], timeout=seconds / 2)
                if passed.done() or pulse.beats() != beats:
                    systemd.notify("WATCHDOG=1")
                    systemd.notify(f"EXTEND_TIMEOUT_USEC={_START_SECONDS * 10**6}")
        finally:
            passed.cancel()
        await asyncio.sleep(seconds / 2)
