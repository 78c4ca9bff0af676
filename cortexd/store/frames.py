"""The frames of the latest recalls. They are not derived from the journal, and `rebuild` leaves them."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from cortexd.model.frames import Case, Frame, Label, Labeller

_KEPT = 10_000
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Frames:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, frame: Frame) -> None:
        body = frame.case._asdict() | {
            name: getattr(frame, name) for name in ("offered", "score", "policy", "evidence")
        }
        row = (frame.number, frame.at, frame.session, frame.position, _encode(body), frame.label, frame.labeller)
        self._db.execute("insert into frame values (?, ?, ?, ?, ?, ?, ?)", row)
        self._db.execute("delete from frame where number <= ?", (frame.number - _KEPT,))

    def get(self, number: int) -> Frame | None:
        return next(iter(self._frames("number = ?", number)), None)

    def latest(self, limit: int, *, offered: bool | None = None) -> list[Frame]:
        """Newest first."""
        return self._frames("?1 is null or body ->> 'offered' = ?1 order by number desc limit ?2", offered, limit)

    def pending(self, limit: int) -> list[Frame]:
        return self._frames("label = '' order by number limit ?", limit)

    def unclear(self, since: int, limit: int) -> list[Frame]:
        """Those that no model has looked at, newest first."""
        where = "label = 'unclear' and labeller = 'conversation' and at >= ? order by number desc limit ?"
        return self._frames(where, since, limit)

    def after(self, number: int) -> list[Frame]:
        return self._frames("number > ? order by number", number)

    def last_number(self) -> int:
        return int(self._db.execute("select coalesce(max(number), 0) from frame").fetchone()[0])

    def tally(self) -> list[tuple[str, str, int]]:
        """How many frames have each label from each labeller."""
        return self._db.execute("select label, labeller, count(*) from frame group by 1, 2").fetchall()

    def label(self, frame: Frame, label: Label, labeller: Labeller) -> bool:
        """Returns whether it stands."""
        below = list(Labeller)[: list(Labeller).index(labeller) + 1]
        query = (
            "update frame set label = ?, labeller = ? where number = ? and labeller in (select value from json_each(?))"
        )
        return bool(self._db.execute(query, (label, labeller, frame.number, _encode(below))).rowcount)

    def drop(self, ids: Iterable[str], positions: Iterable[int]) -> None:
        """Those that rest on one of the ids, or were made at one of the positions or just before."""
        resting = "select 1 from json_each(body, '$.evidence') where value in (select value from json_each(?))"
        self._db.execute(f"delete from frame where exists ({resting})", (_encode(list(ids)),))
        places = [place for position in positions for place in (position, position - 1)]
        self._db.execute("delete from frame where position in (select value from json_each(?))", (_encode(places),))

    def _frames(self, where: str, *values: object) -> list[Frame]:
        return list(map(_frame, self._db.execute(f"select * from frame where {where}", values)))


def _frame(row: tuple[Any, ...]) -> Frame:
    *head, body, label, labeller = row
    told = json.loads(body)
    case = Case(told["family"], told["features"], tuple(told["risks"]), told["by_heuristic"])
    outcome = told["offered"], told["score"], told["policy"], tuple(told["evidence"]), Label(label), Labeller(labeller)
    return Frame._make((*head, case, *outcome))
