"""What the guard has flagged, and what of that is in quarantine.

A row with a `position` is derived from that event, and `rebuild` makes it again. One without is a check that was
asked for. The journal reads this table, so that nothing shows a held text unless it asks to.
"""

import json
import sqlite3
from itertools import takewhile

from cortexd.model.attempts import REPLY, SPEAKER, Attempt

_CHECKS_KEPT = 10_000
_FIELDS = "attempt.at, attempt.source, pattern, confidence, action"
_ONCE_HELD = "attempt cross join journal on seq = position where held is not null and type != 'erased'"


class Attempts:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, position: int | None, attempt: Attempt) -> None:
        held = None if attempt.held is None else json.dumps(attempt.held)
        self._db.execute("replace into attempt values (?, ?, ?, ?, ?, ?, ?, null)", (position, *attempt[:-1], held))
        if position is None:
            surplus = "select rowid from attempt where position is null order by rowid desc limit -1 offset ?"
            self._db.execute(f"delete from attempt where rowid in ({surplus})", (_CHECKS_KEPT,))

    def release(self, position: int, by: int) -> None:
        """With the replies to it. `by` is the position of the event that says so."""
        released = ((by, one) for one in (position, *self.replies_to(position)))
        self._db.executemany("update attempt set released = ? where position = ?", released)

    def was_held_whole(self, position: int) -> bool:
        return bool(
            self._db.execute(f"select 1 from {_ONCE_HELD} and position = ? and held = '[]'", (position,)).fetchone()
        )

    def replies_to(self, position: int) -> list[int]:
        """The held ones that follow it in its session, up to the next held prompt."""
        query = (
            f"select position, attempt.source from {_ONCE_HELD} and position > ?1"
            " and session = (select session from journal where seq = ?1)"
            " and (attempt.source = ?2 or (type = 'message' and role = 'user' and held = '[]')) order by position"
        )
        rows = self._db.execute(query, (position, REPLY)).fetchall()
        return [reply for reply, _ in takewhile(lambda row: row[1] == REPLY, rows)]

    def between(self, since: int, until: int, limit: int = -1) -> list[Attempt]:
        """Oldest first; with a limit, the latest."""
        query = (
            f"select {_FIELDS} from attempt where at between ? and ? and (source not in (?, ?) or position is null)"
            " order by at desc, position desc, rowid desc limit ?"
        )
        return [Attempt(*row) for row in self._db.execute(query, (since, until, REPLY, SPEAKER, limit))][::-1]

    def held(self, *, everything: bool = False) -> dict[int, Attempt]:
        """By position. Only `everything` includes replies, and lines that have left the notes."""
        is_there = "type != 'note' or exists (select 1 from note_file where instr(lines, context ->> '$.data.line'))"
        query = (
            f"select position, {_FIELDS}, held from {_ONCE_HELD} and released is null"
            f" and (? or (attempt.source != ? and ({is_there}))) order by position"
        )
        return {
            position: Attempt(*fields)._replace(held=tuple(map(tuple, json.loads(held))))
            for position, *fields, held in self._db.execute(query, (everything, REPLY))
        }

    def drop_derived(self, after: int) -> None:
        self._db.execute("delete from attempt where position > ?", (after,))

    def checked_sources(self) -> list[str]:
        return [name for (name,) in self._db.execute("select distinct source from attempt where position is null")]

    def drop_checks(self, sources: list[str]) -> None:
        self._db.executemany("delete from attempt where position is null and source = ?", zip(sources))
