"""The daemon's learning, after the turn. If so set, a model labels what the conversation left unclear."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cortexd.agents.due import Due
from cortexd.agents.roster import Roster
from cortexd.learning.learner import Learner
from cortexd.model import times
from cortexd.model.errors import StoreError

if TYPE_CHECKING:
    from cortexd.llm.enricher import Work

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 2


class Student:
    def __init__(self, roster: Roster, work: "Work") -> None:
        self._roster, self._work = roster, work
        self._due = Due()
        self._rater = None
        if roster.settings.policy.llm_labels and roster.settings.llm.enabled:
            from cortexd.learning.rater import Rater  # an HTTP client is slow to load

            self._rater = Rater(roster, work)

    def notice(self, workspaces: Iterable[Path]) -> None:
        self._due.add(workspaces)

    def report(self) -> dict[str, Any]:
        return {}

    async def run(self) -> None:
        while True:
            for path in await self._due.take(_PAUSE_SECONDS):  # so that a backlog is not held up at every batch
                with suppress(StoreError):  # the pipeline names a store's trouble
                    await self._work(partial(self._tend, path))
                    if self._rater and await self._rater.rate(path):
                        self.notice([path])

    def _tend(self, path: Path) -> None:
        Learner(self._roster.workspace(path, create=False)).tend(times.now())
