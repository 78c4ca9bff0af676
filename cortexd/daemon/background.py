"""What the daemon does besides listening: the models, as the settings say, learning, backups and upkeep."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from cortexd.agents.roster import Roster
from cortexd.daemon.archivist import Archivist
from cortexd.keeping.upkeep import keep_up
from cortexd.learning.background import Student
from cortexd.model.errors import StoreError

if TYPE_CHECKING:
    from cortexd.llm.enricher import Work

log = logging.getLogger(__name__)

_RESTART_SECONDS = 60
_UPKEEP_SECONDS = 3600


class Worker(Protocol):
    def notice(self, workspaces: Iterable[Path]) -> None: ...

    def report(self) -> dict[str, Any]: ...

    async def run(self) -> None: ...


class Background:
    def __init__(self, roster: Roster, work: "Work", on_change: Callable[[], None]) -> None:
        self._roster, self._work, self._on_change = roster, work, on_change
        self._workers: dict[str, Worker] = {}
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        """Afresh, so that a reload also ends any waiting for a server that has been mended."""
        await self.stop()
        roster, makers = self._roster, dict[str, Callable[[], Worker]]()
        makers["learning"] = lambda: Student(roster, self._work)
        makers["backups"] = lambda: Archivist(roster, self._work)
        # A daemon that calls no model loads no HTTP client.
        if roster.settings.enabled and roster.settings.llm.enabled:
            from cortexd.llm.enricher import Enricher

            makers["llm"] = lambda: Enricher(roster, self._work, self._on_change)
        if roster.settings.llm.enabled and roster.settings.compact.enabled and roster.settings.compact.reword:
            from cortexd.llm.rewording import Reworder

            makers["rewording"] = lambda: Reworder(roster, self._work, self._on_change)
        if roster.settings.enabled and roster.settings.embeddings.model:
            from cortexd.llm.embeddings import Embedder

            makers["embeddings"] = lambda: Embedder(roster, self._work)
        jobs = (self._keep_up(), *(self._supervise(name, make) for name, make in makers.items()))
        self._tasks = list(map(asyncio.create_task, jobs))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._workers, self._tasks = {}, []

    def notice(self, workspaces: list[Path]) -> None:
        for worker in self._workers.values():
            worker.notice(workspaces)

    def report(self) -> dict[str, Any]:
        """Each worker's under its name, and the `warnings` of all in one list."""
        reports = {name: worker.report() for name, worker in list(self._workers.items())}
        warnings = [warning for report in reports.values() for warning in report.pop("warnings", [])]
        return {name: report for name, report in reports.items() if report} | {"warnings": warnings}

    async def _supervise(self, name: str, make: Callable[[], Worker]) -> None:
        while True:
            try:
                worker = self._workers[name] = make()
                worker.notice((await self._work(self._roster.known)).values())
                await worker.run()
            except Exception as error:
                log.error("%s stops for a minute on an internal error: %s", name, type(error).__name__)
                await asyncio.sleep(_RESTART_SECONDS)

    async def _keep_up(self) -> None:
        while True:
            for path in (*(await self._work(self._roster.known)).values(), self._roster.shared):
                try:
                    if path == self._roster.shared and self._roster.has_store(path):
                        await self._work(partial(self._roster.workspace, path))  # which brings it back, if need be
                    while await self._work(partial(keep_up, self._roster, path)):
                        pass
                except Exception as error:
                    cause = error if isinstance(error, StoreError) else f"internal error: {type(error).__name__}"
                    log.warning("the upkeep of %s is put off for an hour: %s", path, cause)
            self._on_change()
            await asyncio.sleep(_UPKEEP_SECONDS)
