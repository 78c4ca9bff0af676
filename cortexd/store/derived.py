"""Items, dialogues and the overview: everything that `rebuild` can make again, and the ids that it keeps."""

import json
import sqlite3
from dataclasses import asdict
from typing import Any

from cortexd.memory.memory import Memory
from cortexd.model.events import Event
from cortexd.model.items import PRIORITIES, Item, Kind, Overview, Status
from cortexd.store.journal import Journal

_encode = json.JSONEncoder(separators=(",", ":")).encode


class Derived:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self.journal = connection, Journal(connection)

    def item(self, item_id: str) -> Item | None:
        return next(iter(self._items("id = ?", item_id)), None)

    def last_written(self, kind: Kind, limit: int) -> list[Item]:
        return self._items("kind = ? order by written desc limit ?", kind, limit)[::-1]

    def newest(self, kind: Kind, limit: int = -1) -> list[Item]:
        """By creation, newest first, whatever has become of them."""
        shown = "kind = ? and status not in ('retracted', 'doubtful')"
        return self._items(f"{shown} order by created desc, length(id) desc, id desc limit ?", kind, limit)

    def active(
        self, kind: Kind, status: Status, since: int = 0, limit: int = -1, *, ranked: bool = False
    ) -> list[Item]:
        """By their last change, newest first; if `ranked`, by priority before that."""
        order = "rank desc, " * ranked + "updated desc, written desc"
        chosen = f"select written from item where kind = ? and status = ? and updated >= ? order by {order} limit ?"
        return self._items(f"written in ({chosen}) order by {order}", kind, status, since, limit)

    def count(self, kind: Kind, status: Status, since: int = 0) -> int:
        query = "select count(*) from item where kind = ? and status = ? and updated >= ?"
        return int(self._db.execute(query, (kind, status, since)).fetchone()[0])

    def dialogue(self, session: str) -> dict[str, Any] | None:
        row = self._db.execute("select body from dialogue where session = ?", (session,)).fetchone()
        return json.loads(row[0]) if row else None

    def event(self, seq: int) -> Event:
        return self.journal.after(seq - 1, 1)[0][1]

    def overview(self) -> Overview:
        row = self._db.execute("select body from overview").fetchone()
        return Overview(**json.loads(row[0])) if row else Overview()

    def name(self, kind: Kind, seq: int, position: int, wish: str = "") -> str:
        anchor = (seq, kind, position)
        if row := self._db.execute("select id from anchor where (seq, kind, position) = (?, ?, ?)", anchor).fetchone():
            return str(row[0])
        while (
            not wish
            or not self._db.execute("insert or ignore into anchor values (?, ?, ?, ?)", (*anchor, wish)).rowcount
        ):
            count = "insert into counter values (?, 1) on conflict do update set value = value + 1 returning value"
            wish = f"{kind[0]}{self._db.execute(count, (kind,)).fetchall()[0][0]}"
        return wish

    def save(self, memory: Memory) -> None:
        """Write what `memory` has changed, and let it forget that."""
        self._db.executemany(
            "replace into item values (null, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    i.id,
                    i.kind.value,
                    i.status.value,
                    PRIORITIES.index(i.priority),
                    i.created,
                    i.updated,
                    _encode(i._asdict()),
                )
                for i in memory.notes.changed.values()
            ),
        )
        dialogues = ((session, _encode(dialogue.to_json())) for session, dialogue in memory.dialogues.items())
        self._db.executemany("replace into dialogue values (?, ?)", dialogues)
        self._db.execute("replace into overview values (1, ?)", (_encode(asdict(memory.overview)),))
        memory.notes.changed.clear()
        memory.dialogues.clear()

    def clear(self) -> None:
        for table in ("item", "dialogue", "overview"):
            self._db.execute(f"delete from {table}")

    def _items(self, where: str, *values: object) -> list[Item]:
        return [
            Item.from_json(json.loads(body))
            for (body,) in self._db.execute(f"select body from item where {where}", values)
        ]
