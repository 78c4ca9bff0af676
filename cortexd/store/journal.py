"""The append-only record of events, and the rule that each is in it once.

An event's identity is its host's id; else its own id within its session; else its content and how
often that has occurred in this reading of its source. A message with an unknown identity may still be
a known turn that has come by another route. It is then paired with it, one to one.

Events are read without what is in quarantine. Only `as_stored` gives that too.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from cortexd.model.events import GAP, Batch, Cursor, Event, EventType
from cortexd.model.precedence import giving_way
from cortexd.model.times import MINUTE
from cortexd.text.digest import digest

SAME_TURN_WITHIN = 2 * MINUTE
_LOOKED_THROUGH = 20_000
_BLANK = Event()
_CONTEXT = ("id", "host_id", "stated_at", "narration", "chat", "channel", "room", "cwd", "owner", "data", "is_present")
_STORED = "seq, type, at, session, role, sender, text, feed, context"
_COLUMNS = f"{_STORED}, (select held from attempt where position = seq and released is null and type != 'erased')"
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def append(self, batch: Batch, events: list[Event]) -> Iterator[tuple[int, Event]]:
        """Store those of `events` that are new, and yield them with their positions."""
        source = self._source(batch)
        routes = {(event.feed,) for event in events if event.type in (EventType.MESSAGE, EventType.IMPORT)}
        self._db.executemany("insert or ignore into feed values (?)", routes)
        feeds = [name for (name,) in self._db.execute("select name from feed order by name")]
        has_erasures = self._db.execute("select 1 from erasure").fetchone()
        for event in giving_way(events):
            key = self._identity(event, batch, source)
            known = "select 1 from journal where key = ?1 union all select 1 from echo where key = ?1"
            if self._db.execute(known, (key,)).fetchone():
                continue
            gist, moment = None, event.stated_at or event.at
            if event.type is EventType.MESSAGE:
                gist = int.from_bytes(digest(event.role, *event.text.split())[:7])
                if has_erasures and self._was_forgotten(event, gist):
                    continue
                if twin := self._twin(event, gist, source, feeds):
                    self._db.execute("insert into echo values (?, ?, ?, ?)", (key, twin, event.feed, source))
                    continue
            context = {name: value for name in _CONTEXT if (value := getattr(event, name)) != getattr(_BLANK, name)}
            said = (event.type.value, event.at, event.session, event.role, event.sender, event.text)
            row = (key, *said, _encode(context), gist, event.feed, source, moment)
            seq = self._db.execute("insert into journal values (null, ?,?,?,?,?,?,?,?,?,?,?,?)", row).lastrowid
            yield seq or 0, event

    def after(self, seq: int, limit: int) -> list[tuple[int, Event]]:
        rows = self._db.execute(f"select {_COLUMNS} from journal where seq > ? order by seq limit ?", (seq, limit))
        return [(row[0], _event(row)) for row in rows]

    def messages_after(self, seq: int, limit: int) -> list[tuple[int, Event]]:
        query = f"select {_COLUMNS} from journal where seq > ? and type = 'message' order by seq limit ?"
        return [(row[0], _event(row)) for row in self._db.execute(query, (seq, limit))]

    def note(self, line: str) -> str:
        """The text that was stored for a line's key; "" if none was, or if it has been forgotten."""
        key = digest("id", EventType.NOTE, "", line)
        return str((self._db.execute("select text from journal where key = ?", (key,)).fetchone() or [""])[0])

    def note_event(self, kind: EventType, identity: str) -> tuple[int, Event] | None:
        """An event of the agent's notes, even if it has been erased."""
        key = digest("id", kind, "", identity)
        row = self._db.execute(f"select {_COLUMNS} from journal where key = ?", (key,)).fetchone()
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

    def has_imports(self) -> bool:
        return self._db.execute("select 1 from feed where name = 'import'").fetchone() is not None

    def edits_of(self, item_id: str) -> list[Event]:
        named = "type = 'edit' and ? in (context ->> '$.data.item.id', context ->> '$.data.into')"
        return list(
            map(_event, self._db.execute(f"select {_COLUMNS} from journal where {named} order by seq", (item_id,)))
        )

    def corrected_after(self, seq: int) -> set[str]:
        """The ids of the items that have since been given other words, or been hidden or brought back."""
        query = (
            "select context ->> '$.data.item.id' as id from journal where type = 'edit' and seq > ? and id is not null"
            " and context ->> '$.data.action' in ('edit', 'dismiss', 'reinstate')"
        )
        return {item_id for (item_id,) in self._db.execute(query, (seq,))}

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

    def _source(self, batch: Batch) -> int:
        row = self._db.execute("select id, reading from source where name = ?", (batch.source,)).fetchone()
        if row is None:
            added = self._db.execute("insert into source values (null, ?, ?)", (batch.source, batch.reading))
            return added.lastrowid or 0
        if row[1] != batch.reading:
            self._db.execute("update source set reading = ? where id = ?", (batch.reading, row[0]))
            self._db.execute("delete from occurrence where source = ?", (row[0],))
        return int(row[0])

    def _identity(self, event: Event, batch: Batch, source: int) -> bytes:
        if event.host_id:
            return digest("host", event.type, event.host_id)
        if event.id:
            key = digest("id", event.type, event.session, event.id)
            # A file that was started afresh may count its ids from the start again.
            if event.feed == "file" and self._nth(source, key, event.position) == 1:
                other = "select 1 from journal where key = ? and text != ?"
                other += " and type != 'erased' and seq not in (select seq from erasure)"
                return digest(key.hex(), event.text) if self._db.execute(other, (key, event.text)).fetchone() else key
            return self._of_its_owner(key, event) if event.feed == "extracted" else key
        if event.stated_at is None and not batch.rereadable:
            return digest("place", batch.reading, event.position)
        # Whole seconds, so that the same file with its times spelt more coarsely is still the same.
        second = event.stated_at and event.stated_at // 1000
        # Stores of earlier formats knew a tool call without the way that it failed.
        data = (value for name, value in event.data.items() if name not in ("failure", "way"))
        content = digest(event.type, event.session, event.role, event.sender, event.text, second, *data)
        return digest("nth", content.hex(), self._nth(source, content, event.position))

    def _of_its_owner(self, key: bytes, entry: Event) -> bytes:
        """An extract's key is its words, and belongs to the first of whom they were said.

        What `forget` has taken from that entry must not make it look like another's.
        """
        query = "select sender, context ->> '$.data.subject', context ->> '$.data.place' from journal where key = ?"
        first = self._db.execute(query, (key,)).fetchone() or ()
        own = entry.sender, entry.data["subject"], entry.data.get("place", "")
        differs = any(old and new and old != new and GAP not in old for old, new in zip(first, own, strict=False))
        return digest(key.hex(), *own) if differs else key

    def _nth(self, source: int, content: bytes, position: int) -> int:
        """How often `content` has occurred in the source's current reading, up to and at `position`."""
        last, nth = self._db.execute(
            "select position, nth from occurrence where source = ? and digest = ? and position <= ?"
            " order by position desc limit 1",
            (source, content, position),
        ).fetchone() or (None, 0)
        if last != position:
            nth += 1
            self._db.execute("insert into occurrence values (?, ?, ?, ?)", (source, content, position, nth))
        return int(nth)

    def _was_forgotten(self, event: Event, gist: int) -> bool:
        """A copy of a transcript has other identities. The same words said again after `forget` are new."""
        said_at = event.stated_at or (0 if event.written is not None else event.at)
        query = "select 1 from erasure where gist = ? and (moment = ? or (? = 0 and telling))"
        return self._db.execute(query, (gist, said_at, said_at)).fetchone() is not None

    def _twin(self, event: Event, gist: int, source: int, feeds: list[str]) -> int | None:
        moment = event.stated_at or event.at
        for feed in feeds:
            if feed != event.feed:
                query, values = _ON_ANOTHER_FEED, (gist, feed, moment, event.feed)
            elif event.stated_at:
                query, values = _IN_ANOTHER_SOURCE, (gist, feed, moment, source)  # type: ignore[assignment]
            else:
                continue
            if row := self._db.execute(query, values).fetchone():
                return int(row[0])
        return None


_ON_ANOTHER_FEED = f"""
    select seq from journal where gist = ?1 and feed = ?2
    and moment between ?3 - {SAME_TURN_WITHIN} and ?3 + {SAME_TURN_WITHIN}
    and not exists (select 1 from echo where echo.seq = journal.seq and echo.feed = ?4)
    order by moment limit 1"""

# A copied or forked transcript: the same words at the same millisecond. Two ranges in place of
# `!=` let the index step over a flood of repeats in the source itself.
_IN_ANOTHER_SOURCE = " union all ".join(
    f"""select seq from journal where gist = ?1 and feed = ?2 and moment = ?3 and source {side} ?4
    and not exists (select 1 from echo where echo.seq = journal.seq and echo.source = ?4)"""
    for side in "<>"
)


def _event(row: tuple[Any, ...]) -> Event:
    _, kind, at, session, role, sender, text, feed, context, held = row
    event = Event(EventType(kind), role, sender, text, session, at=at, feed=feed, **json.loads(context))
    return event.without(held and tuple(json.loads(held)))
