"""What the guard has flagged, and what of that is in quarantine.

A row with a `position` is derived from that event, and `rebuild` makes it again. One without is a check that was
asked for. The journal reads this table, so that nothing shows a held text unless it asks to.
"""

import json
import sqlite3

from cortexd.model.attempts import Attempt

_CHECKS_KEPT = 10_000
_HELD = "attempt cross join journal on seq = position where held is not null and type != 'erased'"


class Attempts:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, position: int | None, attempt: Attempt) -> None:
        held = None if attempt.held is None else json.dumps(attempt.held)
        self._db.execute("replace into attempt values (?, ?, ?, ?, ?, ?, ?)", (position, *attempt[:-1], held))
        if position is None:
            surplus = "select rowid from attempt where position is null order by rowid desc limit -1 offset ?"
            self._db.execute(f"delete from attempt where rowid in ({surplus})", (_CHECKS_KEPT,))

    def release(self, position: int) -> bool:
        """Returns whether the whole event was held."""
        was_whole = self._db.execute(f"select 1 from {_HELD} and position = ? and held = '[]'", (position,)).fetchone()
        self._db.execute("update attempt set held = null where position = ?", (position,))
        return was_whole is not None

    def between(self, since: int, until: int, limit: int = -1) -> list[Attempt]:
        """Oldest first; with a limit, the latest."""
        query = (
            "select at, source, pattern, confidence, action from attempt where at between ? and ?"
            " order by at desc, position desc, rowid desc limit ?"
        )
        return [Attempt(*row) for row in self._db.execute(query, (since, until, limit))][::-1]

    def held(self) -> dict[int, Attempt]:
        """By position."""
        query = (
            f"select position, attempt.at, attempt.source, pattern, confidence, action from {_HELD} order by position"
        )
        return {position: Attempt(*rest) for position, *rest in self._db.execute(query)}

    def drop_derived(self, after: int) -> None:
        self._db.execute("delete from attempt where position > ?", (after,))

    def checked_sources(self) -> list[str]:
        return [name for (name,) in self._db.execute("select distinct source from attempt where position is null")]

    def drop_checks(self, sources: list[str]) -> None:
        self._db.executemany("delete from attempt where position is null and source = ?", zip(sources))
