"""Checks and copies database files, through connections of their own and without migrating them."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cortexd.model.errors import DamagedError, StoreError
from cortexd.store.schema import APPLICATION_ID, MIGRATIONS

BUSY_SECONDS = 30
SIDE_FILES = ("-wal", "-shm", "-journal")
_SPARE_BYTES = 8 * 1024 * 1024
_JSON_COLUMNS = {"journal": "context", "item": "body", "dialogue": "body", "overview": "body", "cursor": "state"}
_SIGNS_OF_DAMAGE = ("Could not decode to UTF-8", "malformed JSON", "unsupported file format")


@contextmanager
def translated(path: Path | None) -> Iterator[None]:
    """Turns what SQLite and the file system raise into StoreError."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorname", "")
        # Python's message for text that it cannot decode quotes that text.
        sign = next(filter(str(error).startswith, _SIGNS_OF_DAMAGE), "")
        if sign or code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedError(path, sign or str(error)) from None
        raise StoreError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def connect(path: Path, *, write: bool = False) -> sqlite3.Connection:
    """Never makes the file. Without `write`, closing it does not fold the WAL into a file that may be damaged."""
    target = f"{path.as_uri()}?mode={'rw' if write else 'ro'}"
    if not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
        target += "&immutable=1"  # SQLite could not make the files that it reads a WAL store through
    return sqlite3.connect(target, timeout=BUSY_SECONDS, isolation_level=None, uri=True, check_same_thread=False)


def format_of(connection: sqlite3.Connection, path: Path | None) -> int:
    """0 for an empty file. Raises StoreError for one that this cortexd must not touch."""
    version, application, tables = connection.execute(
        "select *, (select count(*) from sqlite_schema) from pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise StoreError(f"{path} is not a cortexd store; move it away")
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer cortexd (format {version}); upgrade to use it")
    return int(version)


def check(path: Path) -> None:
    """Reads all of a store. Raises DamagedError, or StoreError if there is no telling."""
    with translated(path), closing(connect(path)) as db:
        _check(db, path)


def copy(source: Path, target: Path) -> None:
    """Make `target` a sound copy in one file, or raise StoreError and leave nothing. Writers go on meanwhile."""
    remove(target)
    try:
        with translated(source), closing(connect(source)) as original:
            format_of(original, source)
            (size,) = original.execute(
                "select page_count * page_size from pragma_page_count, pragma_page_size"
            ).fetchone()
            # A copy that filled the disk would stop ingest.
            if shutil.disk_usage(target.parent).free < size + _SPARE_BYTES:
                raise StoreError(f"there is no room in {target.parent} for a copy of {source}")
            target.touch(mode=0o600)
            with closing(connect(target, write=True)) as db:
                original.backup(db)
                db.execute("pragma journal_mode = delete")
                _check(db, source)
    except BaseException:
        remove(target)
        raise


def counter_in(path: Path, name: str) -> int:
    with translated(path), closing(connect(path)) as db:
        return int(db.execute("select coalesce(max(value), 0) from counter where name = ?", (name,)).fetchone()[0])


def remove(path: Path) -> None:
    with translated(path):
        for ending in ("", *SIDE_FILES):
            Path(f"{path}{ending}").unlink(missing_ok=True)


def _check(db: sqlite3.Connection, path: Path) -> None:
    db.execute("begin")
    if not format_of(db, path):
        raise DamagedError(path, "it is empty")
    if (verdict := db.execute("pragma integrity_check(1)").fetchone()[0]) != "ok":
        raise DamagedError(path, verdict.splitlines()[-1])
    # SQLite has no checksums, so it sees neither into values nor into the search index's blocks.
    for table, column in _JSON_COLUMNS.items():
        if db.execute(f"select 1 from {table} where not json_valid({column})").fetchone():
            raise DamagedError(path, f"a row of its table {table} is garbled")
    for _ in db.execute("select type || session || role || sender || text || context from journal"):
        pass
    for (index,) in db.execute("select name from sqlite_schema where sql like '%using fts5vocab%'").fetchall():
        db.execute(f"select sum(doc) from {index}").fetchone()
    db.rollback()
