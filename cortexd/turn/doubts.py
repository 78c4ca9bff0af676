"""Finds the items that messages have changed, before retention erases those and recall can no longer read them."""

from collections import defaultdict

from cortexd.model.events import USER, Event, EventType
from cortexd.model.items import LASTING, Item, Kind, Status
from cortexd.model.signals import Act
from cortexd.settings import Settings
from cortexd.store.index import Filter
from cortexd.text.values import values_in
from cortexd.turn.candidates import Candidate, Fit, InView
from cortexd.turn.changes import Changes
from cortexd.turn.exchanges import Exchanges
from cortexd.turn.query import Query, parse
from cortexd.turn.quotes import Quotes
from cortexd.turn.ranking import candidate_rows
from cortexd.turn.relevance import Scale
from cortexd.turn.weights import Weights
from cortexd.workspace import Workspace

_CHANGING = frozenset((Act.CHANGE, Act.REVERSE, Act.DROP, Act.NEGATION, Act.FACT))
_KINDS = (*LASTING, Kind.COMMITMENT)
_CHARS_READ, _BRIEF, _ITEMS = 400, 40, 3


def last_doubts(workspace: Workspace, events: list[tuple[int, Event]], settings: Settings) -> dict[str, int]:
    """By an item's id, the last of `events` that may have changed it. The caller holds a transaction."""
    index, detector, overview = workspace.index, workspace.detector(), workspace.derived.overview()

    def query(text: str) -> Query:
        return parse(text[:_CHARS_READ], index, detector, overview, overview.last_event_at, settings.zone)

    suspects: dict[Item, list[int]] = defaultdict(list)
    for seq, event in events:
        if event.type is EventType.MESSAGE and event.role == USER and _may_change(workspace, event):
            for item in _could_be_meant(workspace, seq, query(event.text), event.at):
                suspects[item].append(seq)
    found, going = {}, dict(events)
    for item, seqs in suspects.items():
        # As if the prompt were the item's own words.
        scale = Scale(asked := query(item.text), detector.lexicon)
        quotes = Quotes(workspace, scale, InView([], "", 0, "", overview.last_message_seq))
        exchanges = Exchanges(workspace.journal, index, ())
        leads = {row.number: scale.relevance(row.tokens) / (scale.whole or 1) for row in exchanges.rows(seqs)}
        changes = Changes(workspace, index, asked, scale, exchanges, quotes, Weights())
        if later := [one.seq for one in changes.later_words(Candidate(item, Fit(1), ""), leads) if one.seq in going]:
            found[item.id] = max(later)
    return found


def _could_be_meant(workspace: Workspace, seq: int, query: Query, at: int) -> set[Item]:
    """Those that share the most with a message, and those of the exchange before it."""
    rows = candidate_rows(workspace.index, "item_words", query, Filter(kinds=_KINDS, until=at), _ITEMS)
    before = (one for near, _ in workspace.journal.around(seq, 2) for one in workspace.derived.made_at(near))
    items = (*workspace.index.items(rows).values(), *before)
    return {item for item in items if item.kind in _KINDS and item.status is Status.OPEN and item.sources[-1] < seq}


def _may_change(workspace: Workspace, event: Event) -> bool:
    """To weigh every message against every item would take too long."""
    detector, text = workspace.detector(), event.text[:_CHARS_READ]
    is_a_slip = detector.lexicon.admits_a_slip(text)
    is_a_bare_value = len(text) < _BRIEF and bool(values_in(text))
    return is_a_slip or is_a_bare_value or not _CHANGING.isdisjoint(detector.analyse(text, USER, only=_CHANGING).acts)
