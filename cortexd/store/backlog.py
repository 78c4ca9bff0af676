"""What the model has yet to read, as positions in the journal.

A stretch is a run of one session's messages that is meant for the model, and a mark for how far the
model has come. What lies in no stretch was never asked for, or was set aside.
"""

import sqlite3
from typing import NamedTuple


class Stretch(NamedTuple):
    session: str
    start: int
    """The position before its first message."""
    done: int
    stop: int
    grown_at: int
    """By the clock; 0 if it is not to wait for more."""
    failures: int
    """Of the batch that follows `done`."""


class Backlog:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, session: str, first: int, last: int, now: int) -> None:
        """Queue the session's newest messages, from position `first` to `last`."""
        grown = self._db.execute(
            "update stretch set stop = ?3, grown_at = ?4 where session = ?1 and stop = (select seq from journal"
            " where session = ?1 and seq < ?2 and type = 'message' order by seq desc limit 1)",
            (session, first, last, now),
        )
        if not grown.rowcount:
            self._insert(session, first - 1, last, now)

    def add_history(self, session: str) -> None:
        """Queue all of a session's messages that are in no stretch."""
        covered = self._db.execute("select start, stop from stretch where session = ? order by start", (session,))
        edges = [0, *(edge for row in covered for edge in row), 2**62]
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            query = "select max(seq) from journal where session = ? and seq > ? and seq <= ? and type = 'message'"
            if last := self._db.execute(query, (session, start, stop)).fetchone()[0]:
                self._insert(session, start, last, 0)

    def hurry(self) -> None:
        """Let no batch wait to be filled."""
        self._db.execute("update stretch set grown_at = 0 where done < stop")

    def pending(self, limit: int) -> list[Stretch]:
        """Each session's first unfinished stretch. One that keeps failing holds up no other session."""
        firsts = "select session, min(start), done, stop, grown_at, failures from stretch where done < stop group by 1"
        return list(map(Stretch._make, self._db.execute(f"{firsts} order by failures, done limit ?", (limit,))))

    def size(self) -> int:
        query = (
            "select count(*) from stretch join journal on journal.session = stretch.session"
            " and seq > done and seq <= stop where done < stop and type = 'message'"
        )
        return int(self._db.execute(query).fetchone()[0])

    def advance(self, stretch: Stretch, done: int) -> bool:
        """False if the stretch is no longer where the caller saw it."""
        return self._change(stretch, "done = ?4, failures = 0", done)

    def blame(self, stretch: Stretch) -> None:
        self._change(stretch, "failures = failures + ?4", 1)

    def set_aside(self, stretch: Stretch, upto: int) -> None:
        """Cut the next batch out, so that asking for history finds it again."""
        if self._change(stretch, "start = ?4, done = ?4, failures = 0", upto):
            self._db.execute("delete from stretch where session = ? and start = stop", (stretch.session,))
            if stretch.done > stretch.start:
                read = (stretch.session, stretch.start, stretch.done)
                self._db.execute("insert into stretch values (?1, ?2, ?3, ?3, 0, 0)", read)

    def _insert(self, session: str, start: int, stop: int, now: int) -> None:
        self._db.execute("insert into stretch values (?1, ?2, ?2, ?3, ?4, 0)", (session, start, stop, now))

    def _change(self, stretch: Stretch, assignments: str, value: int) -> bool:
        query = f"update stretch set {assignments} where (session, start, done) = (?1, ?2, ?3)"
        return self._db.execute(query, (*stretch[:3], value)).rowcount > 0
