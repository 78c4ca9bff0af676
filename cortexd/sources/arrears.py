"""Lets a source that carries several agents go on while some of their stores refuse.

An agent whose store refuses falls into arrears: its later events are left out too, since order matters.
While anyone is in arrears no cursor is saved and the source must acknowledge nothing. So there is nothing to
remember across a restart: the source reads again from its cursor, and the journals know what they have.
"""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterable

from cortexd.agents.places import is_default
from cortexd.agents.presence import Health
from cortexd.model.errors import RefusedError, StoreError
from cortexd.model.events import DEFAULT_AGENT, Batch, Event
from cortexd.model.pace import Pace
from cortexd.sources.sink import Sink, account, pause, report, store

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1
_RETRIES = Pace(0.2, _RETRY_SECONDS)
"""A locked store takes long to refuse."""
_MOST_BYTES = 16 * 1024 * 1024
_BYTES_PER_EVENT = 600


class Arrears:
    def __init__(self, sink: Sink, health: Health, fed: Iterable[str] = (), *, keeps_all: bool = False) -> None:
        """Only the first events that a store refused are kept, to try it with.

        With `keeps_all`, for a source that cannot be read again, so are the later ones while there is room.
        """
        self._sink, self._health, self._keeps_all = sink, health, keeps_all
        self._fed = set(map(_name, fed))
        self._owed: dict[str, deque[Batch]] = {}
        self._losing: set[str] = set()
        self._size, self._retry_at, self._cause = 0, 0.0, ""
        self._health.paused_for = []

    def __bool__(self) -> bool:
        return bool(self._owed)

    @property
    def is_full(self) -> bool:
        """The source must read no more for now."""
        return self._size > _MOST_BYTES

    async def deliver(self, batch: Batch, stop: asyncio.Event) -> bool:
        """Store what can be stored. False if `stop` was set first."""
        while True:
            if self._owed:
                self._set_aside(batch)
                batch.cursor = None
            try:
                await store(self._sink, batch, self._health)
            except RefusedError as error:
                # If it names no agent, only the cursor of a batch without events was refused. The next one will do.
                self._owed |= {_name(agent): deque() for agent in error.agents}
                self._cause, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
                self._set_aside(batch)
                account(batch, batch.tally(error.stored), self._health)
            except StoreError as error:
                self._health.paused_for = []
                report(self._health, "paused", str(error))
                await pause(stop, _RETRY_SECONDS)
                if stop.is_set():
                    return False
                continue
            self._fed.update(map(_name, {event.agent for event in batch.events}))
            self._report()
            return True

    async def retry(self) -> bool:
        """Try the stores again if it is time. True if one has taken all that was kept for it."""
        if not self._owed or (started := time.monotonic()) < self._retry_at:
            return False
        before = len(self._owed)
        for agent, batches in list(self._owed.items()):
            try:
                while batches:
                    await store(self._sink, batches[0], self._health)
                    self._size -= _size(batches.popleft().events)
            except StoreError as error:
                self._cause = str(error)
            else:
                del self._owed[agent]
                self._losing.discard(agent)
        self._retry_at = time.monotonic() + _RETRIES.gap(time.monotonic() - started)
        self._report()
        return len(self._owed) < before

    def _set_aside(self, batch: Batch) -> None:
        shares: dict[str, list[Event]] = defaultdict(list)
        others: list[Event] = []
        for event in batch.events:
            (shares[agent] if (agent := _name(event.agent)) in self._owed else others).append(event)
        batch.events = others
        for agent, events in shares.items():
            if not self._owed[agent] or (self._keeps_all and self._size < _MOST_BYTES / 2):
                self._owed[agent].append(Batch(batch.source, batch.reading, batch.rereadable, events))
                self._size += _size(events)
            elif self._keeps_all and agent not in self._losing:
                self._losing.add(agent)
                log.warning("%s: no room to keep more for %s, whose messages are now lost", self._health.name, agent)

    def _report(self) -> None:
        agents = sorted(self._owed)
        self._health.paused_for = agents if self._fed - self._owed.keys() and not self.is_full else []
        if agents:
            report(
                self._health, "paused", f"for {', '.join(agents[:5])}{' and others' * (len(agents) > 5)}: {self._cause}"
            )


def _name(agent: str) -> str:
    return DEFAULT_AGENT if is_default(agent) else agent


def _size(events: list[Event]) -> int:
    return sum(len(event.text) + _BYTES_PER_EVENT for event in events)
