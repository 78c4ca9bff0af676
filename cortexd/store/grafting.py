"""Appends one store's journal to another's. Positions move by one offset, and items get new ids."""

import json
import sqlite3
from typing import Any

from cortexd.model.items import Kind
from cortexd.store.derived import Derived
from cortexd.text.digest import digest

_POSITIONS, _IDS = ("seq", "upto", "sources"), ("id", "into", "replaced", "thread", "superseded_by", "target")


def graft(source: sqlite3.Connection, target: sqlite3.Connection) -> int:
    """The caller holds a write transaction on each. Returns the position after which the new events stand."""
    derived = Derived(target)
    offset = derived.journal.head()
    ids = {
        old: derived.name(Kind(kind), seq + offset, position)
        for seq, kind, position, old in source.execute("select * from anchor order by seq, position")
    }
    target.executemany(
        "insert or ignore into source values (null, ?, ?)", source.execute("select name, reading from source")
    )
    numbers = dict(target.execute("select name, id from source"))
    sources = {number: numbers[name] for number, name in source.execute("select id, name from source")}
    known = "select 1 from journal where key = ?1 union all select 1 from echo where key = ?1"
    for seq, key, kind, at, *said, context, gist, feed, origin, moment in source.execute(
        "select * from journal order by seq"
    ):
        if target.execute(known, (key,)).fetchone():
            # Both hold it, or the target has forgotten it. Its place is kept, since corrections may name it.
            key, kind, said, context, gist = digest("grafted", offset, seq), "erased", [""] * 4, "{}", None
        elif kind in ("edit", "findings"):
            context = json.dumps((fields := json.loads(context)) | {"data": _moved(fields["data"], "", offset, ids)})
        row = (seq + offset, key, kind, at, *said, context, gist, feed, sources[origin], moment)
        target.execute("insert into journal values (?,?,?,?,?,?,?,?,?,?,?,?,?)", row)
    echoes = (
        (key, seq + offset, feed, sources[origin]) for key, seq, feed, origin in source.execute("select * from echo")
    )
    target.executemany("insert or ignore into echo values (?, ?, ?, ?)", echoes)
    erasures = ((seq + offset, *rest) for seq, *rest in source.execute("select * from erasure"))
    target.executemany("insert into erasure values (?, ?, ?, ?, ?, ?)", erasures)
    buried = ((ids[old], at) for old, at in source.execute("select * from tombstone") if old in ids)
    target.executemany("insert or ignore into tombstone values (?, ?)", buried)
    checks = source.execute("select * from attempt where position is null")
    target.executemany("insert into attempt values (?, ?, ?, ?, ?, ?, ?, ?)", checks)
    target.executemany("insert or ignore into feed values (?)", source.execute("select * from feed"))
    later = "turn = excluded.turn, state = excluded.state, fed = excluded.fed where excluded.turn > turn"
    target.executemany(
        f"insert into cursor values (?, ?, ?, ?) on conflict do update set {later}",
        source.execute("select * from cursor"),
    )
    return offset


def _moved(value: Any, name: str, offset: int, ids: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _moved(part, key, offset, ids) for key, part in value.items()}
    if isinstance(value, list):
        return [_moved(element, name, offset, ids) for element in value]
    return value + offset if name in _POSITIONS else ids.get(value, value) if name in _IDS else value
