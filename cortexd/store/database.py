"""Opens a store, migrates it, and runs transactions on it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from cortexd.model.errors import StoreError
from cortexd.model.precedence import is_waited_for
from cortexd.store import copies
from cortexd.store.schema import APPLICATION_ID, MIGRATIONS

_IMPATIENT_MS = 15
_WAL_BYTES = 16 * 1024 * 1024


class Database:
    def __init__(self, path: Path | None, before_migration: Callable[[int], None] = lambda _: None) -> None:
        """With no path the store is in memory. One that cannot be written is opened for reading.

        `before_migration` gets the file's format, which is 0 if it is empty, and may raise to keep it as it is.
        """
        self.path, self._is_a_copy = path, False
        with copies.translated(path), door(path):
            self.connection = self._connect()
            try:
                self._migrate(before_migration)
                self.connection.execute("pragma synchronous = full")
                self.connection.execute(f"pragma journal_size_limit = {_WAL_BYTES}")
                self.inode = path.stat().st_ino if path else 0
            except BaseException:
                self.connection.close()
                raise

    @contextmanager
    def transaction(self, *, write: bool, dispensable: bool = False) -> Iterator[None]:
        """Raises StoreError, after rolling everything back. What is `dispensable` need not outlast a crash."""
        if write and self._is_a_copy and not dispensable:
            raise StoreError(f"{self.path} cannot be written")
        with copies.translated(self.path):
            if write:
                self.connection.execute(f"pragma synchronous = {'normal' if dispensable else 'full'}")
            self.connection.execute("begin immediate" if write else "begin")
            try:
                if write and self.connection.execute("pragma user_version").fetchone()[0] > len(MIGRATIONS):
                    raise StoreError(f"a newer cortexd has upgraded {self.path}; restart with that one")
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """For what is done at prompt time, which must not wait for another process's long write."""
        self.connection.execute(f"pragma busy_timeout = {0 if is_waited_for() else _IMPATIENT_MS}")
        try:
            yield
        finally:
            self.connection.execute(f"pragma busy_timeout = {copies.BUSY_SECONDS * 1000}")

    def is_read_only(self) -> bool:
        """Whether not even a dispensable write could be made."""
        return self.path is not None and not self._is_a_copy and not _is_writable(self.path)

    def is_unlinked(self) -> bool:
        """Whether the file was deleted or replaced, so that further writes would go nowhere."""
        try:
            return self.path is not None and self.path.stat().st_ino != self.inode
        except OSError:
            return True

    def rewrite(self) -> None:
        """Leave no deleted byte in the file or its WAL. Raises StoreError."""
        with copies.translated(self.path):
            self.connection.execute("vacuum")
            if self.connection.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
                raise StoreError(f"another process is reading {self.path}, so erased text is still in its WAL")

    def put_back(self) -> bool:
        """Write the file again from the open connection, unless there is one. Returns whether there was none."""
        assert self.path is not None
        with copies.translated(self.path), door(self.path):
            if self.path.exists():
                return False
            copies.remove(unfinished := self.path.with_name("unfinished"))
            unfinished.touch(mode=0o600)
            with closing(sqlite3.connect(unfinished)) as copy:
                self.connection.backup(copy)
            copies.remove(self.path)
            unfinished.replace(self.path)
            return True

    def work_on_a_copy(self) -> None:
        """From here on, writes go to a temporary file that has no name."""
        with copies.translated(self.path), closing(self.connection) as original:
            self.connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            original.backup(self.connection)
        self.path, self._is_a_copy = None, False

    def close(self) -> None:
        self.connection.close()

    def _connect(self) -> sqlite3.Connection:
        if self.path is None:
            return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        return copies.connect(self.path, write=True)

    def _migrate(self, before_migration: Callable[[int], None]) -> None:
        path, found = self.path, copies.format_of(self.connection, self.path)
        if found == len(MIGRATIONS):
            return
        if path and not _is_writable(path):
            # An older store that cannot be written can still be read.
            self.work_on_a_copy()
            self.path, self._is_a_copy = path, True
        elif path:
            before_migration(found)
            self.connection.execute("pragma journal_mode = wal")
        for number in range(found, len(MIGRATIONS)):
            record = f"pragma user_version = {number + 1}; pragma application_id = {APPLICATION_ID};"
            self.connection.executescript(f"begin immediate; {MIGRATIONS[number]} {record} commit;")


def door(path: Path | None) -> AbstractContextManager[object]:
    """Held to open, migrate or replace the file: a connection to one file must never meet the WAL of another."""
    if path is None or not os.access(path.parent, os.W_OK):
        return nullcontext()
    return FileLock(path.with_name("migrate.lock"), timeout=copies.BUSY_SECONDS)


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
