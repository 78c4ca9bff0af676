"""The stores that a process has open. It mends one that is damaged, and notices one that has been replaced."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cortexd import disk
from cortexd.model.errors import DamagedError, StoreError
from cortexd.recovery import Recovery
from cortexd.workspace import Workspace

_OPEN_AT_ONCE = 16
_MEND_SECONDS = 600
"""Between two recoveries of one store: on a failing disk, each would set another copy aside."""
_RETRY_SECONDS = 10


class Stores:
    def __init__(self, home: Path, recovery: Callable[[Path], Recovery]) -> None:
        self._home, self._recovery = home, recovery
        self._open: dict[Path, Workspace] = {}
        self._ids: dict[Path, int] = {}
        self._next_mend: dict[Path, float] = {}
        self.replaced: Path | None = None
        """A store that is no longer the one which the sources have fed. They must find their places again."""

    def get(self, path: Path, *, create: bool) -> Workspace:
        """Only with `create` is a store mended. Raises StoreError."""
        workspace = self._open.pop(path, None)
        if workspace and (workspace.folder is None or workspace.is_outdated()):
            workspace.close()
            workspace = None
        workspace = self._open[path] = workspace or self._opened(path, create)
        if workspace.folder:
            self.expect(path, workspace.store_id)
        if len(self._open) > _OPEN_AT_ONCE:
            self.drop(next(iter(self._open)))
        return workspace

    def open_ones(self) -> list[Workspace]:
        return list(self._open.values())

    def expect(self, path: Path, store_id: int) -> None:
        if self._ids.setdefault(path, store_id) != store_id:
            self._ids[path], self.replaced = store_id, path

    def failed(self, path: Path, error: Exception) -> StoreError:
        """Close a store after any fault, and mend it if damage is the cause. Returns what to tell."""
        self.drop(path)
        if isinstance(error, StoreError) and not isinstance(error, DamagedError):
            return error
        try:
            if self.mend(path):
                return StoreError(f"the store of {path} was damaged and has been recovered; try again")
        except StoreError as further:
            return further
        # Another error's message could quote conversation.
        return error if isinstance(error, StoreError) else StoreError(f"{path}: internal error: {type(error).__name__}")

    def drop(self, path: Path) -> None:
        if workspace := self._open.pop(path, None):
            with suppress(StoreError):
                workspace.restore_if_deleted()  # the connection is all that is left of it
            workspace.close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _opened(self, path: Path, create: bool) -> Workspace:
        if create and path.is_relative_to(self._home):
            with suppress(OSError):  # opening the store then names the cause
                disk.make_private(self._home)
        try:
            return self._recovery(path).open(create=create)
        except DamagedError:
            if not create:
                raise
            self.mend(path)
        return self._recovery(path).open(create=True)

    def mend(self, path: Path) -> bool:
        if time.monotonic() < self._next_mend.get(path, 0):
            return False
        self._next_mend[path] = time.monotonic() + _RETRY_SECONDS
        if is_mended := bool(self._recovery(path).mend()):
            self._next_mend[path] = time.monotonic() + _MEND_SECONDS
        return is_mended
