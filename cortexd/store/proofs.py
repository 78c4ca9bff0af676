"""What each recall did, and what each session has been given. Ids and verdicts only, never text."""

import json
import sqlite3
from typing import Any

_KEPT = 2000


class Proofs:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, session: str, proof: dict[str, Any], given: dict[str, str]) -> int:
        """`given` maps ids to their versions. Returns the proof's number."""
        number = self._db.execute("insert into proof values (null, ?, ?)", (session, json.dumps(proof))).lastrowid or 0
        rows = ((session, item_id, version, number) for item_id, version in given.items() if session)
        self._db.executemany("replace into given values (?, ?, ?, ?)", rows)
        self._db.execute("delete from proof where number <= ?", (number - _KEPT,))
        self._db.execute("delete from given where proof <= ?", (number - _KEPT,))
        return number

    def get(self, number: int) -> dict[str, Any] | None:
        row = self._db.execute("select body from proof where number = ?", (number,)).fetchone()
        return json.loads(row[0]) if row else None

    def naming(self, item_id: str) -> list[tuple[int, dict[str, Any]]]:
        """Those in which it was a candidate, newest first, with their numbers."""
        query = "select number, body from proof where instr(body, ?) order by number desc"
        return [
            (number, json.loads(body)) for number, body in self._db.execute(query, (f'"id": {json.dumps(item_id)}',))
        ]

    def last_number(self) -> int:
        return int(self._db.execute("select coalesce(max(number), 0) from proof").fetchone()[0])

    def last_that_spoke(self) -> int:
        query = """select number from proof where instr(body, '"offered": true') order by number desc limit 1"""
        return int((self._db.execute(query).fetchone() or [0])[0])

    def given(self, session: str) -> dict[str, str]:
        return dict(self._db.execute("select id, version from given where session = ?", (session,)))

    def start_afresh(self) -> None:
        """After a compaction or a reset. Hosts do not name its session as they name it elsewhere, so it is for all."""
        self._db.execute("delete from given")
