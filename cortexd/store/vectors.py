"""Embeddings of messages and items, and the search for the nearest.

Only each vector's signs are held in memory, as one integer. Counting the signs that differ narrows
everything down to a few, which are then compared in full. That needs no numerical library.
"""

import heapq
import json
import math
import sqlite3
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import mul
from typing import Literal, NamedTuple

from cortexd.model.items import MESSAGE, SHOWN
from cortexd.store.derived import stored_item
from cortexd.store.index import searched_text
from cortexd.store.journal import Journal
from cortexd.text.digest import digest, short_digest

_SHORTLIST, _FAINT = 150, 0.4
_SAMPLE, _LEAST_SAMPLE = 60, 5


class Wanted(NamedTuple):
    key: str
    text: str
    is_item: bool


class Near(NamedTuple):
    key: str
    closeness: float
    """1 for the same meaning and 0 for the usual distance, whatever range the model's cosines have."""


class Vectors:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._journal = connection, Journal(connection)
        self._signs: dict[bool, dict[int, int]] = {False: {}, True: {}}
        self._loaded = self._edition = 0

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
            said = "select seq, sender, text from journal where seq > ? and type = 'message' order by seq limit ?"
            rows = self._db.execute(said, (self._journal.counter("embedded messages"), limit)).fetchall()
            found = [Wanted(f"{MESSAGE}{seq}", f"{who}: {text}" if who else text, False) for seq, who, text in rows]
            marks = {"embedded messages": rows[-1][0]} if rows else {}
        has = "select 1 from vector where key = ? and digest = ?"
        return [w for w in found if not self._db.execute(has, (w.key, short_digest(w.text))).fetchone()], marks

    def save(self, vectors: Iterable[tuple[Wanted, Sequence[float]]], marks: dict[str, int]) -> None:
        rows = ((w.key, w.is_item, short_digest(w.text), _sign_bytes(v), _quantised(v).tobytes()) for w, v in vectors)
        self._db.executemany("replace into vector values (null, ?, ?, ?, ?, ?)", rows)
        self._db.executemany("replace into counter values (?, ?)", marks.items())

    def count(self) -> int:
        return int(self._db.execute("select count(*) from vector").fetchone()[0])

    def shortlist(self, vector: Sequence[float], *, items: bool) -> Iterator[tuple[str, bytes]]:
        """Those with the fewest signs that differ, each with its key. A sign near zero is chance, and is left out."""
        self._load()
        wanted, signs = int.from_bytes(_sign_bytes(vector)), self._signs[items]
        faint = sorted(map(abs, vector))[int(len(vector) * _FAINT)]
        telling = int.from_bytes(_sign_bytes([abs(value) >= faint for value in vector]))
        distances = map(int.bit_count, map(telling.__and__, map(wanted.__xor__, signs.values())))
        return self._read("number", [n for _, n in heapq.nsmallest(_SHORTLIST, zip(distances, signs, strict=True))])

    def sample(self) -> Iterator[tuple[str, bytes]]:
        self._load()
        everything = [*self._signs[False], *self._signs[True]]
        return self._read("number", everything[:: len(everything) // _SAMPLE + 1])

    def of(self, keys: list[str]) -> Iterator[tuple[str, bytes]]:
        return self._read("key", keys)

    def _read(self, column: Literal["number", "key"], values: Sequence[int | str]) -> Iterator[tuple[str, bytes]]:
        query = f"select key, body from vector where {column} in (select value from json_each(?))"
        return self._db.execute(query, (json.dumps(values),))

    def _load(self) -> None:
        if (edition := self._journal.counter("vector edition")) != self._edition:
            self._signs, self._loaded, self._edition = {False: {}, True: {}}, 0, edition
        rows = self._db.execute("select number, is_item, signs from vector where number > ?", (self._loaded,))
        for number, is_item, signs in rows:
            self._signs[is_item][number], self._loaded = int.from_bytes(signs), number


class Likeness:
    """How near the stored vectors lie to one query. The caller holds a transaction."""

    def __init__(self, vectors: Vectors, query: Sequence[float]) -> None:
        self._vectors, self._query, self._length = vectors, query, math.hypot(*query)
        self._cosines: dict[str, float | None] = {}
        usual = sorted(self._compare(vectors.sample()).values())
        self.is_gauged = len(usual) >= _LEAST_SAMPLE
        """Whether there are enough to tell the model's usual distance."""
        self._usual = usual[len(usual) // 2] if self.is_gauged else 0

    def nearest(self, limit: int, *, items: bool) -> list[Near]:
        known = self.closeness(self._compare(self._vectors.shortlist(self._query, items=items)))
        return [Near(key, known[key]) for key in heapq.nlargest(limit, known, key=known.__getitem__) if known[key] > 0]

    def closeness(self, keys: Collection[str]) -> dict[str, float]:
        """As in `Near`, for those that have a vector."""
        if unread := [key for key in keys if key not in self._cosines]:
            self._compare(self._vectors.of(unread))
        cosines = ((key, self._cosines.setdefault(key, None)) for key in keys)
        return {key: (one - self._usual) / max(1 - self._usual, 1e-6) for key, one in cosines if one is not None}

    def _compare(self, stored: Iterable[tuple[str, bytes]]) -> dict[str, float]:
        found = {
            key: sum(map(mul, self._query, other)) / (self._length * math.hypot(*other) or 1)
            for key, body in stored
            if len(other := array("b", body)) == len(self._query)
        }
        self._cosines |= found
        return found


def _number(model: str) -> int:
    return int.from_bytes(digest(model)[:7])


def _sign_bytes(vector: Sequence[float]) -> bytes:
    return int("".join("1" if value > 0 else "0" for value in vector), 2).to_bytes((len(vector) + 7) // 8)


def _quantised(vector: Sequence[float]) -> "array[int]":
    scale = 127 / (max(map(abs, vector)) or 1)
    return array("b", (round(value * scale) for value in vector))
