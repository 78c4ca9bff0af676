"""What could bear on a prompt."""

from dataclasses import dataclass
from typing import NamedTuple

from cortexd.model.items import Item, Kind, Status
from cortexd.turn.policy import Need

UNSEEN = (Status.RETRACTED, Status.DOUBTFUL, Status.MERGED)
LOWEST_FLOOR, HIGHEST_FLOOR = 0.1, 0.9
"""However a prompt sounds, a poor fit is not worth offering, and a sure one is."""


class Fit(NamedTuple):
    chance: float
    """That it is what the prompt needs, if that needs anything."""
    floor: float = LOWEST_FLOOR
    """The chance that it takes to break silence, with this prompt and ties of this sort."""
    words: float = 0
    """About 1 for a telling word in common, as the next two."""
    meaning: float = 0
    """From the embeddings."""
    situation: float = 0
    """With what its words call to mind."""


@dataclass(slots=True)
class Candidate:
    item: Item
    """For a quotation, one made up for the purpose."""
    fit: Fit
    found_by: str
    """words, exchange, meaning, situation, graph or kind."""
    outdated_by: str = ""
    """What has changed the matter since, though the item does not record that."""
    doubted_by: str = ""
    """What may have."""
    dismissed_with: str = ""
    """The item or the message whose words it has, if a person has dismissed that."""
    is_checked: bool = False
    """Whether the last three have been looked for."""
    opposed: float = 0
    """The chance that the prompt itself changes it."""

    @property
    def is_quote(self) -> bool:
        return self.item.is_a_message

    @property
    def is_the_agents_quote(self) -> bool:
        return self.is_quote and self.item.by_agent

    @property
    def score(self) -> float:
        return self.fit.chance

    def meets(self, need: Need) -> bool:
        """Whether it is reason enough to break silence."""
        return need.is_granted or self.score >= self.fit.floor


class InView(NamedTuple):
    """What the agent has before it anyway."""

    prompt: list[int]
    """The prompt's own position, if it has been stored already."""
    session: str
    since: int
    """The position of the last compaction."""
    group: str
    newest: int

    def holds(self, seq: int, session: str) -> bool:
        return session == self.session and seq > self.since


class Pool:
    """The candidates for one prompt, each once."""

    def __init__(self, in_view: InView) -> None:
        self._in_view = in_view
        self.found: dict[str, Candidate] = {}

    def add(self, *candidates: Candidate) -> None:
        for candidate in candidates:
            if self.admits(candidate.item):
                known = self.found.setdefault(candidate.item.id, candidate)
                known.fit = max(known.fit, candidate.fit)

    def add_in_place_of(self, old: Candidate, items: list[Item]) -> None:
        self.add(*(Candidate(item, old.fit, "graph") for item in items))

    def best(self, floor: float) -> list[Candidate]:
        found = (candidate for candidate in self.found.values() if candidate.score >= floor)
        return sorted(found, key=lambda one: (-one.score, one.item.kind is Kind.THREAD, -one.item.created))

    def top(self) -> Fit:
        return max((candidate.fit for candidate in self.found.values()), default=Fit(0))

    def admits(self, item: Item) -> bool:
        is_heard = self._in_view.group in ("", item.audience)
        return is_heard and item.status not in UNSEEN and item.sources[0] not in self._in_view.prompt
