"""What a live source needs from the daemon.

The contract: a source hands over batches in its own order, moves on or acknowledges only after `commit`
has returned, and after a restart resumes from the cursor that was committed.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from cortexd.agents.presence import Health
from cortexd.model import times
from cortexd.model.errors import StoreError
from cortexd.model.events import Batch, Cursor, Tally

log = logging.getLogger(__name__)

T = TypeVar("T")
_LOGGED_PER_BATCH = 10
_CAUGHT_UP_ON = 7 * times.DAY
"""What was written while the daemon was stopped is live conversation, up to this age."""


class Sink(Protocol):
    async def work(self, job: Callable[[], T]) -> T:
        """Run blocking work off the event loop."""

    async def commit(self, batch: Batch) -> Tally: ...

    async def cursors(self) -> dict[str, Cursor]: ...


async def deliver(sink: Sink, batch: Batch, health: Health) -> bool:
    """Commit a batch and account for it. False if the store refused it: the caller must try again."""
    try:
        await store(sink, batch, health)
    except StoreError as error:
        report(health, "paused", str(error))
        return False
    return True


async def store(sink: Sink, batch: Batch, health: Health) -> None:
    """As `deliver`, but raises StoreError."""
    batch.live_from = max(health.listened_since, times.now() - _CAUGHT_UP_ON)
    account(batch, await sink.commit(batch), health)


def account(batch: Batch, tally: Tally, health: Health) -> None:
    health.tally.add(tally)
    for problem in tally.problems[:_LOGGED_PER_BATCH]:
        log.warning("%s", problem)
    if problems := batch.rejected or batch.warnings:
        health.last_error = str(problems[-1])


def report(health: Health, state: str, error: str) -> None:
    """Note a fault, and log it unless it is the one already standing."""
    if (health.state, health.last_error) != (state, error):
        log.warning("%s is %s: %s", health.name, state, error)
    health.state, health.last_error = state, error


async def pause(event: asyncio.Event, seconds: float) -> None:
    """Sleep, but no longer than until `event` is set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
