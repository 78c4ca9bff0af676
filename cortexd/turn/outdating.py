"""Looks for what has changed a candidate since, where its item does not record that."""

from cortexd.model.items import LASTING, MESSAGE, REMEMBERED, Item, Kind, Status
from cortexd.turn.candidates import Candidate, Pool
from cortexd.turn.changes import Changes
from cortexd.turn.echoes import Echoes
from cortexd.turn.quotes import Quotes
from cortexd.turn.revision import outdated_title
from cortexd.turn.since import Since
from cortexd.workspace import Workspace


class Outdating:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, pool: Pool, quotes: Quotes, changes: Changes) -> None:
        self._workspace, self._pool, self._quotes, self._changes = workspace, pool, quotes, changes
        self._echoes = Echoes(workspace.derived, workspace.detector().lexicon)

    def check(self, candidate: Candidate, leads: dict[int, float]) -> None:
        """What takes its place joins the pool. `leads` are the messages that fit the prompt, with their chances."""
        candidate.is_checked, item = True, candidate.item
        if item.doubted and Since(item, self._workspace.derived).later([item.doubted]):
            candidate.doubted_by = f"{MESSAGE}{item.doubted}"
        if item.kind is Kind.THREAD:
            candidate.outdated_by = outdated_title(item, self._workspace)
        if candidate.outdated_by or self._falls_as_an_echo(candidate):
            return
        remembered = {one.item.sources[0]: one for one in self._pool.found.values() if _is_as_remembered(one.item)}
        changes = self._changes.later_words(candidate, leads, remembered)
        if candidate.is_the_agents_quote:
            # What follows a finding is mostly "it works now", or the next step. That sounds like a change, too.
            candidate.doubted_by = next((f"{MESSAGE}{change.seq}" for change in changes if change.is_likely), "")
            return
        for change in changes[:1]:
            name = remembered[change.seq].item.id if change.seq in remembered else f"{MESSAGE}{change.seq}"
            candidate.outdated_by, candidate.doubted_by = (name, "") if change.is_likely else ("", name)
        for change in changes:
            self._pool.add_in_place_of(candidate, self._quotes.items(change.seq))

    def _falls_as_an_echo(self, candidate: Candidate) -> bool:
        """A thread's title is cut from a message, and so is quoted too until a person has set it."""
        item = candidate.item
        if not (candidate.is_quote or (item.kind is Kind.THREAD and "text" not in item.pinned)):
            return False
        source, is_all_it_says = self._echoes.source_of(item, (one.item for one in self._pool.found.values()))
        if source and source.status is Status.OPEN:
            # Work that merely mentions the old value goes on.
            is_outdated = candidate.is_quote or is_all_it_says
            candidate.outdated_by, candidate.doubted_by = (source.id, "") if is_outdated else ("", source.id)
            self._pool.add_in_place_of(candidate, [source])
        if self._quotes.is_dismissed(item.sources[0]):
            candidate.dismissed_with = f"{MESSAGE}{item.sources[0]}"
        elif (
            source and source.status is Status.DISMISSED and candidate.is_quote
        ):  # what was no decision may still be work
            candidate.dismissed_with = source.id
        return bool(candidate.outdated_by or candidate.dismissed_with)


def _is_as_remembered(item: Item) -> bool:
    """Whether it stands in the words that a person gave to `remember`."""
    is_in_force = item.kind in LASTING and item.status is Status.OPEN
    return item.made_by == REMEMBERED and is_in_force and not item.by_agent and "text" not in item.pinned
