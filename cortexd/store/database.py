"""Opens a store, migrates it, and runs transactions on it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from cortexd.model.errors import StoreError
from cortexd.store.schema import APPLICATION_ID, MIGRATIONS

_BUSY_SECONDS = 30
_IMPATIENT_MS = 15


class Database:
    def __init__(self, path: Path | None) -> None:
        """With no path the store is in memory. One that cannot be written is opened for reading."""
        self.path, self._is_a_copy = path, False
        with self._translated():
            self.connection = self._connect()
            try:
                self._migrate()
                self.connection.execute("pragma synchronous = full")
                self.connection.execute("pragma cache_size = -8000")
            except BaseException:
                self.connection.close()
                raise
            self._inode = path.stat().st_ino if path else 0

    @contextmanager
    def transaction(self, *, write: bool, dispensable: bool = False) -> Iterator[None]:
        """Raises StoreError, after rolling everything back. What is `dispensable` need not outlast a crash."""
        if write and self._is_a_copy and not dispensable:
            raise StoreError(f"{self.path} cannot be written")
        with self._translated():
            if write:
                self.connection.execute(f"pragma synchronous = {'normal' if dispensable else 'full'}")
            self.connection.execute("begin immediate" if write else "begin")
            try:
                yield
                self.connection.commit()
            finally:
                self.connection.rollback()

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """For what is done at prompt time, which must not wait for another process's long write."""
        self.connection.execute(f"pragma busy_timeout = {_IMPATIENT_MS}")
        try:
            yield
        finally:
            self.connection.execute(f"pragma busy_timeout = {_BUSY_SECONDS * 1000}")

    def is_read_only(self) -> bool:
        """Whether not even a dispensable write could be made."""
        return self.path is not None and not self._is_a_copy and not _is_writable(self.path)

    def is_unlinked(self) -> bool:
        """Whether the file was deleted or replaced, so that further writes would go nowhere."""
        try:
            return self.path is not None and self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def verify(self) -> None:
        """Reads every page. Raises StoreError."""
        with self._translated():
            if (verdict := self.connection.execute("pragma quick_check(1)").fetchone()[0]) != "ok":
                raise StoreError(f"{self.path} is damaged: {verdict.splitlines()[-1]}")

    def rewrite(self) -> None:
        """Leave no deleted byte in the file or its WAL. Raises StoreError."""
        with self._translated():
            self.connection.execute("vacuum")
            if self.connection.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
                raise StoreError(f"another process is reading {self.path}, so erased text is still in its WAL")

    def copy_to(self, path: Path) -> None:
        with self._translated():
            path.touch(mode=0o600)
            with closing(sqlite3.connect(path)) as copy:
                self.connection.backup(copy)

    def close(self) -> None:
        self.connection.close()

    def _connect(self) -> sqlite3.Connection:
        target = ":memory:"
        if self.path is not None:
            if not self.path.exists():
                self.path.touch(mode=0o600)
            target = self.path.as_uri()
            if not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists():
                target += "?immutable=1"  # SQLite could not make the files that it reads a WAL store through
        return sqlite3.connect(target, timeout=_BUSY_SECONDS, isolation_level=None, uri=True, check_same_thread=False)

    def _migrate(self) -> None:
        if self._format() == len(MIGRATIONS):
            return
        if self.path is None:
            self._apply_migrations()
            return
        if not _is_writable(self.path):
            self._migrate_a_copy()
            return
        # Switching to WAL does not wait for other connections, as transactions do.
        with FileLock(self.path.with_name("migrate.lock"), timeout=_BUSY_SECONDS):
            self.connection.execute("pragma journal_mode = wal")
            self._apply_migrations()

    def _migrate_a_copy(self) -> None:
        """An older store that cannot be written can still be read."""
        with closing(self.connection) as original:
            self.connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            original.backup(self.connection)
        self._apply_migrations()
        self._is_a_copy = True

    def _apply_migrations(self) -> None:
        for number in range(self._format(), len(MIGRATIONS)):
            record = f"pragma user_version = {number + 1}; pragma application_id = {APPLICATION_ID};"
            self.connection.executescript(f"begin immediate; {MIGRATIONS[number]} {record} commit;")

    def _format(self) -> int:
        version, application, tables = self.connection.execute(
            "select *, (select count(*) from sqlite_schema) from pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a cortexd store; move it away")
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path} was written by a newer cortexd (format {version}); upgrade to use it")
        return int(version)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            advice = "; move it away to start again from the sources" if damaged else ""
            raise StoreError(f"{self.path}: {getattr(error, 'strerror', None) or error}{advice}") from error


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
