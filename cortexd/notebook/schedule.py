"""When the daemon refreshes each notebook.

An agent's edit can fail if the file changes between its reading and its writing, so the files do not follow
every message. They do follow at once what would lose a context or leak what was forgotten.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cortexd.agents.roster import Roster
from cortexd.model.errors import CortexError
from cortexd.model.times import HOUR
from cortexd.notebook.keeper import Notebook

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Tended:
    at: int = 0
    decayed_at: int = 0
    turning_point: object = None
    is_behind: bool = True
    warnings: list[str] = field(default_factory=list)


class Schedule:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._tended: dict[Path, _Tended] = {}

    def tend(self, changed: Iterable[Path], now: int, *, is_last: bool = False) -> None:
        """One notebook at a time, unless the daemon is stopping, so that ingest does not wait for all."""
        settings = self._roster.settings.notebook
        for path in changed:
            self._notice(path, self._tended.setdefault(path, _Tended()))
        for path, tended in sorted(self._tended.items(), key=lambda entry: entry[1].at):
            gap = (0 if is_last else settings.refresh_seconds * 1000) if tended.is_behind else HOUR
            if not 0 <= now - tended.at < gap:
                self._refresh(path, tended, now)
                if settings.enabled and not is_last:
                    return

    def warnings(self) -> list[str]:
        return [warning for tended in self._tended.values() for warning in tended.warnings]

    def _notice(self, path: Path, tended: _Tended) -> None:
        if not self._roster.settings.notebook.enabled:
            return
        tended.is_behind = True
        try:
            with (workspace := self._roster.workspace(path, create=False)).reading():
                point = workspace.derived.overview().snapshot_seq, workspace.journal.counter("forgets")
        except CortexError:
            return  # the refresh names the cause
        if point != tended.turning_point:
            tended.at, tended.turning_point = 0, point

    def _refresh(self, path: Path, tended: _Tended, now: int) -> None:
        notebook = Notebook(self._roster, path)
        tended.at, tended.is_behind = now, False
        try:
            warnings = notebook.keep_up(now)
            if self._roster.settings.notebook.enabled and abs(now - tended.decayed_at) >= HOUR:
                tended.decayed_at = now
                notebook.decay(now)
        except CortexError as error:
            warnings = [str(error)]
        except Exception as error:
            warnings = [f"the notebook of {path} is put off by an internal error: {type(error).__name__}"]
        for warning in (warning for warning in warnings if warning not in tended.warnings):
            log.warning("%s", warning)
        tended.warnings = warnings
