"""Links between items. They are worked out on reading, and only with items that share a rare word or a thread."""

from typing import NamedTuple

from cortexd.memory.statements import is_at_odds
from cortexd.model.items import SHOWN, Item, Kind, Status
from cortexd.store.index import Filter
from cortexd.workspace import Workspace

_RAREST, _PER_WORD = 4, 12


class Link(NamedTuple):
    type: str
    strength: float


class Graph:
    """For one reading transaction, since it keeps what it has read."""

    def __init__(self, workspace: Workspace, threshold: float) -> None:
        self._workspace, self._threshold = workspace, threshold
        self._by_row: dict[int, Item] = {}
        self._rows: dict[str, list[int]] = {}

    def neighbours(self, item: Item) -> list[tuple[Link, Item]]:
        """Strongest first."""
        return self._linked(item, self._workspace.derived.replaced_by(item))

    def nearby(self, item: Item) -> list[tuple[Link, Item]]:
        """Quicker, since it may leave out what the item replaced. That link is found from its other end."""
        return self._linked(item, [])

    def kin(self, item: Item) -> list[Item]:
        """Quickest, since it needs no search: its thread, what else belongs to that, and what replaced it."""
        get = self._workspace.derived.item
        thread = item if item.kind is Kind.THREAD else get(item.thread) if item.thread else None
        ids = (*(thread.links if thread else ()), item.superseded_by)
        others = (other for other in (thread, *map(get, filter(None, ids))) if other and other.id != item.id)
        return [other for other in others if _may_be_linked(item, other)]

    def link(self, one: Item, other: Item) -> Link | None:
        """The strongest tie, as seen from `one`."""
        if not _may_be_linked(one, other):
            return None
        if other.superseded_by == one.id or one.superseded_by == other.id:
            return Link("supersedes" if other.superseded_by == one.id else "superseded_by", 1)
        lexicon, in_force = self._workspace.detector().lexicon, one.status is other.status is Status.OPEN
        old, new = sorted((one, other), key=lambda item: item.sources[0])
        if in_force and one.kind is other.kind and is_at_odds(lexicon, old, new):
            return Link("contradicts", 0.9)
        mine, theirs = (set(lexicon.terms(item.text)) for item in (one, other))
        likeness = round(2 * len(mine & theirs) / (len(mine) + len(theirs) or 1), 2)
        ties = [Link("similar", likeness)] * (likeness >= self._threshold)
        ties += [Link("same_subject", 0.7)] * (bool(one.subject) and set(one.subject) == set(other.subject))
        ties += [Link("same_thread", 0.6)] * ((one.thread or one.id) == (other.thread or other.id))
        return max(ties, key=lambda link: link.strength, default=None)

    def _linked(self, item: Item, known: list[Item]) -> list[tuple[Link, Item]]:
        others = {other.id: other for other in (*self._sharing_words(item), *self.kin(item), *known)}
        linked = ((self.link(item, other), other) for other in others.values() if other.id != item.id)
        return sorted(((link, other) for link, other in linked if link), key=lambda pair: -pair[0].strength)

    def _sharing_words(self, item: Item) -> list[Item]:
        index, tokens = self._workspace.index, self._workspace.detector().tokenizer.telling(item.text)
        for token in tokens - self._rows.keys():
            self._rows[token] = index.rows("item_words", [[token]], Filter(), 3 * _PER_WORD)
        shared = sorted((self._rows[token] for token in sorted(tokens) if self._rows[token][1:]), key=len)
        rows = dict.fromkeys(row for found in shared[:_RAREST] for row in found[:_PER_WORD])
        self._by_row |= index.items(rows.keys() - self._by_row.keys())
        return [self._by_row[row] for row in rows]


def _may_be_linked(one: Item, other: Item) -> bool:
    return one.audience == other.audience and one.status in SHOWN and other.status in SHOWN
