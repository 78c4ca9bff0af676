"""The rule that each event is in the journal once.

An event's identity is its host's id; else its own id within its session; else its content and how
often that has occurred in this reading of its source. A message with an unknown identity may still be
a known turn that has come by another route. It is then paired with it, one to one.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from cortexd.model.events import GAP, USER, Batch, Event, EventType
from cortexd.model.precedence import giving_way
from cortexd.model.times import MINUTE
from cortexd.text.digest import digest, short_digest

SAME_TURN_WITHIN = 2 * MINUTE
_NO_CHANCE_TWIN = 4
"""In words. Two conversations may well both have a "yes, please" within two minutes."""
_BLANK = Event()
_CONTEXT = ("id", "host_id", "stated_at", "narration", "chat", "channel", "room", "cwd", "owner", "data", "is_present")
_OF_A_TURN = (EventType.MESSAGE, EventType.NARRATION, EventType.TOOL, EventType.RUN_END)
_KNOWN = "select seq from journal where key = ?1 union all select seq from echo where key = ?1"
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Intake:
    """For one batch. The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection, batch: Batch) -> None:
        self._db, self._batch = connection, batch
        self._source = self._find_source()

    def append(self, events: list[Event]) -> Iterator[tuple[int, Event]]:
        routes = {(event.feed,) for event in events if event.type in (EventType.MESSAGE, EventType.IMPORT)}
        self._db.executemany("insert or ignore into feed values (?)", routes)
        feeds = [name for (name,) in self._db.execute("select name from feed order by name")]
        has_erasures = self._db.execute("select 1 from erasure").fetchone()
        for event in giving_way(events):
            key, gist, is_a_message = self._identity(event), None, event.type is EventType.MESSAGE
            (known,) = self._db.execute(_KNOWN, (key,)).fetchone() or (0,)
            if is_a_message and not known:
                gist = int.from_bytes(digest(event.role, *event.text.split())[:7])
                if has_erasures and self._was_forgotten(event, gist):
                    continue
                if known := self._twin(event, gist, feeds):
                    self._db.execute("insert into echo values (?, ?, ?, ?)", (key, known, event.feed, self._source))
            if feeds[1:] and is_a_message and event.role == USER:
                self._note_prompt(event, known)
            elif feeds[1:] and not known and event.type in _OF_A_TURN:
                event = self._beside_its_prompt(event)
            if not known:
                yield self._insert(event, key, gist), event

    def _insert(self, event: Event, key: bytes, gist: int | None) -> int:
        context = {name: value for name in _CONTEXT if (value := getattr(event, name)) != getattr(_BLANK, name)}
        said = (event.type.value, event.at, event.session, event.role, event.sender, event.text)
        row = (key, *said, _encode(context), gist, event.feed, self._source, event.stated_at or event.at)
        return self._db.execute("insert into journal values (null, ?,?,?,?,?,?,?,?,?,?,?,?)", row).lastrowid or 0

    def _find_source(self) -> int:
        batch = self._batch
        row = self._db.execute("select id, reading from source where name = ?", (batch.source,)).fetchone()
        if row is None:
            added = self._db.execute("insert into source values (null, ?, ?)", (batch.source, batch.reading))
            return added.lastrowid or 0
        if row[1] != batch.reading:
            self._db.execute("update source set reading = ? where id = ?", (batch.reading, row[0]))
            self._db.execute("delete from occurrence where source = ?", (row[0],))
        return int(row[0])

    def _identity(self, event: Event) -> bytes:
        batch = self._batch
        if event.host_id:
            return digest("host", event.type, event.host_id)
        if event.id:
            key = digest("id", event.type, event.session, event.id)
            # A file that was started afresh may count its ids from the start again.
            if event.feed == "file" and self._nth(key, event.position) == 1:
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
        return digest("nth", content.hex(), self._nth(content, event.position))

    def _of_its_owner(self, key: bytes, entry: Event) -> bytes:
        """An extract's key is its words, and belongs to the first of whom they were said.

        What `forget` has taken from that entry must not make it look like another's.
        """
        query = "select sender, context ->> '$.data.subject', context ->> '$.data.place' from journal where key = ?"
        first = self._db.execute(query, (key,)).fetchone() or ()
        own = entry.sender, entry.data["subject"], entry.data.get("place", "")
        differs = any(old and new and old != new and GAP not in old for old, new in zip(first, own, strict=False))
        return digest(key.hex(), *own) if differs else key

    def _nth(self, content: bytes, position: int) -> int:
        """How often `content` has occurred in the source's current reading, up to and at `position`."""
        last, nth = self._db.execute(
            "select position, nth from occurrence where source = ? and digest = ? and position <= ?"
            " order by position desc limit 1",
            (self._source, content, position),
        ).fetchone() or (None, 0)
        if last != position:
            nth += 1
            self._db.execute("insert into occurrence values (?, ?, ?, ?)", (self._source, content, position, nth))
        return int(nth)

    def _was_forgotten(self, event: Event, gist: int) -> bool:
        """A copy of a transcript has other identities. The same words said again after `forget` are new."""
        said_at = event.stated_at or (0 if event.written is not None else event.at)
        # Each route gives a turn its own time, and only the first route's is known.
        is_that_turn = f"?2 = 0 or (abs(moment - ?2) <= {SAME_TURN_WITHIN} and ?2 < at)"
        query = f"select 1 from erasure where gist = ?1 and (moment = ?2 or (telling and ({is_that_turn})))"
        return self._db.execute(query, (gist, said_at)).fetchone() is not None

    def _twin(self, event: Event, gist: int, feeds: list[str]) -> int:
        moment = event.stated_at or event.at
        for feed in feeds:
            if feed != event.feed:
                query, values = _ON_ANOTHER_FEED, (gist, feed, moment, event.feed)
            elif event.stated_at:
                query, values = _IN_ANOTHER_SOURCE, (gist, feed, moment, self._source)  # type: ignore[assignment]
            else:
                continue
            if row := self._db.execute(query, values).fetchone():
                return int(row[0])
        may_be_a_copy = self._batch.has_forks and event.stated_at
        row = may_be_a_copy and self._db.execute(_IN_ANOTHER_SESSION, (gist, event.feed, moment, event.id)).fetchone()
        return int(row[0]) if row else 0

    def _note_prompt(self, prompt: Event, stored_at: int) -> None:
        """Two routes may name a session differently. Keeps where its last prompt is, if under the other name."""
        elsewhere = "select seq from journal where seq = ? and session != ? and feed != ?"
        is_the_same_turn = stored_at and len(prompt.text.split()) >= _NO_CHANCE_TWIN
        if is_the_same_turn and self._db.execute(elsewhere, (stored_at, prompt.session, prompt.feed)).fetchone():
            self._db.execute("replace into counter values (?, ?)", (_prompt_of(prompt.session), stored_at))
        else:
            self._db.execute("delete from counter where name = ?", (_prompt_of(prompt.session),))

    def _beside_its_prompt(self, event: Event) -> Event:
        """Whichever route was faster, a reply is heard with its prompt, and is held with one that is held."""
        query = "select session, context from counter join journal on seq = value where name = ? and type = 'message'"
        if row := self._db.execute(query, (_prompt_of(event.session),)).fetchone():
            prompt = Event(session=row[0], **json.loads(row[1]))
            if prompt.audience == event.audience:
                return replace(event, session=prompt.session)
        return event


def _prompt_of(session: str) -> str:
    return f"prompt of {short_digest(session)}"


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
_IN_ANOTHER_SESSION = "select seq from journal where gist = ? and feed = ? and moment = ? and context ->> 'id' = ?"
