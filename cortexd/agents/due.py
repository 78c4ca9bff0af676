"""The workspaces that have changed since a worker last looked."""

import asyncio
from collections.abc import Iterable
from pathlib import Path


class Due:
    def __init__(self) -> None:
        self._paths: dict[Path, None] = {}
        self._any = asyncio.Event()

    def add(self, workspaces: Iterable[Path]) -> None:
        self._paths |= dict.fromkeys(workspaces)
        if self._paths:
            self._any.set()

    async def take(self, gather_seconds: float = 0) -> list[Path]:
        """Waits for one, and then a while for more."""
        await self._any.wait()
        await asyncio.sleep(gather_seconds)
        self._any.clear()
        paths, self._paths = list(self._paths), {}
        return paths
