"""Finds the memories whose embeddings lie nearest to the prompt's, and tells how near any other lies."""

from collections.abc import Sequence
from typing import NamedTuple

from cortexd.model.items import MESSAGE, Item
from cortexd.turn.candidates import InView, Pool
from cortexd.turn.exchanges import Exchange, Exchanges
from cortexd.workspace import Workspace

_ITEMS, _MESSAGES = 4, 6
_SPARE, _FOR_A_GROUP = 4, 100
"""How many more to look through, since the prompt itself and what others heard do not count."""


class Embedding(NamedTuple):
    """Of a prompt or a query."""

    vector: Sequence[float] | None = None
    outcome: str | None = None
    """For the proof: answered, failed or no_vectors. None where no model was to be asked."""


class Meanings:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, vector: Sequence[float] | None, in_view: InView) -> None:
        likeness = workspace.vectors.likeness(vector) if vector else None
        self._likeness = likeness if likeness and likeness.is_gauged else None
        self._derived, self._in_view = workspace.derived, in_view
        self._more = _FOR_A_GROUP if in_view.group else _SPARE

    @property
    def are_known(self) -> bool:
        return self._likeness is not None

    def items(self, pool: Pool) -> list[Item]:
        found = map(self._derived.item, self._nearest(_ITEMS, items=True))
        return [item for item in found if item and pool.admits(item)][:_ITEMS]

    def messages(self, exchanges: Exchanges) -> list[int]:
        seqs = [int(key.removeprefix(MESSAGE)) for key in self._nearest(_MESSAGES, items=False)]
        return [row.number for row in exchanges.rows(seqs) if row.number not in self._in_view.prompt][:_MESSAGES]

    def of(self, item: Item | None, seq: int, exchange: Exchange) -> dict[str, float]:
        """The closeness of an item, or else of the message at `seq`, and of its exchange. Empty if it has no vector."""
        if not self._likeness:
            return {}
        turns = {"message": seq, "reply": exchange.reply.number, "turn before": exchange.before.number}
        keys = {name: f"{MESSAGE}{number}" for name, number in turns.items()}
        keys["itself"] = item.id if item else keys["message"]
        known = self._likeness.closeness(keys.values())
        found = {name: known[key] for name, key in keys.items() if key in known}
        return {"message": found["itself"]} | found if "itself" in found else {}

    def _nearest(self, limit: int, *, items: bool) -> list[str]:
        return [near.key for near in self._likeness.nearest(limit + self._more, items=items)] if self._likeness else []
