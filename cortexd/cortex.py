"""The library: one agent's memory. The command line is a thin face over it."""

import os
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from cortexd import disk
from cortexd.agents import presence
from cortexd.agents.roster import Roster
from cortexd.formats.framing import Record
from cortexd.formats.reader import Reader
from cortexd.model import times
from cortexd.model.errors import CortexError
from cortexd.model.events import Batch, Event, EventType, Tally
from cortexd.model.items import Item, Kind
from cortexd.settings import Settings, load_settings
from cortexd.text.timestamps import parse_timestamp
from cortexd.views import documents
from cortexd.views.state import listed_commitments, listed_threads
from cortexd.workspace import Workspace

_BATCH_RECORDS = 1000
_ALL = 1_000_000_000


class Cortex:
    """The memory in a workspace. It can be used beside a running daemon, by one thread at a time.

    `config` is a settings file; without one, settings are found as for the command line. An `as_of` is
    the moment from which ages are counted, by default now. Every method may raise CortexError.
    """

    def __init__(
        self, workspace: str | os.PathLike[str], *, config: str | os.PathLike[str] | Settings | None = None
    ) -> None:
        self._settings = config if isinstance(config, Settings) else load_settings(Path(config) if config else None)
        self._roster = Roster(disk.home(), self._settings, disk.absolute(workspace))
        self._reader = Reader(self._settings.zone, "library")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._roster.close()

    def ingest(self, records: Iterable[Mapping[str, Any]]) -> Tally:
        """Store records of any supported format, then update the files.

        A bad record is counted and named in the result, and does not stop the others. One that names
        another agent goes to that agent's memory.
        """
        tally, reading = Tally(), uuid.uuid4().hex
        numbered = enumerate([records] if isinstance(records, Mapping) else records, 1)
        while chunk := list(islice(numbered, _BATCH_RECORDS)):
            batch, now = Batch("library", reading, rereadable=False), times.now()
            for number, record in chunk:
                self._reader.read(Record(number, record), f"record {number}", batch, now)
            tally.add(self._roster.commit(batch))
        self._render()
        return tally

    def brief(self, *, as_of: datetime | str | None = None) -> str:
        """The briefing, as BOOTSTRAP.md would hold it. Writes nothing."""
        state = self._workspace().state(self._moment(as_of), presence.live_warnings(self._roster.home))
        return documents.render_bootstrap(state, self._settings)

    def threads(self, *, history: bool = False, as_of: datetime | str | None = None) -> list[dict[str, Any]]:
        """Open threads and those closed of late, shaped as in threads.json; with `history`, all there were."""
        workspace, moment = self._workspace(), self._moment(as_of)
        closed_since = 0 if history else moment - self._settings.thread_tracker.prune_days * times.DAY
        with workspace.reading():
            return [documents.thread_json(t) for t in listed_threads(workspace.derived, moment, closed_since, _ALL)]

    def decisions(self, *, history: bool = False) -> list[dict[str, Any]]:
        """Decisions in force, oldest first and shaped as in decisions.json; with `history`, replaced ones too."""
        return [documents.decision_json(item, self._settings.zone) for item in self._in_force(Kind.DECISION, history)]

    def commitments(self, *, history: bool = False, as_of: datetime | str | None = None) -> list[dict[str, Any]]:
        """Open and overdue commitments, oldest first, as in commitments.json; with `history`, kept ones too."""
        workspace, moment = self._workspace(), self._moment(as_of)
        with workspace.reading():
            items = listed_commitments(workspace.derived, 0, _ALL)
        found = (documents.commitment_json(item, moment, self._settings.zone) for item in items)
        return [entry for entry in found if history or entry["status"] != "done"]

    def rules(self, *, history: bool = False) -> list[dict[str, Any]]:
        """Rules in force, oldest first and shaped as in rules.json; with `history`, replaced ones too."""
        return [documents.rule_json(item) for item in self._in_force(Kind.RULE, history)]

    def facts(self, *, history: bool = False) -> list[dict[str, Any]]:
        """Facts that hold, oldest first; with `history`, replaced ones too."""
        return [documents.fact_json(item) for item in self._in_force(Kind.FACT, history)]

    def snapshot(self) -> str:
        """Take a hot snapshot of the latest session, update the files, and return its text."""
        if not self._settings.pre_compaction.enabled:
            raise CortexError("snapshots are turned off by pre_compaction.enabled")
        self._require_memory()
        now = times.now()
        request = Event(EventType.SNAPSHOT, at=now, id=uuid.uuid4().hex, feed="command")
        self._roster.commit(Batch("command", "", events=[request]))
        self._render()
        return documents.render_snapshot(self._workspace().state(now))

    def rebuild(self) -> int:
        """Derive all items again from the journal with today's patterns. Returns the number of messages."""
        self._require_memory()
        messages = self._workspace().rebuild()
        self._roster.changed[self._roster.default] = None
        self._render()
        return messages

    def _workspace(self) -> Workspace:
        return self._roster.workspace(self._roster.default, create=False)

    def _in_force(self, kind: Kind, history: bool) -> list[Item]:
        workspace = self._workspace()
        with workspace.reading():
            return [item for item in reversed(workspace.derived.newest(kind)) if history or not item.superseded_by]

    def _require_memory(self) -> None:
        if self._workspace().folder is None:
            raise CortexError(f"there is no memory in {self._roster.default} yet")

    def _render(self) -> None:
        self._roster.render(times.now(), presence.live_warnings(self._roster.home))

    def _moment(self, as_of: datetime | str | None) -> int:
        moment = times.now() if as_of is None else parse_timestamp(as_of, self._settings.zone)
        if moment is None:
            raise CortexError(f"{as_of!r} is not a time; write it like 2026-03-02T09:14")
        return moment
