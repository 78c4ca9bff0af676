"""Finds the items that later messages have changed, where there is no prompt: for an export, `why`, and retention."""

from collections import defaultdict

from cortexd.model.events import USER, Event, EventType
from cortexd.model.items import LASTING, MESSAGE, Item, Kind, Status
from cortexd.model.signals import Act
from cortexd.settings import Settings
from cortexd.store.index import SPEAKER, Filter
from cortexd.text.values import values_in
from cortexd.turn.candidates import Candidate, Fit, InView
from cortexd.turn.changes import Change, Changes
from cortexd.turn.exchanges import Exchanges
from cortexd.turn.query import Query, parse
from cortexd.turn.quotes import Quotes
from cortexd.turn.ranking import candidate_rows
from cortexd.turn.relevance import Scale
from cortexd.turn.since import Since
from cortexd.turn.weights import Weights
from cortexd.workspace import Workspace

_CHANGING = frozenset((Act.CHANGE, Act.REVERSE, Act.DROP, Act.NEGATION, Act.FACT))
_KINDS = (*LASTING, Kind.COMMITMENT)
_CHARS_READ, _BRIEF, _ITEMS = 400, 40, 3


class Doubts:
    """The caller holds a transaction."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace, self._zone, self._overview = workspace, settings.zone, workspace.derived.overview()

    def about(self, item: Item) -> str | None:
        """The id of a later message that has probably changed it, or that may have and has aged out."""
        if item.kind not in LASTING or item.status is not Status.OPEN:
            return None
        asked, since = self._query(item.text), Since(item, self._workspace.derived)
        where = Filter(speaker=SPEAKER + USER, since=item.updated)
        leads = sorted(since.later(candidate_rows(self._workspace.index, "message_words", asked, where, _ITEMS)))
        likely = [change.seq for change in self._later_words(item, leads) if change.is_likely]
        return next((f"{MESSAGE}{seq}" for seq in (*likely, item.doubted) if since.later([seq])), None)

    def raised_by(self, events: list[tuple[int, Event]]) -> dict[str, int]:
        """By an item's id, the last of `events` that may have changed it."""
        workspace, going = self._workspace, dict(events)
        suspects: dict[Item, list[int]] = defaultdict(list)
        for seq, event in events:
            if event.type is EventType.MESSAGE and event.role == USER and _may_change(workspace, event):
                for item in _could_be_meant(workspace, seq, self._query(event.text), event.at):
                    suspects[item].append(seq)
        found = {}
        for item, seqs in suspects.items():
            if later := [change.seq for change in self._later_words(item, seqs) if change.seq in going]:
                found[item.id] = max(later)
        return found

    def _later_words(self, item: Item, seqs: list[int]) -> list[Change]:
        """As if the prompt were the item's own words, and had found those messages."""
        workspace, asked = self._workspace, self._query(item.text)
        scale = Scale(asked, workspace.detector().lexicon)
        quotes = Quotes(workspace, scale, InView([], "", 0, "", self._overview.last_message_seq))
        exchanges = Exchanges(workspace.journal, workspace.index, ())
        leads = {row.number: scale.relevance(row.tokens) / (scale.whole or 1) for row in exchanges.rows(seqs)}
        changes = Changes(workspace, workspace.index, asked, scale, exchanges, quotes, Weights())
        return changes.later_words(Candidate(item, Fit(1), ""), leads, {})

    def _query(self, text: str) -> Query:
        index, detector, overview = self._workspace.index, self._workspace.detector(), self._overview
        return parse(text[:_CHARS_READ], index, detector, overview, overview.last_event_at, self._zone)


def _could_be_meant(workspace: Workspace, seq: int, query: Query, at: int) -> set[Item]:
    """Those that share the most with a message, and those of the exchange before it."""
    rows = candidate_rows(workspace.index, "item_words", query, Filter(kinds=_KINDS, until=at), _ITEMS)
    before = (one for near, _ in workspace.journal.around(seq, 2) for one in workspace.derived.made_at(near))
    items = (*workspace.index.items(rows).values(), *before)
    standing = (item for item in items if item.kind in _KINDS and item.status is Status.OPEN)
    return {item for item in standing if Since(item, workspace.derived).later([seq])}


def _may_change(workspace: Workspace, event: Event) -> bool:
    """To weigh every message against every item would take too long."""
    detector, text = workspace.detector(), event.text[:_CHARS_READ]
    is_a_slip = detector.lexicon.admits_a_slip(text)
    is_a_bare_value = len(text) < _BRIEF and bool(values_in(text))
    return is_a_slip or is_a_bare_value or not _CHANGING.isdisjoint(detector.analyse(text, USER, only=_CHANGING).acts)
