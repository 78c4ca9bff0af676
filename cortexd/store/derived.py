"""Items, dialogues and the overview: everything that `rebuild` can make again, and the ids that it keeps."""

import json
import sqlite3
from dataclasses import asdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from cortexd.memory import notes
from cortexd.model.attempts import Attempt
from cortexd.model.events import USER, Event
from cortexd.model.items import LASTING, MESSAGE, PRIORITIES, Item, Kind, Overview, Status
from cortexd.model.precedence import giving_way
from cortexd.store.attempts import Attempts
from cortexd.store.journal import Journal
from cortexd.store.older import OlderTerms

if TYPE_CHECKING:
    from cortexd.memory.memory import Memory

CHECKPOINT, OF_A_PROJECT = "checkpoint_", "of a project"
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Derived:
    def __init__(self, connection: sqlite3.Connection, prefix: str = "") -> None:
        """With the prefix CHECKPOINT: memory as it stood at the last event that has aged out."""
        self._db, self.journal, self._prefix = connection, Journal(connection), prefix
        self._table, self.attempts = f"{prefix}item", Attempts(connection)
        self.older = OlderTerms(connection, prefix)

    def heard_by(self, audience: str) -> "Derived":
        """For reading: a view in which there are no items but that audience's, and those as if they were private."""
        view, name = Derived(self._db), f"cast(x'{audience.encode().hex()}' as text)"
        columns = "written, id, kind, status, rank, created, updated, json_remove(body, '$.audience') as body"
        view._table = (
            f"(select {columns} from item indexed by item_by_audience where item.body ->> 'audience' = {name})"
        )
        return view

    def item(self, item_id: str) -> Item | None:
        return next(iter(self._items("id = ?", item_id)), None)

    def last_written(self, kind: Kind, limit: int) -> list[Item]:
        return self._items("kind = ? order by written desc limit ?", kind, limit)[::-1]

    def newest(self, kind: Kind, limit: int = -1) -> list[Item]:
        """By creation, newest first, whatever has become of them."""
        shown = "kind = ? and status in ('open', 'closed', 'superseded')"
        return self._items(f"{shown} order by created desc, length(id) desc, id desc limit ?", kind, limit)

    def active(
        self, kind: Kind, status: Status, since: int = 0, limit: int = -1, *, ranked: bool = False
    ) -> list[Item]:
        """By their last change, newest first; if `ranked`, by priority before that."""
        order = "rank desc, " * ranked + "updated desc, written desc"
        where = "kind = ? and status = ? and updated >= ?"
        chosen = f"select written from {self._table} where {where} order by {order} limit ?"
        return self._items(f"written in ({chosen}) order by {order}", kind, status, since, limit)

    def outside_threads(self, kind: Kind, since: int, until: int, limit: int) -> list[Item]:
        """Made in that time, newest first."""
        where = "kind = ? and created >= ? and created < ? and status in ('open', 'closed', 'superseded')"
        return self._items(
            f"{where} and body ->> 'thread' is null order by created desc limit ?", kind, since, until, limit
        )

    def everything(self) -> list[Item]:
        return self._items("true order by written")

    def last_write(self) -> int:
        """Grows with every write of an item."""
        return int(self._db.execute("select coalesce(max(written), 0) from item").fetchone()[0])

    def written_after(self, write: int, limit: int) -> list[Item]:
        return self._items("written > ? order by written limit ?", write, limit)

    def made_at(self, seq: int) -> list[Item]:
        return self._items("id in (select id from anchor where seq = ?)", seq)

    def from_notes(self) -> list[Item]:
        return self._items("""kind in ('fact', 'decision', 'rule') and instr(body, '"lines')""")

    def latest(self, item: Item) -> Item:
        """The end of the chain of its replacements, as far as its audience has heard of them."""
        seen = {item.id}
        while item.superseded_by not in seen and (newer := self.item(item.superseded_by)):
            if newer.audience != item.audience:
                break
            item = newer
            seen.add(item.id)
        return item

    def open_with_text(self, text: str) -> list[Item]:
        return self._items("status = 'open' and body ->> 'text' = ?", text)

    def made_global(self) -> list[Item]:
        return self._items("status = 'merged' and body ->> 'scope' = 'global'")

    def is_of_a_project(self) -> bool:
        """Whether this is a project's own memory."""
        return bool(self.journal.counter(OF_A_PROJECT))

    def promoted(self) -> list[Item]:
        """Also those that were taken out again."""
        return self._items("body ->> 'promoted' is not null order by body ->> 'promoted', created")

    def alive_between(self, start: int, end: int) -> list[Item]:
        """Those that were made by the end, and were still being changed at the start."""
        kinds = ", ".join(f"'{kind}'" for kind in Kind)
        where = f"kind in ({kinds}) and status in ('open', 'closed', 'superseded') and updated >= ? and +created <= ?"
        return self._items(f"{where} order by +kind", start, end)

    def replaced_by(
        self, item: Item, statuses: tuple[Status, Status] = (Status.SUPERSEDED, Status.MERGED)
    ) -> list[Item]:
        """The items that it has superseded, or that were merged into it."""
        kinds = LASTING if item.kind in LASTING else (item.kind,) * len(LASTING)
        where = "kind in (?, ?, ?) and status in (?, ?) and body ->> 'superseded_by' = ? order by created"
        return self._items(where, *kinds, *statuses, item.id)

    def aliases_of(self, item: Item) -> list[Item]:
        return self.replaced_by(item, (Status.MERGED, Status.MERGED))

    def count(self, kind: Kind, status: Status, since: int = 0) -> int:
        query = f"select count(*) from {self._table} where kind = ? and status = ? and updated >= ?"
        return int(self._db.execute(query, (kind, status, since)).fetchone()[0])

    def dialogue(self, session: str) -> dict[str, Any] | None:
        row = self._db.execute(f"select body from {self._prefix}dialogue where session = ?", (session,)).fetchone()
        return json.loads(row[0]) if row else None

    def event(self, seq: int) -> Event:
        return self.journal.after(seq - 1, 1)[0][1]

    def last_said(self, item: Item) -> int:
        """The last of its sources that is a person's, or else the first. The agent's echo vouches for nothing."""
        return next((seq for seq in item.sources[:0:-1] if self.event(seq).role == USER), item.sources[0])

    def record(self, seq: int, attempt: Attempt) -> None:
        """The checkpoint follows the live quarantine, and leaves it alone."""
        if not self._prefix:
            self.attempts.add(seq, attempt)

    def release(self, seq: int, by: int) -> bool:
        if not self._prefix:
            self.attempts.release(seq, by)
        return self.attempts.was_held_whole(seq)

    def overview(self) -> Overview:
        row = self._db.execute(f"select body from {self._prefix}overview").fetchone()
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

    def named_at(self, kind: Kind, seq: int) -> list[str]:
        query = "select id from anchor where (seq, kind) = (?, ?) order by position desc"
        return [item_id for (item_id,) in self._db.execute(query, (seq, kind))]

    def save(self, memory: "Memory") -> None:
        """Write what `memory` has changed, and let it forget that."""
        outdated = "delete from item_words where rowid = (select written from item where id = ?)"
        self._db.executemany(outdated, () if self._prefix else zip(giving_way(memory.notes.changed)))
        self._db.executemany(
            f"replace into {self._prefix}item values (null, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    i.id,
                    i.kind.value,
                    i.status.value,
                    PRIORITIES.index(i.priority),
                    i.created,
                    i.updated,
                    _encode(i.to_json()),
                )
                for i in giving_way(memory.notes.changed.values())
            ),
        )
        dialogues = ((session, _encode(dialogue.to_json())) for session, dialogue in memory.dialogues.items())
        self._db.executemany(f"replace into {self._prefix}dialogue values (?, ?)", dialogues)
        self._db.execute(f"replace into {self._prefix}overview values (1, ?)", (_encode(asdict(memory.overview)),))
        memory.notes.changed.clear()
        memory.dialogues.clear()

    def anchor(self, item_id: str) -> tuple[int, int] | None:
        """The message and the sentence that an id belongs to."""
        return self._db.execute("select seq, position from anchor where id = ?", (item_id,)).fetchone()  # type: ignore[no-any-return]

    def reset(self) -> int:
        """Go back to the checkpoint, which is empty until messages age out. Returns its position."""
        for table in ("item", "dialogue", "overview"):
            self._db.execute(f"delete from {table}")
        columns = "id, kind, status, rank, created, updated, body"
        self._db.execute(f"insert into item select null, {columns} from {CHECKPOINT}item order by written")
        for table in ("dialogue", "overview"):
            self._db.execute(f"insert into {table} select * from {CHECKPOINT}{table}")
        # A `forget` has changed the checkpoint's items behind memory's back.
        for prefix in ("", CHECKPOINT):
            OlderTerms(self._db, prefix).refill(notes.WITHIN_REACH)
        self.attempts.drop_derived(checkpoint := self.journal.counter("checkpoint"))
        return checkpoint

    def _items(self, where: str, *values: object) -> list[Item]:
        rows = self._db.execute(f"select body from {self._table} where {where}", values)
        return [stored_item(body) for (body,) in rows]


@lru_cache(maxsize=2048)
def stored_item(body: str) -> Item:
    """Each briefing reads about a thousand items, of which few have changed since the last."""
    return Item.from_json(json.loads(body))


def as_item(seq: int, event: Event, text: str) -> Item:
    """A message, for where an item is expected. It is never stored."""
    status = Status.QUARANTINED if event.is_quarantined else Status.OPEN
    return Item(
        f"{MESSAGE}{seq}", Kind.FACT, text, event.at, event.at, event.speaker, "", (seq,), event.audience, status
    )
