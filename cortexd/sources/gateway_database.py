"""Reads the transcripts in one OpenClaw agent's SQLite database, and never writes to it.

A position is kept for each session. A session that was rewritten, or has become shorter, is read again from
its start, which is safe since the journal knows what it has.
"""

import heapq
import json
import sqlite3
from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict
from datetime import tzinfo
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import zstandard

from cortexd.formats.context import Context
from cortexd.formats.framing import MAX_RECORD_BYTES, Record
from cortexd.formats.reader import Reader
from cortexd.formats.session_keys import read_key
from cortexd.model import times
from cortexd.model.errors import CortexError
from cortexd.model.events import Batch, Cursor
from cortexd.text.digest import short_digest
from cortexd.text.redact import redact_json

KNOWN_SCHEMA = 23
_NEEDED = {
    "transcript_events": {"session_id", "seq", "event_json", "created_at"},
    "session_windows": {"session_id", "session_key"},
}
_ROWS, _BYTES = 300, 4 * 1024 * 1024


class SchemaError(CortexError):
    pass


class _Session(NamedTuple):
    id: str
    key: str
    name: str
    """In the cursor. It changes when the gateway rewrites the session."""
    last: int


_Row = tuple[int, _Session, int, str | None, bytes | None]
"""When it was written, its session and its number, and its entry as text or as a zstd frame."""


class GatewayDatabase:
    def __init__(self, path: Path, cursors: dict[str, Cursor], since: int, zone: tzinfo) -> None:
        self.path, self.agent, self._since, self._zone = path, _agent_of(path), since, zone
        self.schema = KNOWN_SCHEMA
        self.lag = 0
        """Rows."""
        self.refused: Batch | None = None
        """Read, but not yet stored. Nothing more may be read until it is."""
        self._name = f"openclaw:{short_digest(path)}"
        cursor = cursors.get(self._name)
        state = cursor.state if cursor and not cursor.is_void and cursor.state["since"] <= since else {}
        self._turn = cursor.turn if cursor else 0
        self._next: dict[str, int] = state.get("next", {})
        self._context = Context(**state.get("context", {}))
        self._seen: object = None
        self._db: sqlite3.Connection | None = None
        self._inode = 0

    def read(self) -> Batch | None:
        """The next rows, if there are any. Raises SchemaError, sqlite3.Error and OSError."""
        try:
            db = self._connect()
            version = self._inode, db.execute("pragma data_version").fetchone()
            if version == self._seen and not self.lag:
                return None
            db.execute("begin")
            batch = self._read(db)
            db.rollback()
        except BaseException:
            self.close()
            raise
        self._seen = version
        return batch

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = self._seen = None

    def _connect(self) -> sqlite3.Connection:
        if (inode := self.path.stat().st_ino) != self._inode:
            self.close()
        if self._db is None:
            uri = f"{self.path.as_uri()}?mode=ro"
            self._db = sqlite3.connect(uri, timeout=1, isolation_level=None, uri=True, check_same_thread=False)
            self._db.text_factory = lambda data: data.decode("utf-8", "replace")
            self._inode = inode
        return self._db

    def _read(self, db: sqlite3.Connection) -> Batch | None:
        self.schema = db.execute("pragma user_version").fetchone()[0]
        if not self.schema and not db.execute("select 1 from sqlite_schema").fetchone():
            return None  # the gateway is just making it
        for table, needed in _NEEDED.items():
            if missing := needed - _columns(db, table):
                raise SchemaError(f"schema {self.schema} is unknown to cortexd: it has no {table}.{min(missing)}")
        sessions = _sessions(db)
        known = {s.name: self._next[s.name] for s in sessions if self._next.get(s.name, s.last + 2) <= s.last + 1}
        due = [session for session in sessions if known.get(session.name, 0) <= session.last]
        packed = "event_zstd" if "event_zstd" in _columns(db, "transcript_events") else "null"
        streams = [self._rows(db, session, known.get(session.name, 0), packed) for session in due]
        rows, size, is_all = [], 0, False
        for row in islice(heapq.merge(*streams, key=lambda row: row[0]), _ROWS):
            rows.append(row)
            if (size := size + len(row[3] or row[4] or "")) > _BYTES:
                break
        else:
            is_all = len(rows) < _ROWS
        for stream in streams:
            stream.close()
        known |= {session.name: seq + 1 for _, session, seq, *_ in rows}
        known |= {session.name: session.last + 1 for session in due if is_all}
        self._next, self.lag = known, sum(max(s.last + 1 - known.get(s.name, 0), 0) for s in due)
        return self._batch(rows) if rows else None

    def _rows(self, db: sqlite3.Connection, session: _Session, start: int, packed: str) -> Generator[_Row, None, None]:
        query = (
            f"select cast(created_at as integer), seq, event_json, {packed} from transcript_events"
            " where session_id = ? and seq >= ? and created_at >= ? order by seq"
        )
        with closing(db.execute(query, (session.id, start, self._since))) as found:
            for at, seq, text, frame in found:
                yield at, session, seq, text, frame

    def _batch(self, rows: list[_Row]) -> Batch:
        reader, now = Reader(self._zone, "file", agent=self.agent, context=self._context), times.now()
        batch = Batch(self._name, "", keeper=self.agent, has_forks=True)
        for at, session, seq, text, frame in rows:
            before = len(batch.events)
            reader.read(_record(session, seq, text, frame), f"{self.path}: {session.id}#{seq}", batch, now)
            for event in batch.events[before:]:
                event.written, event.id = at, event.id or f"{session.id}#{seq}"
                event.at = event.at if event.stated_at else min(at, now)
        self._turn += 1
        state = {"next": self._next, "since": self._since, "context": redact_json(asdict(self._context))}
        batch.cursor = Cursor(self._name, self._turn, state)
        return batch


def _agent_of(path: Path) -> str:
    return path.parents[1].name if path.parent.name == "agent" else ""


def _columns(db: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in db.execute("select name from pragma_table_info(?)", (table,))}


def _sessions(db: sqlite3.Connection) -> list[_Session]:
    generation = "(select generation from transcript_rewrite_watermarks where session_id = w.session_id)"
    is_marked = {"session_id", "generation"} <= _columns(db, "transcript_rewrite_watermarks")
    rows = db.execute(
        f"select session_id, session_key, {generation if is_marked else 'null'},"
        " (select max(seq) from transcript_events where session_id = w.session_id) from session_windows as w"
    )
    return [
        _Session(id, key, short_digest(id, generation), last)
        for id, key, generation, last in rows
        if last is not None and not read_key(key or "").is_machine
    ]


def _record(session: _Session, seq: int, text: str | None, frame: bytes | None) -> Record:
    try:
        data = (
            text
            if text is not None
            else zstandard.ZstdDecompressor().stream_reader(frame or b"").read(MAX_RECORD_BYTES)
        )
        return Record(seq, {"session_key": session.key, "event": json.loads(data)})
    except zstandard.ZstdError:
        return Record(seq, None, "the row is no zstd frame")
    except (ValueError, TypeError, RecursionError):
        return Record(seq, None, "the row is not valid JSON")
