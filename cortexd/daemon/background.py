"""Starts and stops the daemon's use of a model, as the settings say."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortexd.agents.roster import Roster

if TYPE_CHECKING:
    from cortexd.llm.enricher import Enricher, Work

log = logging.getLogger(__name__)

_RESTART_SECONDS = 60


class Background:
    def __init__(self, roster: Roster, work: "Work", on_change: Callable[[], None]) -> None:
        self._roster, self._work, self._on_change = roster, work, on_change
        self._enricher: Enricher | None = None
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Afresh, so that a reload also ends any waiting for a server that has been mended."""
        await self.stop()
        if self._roster.settings.enabled and self._roster.settings.llm.enabled:
            self._task = asyncio.create_task(self._supervise())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)
        self._enricher = self._task = None

    def notice(self, workspaces: Iterable[Path]) -> None:
        if self._enricher:
            self._enricher.notice(workspaces)

    def report(self) -> dict[str, Any] | None:
        return enricher.report() if (enricher := self._enricher) else None

    async def _supervise(self) -> None:
        from cortexd.llm.enricher import Enricher  # a daemon that calls no model loads no HTTP client

        while True:
            self._enricher = Enricher(self._roster, self._work, self._on_change)
            try:
                self._enricher.notice((await self._work(self._roster.known)).values())
                await self._enricher.run()
            except Exception as error:
                self._enricher.state, self._enricher.last_error = "down", f"internal error: {type(error).__name__}"
                log.error("the LLM is down, and the patterns carry on alone: %s", self._enricher.last_error)
                await asyncio.sleep(_RESTART_SECONDS)
