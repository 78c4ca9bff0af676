"""Makes the daily backups, on a thread of its own. Checking each copy is also how silent damage is found."""

import asyncio
import logging
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortexd.agents.due import Due
from cortexd.agents.roster import Roster
from cortexd.model import times
from cortexd.model.errors import DamagedError, StoreError
from cortexd.store.backups import NO_BACKUP, Backups, Occasion
from cortexd.store.location import DATABASE, find_store

if TYPE_CHECKING:
    from cortexd.llm.enricher import Work

log = logging.getLogger(__name__)

_GATHER_SECONDS = 2
_RETRY_SECONDS = 600


class Archivist:
    """Every workspace is noticed at least each quarter of an hour, when its files are refreshed."""

    def __init__(self, roster: Roster, work: "Work") -> None:
        self._roster, self._work, self._due = roster, work, Due()
        self._faults: dict[Path, tuple[float, str]] = {}

    def notice(self, workspaces: Iterable[Path]) -> None:
        self._due.add(workspaces)

    def report(self) -> dict[str, Any]:
        return {"warnings": [fault for _, fault in list(self._faults.values())]}

    async def run(self) -> None:
        while True:
            for path in (*await self._due.take(_GATHER_SECONDS), self._roster.shared):
                if path not in self._faults or time.monotonic() - self._faults[path][0] > _RETRY_SECONDS:
                    await self._tend(path)

    async def _tend(self, path: Path) -> None:
        try:
            await asyncio.to_thread(self._back_up, path)
            self._faults.pop(path, None)
        except StoreError as error:
            self._faults[path] = time.monotonic(), f"{path} {NO_BACKUP}: {error}"
            log.warning("%s", self._faults[path][1])
            if isinstance(error, DamagedError) and await self._work(partial(self._roster.mend, path)):
                del self._faults[path]

    def _back_up(self, path: Path) -> None:
        home, today = self._roster.home, times.today(self._roster.settings.zone)
        if (folder := find_store(path, home)) and (backups := Backups(home, path)).is_due(folder / DATABASE, today):
            backups.make(folder / DATABASE, Occasion.DAILY, today)
