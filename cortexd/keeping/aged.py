"""What a `forget` does to the items of the checkpoint. Their messages are erased, so they cannot be made again."""

from collections.abc import Iterator
from typing import Any

from cortexd import aging
from cortexd.keeping import traces
from cortexd.keeping.findings import FindingsLeft
from cortexd.keeping.plan import Plan
from cortexd.model.events import GAP
from cortexd.model.items import Item, Kind
from cortexd.store.tombstones import Tombstone, blanks
from cortexd.workspace import Workspace


class AgedItems:
    """For one plan, which may still grow. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, plan: Plan, search: str) -> None:
        self._workspace, self._plan, self._search = workspace, plan, search
        self._detector, self._items = workspace.detector(), workspace.checkpoint.everything()

    def words_found(self) -> Iterator[tuple[str, str]]:
        """What the search finds in those that stay, each with its item's id."""
        terms = set(self._detector.lexicon.terms(self._search))
        for item in self._staying():
            parts = dict.fromkeys((item.detail, item.next_step, item.who, *item.noted))
            texts = list(filter(self._plan.is_about, parts))
            if not texts and terms and terms.issubset((*item.terms, *item.context, *item.subject)):
                texts = [self._search]
            yield from ((item.id, text) for text in texts)

    def twins(self) -> list[Item]:
        """Those that say what an item that goes says: any thread, and whatever came from the same message."""
        tests = [(one, traces.says(one, self._detector, self._plan.spared)) for one in self._plan.items.values()]
        return [
            item
            for item in self._staying()
            if any(
                says(item.text) for one, says in tests if item.kind is Kind.THREAD or item.sources[0] == one.sources[0]
            )
        ]

    def reworded_promises(self) -> list[Item]:
        """Those whose words may come from a message that goes."""
        touched = (item for item in self._staying() if item.kind is Kind.COMMITMENT and self._draws_on_the_wipes(item))
        return [item for item in touched if item.text.rstrip("…") not in item.detail and "text" not in item.pinned]

    def summaries(self) -> Iterator[tuple[str, str]]:
        """What is left of a session's erased messages: their part in the threads that began elsewhere."""
        for item in self._staying():
            if item.kind is Kind.THREAD and self._draws_on_the_wipes(item):
                yield from ((item.id, text) for text in (item.detail, item.next_step) if text)

    def erase(self, tombstone: Tombstone) -> None:
        erasure = self._workspace.erasure
        for item in self._staying():
            if (left := aging.hushed(self.scrubbed(item), self._detector.lexicon)) != item:
                erasure.change_checkpoint(left)
                tombstone.aged_items[item.id] = list(blanks(item.to_json(), left.to_json()))
        erasure.drop_from_checkpoint(item.id for item in self._items if item.id in self._plan.items)
        erasure.hush_checkpoint()

    def scrubbed(self, item: Item) -> Item:
        """Without the words that go."""
        plan, terms = self._plan, self._detector.lexicon.terms

        def cut(text: str) -> str:
            return traces.cut_from(text, self._detector, plan.is_about)

        lost = set(terms(" ".join([self._search, *(gone.text for gone in plan.items.values())])))
        lost.difference_update(terms(item.text))
        kept = {
            name: tuple(t for t in getattr(item, name) if t not in lost) for name in ("terms", "context", "subject")
        }
        told = {name: cut(getattr(item, name)).replace(GAP, "") for name in ("detail", "next_step", "who")}
        if item.kind is Kind.THREAD and self._draws_on_the_wipes(item):
            told |= {"detail": "", "next_step": ""}
        fields: dict[str, Any] = kept | told | {"noted": tuple(map(cut, item.noted))}
        fields["doubted"] = 0 if item.doubted in plan.wipes else item.doubted
        return item._replace(hints=FindingsLeft(self._workspace, plan).hints(item.hints), **fields)

    def _staying(self) -> list[Item]:
        return [item for item in self._items if item.id not in self._plan.items]

    def _draws_on_the_wipes(self, item: Item) -> bool:
        return not self._plan.wipes.keys().isdisjoint(item.sources)
