"""OpenClaw's conversation: from its databases, or from the plugin's feed for an agent whose database cannot be read.

Both routes name a message by its session key and its entry id, so one that comes by both is stored once.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Sequence
from datetime import tzinfo
from functools import partial
from pathlib import Path

from cortexd.agents.presence import Health
from cortexd.model.events import Cursor
from cortexd.model.pace import Pace
from cortexd.sources.finder import Finder
from cortexd.sources.gateway_database import KNOWN_SCHEMA, GatewayDatabase, SchemaError
from cortexd.sources.sink import Sink, deliver, pause, report

log = logging.getLogger(__name__)

_POLL_SECONDS, _DRAIN_SECONDS = 0.5, 10
_LOOKS = Pace(1 / 2000, 2, 30)
"""The more agents there are, the less often new databases are looked for."""
_BEHIND_ROWS = 1000


class GatewaySource:
    def __init__(
        self, targets: Sequence[str], cursors: dict[str, Cursor], since: int, zone: tzinfo, sink: Sink
    ) -> None:
        self._finders, self._sink = list(map(Finder, targets)), sink
        self._open = partial(GatewayDatabase, cursors=cursors, since=since, zone=zone)
        self.health = Health("OpenClaw's databases", "openclaw")
        self._databases: dict[Path, GatewayDatabase] = {}
        self._faults: dict[Path, str] = {}
        self._fed: set[str] = set()
        self._lock, self._has_stopped = asyncio.Lock(), False

    @property
    def is_needed(self) -> bool:
        return bool(self._databases)

    def takes_feed(self, agent: str) -> bool:
        """Whether the plugin's copy of a message is wanted. If not, the database gives it, and in order."""
        own = [database for database in self._databases.values() if database.agent == agent]
        self._fed.add(agent)
        return not own or any(one.path in self._faults or one.schema != KNOWN_SCHEMA for one in own)

    async def run(self, stop: asyncio.Event) -> None:
        next_look = 0.0
        try:
            while not stop.is_set():
                if time.monotonic() >= next_look:
                    gap = _LOOKS.gap(await self._look())
                    next_look = time.monotonic() + gap
                if not await self._step():
                    await pause(stop, _POLL_SECONDS if self._databases else _LOOKS.shortest)
            deadline = time.monotonic() + _DRAIN_SECONDS
            while time.monotonic() < deadline and await self._step():
                pass
        finally:
            async with self._lock:
                for database in self._databases.values():
                    await self._sink.work(database.close)
                self._has_stopped = stop.is_set()

    async def catch_up(self, transcript: str) -> None:
        """Returns once what the databases hold now is stored. The caller must not cancel it."""
        await self._look()
        while await self._step():
            pass

    async def _look(self) -> float:
        """Returns the processor time that this took."""

        def find() -> tuple[list[Path], float]:
            started = time.thread_time()
            return [path for finder in self._finders for path in finder.databases()], time.thread_time() - started

        async with self._lock:
            found, cost = await self._sink.work(find)
            for path in self._databases.keys() - set(found):
                self._databases[path].close()
                self._faults.pop(path, None)
            self._databases = {path: self._databases.get(path) or self._open(path) for path in found}
        return cost

    async def _step(self) -> bool:
        """Store one stretch of each database. Returns whether there may be more to do at once."""
        async with self._lock:
            if self._has_stopped:
                return False
            for database in self._databases.values():
                try:
                    batch = database.refused = database.refused or await self._sink.work(database.read)
                except (SchemaError, sqlite3.Error, OSError) as error:
                    database.lag, self._faults[database.path] = 0, f"{database.path}: {error}"
                    continue
                self._faults.pop(database.path, None)
                database.refused = None if batch is None or await deliver(self._sink, batch, self.health) else batch
            self._assess()
            return any(database.lag and not database.refused for database in self._databases.values())

    def _assess(self) -> None:
        health, databases = self.health, self._databases.values()
        health.lag = sum(database.lag for database in databases)
        unknown = next((database.schema for database in databases if database.schema != KNOWN_SCHEMA), 0)
        if any(database.refused for database in databases):
            health.state = "paused"
        elif self._faults:
            is_covered = all(self._databases[path].agent in self._fed for path in self._faults)
            report(health, "waiting" if is_covered else "down", next(iter(self._faults.values())))
        else:
            health.state = "behind" if health.lag > _BEHIND_ROWS else "up"
        note = unknown and f"schema {unknown} is unknown to cortexd, which knows {KNOWN_SCHEMA}; it is read as that"
        note = "it cannot be read" if self._faults else note or ""
        note = note and f"{note}, and the plugin's feed is taken, which misses what is said while cortexd is stopped"
        if note and note != health.note:
            log.warning("%s: %s", health.name, note)
        health.note = note
