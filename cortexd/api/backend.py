"""What the HTTP routes need from the daemon."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cortexd.agents.places import is_default, project_agent
from cortexd.agents.roster import Roster
from cortexd.asking import Asker
from cortexd.model.errors import MissingError
from cortexd.model.precedence import going_first
from cortexd.sources.sink import Sink

T = TypeVar("T")


class Pipeline(Sink, Protocol):
    @property
    def roster(self) -> Roster:
        """For jobs given to `work`."""

    async def catch_up(self, transcript: str, seconds: float) -> bool:
        """Store what the transcripts hold now. False if that takes longer than `seconds`."""

    def takes_feed(self, agent: str) -> bool: ...

    def note_contact(self, host: str) -> None: ...

    def examine(self, path: Path) -> dict[str, Any]:
        """What `doctor` says of a workspace. It may be called on any thread."""


class Backend:
    """Questions have a thread and connections of their own, so that they never wait for ingest."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self._thread = ThreadPoolExecutor(1, "asking")
        self._roster: Roster | None = None
        self._askers: dict[Path, Asker] = {}

    async def ask(self, agent: str, job: Callable[[Asker], T]) -> T:
        def answer() -> T:
            with going_first():
                return job(self._asker(agent))

        return await asyncio.get_running_loop().run_in_executor(self._thread, answer)

    async def change(self, agent: str, job: Callable[[Asker], T]) -> T:
        roster = self.pipeline.roster
        return await self.pipeline.work(lambda: job(Asker(roster, roster.place(agent))))

    async def choose(self, agent: str, cwd: str) -> str:
        """The agent that a request names, which must exist, or else the project around `cwd`."""
        if is_default(agent):
            return project_agent(cwd) if cwd and not agent else agent
        is_known = await self.ask(agent, lambda asker: agent in asker.roster.settings.agents or asker.path.exists())
        if not is_known:
            raise MissingError(f"there is no agent {agent!r}")
        return agent

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)
        if self._roster:
            self._roster.close()

    def _asker(self, agent: str) -> Asker:
        model = self.pipeline.roster
        if self._roster is None or self._roster.settings is not model.settings:
            if self._roster:
                self._roster.close()
            self._roster, self._askers = Roster(model.home, model.settings, model.default, model.detector()), {}
        self._roster.changed.clear()  # the pipeline notices changed notes by itself
        path = self._roster.place(agent)
        if not path.exists():
            return Asker(self._roster, path)
        return self._askers.setdefault(path, Asker(self._roster, path))
