"""Tells the quotations and titles that say what an item said before it was replaced, edited or dismissed.

People repeat themselves, and only one of those times is the item. The others must fall with it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cortexd.agents.scope import covers
from cortexd.model.items import LASTING, Item, Status
from cortexd.store.derived import Derived
from cortexd.text.lexicon import Lexicon
from cortexd.text.variation import variation

_MOST = 0.75


class _Fall(NamedTuple):
    before: str
    after: str
    at: int
    to: Item
    """What stands in its place; or itself, if it was edited or dismissed."""


class Echoes:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, derived: Derived, lexicon: Lexicon) -> None:
        self._derived, self._lexicon = derived, lexicon
        self._falls: dict[str, list[_Fall]] = {}

    def source_of(self, echo: Item, among: Iterable[Item]) -> tuple[Item | None, bool]:
        """What has become of the item that it repeats, and whether it says little else."""
        for item in among:
            has_fallen = item.status in (Status.SUPERSEDED, Status.DISMISSED) or "text" in item.pinned
            if has_fallen and item.kind in LASTING and self._speaks_for(item, echo):
                if item.id not in self._falls:
                    self._falls[item.id] = list(self._falls_of(item))
                if fall := next((fall for fall in self._falls[item.id] if self._repeats(echo, item, fall)), None):
                    said = self._lexicon.named(echo.text)
                    return fall.to, len(said & self._lexicon.named(fall.before)) >= _MOST * len(said)
        return None, False

    def _speaks_for(self, item: Item, echo: Item) -> bool:
        """What becomes of a guest's word, a note's or another project's says nothing of a person's own."""
        is_theirs = item.audience == echo.audience and (item.who == echo.who or bool(item.edited))
        return is_theirs and covers(item, echo, self._derived)

    def _falls_of(self, item: Item) -> Iterator[_Fall]:
        derived = self._derived
        if item.status is Status.DISMISSED:
            yield _Fall(item.text, "", derived.event(item.amended).at, item)
        elif item.status is Status.SUPERSEDED and (latest := derived.latest(item)).status is Status.OPEN:
            yield _Fall(item.text, latest.text, latest.created, latest)
        for edit in derived.journal.edits_of(item.id) if item.status is Status.OPEN else ():
            if "text" in edit.data.get("changes", ()):
                yield _Fall(edit.data["item"]["text"], item.text, edit.at, item)

    def _repeats(self, echo: Item, item: Item, fall: _Fall) -> bool:
        """It names the same thing with the words that went, and has none of those that came."""
        if echo.created > fall.at:
            return False
        said, before, after = map(self._lexicon.named, (echo.text, fall.before, fall.after))
        if len(before) < 2 or not said.isdisjoint(after - before):
            return False
        if not after or variation(self._lexicon, fall.before, fall.after).is_denial:
            is_alike = before <= said
        else:
            changed = set(filter(self._lexicon.is_a_value, before - after)) or before - after
            named = (before.intersection(item.subject) if item.tags else None) or before & after
            has_most = 2 * len(said & before) > len(before)
            is_alike = bool(after - before and changed) and has_most and changed | named <= said
        return is_alike and not variation(self._lexicon, fall.before, echo.text).is_denial
