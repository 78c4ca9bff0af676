"""The items that a new message can find by its words.

Only the most recently written items of each kind are within reach, so the cost of a message does not grow with
history. A decision, a rule or a fact holds however old it is, so its terms go to the store as it leaves.
Which ones are where follows from the order of writes alone; a freshly loaded `Notes` therefore behaves exactly like
one that has been running, and batch boundaries leave no trace.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, groupby, islice
from typing import Any, Protocol

from cortexd.model.attempts import Attempt
from cortexd.model.events import Event
from cortexd.model.items import LASTING, Item, Kind, Status

WITHIN_REACH = 500
"""Stores list the terms of what lies beyond, so another number takes a migration."""
_HOLDERS, _OLDER = 30, 3
"""Of the items out of reach: how many are looked up for each term, and how many are taken."""
_LONGEST_ALIAS_CHAIN = 100


class Older(Protocol):
    """The terms of the lasting items that are out of reach."""

    def holders(self, kind: Kind, term: str, audience: str, limit: int) -> list[str]: ...

    def add(self, item: Item) -> None: ...

    def remove(self, item: Item) -> None: ...


class Archive(Protocol):
    """What memory needs from the store."""

    @property
    def older(self) -> Older: ...

    def item(self, item_id: str) -> Item | None: ...

    def last_written(self, kind: Kind, limit: int) -> list[Item]:
        """Oldest first."""

    def from_notes(self) -> list[Item]: ...

    def dialogue(self, session: str) -> dict[str, Any] | None: ...

    def event(self, seq: int) -> Event: ...

    def record(self, seq: int, attempt: Attempt) -> None: ...

    def release(self, seq: int, by: int) -> bool:
        """End an event's quarantine. Returns whether all of it was held."""

    def name(self, kind: Kind, seq: int, position: int, wish: str = "") -> str:
        """The id that belongs to this place in the journal."""

    def anchor(self, item_id: str) -> tuple[int, int] | None:
        """The place in the journal that an id belongs to."""

    def named_at(self, kind: Kind, seq: int) -> list[str]:
        """The ids that belong to an event, whether or not an item bears them now."""


class Notes:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.changed: dict[str, Item] = {}
        """Written since the last commit, in the order of their last write."""
        self.undo: dict[str, Item] | None = None
        """While it is a dict, it collects what each written item was before."""
        self.amending = 0
        """The position of the event that is being applied, unless that is a message."""
        self._reach: dict[Kind, dict[str, Item]] = {kind: {} for kind in Kind}
        self._by_term: dict[Kind, dict[str, set[str]]] = {kind: defaultdict(set) for kind in Kind}
        self._by_line: dict[str, str] | None = None
        for kind in Kind:
            for item in archive.last_written(kind, WITHIN_REACH):
                self._index(item)

    def get(self, item_id: str) -> Item | None:
        if not item_id:
            return None
        for items in self._reach.values():
            if item_id in items:
                return items[item_id]
        return self.changed.get(item_id) or self.archive.item(item_id)

    def resolve(self, item_id: str) -> Item | None:
        """The item, or the one that it was merged into."""
        item = self.get(item_id)
        for _ in range(_LONGEST_ALIAS_CHAIN):
            if item is None or item.status is not Status.MERGED:
                break
            item = self.get(item.superseded_by)
        return item

    def from_notes(self) -> list[Item]:
        found = {item.id: item for item in self.archive.from_notes()} | self.changed
        return [item for _, item in sorted(found.items()) if item.lines or item.lines_gone]

    def of_line(self, line: str) -> Item | None:
        """The item that a line of the notes has made or joined, whatever it says now."""
        if self._by_line is None:
            self._by_line = {key: item.id for item in self.from_notes() for key in item.lines}
        item = self.get(self._by_line.get(line, ""))
        return item if item and line in item.lines else None

    def linked(self, thread: Item, kind: Kind) -> list[Item]:
        """A thread's open items of one kind, oldest first."""
        items = map(self.get, thread.links)
        return [item for item in items if item and item.kind is kind and item.status is Status.OPEN]

    def sharing(self, kind: Kind, terms: Collection[str], audience: str, limit: int = 20) -> list[Item]:
        """The items with most of `terms`; of equals, the newest. A few from out of reach follow.

        What one audience said never meets another's.
        """
        index, reach = self._by_term[kind], self._reach[kind]
        counts = Counter(chain.from_iterable(filter(None, map(index.get, frozenset(terms)))))
        found: list[Item] = []
        # Most share a single term, and those are seldom reached.
        for _, equals in groupby(sorted(counts, key=counts.__getitem__, reverse=True), counts.__getitem__):
            heard = [item for item in map(reach.__getitem__, equals) if item.audience == audience]
            found += sorted(heard, key=lambda item: (item.sources[-1], item.id), reverse=True)
            if len(found) >= limit:
                break
        return found[:limit] + self._older(kind, terms, audience)

    def resting_on(self, kind: Kind, seq: int) -> list[Item]:
        """The items that have this message among their sources, newest first. Out of reach, those that it made."""
        reach = self._reach[kind]
        made = self.archive.named_at(kind, seq) if self._is_full(kind) else ()
        older = (self.get(item_id) for item_id in made if item_id not in reach)
        return [item for item in (*reversed(reach.values()), *older) if item and seq in item.sources]

    def frequency(self, kind: Kind, term: str) -> int:
        return len(self._by_term[kind].get(term, ()))

    def latest(self, kind: Kind, limit: int) -> list[Item]:
        return list(islice(reversed(self._reach[kind].values()), limit))

    def put(self, item: Item) -> Item:
        if item.pinned and item.edited != self.amending and (old := self.get(item.id)):
            item = item._replace(**{name: getattr(old, name) for name in item.pinned})
        if self.amending:
            item = item._replace(amended=self.amending)
        if self.undo is not None and item.id not in self.undo:
            self.undo[item.id] = self.get(item.id) or item._replace(status=Status.RETRACTED, terms=(), subject=())
        self.changed.pop(item.id, None)
        self.changed[item.id] = item
        if self._by_line is not None:
            self._by_line |= dict.fromkeys(item.lines, item.id)
        reach = self._reach[item.kind]
        if self._is_full(item.kind) and item.id not in reach:
            self.archive.older.remove(item)
            oldest = reach.pop(next(iter(reach)))
            self._unindex(oldest, oldest.terms)
            self.archive.older.add(oldest)
        self._index(item)
        return item

    def _is_full(self, kind: Kind) -> bool:
        """Only then can any be out of reach."""
        return len(self._reach[kind]) == WITHIN_REACH

    def _older(self, kind: Kind, terms: Collection[str], audience: str) -> list[Item]:
        """Among so many, a common term says little."""
        if kind not in LASTING or not self._is_full(kind):
            return []
        scores: dict[str, float] = defaultdict(float)
        for term in sorted(set(terms)):
            holders = self.archive.older.holders(kind, term, audience, _HOLDERS)
            for item_id in holders:
                scores[item_id] += len(holders) ** -0.5
        return list(filter(None, map(self.get, heapq.nlargest(_OLDER, scores, key=scores.__getitem__))))

    def _index(self, item: Item) -> None:
        reach, index = self._reach[item.kind], self._by_term[item.kind]
        old = reach.pop(item.id, None)
        reach[item.id] = item
        if old is None or old.terms != item.terms:
            before, after = set(old.terms if old else ()), set(item.terms)
            self._unindex(item, before - after)
            for term in after - before:
                index[term].add(item.id)

    def _unindex(self, item: Item, terms: Iterable[str]) -> None:
        index = self._by_term[item.kind]
        for term in terms:
            index[term].discard(item.id)
            if not index[term]:
                del index[term]
