"""The terms of the decisions, rules and facts that are no longer among the latest. All of it is derived."""

import json
import sqlite3

from cortexd.model.items import LASTING, Item, Kind, Status


class OlderTerms:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection, prefix: str) -> None:
        self._db, self._table, self._items = connection, f"{prefix}older_term", f"{prefix}item"

    def holders(self, kind: Kind, term: str, audience: str, limit: int) -> list[str]:
        """Their ids; first those that came up last."""
        where = "(kind, term, audience) = (?, ?, ?) order by said desc, id desc limit ?"
        rows = self._db.execute(f"select id from {self._table} where {where}", (kind, term, audience, limit))
        return [item_id for (item_id,) in rows]

    def add(self, item: Item) -> None:
        if item.kind in LASTING and item.status is not Status.RETRACTED:
            rows = ((item.kind, term, item.audience, item.sources[-1], item.id) for term in item.terms)
            self._db.executemany(f"insert or ignore into {self._table} values (?, ?, ?, ?, ?)", rows)

    def remove(self, item: Item) -> None:
        if item.kind in LASTING:
            self._db.execute(f"delete from {self._table} where id = ?", (item.id,))

    def refill(self, latest: int) -> None:
        """From the stored items, but for so many of each kind."""
        self._db.execute(f"delete from {self._table}")
        older = f"select body from {self._items} where kind = ? order by written desc limit -1 offset ?"
        for kind in LASTING:
            for (body,) in self._db.execute(older, (kind, latest)).fetchall():
                self.add(Item.from_json(json.loads(body)))
