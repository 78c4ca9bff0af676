"""Takes over into a restored backup what can still be read of the store that it replaces.

The journal only grows, so a backup is its beginning. What follows matters most where no source can tell it again:
corrections, and events that came over HTTP.
"""

import sqlite3
from contextlib import suppress

from cortexd.model.items import Kind

_BESIDE_THE_JOURNAL = ("echo", "anchor", "erasure")
_NUMBERED = ("journal", "proof", "policy")
_NEXT = "select * from journal where seq > ? order by seq limit 1"


def take_journal(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Up to the first row that cannot be read, so that nothing is out of order once the sources bring the rest."""
    head, key = new.execute("select max(seq), key from journal").fetchone()
    last = head = head or 0
    with suppress(sqlite3.DatabaseError):
        if head and old.execute("select key from journal where seq = ?", (head,)).fetchone() != (key,):
            return
        while (row := old.execute(_NEXT, (last,)).fetchone()) and row[0] > last:
            new.execute("select json(?)", (row[8],))
            new.execute("insert into journal values (?,?,?,?,?,?,?,?,?,?,?,?,?)", row)
            last = row[0]
    for table in _BESIDE_THE_JOURNAL:
        _take(old, new, table, f"seq > {head} and seq <= {last}")
    for table in ("source", "note_line"):
        _take(old, new, table, "true")
    new.execute("insert or ignore into feed select distinct feed from journal where seq > ?", (head,))
    new.execute("insert or ignore into source select distinct source, 'lost ' || source, '' from journal")


def take_numbers(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """So that an id which the replaced store gave out is not given to something else."""
    with suppress(sqlite3.DatabaseError):
        for name, value in old.execute("select * from counter"):
            if name in list(Kind):
                higher = "on conflict do update set value = max(value, excluded.value)"
                new.execute(f"insert into counter values (?, ?) {higher}", (name, value))
        for name, value in old.execute("select * from sqlite_sequence"):
            if name in _NUMBERED:
                (own,) = new.execute("select max(seq) from sqlite_sequence where name = ?", (name,)).fetchone()
                new.execute("delete from sqlite_sequence where name = ?", (name,))
                new.execute("insert into sqlite_sequence values (?, max(?, ?))", (name, value, own or 0))


def _take(old: sqlite3.Connection, new: sqlite3.Connection, table: str, where: str) -> None:
    with suppress(sqlite3.DatabaseError):
        for row in old.execute(f"select * from {table} where {where}"):
            new.execute(f"insert or ignore into {table} values ({', '.join('?' * len(row))})", row)
