"""The items that a new message can find by its words.

Only the most recently written items of each kind are searched, so the cost of a message does not grow
with history. Which ones those are follows from the order of writes alone; a freshly loaded `Notes`
therefore behaves exactly like one that has been running, and batch boundaries leave no trace.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Protocol

from cortexd.model.items import Item, Kind, Status

WITHIN_REACH = 500


class Archive(Protocol):
    """What memory needs from the store."""

    def item(self, item_id: str) -> Item | None: ...

    def last_written(self, kind: Kind, limit: int) -> list[Item]:
        """Oldest first."""

    def dialogue(self, session: str) -> dict[str, Any] | None: ...

    def name(self, kind: Kind, seq: int, position: int, wish: str = "") -> str:
        """The id that belongs to this place in the journal."""


class Notes:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.changed: dict[str, Item] = {}
        """Written since the last commit, in the order of their last write."""
        self.undo: dict[str, Item] | None = None
        """While it is a dict, it collects what each written item was before."""
        self._reach: dict[Kind, dict[str, Item]] = {kind: {} for kind in Kind}
        self._by_term: dict[Kind, dict[str, set[str]]] = {kind: defaultdict(set) for kind in Kind}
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

    def linked(self, thread: Item, kind: Kind) -> list[Item]:
        """A thread's open items of one kind, oldest first."""
        items = map(self.get, thread.links)
        return [item for item in items if item and item.kind is kind and item.status is Status.OPEN]

    def sharing(self, kind: Kind, terms: Iterable[str], audience: str) -> list[Item]:
        """Items with any of `terms`, newest first. What one audience said never meets another's."""
        index, reach = self._by_term[kind], self._reach[kind]
        ids = {item_id for term in terms for item_id in index.get(term, ())}
        found = [item for item_id in ids if (item := reach[item_id]).audience == audience]
        return sorted(found, key=lambda item: (item.updated, item.sources[-1], item.id), reverse=True)

    def put(self, item: Item) -> Item:
        if self.undo is not None and item.id not in self.undo:
            self.undo[item.id] = self.get(item.id) or item._replace(status=Status.RETRACTED, terms=())
        self.changed.pop(item.id, None)
        self.changed[item.id] = item
        self._index(item)
        return item

    def _index(self, item: Item) -> None:
        reach, index = self._reach[item.kind], self._by_term[item.kind]
        old = reach.pop(item.id, None)
        reach[item.id] = item
        if old is None or old.terms != item.terms:
            if old:
                self._unindex(old)
            for term in item.terms:
                index[term].add(item.id)
        if len(reach) > WITHIN_REACH:
            self._unindex(reach.pop(next(iter(reach))))

    def _unindex(self, item: Item) -> None:
        index = self._by_term[item.kind]
        for term in item.terms:
            index[term].discard(item.id)
            if not index[term]:
                del index[term]
