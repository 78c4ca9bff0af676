"""The search for the vectors nearest to a query. It is imported only when there is one, since numpy is slow to load.

Only each vector's signs are held in memory. Counting the signs that differ narrows everything down to a few, which are
then compared in full.
"""

import heapq
import json
import sqlite3
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy
from numpy.typing import NDArray

from cortexd.store.packing import sign_bytes

_SHORTLIST = 300
_FAINT = 0.4
"""The share of a query's values that lie nearest to zero. Their signs are chance, and are left out."""
_SAMPLE, _LEAST_SAMPLE = 60, 5
_ROWS_AT_ONCE = 10_000


class Near(NamedTuple):
    key: str
    closeness: float
    """1 for the same meaning and 0 for the usual distance, whatever range the model's cosines have."""


class Signs:
    """Those of the vectors that have so many dimensions. The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection, dimensions: int) -> None:
        self._db, self._dimensions = connection, dimensions
        self.numbers, self.are_items = numpy.empty(0, numpy.int64), numpy.empty(0, bool)
        self._words = self._as_words([bytes((dimensions + 7) // 8)])[:, :0]

    def catch_up(self) -> None:
        query = "select number, is_item, signs from vector where number > ? and length(body) = ?"
        cursor = self._db.execute(query, (int(self.numbers.max(initial=0)), self._dimensions))
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            numbers, are_items, signs = zip(*rows, strict=True)
            self.numbers = numpy.append(self.numbers, numbers)
            self.are_items = numpy.append(self.are_items, numpy.array(are_items, bool))
            self._words = numpy.hstack((self._words, self._as_words(signs)))

    def distances(self, query: Sequence[float]) -> NDArray[numpy.int32]:
        faint = sorted(map(abs, query))[int(len(query) * _FAINT)]
        asked = self._as_words([sign_bytes(query), sign_bytes([abs(value) >= faint for value in query])])
        found = numpy.zeros(len(self.numbers), numpy.int32)
        for stored, (wanted, telling) in zip(self._words, asked, strict=True):
            found += numpy.bitwise_count((stored ^ wanted) & telling)
        return found

    @staticmethod
    def _as_words(signs: Sequence[bytes]) -> NDArray[numpy.uint64]:
        """A column for each vector, so that a step of the count runs over one stretch of memory."""
        size = (len(signs[0]) + 7) // 8
        joined = b"".join(one.ljust(8 * size, b"\0") for one in signs)
        return numpy.frombuffer(joined, numpy.uint64).reshape(-1, size).T.copy()


class Likeness:
    """How near the stored vectors lie to one query. The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection, signs: Signs, query: Sequence[float]) -> None:
        self._db, self._signs, self._distances = connection, signs, signs.distances(query)
        self._query = numpy.array(query) / max(map(abs, query))
        self._cosines: dict[str, float | None] = {}
        usual = sorted(self._compare("number", signs.numbers[:: len(signs.numbers) // _SAMPLE + 1].tolist()).values())
        self.is_gauged = len(usual) >= _LEAST_SAMPLE
        """Whether there are enough to tell the model's usual distance."""
        self._usual = usual[len(usual) // 2] if self.is_gauged else 0

    def nearest(self, limit: int, *, items: bool) -> list[Near]:
        places = numpy.flatnonzero(self._signs.are_items == items)
        if len(places) > _SHORTLIST:
            places = places[numpy.argpartition(self._distances[places], _SHORTLIST)[:_SHORTLIST]]
        known = self.closeness(self._compare("number", self._signs.numbers[places].tolist()))
        return [Near(key, known[key]) for key in heapq.nlargest(limit, known, key=known.__getitem__) if known[key] > 0]

    def closeness(self, keys: Collection[str]) -> dict[str, float]:
        """As in `Near`, for those that have a vector."""
        if unread := [key for key in keys if key not in self._cosines]:
            self._compare("key", unread)
        cosines = ((key, self._cosines.setdefault(key, None)) for key in keys)
        return {key: (one - self._usual) / max(1 - self._usual, 1e-6) for key, one in cosines if one is not None}

    def _compare(self, column: Literal["number", "key"], values: Sequence[int | str]) -> dict[str, float]:
        query = f"select key, body from vector where {column} in (select value from json_each(?)) and length(body) = ?"
        bodies = dict(self._db.execute(query, (json.dumps(values), len(self._query))))
        stored = numpy.frombuffer(b"".join(bodies.values()), numpy.int8).reshape(-1, len(self._query)).astype(float)
        # Not `@`, which would wake a pool of threads for so little.
        products, squares = numpy.einsum("ij,j->i", stored, self._query), numpy.einsum("ij,ij->i", stored, stored)
        cosines = products / numpy.sqrt(squares.clip(1) * numpy.square(self._query).sum())
        found = dict(zip(bodies, cosines.tolist(), strict=True))
        self._cosines |= found
        return found
