"""An agent's items as lists, shaped as in the JSON files. It loads nothing that only understanding or recall needs."""

from datetime import datetime
from pathlib import Path
from typing import Any

from cortexd.agents.roster import Roster
from cortexd.model import times
from cortexd.model.items import Item, Kind
from cortexd.text.timestamps import read_moment
from cortexd.views import documents
from cortexd.views.state import listed_commitments, listed_threads
from cortexd.workspace import Workspace

_ALL = 1_000_000_000


class Listing:
    def __init__(self, roster: Roster, path: Path) -> None:
        self._roster, self._path, self._settings = roster, path, roster.settings

    def threads(self, history: bool, as_of: datetime | str | None, limit: int | None) -> list[dict[str, Any]]:
        store, moment = self._own(), read_moment(as_of, self._settings.zone)
        closed_since = 0 if history else moment - self._settings.thread_tracker.prune_days * times.DAY
        with store.reading():
            found = listed_threads(store.derived, moment, closed_since, _ALL if limit is None else max(limit, 0))
        return list(map(documents.thread_json, found))

    def decisions(self, history: bool) -> list[dict[str, Any]]:
        found = _in_force(self._own(), Kind.DECISION, history)
        return [documents.decision_json(item, self._settings.zone) for item in found]

    def commitments(self, history: bool, as_of: datetime | str | None) -> list[dict[str, Any]]:
        store, moment = self._own(), read_moment(as_of, self._settings.zone)
        with store.reading():
            items = listed_commitments(store.derived, 0, _ALL)
        found = (documents.commitment_json(item, moment, self._settings.zone) for item in items)
        return [entry for entry in found if history or entry["status"] != "done"]

    def rules(self, history: bool) -> list[dict[str, Any]]:
        return [documents.rule_json(item, self._settings.zone) for item in _in_force(self._own(), Kind.RULE, history)]

    def facts(self, history: bool) -> list[dict[str, Any]]:
        stores = [self._own(), *self._roster.shared_stores()]
        found = [item for store in stores for item in _in_force(store, Kind.FACT, history)]
        return [documents.fact_json(item, self._settings.zone) for item in sorted(found, key=lambda item: item.created)]

    def _own(self) -> Workspace:
        return self._roster.with_notes(self._path)


def _in_force(store: Workspace, kind: Kind, history: bool) -> list[Item]:
    with store.reading():
        return [item for item in reversed(store.derived.newest(kind)) if history or not item.superseded_by]
