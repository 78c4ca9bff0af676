"""Tells which messages came after a person's last word on an item."""

from collections.abc import Collection

from cortexd.model.items import Item
from cortexd.store.derived import Derived


class Since:
    """The caller holds a transaction."""

    def __init__(self, item: Item, derived: Derived) -> None:
        self._item, self._derived, self.said = item, derived, derived.last_said(item)

    def later(self, seqs: Collection[int]) -> set[int]:
        """Old history and daily notes are often read after what has changed them, so the clock counts too."""
        item = self._item
        found = {seq for seq in seqs if seq > max(self.said, item.affirmed)}
        if stored_before := [seq for seq in seqs if item.affirmed < seq < self.said]:
            event = self._derived.event(self.said)
            if not event.is_present:
                found.update(
                    self._derived.journal.said_since(stored_before, max(event.at, item.updated), event.session)
                )
        return found
