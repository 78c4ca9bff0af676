"""Embeddings of messages and items."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cortexd.model.events import Event
from cortexd.model.items import MESSAGE, SHOWN
from cortexd.store.derived import stored_item
from cortexd.store.index import searched_text
from cortexd.store.journal import Journal
from cortexd.store.packing import sign_bytes, value_bytes
from cortexd.text.digest import digest, short_digest

if TYPE_CHECKING:
    from cortexd.store.likeness import Likeness, Signs


class Wanted(NamedTuple):
    key: str
    text: str
    is_item: bool


class Vectors:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._journal = connection, Journal(connection)
        self._signs: Signs | None = None
        self._edition = 0, 0

    def is_of(self, model: str) -> bool:
        return self._journal.counter("vector model") == _number(model)

    def use(self, model: str) -> None:
        """Vectors of two models cannot be compared."""
        if not self.is_of(model):
            self.drop(None)
            self._journal.set_counter("vector model", _number(model))

    def drop(self, keys: Iterable[str] | None) -> None:
        """Those of `keys`, or all. What still has text is embedded again."""
        if keys is None:
            self._db.execute("delete from vector")
        self._db.executemany("delete from vector where key = ?", zip(keys or ()))
        self._db.execute("delete from counter where name like 'embedded %'")
        self._journal.set_counter("vector edition", self._journal.counter("vector edition") + 1)

    def wanted(self, limit: int) -> tuple[list[Wanted], dict[str, int]]:
        """What has no vector yet, items first; and the marks to save with them. No marks if there is nothing."""
        noted = "select written, body from item where written > ? order by written limit ?"
        if rows := self._db.execute(noted, (self._journal.counter("embedded items"), limit)).fetchall():
            items = (stored_item(body) for _, body in rows)
            found = [Wanted(item.id, searched_text(item), True) for item in items if item.status in SHOWN]
            marks = {"embedded items": rows[-1][0]}
        else:
            said = self._journal.messages_after(self._journal.counter("embedded messages"), limit)
            found = [Wanted(f"{MESSAGE}{seq}", _spoken(one), False) for seq, one in said if not one.is_quarantined]
            marks = {"embedded messages": said[-1][0]} if said else {}
        has = "select 1 from vector where key = ? and digest = ?"
        return [w for w in found if not self._db.execute(has, (w.key, short_digest(w.text))).fetchone()], marks

    def upsets(self) -> int:
        """It grows with whatever makes an earlier answer of `wanted` unfit to save."""
        return self._journal.counter("erasures") + self._journal.counter("vector edition")

    def save(self, vectors: Iterable[tuple[Wanted, Sequence[float]]], marks: dict[str, int]) -> None:
        rows = ((w.key, w.is_item, short_digest(w.text), sign_bytes(v), value_bytes(v)) for w, v in vectors)
        self._db.executemany("replace into vector values (null, ?, ?, ?, ?, ?)", rows)
        self._db.executemany("replace into counter values (?, ?)", marks.items())

    def have_length(self, length: int) -> bool:
        """True if there are none."""
        newest = self._db.execute("select length(body) from vector order by number desc limit 1").fetchone()
        return newest in (None, (length,))

    def outdate(self, key: str) -> None:
        """For an item that has just been written, and so will be embedded again."""
        self._db.execute("delete from vector where key = ?", (key,))

    def count(self) -> int:
        return int(self._db.execute("select count(*) from vector").fetchone()[0])

    def backlog(self) -> int:
        """How many messages `wanted` has yet to come to."""
        query = "select count(*) from journal where seq > ? and type = 'message'"
        return int(self._db.execute(query, (self._journal.counter("embedded messages"),)).fetchone()[0])

    def likeness(self, query: Sequence[float]) -> "Likeness":
        from cortexd.store.likeness import Likeness, Signs

        edition = self._journal.counter("vector edition"), len(query)
        if self._signs is None or edition != self._edition:
            self._signs, self._edition = Signs(self._db, len(query)), edition
        self._signs.catch_up()
        return Likeness(self._db, self._signs, query)


def _spoken(message: Event) -> str:
    return f"{message.sender}: {message.text}" if message.sender else message.text


def _number(model: str) -> int:
    return int.from_bytes(digest(model)[:7])
