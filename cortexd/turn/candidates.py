"""What could bear on a prompt, and how well it fits."""

from dataclasses import dataclass
from typing import NamedTuple

from cortexd.model.items import LASTING, Item, Kind, Status
from cortexd.turn.policy import Need
from cortexd.turn.query import crowding

UNSEEN = (Status.RETRACTED, Status.DOUBTFUL, Status.MERGED)
_RECENT = 0.7


class Fit(NamedTuple):
    """What ties a memory to a prompt. Each is on one scale: about 1 for a telling word in common."""

    words: float = 0
    meaning: float = 0
    """From the embeddings."""
    situation: float = 0

    @property
    def relevance(self) -> float:
        """Without the situation, which many memories share."""
        return self.words + self.meaning

    def best_with(self, other: "Fit") -> "Fit":
        """Two ways to one memory mostly rest on the same words, so they do not add up."""
        better = other if other.relevance > self.relevance else self
        return better._replace(situation=max(self.situation, other.situation))


@dataclass(slots=True)
class Candidate:
    item: Item
    """For a quotation, one made up for the purpose."""
    fit: Fit
    found_by: str
    """words, exchange, meaning, situation, graph or kind."""
    is_quote: bool = False
    outdated_by: str = ""
    """What has changed the matter since, though the item does not record that."""
    lift: float = 1
    """For being recent in a large memory."""

    @property
    def score(self) -> float:
        return sum(self.fit) * self.lift

    def meets(self, need: Need) -> bool:
        """Whether it is reason enough to break silence."""
        return need.is_granted or self.evidence(need) >= (need.floor or 0)

    def evidence(self, need: Need) -> float:
        """A situation counts only for what was noted as lasting."""
        is_lasting = not self.is_quote and self.item.kind in LASTING
        situation = need.leaning * self.fit.situation if is_lasting else 0
        return self.fit.words + need.trust * self.fit.meaning + situation


class InView(NamedTuple):
    """What the agent has before it anyway."""

    prompt: list[int]
    """The prompt's own position, if it has been stored already."""
    session: str
    since: int
    """The position of the last compaction."""
    group: str
    newest: int


class Pool:
    """The candidates for one prompt, each once."""

    def __init__(self, in_view: InView, crowded: float) -> None:
        self._in_view, self._crowded = in_view, crowded
        self.found: dict[str, Candidate] = {}

    def add(self, *candidates: Candidate) -> None:
        for candidate in candidates:
            item = candidate.item
            if item.status not in UNSEEN and item.sources[0] not in self._in_view.prompt and self.is_heard(item):
                candidate.lift = self.lift(item.sources[-1])
                known = self.found.setdefault(item.id, candidate)
                known.fit = known.fit.best_with(candidate.fit)

    def best(self, floor: float) -> list[Candidate]:
        found = (candidate for candidate in self.found.values() if candidate.score >= floor)
        return sorted(found, key=lambda one: (-one.score, one.item.kind is Kind.THREAD, -one.item.created))

    def is_heard(self, item: Item) -> bool:
        return self._in_view.group in ("", item.audience)

    def recency(self, seq: int) -> float:
        """Among the latest messages, a shared word is as seldom chance as in a small memory."""
        return max(self._crowded - crowding(self._in_view.newest - seq), 0)

    def lift(self, seq: int) -> float:
        return 1 + _RECENT * self.recency(seq)
