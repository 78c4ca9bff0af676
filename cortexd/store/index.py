"""The search index: which messages and items hold which words. All of it is derived.

A row is its tokens, its labels, and labels for the words that it calls to mind, with bars between the three. A label is
looked up as a token is, but is no word of the text.
"""

import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, filterfalse
from typing import Literal, NamedTuple

from cortexd.detect.associations import label_of
from cortexd.detect.situations import Reader, Side
from cortexd.model.events import USER, Event
from cortexd.model.items import Item, Kind
from cortexd.model.precedence import giving_way
from cortexd.store.derived import stored_item
from cortexd.store.note_index import NoteIndex
from cortexd.text.digest import short_digest
from cortexd.text.tokens import Tokenizer

Table = Literal["message_words", "item_words"]
SPEAKER = "@"
"""Starts the tokens that name who said it."""
STANDING = "#.standing"
"""Labels what holds however old it is: a rule, or a person's trait."""
_MOST_LABELS = 4
"""A row has a situation's label once for each half word that speaks for it, up to this."""
_BAR, _HEARD_IN, _SAID_AGAIN = "|", "##", "#.again"
_MARKS = "indexed messages 6", "indexed items 7"
"""How far the rows are written. The number is that of their layout: with a new one, all are written again."""
_COMPOUND_LETTERS = 6
_STEP = 2000
_HIGH = 200
_MERGED_PAGES = 16
"""The most that a write of one row spends on merging segments."""
_NO_TOKEN = re.compile(r"(?![a-z0-9@.+#])[\x00-\x7f]")
_JOINS = {
    "message_words": "cross join journal on seq = message_words.rowid",
    "item_words": "cross join item on written = item_words.rowid",
}


@dataclass(frozen=True, slots=True)
class Filter:
    speaker: str = ""
    """A token."""
    since: int = 0
    until: int = 2**62
    kinds: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()


class Row(NamedTuple):
    number: int
    tokens: list[str]
    labels: str
    """With spaces between them."""
    evoked: str = ""
    """Likewise. Only a person's message and an item have any."""


class Index:
    """The caller holds a transaction. Rows are a message's position, or the number of an item's last write."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._high_counts: dict[tuple[str, str, int], int] = {}
        self._audience = ""
        self.notes = NoteIndex(connection)

    def within(self, group: str) -> "Index":
        """For reading: an index that finds and counts only what was said in a group. With no group, everything."""
        view = Index(self._db)
        view._high_counts, view._audience = self._high_counts, _audience_label(group)
        return view

    def messages_heard(self) -> int | None:
        """How many messages its group has; None if it is for no group."""
        return self.usual_count(self._audience) if self._audience else None

    def is_behind(self) -> bool:
        return self._marks() != self._heads() or self.notes.is_behind()

    def catch_up(self, tokenizer: Reader) -> None:
        (seq, written), heads = self._marks(), self._heads()
        said = (
            "select seq, text, role, sender, session, context ->> 'chat', coalesce(context ->> 'room', '')"
            " from journal where seq > ? and type = 'message' order by seq limit ?"
        )
        while rows := self._db.execute(said, (seq, _STEP)).fetchall():
            events = (
                (number, Event(role=role, sender=sender, text=text, session=session, chat=chat, room=room))
                for number, text, role, sender, session, chat, room in giving_way(rows)
            )
            self._add("message_words", [_message_row(tokenizer, number, event) for number, event in events])
            seq = rows[-1][0]
        noted = "select written, body from item where written > ? order by written limit ?"
        while rows := self._db.execute(noted, (written, _STEP)).fetchall():
            items = ((number, stored_item(body)) for number, body in giving_way(rows))
            self._add("item_words", [item_row(tokenizer, n, i) for n, i in items if i.text])
            written = rows[-1][0]
        self._db.executemany("replace into counter values (?, ?)", zip(_MARKS, heads, strict=True))
        self.notes.catch_up(tokenizer)

    def clear(self) -> None:
        for table in ("message_words", "item_words", "note_words", "compound", "compound_grams"):
            self._db.execute(f"delete from {table}")
        self._db.execute("delete from counter where name like 'indexed %'")

    def drop_messages(self, upto: int) -> None:
        self._db.execute("delete from message_words where rowid <= ?", (upto,))

    def relist_compounds(self) -> None:
        """Drop those that no row holds any more."""
        self._db.execute("delete from compound")
        self._db.execute("delete from compound_grams")
        for table in ("message_words", "item_words"):
            self._add_compounds(word for (text,) in self._db.execute(f"select * from {table}") for word in text.split())

    def purge(self) -> None:
        """Until its segments are merged, FTS5 keeps the words of deleted rows."""
        for table in ("message_words", "item_words", "note_words", "compound_grams"):
            self._db.execute(f"insert into {table} ({table}) values ('optimize')")

    def rows(self, table: Table, groups: Iterable[Iterable[str]], where: Filter, limit: int) -> list[int]:
        """The newest rows that hold a token of every group."""
        match = self._match([*groups, [where.speaker]] if where.speaker else groups)
        conditions, values = [f"{table} match ?"], list[object]([match])
        if (where.since, where.until) != (Filter().since, Filter().until):
            conditions.append(f"{'created' if table == 'item_words' else 'at'} between ? and ?")
            values += [where.since, where.until]
        for column, allowed in (("kind", where.kinds), ("status", where.statuses)):
            if allowed and table == "item_words":
                conditions.append(f"{column} in (select value from json_each(?))")
                values.append(json.dumps(allowed))
        joined = _JOINS[table] if conditions[1:] else ""
        query = f"select {table}.rowid from {table} {joined} where {' and '.join(conditions)} order by 1 desc limit ?"
        return list(
            json.loads(
                self._db.execute(f"select json_group_array(rowid) from ({query})", (*values, limit)).fetchone()[0]
            )
        )

    def holders(self, token: str, most: int) -> list[int] | None:
        """The messages that hold a token, oldest first. None if they are more than `most`, which is quick to tell."""
        if self._high_counts.get(key := (self._audience, token, most)):
            return None
        query = "select json_group_array(rowid) from (select rowid from message_words(?) limit ?)"
        rows = json.loads(self._db.execute(query, (self._match([[token]]), most + 1)).fetchone()[0])
        if len(rows) <= most:
            return list(rows)
        self._keep_if_high(key, len(rows))
        return None

    def holds(self, table: Table, token: str) -> bool:
        query = f"select 1 from {table} where {table} match ? limit 1"
        return self._db.execute(query, (self._match([[token]]),)).fetchone() is not None

    def count(self, table: Table, token: str) -> int:
        if self._audience:
            query, value = f"select count(*) from {table} where {table} match ?", self._match([[token]])
        else:
            query, value = f"select doc from {table}_counts where term = ?", token
        row = self._db.execute(query, (value,)).fetchone()
        return int(row[0]) if row else 0

    def usual_count(self, token: str) -> int:
        """About how many messages hold a token. A high count is slow to take and slow to change, so it is kept."""
        count = self._high_counts.get(key := (self._audience, token, 0)) or self.count("message_words", token)
        self._keep_if_high(key, count)
        return count

    def words(self, table: Table, rows: Iterable[int]) -> dict[int, str]:
        """Each row's tokens, with a space before and after each."""
        return {row: text.partition(_BAR)[0] for row, text in self._texts(table, rows)}

    def read(self, table: Table, rows: Iterable[int]) -> dict[int, Row]:
        parted = ((row, text.split(_BAR)) for row, text in self._texts(table, rows))
        return {row: Row(row, parts[0].split(), *parts[1:]) for row, parts in parted}

    def items(self, rows: Iterable[int]) -> dict[int, Item]:
        query = "select written, body from item where written in (select value from json_each(?))"
        found = self._db.execute(query, (json.dumps(list(rows)),))
        return {written: stored_item(body) for written, body in found}

    def taken_up_at(self, seq: int) -> list[Item]:
        """The items of earlier messages, other than threads, that have this one among their sources."""
        rows = self.rows("item_words", [[f"{_SAID_AGAIN}{seq}"]], Filter(), _STEP)
        return list(self.items(rows).values()) if rows else []

    def compounds(self, part: str, rest: int, limit: int, *, at_an_end: bool = False) -> list[str]:
        """The newest words that hold `part`, and at least `rest` more letters."""
        # Each trigram costs a lookup, and every third one narrows the words down as well as all do.
        # But beyond ASCII the index takes letters for the same that `instr` does not, such as the two sigmas.
        grams = [[part[at : at + 3]] for at in (*range(0, len(part) - 3, 3), len(part) - 3)]
        groups, letters = (grams, part) if part.isascii() else ([[part]], "")
        holds = "?2 in (substr(word, 1, length(?2)), substr(word, -length(?2)))" if at_an_end else "instr(word, ?2)"
        query = f"select word from compound_grams(?1) where {holds} and length(word) >= ?3 order by rowid desc limit ?4"
        values = match_all(groups), part if at_an_end else letters, len(part) + rest, limit
        return [word for (word,) in self._db.execute(query, values)]

    def _keep_if_high(self, key: tuple[str, str, int], count: int) -> None:
        """The key is the audience, the token, and where counting stopped, if it did."""
        if count > _HIGH:
            if len(self._high_counts) > 5 * _STEP:
                self._high_counts.clear()
            self._high_counts[key] = count

    def _texts(self, table: Table, rows: Iterable[int]) -> Iterable[tuple[int, str]]:
        query = f"select id, c0 from {table}_content where id in (select value from json_each(?)) and instr(c0, ?)"
        return self._db.execute(query, (json.dumps(list(rows)), self._audience or " "))

    def _match(self, groups: Iterable[Iterable[str]]) -> str:
        return match_all([*groups, [self._audience]] if self._audience else groups)

    def _add(self, table: Table, rows: list[Row]) -> None:
        texts = (
            (row.number, f" {' '.join(row.tokens)} {_BAR}{row.labels}{_BAR}{row.evoked}") for row in giving_way(rows)
        )
        self._db.executemany(f"replace into {table} (rowid, words) values (?, ?)", texts)
        self._add_compounds(chain.from_iterable(row.tokens for row in rows))
        self._merge(table, len(rows))

    def _add_compounds(self, tokens: Iterable[str]) -> None:
        words = sorted(token for token in set(tokens) if len(token) >= _COMPOUND_LETTERS and token.isalpha())
        insert = "insert or ignore into compound select value from json_each(?) returning word"
        new = self._db.execute(insert, (json.dumps(words),)).fetchall()
        self._db.executemany("insert into compound_grams values (?)", giving_way(new))
        self._merge("compound_grams", len(new))

    def _merge(self, table: str, added: int) -> None:
        """A lookup visits every segment and each commit adds one. Left alone, FTS5 lets small ones pile up."""
        if added:
            if not self._db.execute(f"select 1 from {table}_config where k = 'usermerge'").fetchone():
                self._db.execute(f"insert into {table} ({table}, rank) values ('usermerge', 2)")
            self._db.execute(f"insert into {table} ({table}, rank) values ('merge', ?)", (_MERGED_PAGES + added // 2,))

    def _marks(self) -> tuple[int, int]:
        marks = dict(self._db.execute("select * from counter where name in (?, ?)", _MARKS))
        return marks.get(_MARKS[0], 0), marks.get(_MARKS[1], 0)

    def _heads(self) -> tuple[int, int]:
        query = "select (select max(seq) from journal), (select max(written) from item)"
        seq, written = self._db.execute(query).fetchone()
        return seq or 0, written or 0


def searched_text(item: Item) -> str:
    # A rule's detail is its kind, and a commitment's is the whole message.
    detail = "" if item.kind in (Kind.RULE, Kind.COMMITMENT) else item.detail
    return " ".join(filter(None, (item.text, detail, item.next_step, *item.tags)))


def speaker_token(tokenizer: Tokenizer, name: str) -> str:
    return SPEAKER + _NO_TOKEN.sub("", "".join(map(tokenizer.plain, tokenizer.chunks(name)))).replace(".", "")


@lru_cache(maxsize=1024)
def situation_label(name: str) -> str:
    return f"#{_NO_TOKEN.sub('', name.lower())}"


def _audience_label(group: str) -> str:
    return group and _HEARD_IN + short_digest(group)


def text_row(tokenizer: Reader, number: int, text: str, audience: str, *names: str) -> Row:
    labels = []
    for cue, share in tokenizer.cues(text).items():
        if cue.side is not Side.ASKING:
            labels += [situation_label(cue.situation)] * min(round(2 * share), _MOST_LABELS)
    labels.append(_audience_label(audience))
    return Row(number, [*tokenizer.tokens(text), *_speakers(tokenizer, names)], " ".join(labels))


@lru_cache(maxsize=256)
def _speakers(tokenizer: Tokenizer, names: tuple[str, ...]) -> tuple[str, ...]:
    first_names = (word for name in names for word in name.split()[:1])
    return tuple(dict.fromkeys(speaker_token(tokenizer, name) for name in (*names, *first_names) if name))


def _message_row(tokenizer: Reader, number: int, event: Event) -> Row:
    row = text_row(tokenizer, number, event.text, event.audience, event.role, event.sender)
    return _evoking(tokenizer, row, event.text) if event.role == USER else row


def _evoking(tokenizer: Reader, row: Row, text: str) -> Row:
    own = set(map(label_of, row.tokens))
    return row._replace(evoked=" ".join(filterfalse(own.__contains__, tokenizer.evoked(text))))


def item_row(tokenizer: Reader, number: int, item: Item) -> Row:
    row = _evoking(tokenizer, text_row(tokenizer, number, searched_text(item), item.audience, item.who), item.text)
    row.tokens[:0] = tokenizer.tokens(item.hints)
    labels = [STANDING] * (item.kind is Kind.RULE or "trait" in item.tags)
    labels += [f"{_SAID_AGAIN}{seq}" for seq in item.sources[1:] if item.kind is not Kind.THREAD]
    return row._replace(labels=" ".join((row.labels, *labels)))


def match_all(groups: Iterable[Iterable[str]]) -> str:
    return " AND ".join(f"({' OR '.join(map(_quoted, group))})" for group in groups)


def _quoted(token: str) -> str:
    """The one way that input reaches an FTS5 query: as a single token."""
    return f'"{_NO_TOKEN.sub("", token)}"'
