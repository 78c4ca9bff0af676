"""The search index of the agent's notes: which of their lines hold which words. Derived, as the other index is."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from cortexd.text.tokens import Tokenizer

_MARK = "indexed notes 2"


class NoteLine(NamedTuple):
    seq: int
    text: str
    at: int
    key: str
    words: str


class NoteIndex:
    """The caller holds a transaction. A row is the position of a line's event."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def is_behind(self) -> bool:
        return bool(self._db.execute(f"{self._new} limit 1").fetchone())

    def is_empty(self) -> bool:
        return not self._db.execute("select 1 from counter where name = ?", (_MARK,)).fetchone()

    def catch_up(self, tokenizer: Tokenizer) -> None:
        if rows := self._db.execute(self._new).fetchall():
            texts = ((seq, f" {' '.join(tokenizer.tokens(text))} ") for seq, text in rows)
            self._db.executemany("replace into note_words (rowid, words) values (?, ?)", texts)
            self._db.execute("replace into counter values (?, ?)", (_MARK, rows[-1][0]))

    def find(self, match: str, since: int, until: int, limit: int) -> Iterable[NoteLine]:
        """The newest that match."""
        query = (
            "select seq, text, at, context ->> '$.data.line', words"
            " from note_words join journal on seq = note_words.rowid"
            " where note_words match ? and at between ? and ? order by note_words.rowid desc limit ?"
        )
        return map(NoteLine._make, self._db.execute(query, (match, since, until, limit)).fetchall())

    def file_of(self, line: NoteLine) -> str:
        """Where the line stands now; "" if it has been deleted."""
        query = "select path from note_file where instr(lines, ?) order by path limit 1"
        return str((self._db.execute(query, (json.dumps(line.key),)).fetchone() or [""])[0])

    @property
    def _new(self) -> str:
        done = f"coalesce((select value from counter where name = '{_MARK}'), 0)"
        return (
            f"select seq, text from journal indexed by journal_notes where type = 'note' and seq > {done} order by seq"
        )
