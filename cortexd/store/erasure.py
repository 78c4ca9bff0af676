"""The only edits to the journal. Identities stay, so that what was erased is not stored again."""

import json
import re
import sqlite3
from collections.abc import Iterable
from typing import Any

from cortexd.model.events import GAP
from cortexd.model.items import Item
from cortexd.store.derived import CHECKPOINT

_TELLING_WORDS = 3
_A_CODE = re.compile(r"(?=\S{0,3}\d)\S{4}")
_HUSHED = "json_remove(body, '$.offers', '$.heard_terms', '$.attempt', '$.question', '$.asker', '$.before')"
_FALLS_TO = "body = json_set(body, '$.superseded_by', ?2)"
_IN_FORCE = "status = 'open', body = json_remove(body, '$.status', '$.superseded_by')"
_AS_BEFORE = """(updated, body) = (
    select at, json_set(json_remove(body, '$.sources[#-1]'), '$.updated', at)
    from journal where seq = body ->> '$.sources[#-2]'
) where body ->> '$.sources[#-1]' = ?2 and json_array_length(body, '$.sources') > 1"""
"""The message that replaced an item is its last source, and would pass for one that renewed it."""
Span = tuple[int, int]


def without(text: str, spans: Iterable[Span]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]}{GAP}{text[end:]}"
    return text


def is_telling(text: str) -> bool:
    """Whether the same words with no time can be taken for the same message."""
    return text.count(" ") >= _TELLING_WORDS - 1 or _A_CODE.search(text) is not None


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start < found[-1][1]:
            start, end = found[-1][0], max(found.pop()[1], end)
        found.append((start, end))
    return found


class Erasure:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def positions(self, session: str | None = None, *, messages: bool | None = None) -> list[int]:
        """Of a session's events, or of all; of messages alone, or of all others."""
        where = {None: "true", True: "type = 'message'", False: "type not in ('message', 'erased', 'tool')"}[messages]
        query = f"select seq from journal where {where} and {'?1 is null' if session is None else 'session = ?1'}"
        return [seq for (seq,) in self._db.execute(query, (session,))]

    def holding(self, words: str) -> list[int]:
        """The messages in which `words` may stand literally, even beyond what is indexed."""
        query = "select seq from journal where type = 'message' and instr(lower(text), lower(?))"
        return [seq for (seq,) in self._db.execute(query, (words,))]

    def cut(self, seq: int, text: str, spans: list[Span], now: int) -> None:
        self._record(seq, text, spans, now)
        self._db.execute("update journal set text = ? where seq = ?", (without(text, spans), seq))

    def wipe(self, seq: int, text: str, now: int) -> None:
        self._record(seq, text, [], now)
        blank = "type = 'erased', session = '', role = '', sender = '', text = '', context = '{}'"
        self._db.execute(f"update journal set {blank} where seq = ?", (seq,))

    def senders(self) -> list[str]:
        return [name for (name,) in self._db.execute("select distinct sender from journal where sender != ''")]

    def drop_senders(self, names: Iterable[str]) -> None:
        self._db.executemany("update journal set sender = '' where sender = ?", zip(names))

    def set_data(self, seq: int, data: dict[str, Any]) -> None:
        query = "update journal set context = json_set(context, '$.data', json(?)) where seq = ?"
        self._db.execute(query, (json.dumps(data), seq))

    def bury(self, ids: Iterable[str], now: int) -> None:
        self._db.executemany("insert or ignore into tombstone values (?, ?)", ((item_id, now) for item_id in ids))

    def buried_at(self, item_id: str) -> int:
        row = self._db.execute("select at from tombstone where id = ?", (item_id,)).fetchone()
        return int(row[0]) if row else 0

    def drop_session(self, session: str | None) -> None:
        """What is kept about a session besides its events; with None, about all."""
        for table in ("stretch", "proof", "given", "frame", f"{CHECKPOINT}dialogue"):
            self._db.execute(f"delete from {table} where ?1 is null or session = ?1", (session,))
        if session is None:
            self._db.execute(f"delete from {CHECKPOINT}overview")

    def change_checkpoint(self, item: Item) -> None:
        self._db.execute(f"update {CHECKPOINT}item set body = ? where id = ?", (json.dumps(item.to_json()), item.id))

    def change_live(self, item: Item) -> None:
        """Only for what the index does not hold. The checkpoint must change alike, or a rebuild would undo it."""
        self._db.execute("update item set body = ? where id = ?", (json.dumps(item.to_json()), item.id))

    def drop_from_checkpoint(self, ids: Iterable[str]) -> None:
        """What one had replaced is in force again, or falls to what has replaced that in turn."""
        table, replaced = f"{CHECKPOINT}item", "status = 'superseded' and body ->> 'superseded_by' = ?1"
        gone = f"delete from {table} where id = ? returning status, body ->> 'superseded_by', body ->> '$.sources[0]'"
        for item_id in ids:
            for status, heir, source in self._db.execute(gone, (item_id,)).fetchall():
                self._db.execute(f"update {table} set {_AS_BEFORE} and {replaced}", (item_id, source))
                if status == "superseded":
                    self._db.execute(f"update {table} set {_FALLS_TO} where {replaced}", (item_id, heir))
                else:
                    self._db.execute(f"update {table} set {_IN_FORCE} where {replaced}", (item_id,))

    def hush_checkpoint(self) -> None:
        """Take the words out of the checkpoint's dialogues."""
        self._db.execute(f"update {CHECKPOINT}dialogue set body = {_HUSHED}")

    def age_out(self, upto: int) -> None:
        """Erase the text of messages and findings that the checkpoint has taken in.

        A prompt is heard again with its reply, so one whose reply is still there stays until that goes too. So does
        a message that is heard by a later `reinstate`.
        """
        is_over = "not exists (select 1 from journal where session = talk.session and seq > ?)"
        for table in ("dialogue", f"{CHECKPOINT}dialogue"):
            self._db.execute(f"update {table} as talk set body = {_HUSHED} where {is_over}", (upto,))
        held = (
            f"select value from {CHECKPOINT}dialogue, json_each(body, '$.before')"
            " where type = 'integer' and (key > 0 or body ->> 'last_role' = 'user')"
        )
        self._db.execute(
            "update journal set type = 'erased', text = '', context = json_remove(context, '$.data')"
            f" where seq <= ? and type in ('message', 'findings') and seq not in ({held})"
            " and seq not in (select position from attempt where released > ?)",
            (upto, upto),
        )

    def _record(self, seq: int, text: str, spans: list[Span], now: int) -> None:
        """With no spans, all of it went."""
        query = "insert into erasure select seq, gist, moment, ?, ?, ? from journal where seq = ?"
        self._db.execute(query, (is_telling(text), now, json.dumps(spans), seq))
