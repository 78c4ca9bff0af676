"""The append-only record of events.

Events are read without what is in quarantine. Only `as_stored` gives that too.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from cortexd.model.events import Batch, Cursor, Event, EventType
from cortexd.store.intake import Intake
from cortexd.text.digest import digest

_LOOKED_THROUGH = 20_000
_STORED = "seq, type, at, session, role, sender, text, feed, context"
_COLUMNS = f"{_STORED}, (select held from attempt where position = seq and released is null and type != 'erased')"
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def append(self, batch: Batch, events: list[Event]) -> Iterator[tuple[int, Event]]:
        """Store those of `events` that are new, and yield them with their positions."""
        return Intake(self._db, batch).append(events)

    def after(self, seq: int, limit: int) -> list[tuple[int, Event]]:
        rows = self._db.execute(f"select {_COLUMNS} from journal where seq > ? order by seq limit ?", (seq, limit))
        return [(row[0], _event(row)) for row in rows]

    def messages_after(self, seq: int, limit: int) -> list[tuple[int, Event]]:
        query = f"select {_COLUMNS} from journal where seq > ? and type = 'message' order by seq limit ?"
        return [(row[0], _event(row)) for row in self._db.execute(query, (seq, limit))]

    def note(self, line: str) -> tuple[int, Event] | None:
        """What was stored for a line's key, though it be held or forgotten, and its position."""
        key = digest("id", EventType.NOTE, "", line)
        row = self._db.execute(f"select {_STORED}, null from journal where key = ?", (key,)).fetchone()
        return row and (row[0], _event(row))

    def as_stored(self, seq: int) -> Event:
        """For a person to judge, and for erasure. Never for an agent."""
        return _event(self._db.execute(f"select {_STORED}, null from journal where seq = ?", (seq,)).fetchone())

    def last_messages(self, session: str, before: int, limit: int) -> list[Event]:
        """What was said in a session up to a position, oldest first and without narration."""
        rows = self._db.execute(
            f"select {_COLUMNS} from journal where session = ? and seq < ? and type in ('message', 'narration')"
            " order by seq desc",
            (session, before),
        )
        found: list[Event] = []
        marked = False
        for event in map(_event, rows):
            if len(found) == limit:
                break
            if event.type is EventType.MESSAGE and not event.narration and not (marked and event.narration is None):
                found.append(event)
            marked = event.type is EventType.NARRATION
        rows.close()
        return found[::-1]

    def next_messages(self, session: str, after: int, upto: int, limit: int) -> list[tuple[int, Event]]:
        """What was said in a session between two positions, without narration."""
        rows = self._db.execute(
            f"select {_COLUMNS} from journal as said where session = ?1 and seq > ?2 and seq <= ?3 and type = 'message'"
            " and not coalesce(context ->> 'narration', 0) and not (json_type(context, '$.narration') is 'null' and"
            " (select type from journal where session = ?1 and seq > said.seq and type in ('message', 'narration')"
            " order by seq limit 1) is 'narration') order by seq limit ?4",
            (session, after, upto, limit),
        )
        return [(row[0], _event(row)) for row in rows]

    def in_session(self, session: str, after: int, limit: int) -> list[Event]:
        """Its next messages and tool calls."""
        where = "session = ? and seq > ? and type in ('message', 'tool') order by seq limit ?"
        return list(
            map(_event, self._db.execute(f"select {_COLUMNS} from journal where {where}", (session, after, limit)))
        )

    def around(self, seq: int, reach: int) -> list[tuple[int, int]]:
        """Position and time of a message and of its neighbours in the session, in order."""
        side = (
            "select * from (select seq, at from journal where type = 'message' and seq {} ?1"
            " and session = (select session from journal where seq = ?1) order by seq {} limit ?2 + {})"
        )
        return sorted(
            self._db.execute(f"{side.format('<', 'desc', 0)} union all {side.format('>=', '', 1)}", (seq, reach))
        )

    def head(self) -> int:
        return int(self._db.execute("select coalesce(max(seq), 0) from journal").fetchone()[0])

    def last_tool(self) -> int:
        query = "select coalesce(max(seq), 0) from journal indexed by journal_tools where type = 'tool'"
        return int(self._db.execute(query).fetchone()[0])

    def last_loss(self, session: str) -> tuple[int, Event] | None:
        """A session's latest compaction, reset or end."""
        row = self._db.execute(
            f"select {_COLUMNS} from journal indexed by journal_losses where session = ?"
            " and type in ('before_compaction', 'after_compaction', 'reset', 'session_end') order by seq desc limit 1",
            (session,),
        ).fetchone()
        return row and (row[0], _event(row))

    def last_prompts(self, session: str, limit: int) -> list[Event]:
        """Newest first, even if their text has aged out. For want of any, the session's last events from a group."""
        query = f"select {_COLUMNS} from journal where session = ? and {{}} order by seq desc limit ?"
        tests = "role = 'user' and type in ('message', 'erased')", "context ->> 'chat' = 'group'"
        found = (self._db.execute(query.format(test), (session, limit)).fetchall() for test in tests)
        return list(map(_event, next(filter(None, found), [])))

    def last_change(self, session: str) -> int:
        """The position of the session's last event, or of the last correction if that is later."""
        query = (
            "select max(seq) from (select max(seq) as seq from journal where session = ?"
            " union all select max(seq) from journal where type = 'edit')"
        )
        return int(self._db.execute(query, (session,)).fetchone()[0] or 0)

    def last_turn(self, session: str) -> list[Event]:
        """A session's last message. Before it stands the mark that makes it narration, if there is one."""
        where = "session = ? and type in ('message', 'narration') order by seq desc limit 2"
        events = list(map(_event, self._db.execute(f"select {_COLUMNS} from journal where {where}", (session,))))
        kinds = [event.type for event in events]
        return events[: kinds.index(EventType.MESSAGE) + 1] if EventType.MESSAGE in kinds else []

    def last_private(self, since: int, but: str | None = None) -> list[Event]:
        """The newest message, if there is one since then, that no group heard and that is not in the given session."""
        where = "type = 'message' and at >= ? and session is not ? and context ->> 'chat' is null"
        query = f"select {_COLUMNS} from journal where {where} order by at desc, seq desc limit 1"
        return list(map(_event, self._db.execute(query, (since, but))))

    def private(
        self, since: int, limit: int, *, role: str = "", holding: Sequence[str] = ("",)
    ) -> list[tuple[int, Event]]:
        """The newest messages that no group heard, and that hold one of the strings."""
        holds = " or ".join(["instr(lower(text), ?)"] * len(holding))
        latest = "select seq from journal where type = 'message' and at >= ? order by at desc limit ?"
        where = f"seq in ({latest}) and ? in ('', role) and context ->> 'chat' is null and ({holds})"
        query = f"select {_COLUMNS} from journal where {where} order by seq desc limit ?"
        rows = self._db.execute(query, (since, _LOOKED_THROUGH, role, *holding, limit))
        return [(row[0], _event(row)) for row in rows]

    def earliest_after(self, seq: int) -> int:
        """The time of the oldest message among those stored after a position; 0 if there are none."""
        query = "select min(at) from journal not indexed where seq > ? and type = 'message'"
        return int(self._db.execute(query, (seq,)).fetchone()[0] or 0)

    def said_since(self, seqs: Collection[int], moment: int, but: str) -> list[int]:
        """Those of `seqs` that bear a later time, and are not in the given session."""
        query = "select seq from journal where seq in (select value from json_each(?)) and at > ? and session != ?"
        return [seq for (seq,) in self._db.execute(query, (_encode(list(seqs)), moment, but))]

    def just_said(self, text: str) -> list[int]:
        """The positions of the latest few events that have this text."""
        query = "select seq from journal where seq > (select max(seq) from journal) - 50 and text = ?"
        return [seq for (seq,) in self._db.execute(query, (text,))]

    def dated(self, since: int, until: int, limit: int) -> list[int]:
        query = "select seq from journal where type = 'message' and at between ? and ? order by at limit ?"
        return [seq for (seq,) in self._db.execute(query, (since, until, limit))]

    def has_erasures(self, since: int, until: int) -> bool:
        """Whether anything that was said in that time has been forgotten."""
        query = "select 1 from erasure where moment between ? and ?"
        return self._db.execute(query, (since, until)).fetchone() is not None

    def has_imports(self) -> bool:
        return self._db.execute("select 1 from feed where name = 'import'").fetchone() is not None

    def edits_of(self, item_id: str) -> list[Event]:
        named = "type = 'edit' and ? in (context ->> '$.data.item.id', context ->> '$.data.into')"
        return list(
            map(_event, self._db.execute(f"select {_COLUMNS} from journal where {named} order by seq", (item_id,)))
        )

    def corrected(self, *, after: int = 0, since: int = 0) -> list[tuple[str, str, int]]:
        """The edits, dismissals and reinstatements after a position and since a time: id, former text and time."""
        query = (
            "select context ->> '$.data.item.id' as id, context ->> '$.data.item.text', at from journal"
            " indexed by journal_edits where type = 'edit' and seq > ? and at >= ? and id is not null"
            " and context ->> '$.data.action' in ('edit', 'dismiss', 'reinstate')"
        )
        return self._db.execute(query, (after, since)).fetchall()

    def edits_at(self, seq: int) -> list[Event]:
        """Those of a message."""
        where = "type = 'edit' and context ->> '$.data.seq' = ? order by seq"
        query = f"select {_COLUMNS} from journal indexed by journal_edits_at where {where}"
        return list(map(_event, self._db.execute(query, (seq,))))

    def is_dismissed(self, seq: int) -> bool:
        return any(edit.data["action"] == "dismiss" for edit in self.edits_at(seq)[-1:])

    def counter(self, name: str) -> int:
        row = self._db.execute("select value from counter where name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def set_counter(self, name: str, value: int) -> None:
        self._db.execute("replace into counter values (?, ?)", (name, value))

    def cursors(self) -> list[Cursor]:
        rows = self._db.execute("select * from cursor")
        return [Cursor(name, turn, json.loads(state), json.loads(fed)) for name, turn, state, fed in rows]

    def save_cursor(self, cursor: Cursor) -> None:
        row = (cursor.name, cursor.turn, _encode(cursor.state), _encode(cursor.fed))
        self._db.execute("replace into cursor values (?, ?, ?, ?)", row)


def _event(row: tuple[Any, ...]) -> Event:
    _, kind, at, session, role, sender, text, feed, context, held = row
    event = Event(EventType(kind), role, sender, text, session, at=at, feed=feed, **json.loads(context))
    return event.without(held and tuple(json.loads(held)))
