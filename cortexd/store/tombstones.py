"""What each `forget` did, kept beside the backups so that it can be done again to one that is restored.

An entry holds no text. It names events by their keys, passages by their offsets, fields by their paths, and names
by their digests. A store that has had it done bears its mark.
"""

import json
import sqlite3
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from cortexd import disk
from cortexd.model.errors import StoreError
from cortexd.store import copies
from cortexd.store.backups import Backups
from cortexd.store.derived import CHECKPOINT
from cortexd.store.erasure import Erasure, Span, is_telling
from cortexd.text.digest import short_digest

Blank = tuple[str, str]
"""A JSON path, and the empty value that goes there, as JSON."""


@dataclass(slots=True)
class Tombstone:
    at: int
    mark: str = field(default_factory=lambda: f"forget {uuid.uuid4().hex}")
    passages: list[dict[str, Any]] = field(default_factory=list)
    scrubs: dict[str, list[Blank]] = field(default_factory=dict)
    """By an event's key."""
    names: list[str] = field(default_factory=list)
    """Of senders, of sessions and of the guard's sources."""
    everything: bool = False
    items: list[str] = field(default_factory=list)
    aged_upto: int = 0
    aged_items: dict[str, list[Blank]] = field(default_factory=dict)
    """The items of the checkpoint that stay, with what goes of each."""


def read_tombstones(backups: Backups) -> list[Tombstone]:
    """Raises StoreError: a restore without them would bring back what was forgotten."""
    path, known = backups.folder / "forgotten.json", {part.name for part in fields(Tombstone)}
    try:
        return [Tombstone(**{name: one[name] for name in known & one.keys()}) for one in json.loads(path.read_bytes())]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, TypeError, AttributeError):
        raise StoreError(f"{path} cannot be read; without it, a restore brings back what was forgotten") from None


def save_tombstones(backups: Backups, added: list[Tombstone], *, afresh: bool = False) -> None:
    with copies.translated(backups.folder), backups.lock():
        entries = [asdict(one) for one in [*([] if afresh else read_tombstones(backups)), *added]]
        disk.replace(backups.folder / "forgotten.json", json.dumps(entries).encode(), 0o600, durable=True)


def name_of(sort: str, name: str) -> str:
    return short_digest(sort, name)


def blanks(old: Any, new: Any, path: str = "$") -> Iterator[Blank]:
    """Where two JSON values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, part in old.items():
            yield from blanks(part, new[name] if name in new else type(part)(), f'{path}."{name}"')
    elif isinstance(old, list) and isinstance(new, list) and any(isinstance(part, dict) for part in old):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from blanks(*pair, f"{path}[{number}]")
    elif old != new:
        yield path, json.dumps(type(new)())


class Graves:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._erasure = connection, Erasure(connection)

    def key(self, seq: int) -> str:
        return str(self._db.execute("select hex(key) from journal where seq = ?", (seq,)).fetchone()[0])

    def passage(self, seq: int, text: str, spans: list[Span]) -> dict[str, Any]:
        """With no spans, all of it goes."""
        row = self._db.execute("select hex(key), gist, moment, feed from journal where seq = ?", (seq,)).fetchone()
        found = dict(zip(("key", "gist", "moment", "feed"), row, strict=True))
        return found | {"telling": is_telling(text), "length": len(text), "spans": spans}

    def bears(self, tombstone: Tombstone) -> bool:
        return self._db.execute("select 1 from counter where name = ?", (tombstone.mark,)).fetchone() is not None

    def mark(self, tombstone: Tombstone) -> None:
        self._db.execute("replace into counter values (?, 1)", (tombstone.mark,))

    def do_again(self, tombstone: Tombstone) -> list[int]:
        """Returns the positions that it touched. The caller then derives afresh."""
        erasure, names = self._erasure, set(tombstone.names)
        touched = [self._erase(passage, tombstone.at) for passage in tombstone.passages]
        for key, paths in tombstone.scrubs.items():
            self._blank("journal", "context", "key", bytes.fromhex(key), paths)
        for item_id, paths in tombstone.aged_items.items():
            self._blank(f"{CHECKPOINT}item", "body", "id", item_id, paths)
        erasure.drop_from_checkpoint(tombstone.items)
        erasure.hush_checkpoint()
        erasure.bury(tombstone.items, tombstone.at)
        erasure.drop_senders([name for name in erasure.senders() if name_of("sender", name) in names])
        for (source,) in self._db.execute("select distinct source from attempt where position is null").fetchall():
            if name_of("source", source) in names:
                self._db.execute("delete from attempt where position is null and source = ?", (source,))
        for (session,) in self._db.execute("select session from dialogue union select session from proof").fetchall():
            if name_of("session", session) in names:
                erasure.drop_session(session)
        if tombstone.everything:
            erasure.drop_session(None)
        self.mark(tombstone)
        return touched

    def _erase(self, passage: dict[str, Any], at: int) -> int:
        key, gist = bytes.fromhex(passage["key"]), passage["gist"]
        query = "select seq, text from journal where key = ?1 or seq = (select seq from echo where key = ?1)"
        if (row := self._db.execute(query, (key,)).fetchone()) is None:
            return self._keep_out(passage, at)
        seq, text = row
        if not self._db.execute(
            "select 1 from erasure where gist is ? and seq = ? and at = ?", (gist, seq, at)
        ).fetchone():
            if passage["spans"] and len(text) == passage["length"]:
                self._erasure.cut(seq, text, list(map(tuple, passage["spans"])), at)
            else:
                self._erasure.wipe(seq, text, at)
        return int(seq)

    def _keep_out(self, passage: dict[str, Any], at: int) -> int:
        """It came after the backup. Its identity is stored, so that no source can bring it again."""
        self._db.execute("insert or ignore into source values (null, 'restore', '')")
        self._db.execute("insert or ignore into feed values (:feed)", passage)
        seq = self._db.execute(
            "insert into journal select null, :key, 'erased', :moment, '', '', '', '', '{}', :gist, :feed, id, :moment"
            " from source where name = 'restore'",
            passage | {"key": bytes.fromhex(passage["key"])},
        ).lastrowid
        row = passage | {"seq": seq, "at": at}
        self._db.execute("insert into erasure values (:seq, :gist, :moment, :telling, :at, '[]')", row)
        return seq or 0

    def _blank(self, table: str, column: str, by: str, value: object, paths: list[Blank]) -> None:
        query = f"update {table} set {column} = json_replace({column}, ?, json(?)) where {by} = ?"
        self._db.executemany(query, ((path, empty, value) for path, empty in paths))
