"""Serves the page where no daemon does. It reads no source and takes no lock, so a daemon can start beside it."""

import asyncio
import secrets
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from cortexd.agents.roster import Roster
from cortexd.api.server import serving
from cortexd.doctor import examine_apart
from cortexd.model.errors import CortexError
from cortexd.model.events import Batch, Cursor, Tally

T = TypeVar("T")


class StandIn:
    def __init__(self, roster: Roster) -> None:
        self.roster, self._worker = roster, ThreadPoolExecutor(1, "pipeline")

    async def run(self, on_ready: Callable[[str, str], None]) -> None:
        """Until SIGINT or SIGTERM. `on_ready` gets the URL and the token, on a thread of its own."""
        stopping, token = asyncio.Event(), secrets.token_urlsafe(32)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        with self._worker:
            async with serving(self, token, "127.0.0.1:0") as url:
                await asyncio.to_thread(on_ready, url, token)
                await stopping.wait()

    async def work(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, job)

    async def commit(self, batch: Batch) -> Tally:
        raise CortexError("this server only shows the page; `cortexd run` takes conversation")

    async def cursors(self) -> dict[str, Cursor]:
        return {}

    async def catch_up(self, transcript: str, seconds: float) -> bool:
        return True

    def takes_feed(self, agent: str) -> bool:
        return False

    def note_contact(self, host: str) -> None:
        """No host knows of this server."""

    def examine(self, path: Path) -> dict[str, Any]:
        return examine_apart(self.roster, path)
