"""Brings one workspace's notebook up to date."""

import logging
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from cortexd import disk
from cortexd.agents.roster import Roster
from cortexd.asking import Asker
from cortexd.files import Files
from cortexd.model import times
from cortexd.model.errors import CortexError
from cortexd.model.items import Kind
from cortexd.notebook import daily, promotion, working
from cortexd.notebook.jobs import find_jobs
from cortexd.notebook.pending import find_pending
from cortexd.notebook.procedures import Procedure, find_procedures
from cortexd.notebook.promotion import Promotions
from cortexd.store import note_files
from cortexd.views.documents import item_json
from cortexd.views.editor import LEDGERS, Editor
from cortexd.views.guides import read_guides
from cortexd.views.state import State
from cortexd.workspace import Workspace

log = logging.getLogger(__name__)

REFRESHED, _HEAD, _FORGETS_SEEN = "notebook refreshed", "notebook head", "notebook forgets"
_Page = tuple[list[str], str]
"""A file's block, and its title if it is to be made or given a block."""
_TOUCHED_EVERY = 6 * times.HOUR


@dataclass(slots=True)
class Report:
    changed: list[str] = field(default_factory=list)
    promoted: list[str] = field(default_factory=list)
    procedures: list[str] = field(default_factory=list)
    """Those that recur and have no runbook."""
    warnings: list[str] = field(default_factory=list)


class Notebook:
    def __init__(self, roster: Roster, path: Path) -> None:
        self._roster, self._settings, self._path = roster, roster.settings, path

    def keep_up(self, as_of: int | None) -> list[str]:
        """What is done unasked; returns the warnings. What was forgotten goes even from a notebook that is off."""
        workspace = self._roster.workspace(self._path, create=False)
        if workspace.folder is None or self._path == self._roster.shared:
            return []
        if self._settings.notebook.enabled:
            return self.refresh(as_of).warnings
        with workspace.reading():
            is_owed = (workspace.folder / LEDGERS).exists() and _has_forgotten(workspace)
        return self.refresh(as_of, adds=False).warnings if is_owed else []

    def refresh(self, as_of: int | None, *, adds: bool = True) -> Report:
        """With no `as_of`, as of the newest event. Without `adds`, only blocks that are there already are written."""
        workspace, report = self._roster.workspace(self._path), Report()
        workspace.read_notes()
        with workspace.reading():
            as_of = as_of or workspace.derived.overview().last_event_at or times.now()
        if adds and self._settings.notebook.auto_promote:
            report.promoted = self._promote_unasked(workspace, as_of)
        with Files(workspace).editing() as editor:
            state = Files(workspace).state(as_of)
            with workspace.reading():
                marks = {_FORGETS_SEEN: workspace.journal.counter("forgets"), _HEAD: workspace.journal.head()}
                pages = self._pages(workspace, state, report) | self._logs(workspace, editor, as_of)
            for name, (lines, title) in pages.items():
                if (adds and title) or editor.has_block(name):
                    self._put(editor, name, lines, title or None, report)
            with workspace.bookkeeping():
                # What could not be written is owed still.
                for name, value in ({} if report.warnings else marks).items():
                    workspace.journal.set_counter(name, value)
                workspace.journal.set_counter(REFRESHED, as_of)
        return report

    def promote(self, ids: list[str], *, undo: bool) -> dict[str, list[Any]]:
        workspace, report, zone = Asker(self._roster, self._path).own(), Report(), self._settings.zone
        promotions = Promotions(workspace)
        changed, skipped = promotions.record(ids, undo=undo) if ids else ([], [])
        if ids:
            with Files(workspace).editing() as editor:
                with workspace.reading():
                    lines = promotions.render(zone)
                if lines or editor.has_block(promotion.NAME):
                    self._put(editor, promotion.NAME, lines, "Memory", report)
        with workspace.reading():
            candidates = promotions.candidates()
        return {
            "changed": [item_json(item, zone) for item in changed],
            "skipped": [item_json(item, zone) for item in skipped],
            "candidates": [item_json(item, zone) | {"reason": reason} for item, reason in candidates],
            "warnings": report.warnings,
        }

    def decay(self, as_of: int, *, dry_run: bool = False) -> dict[str, str]:
        """Move old daily logs into the archive. Returns the new name of each. Raises CortexError."""
        first = self._today(as_of) - timedelta(days=self._settings.notebook.archive_after_days)
        old = [name for day, name in daily.logs(self._path, daily.FOLDER) if day < first]
        if dry_run or not old:
            return {name: daily.place_in_archive(self._path, name) for name in old}
        workspace, moved = self._roster.workspace(self._path), {}
        with Files(workspace).editing():
            for name in (name for name in old if os.path.lexists(self._path / name)):
                moved[name] = daily.place_in_archive(self._path, name)
                try:
                    daily.move(self._path / name, self._path / moved[name])
                except OSError as error:
                    raise CortexError(f"cannot move {self._path / name} into the archive: {error.strerror}") from None
        workspace.read_notes()
        return moved

    def procedures(self, workspace: Workspace, as_of: int) -> list[Procedure]:
        """The caller holds a transaction."""
        detector = workspace.detector()
        return find_procedures(workspace.derived, detector, read_guides(self._path, detector.lexicon), as_of)

    def _promote_unasked(self, workspace: Workspace, as_of: int) -> list[str]:
        promotions = Promotions(workspace)
        with workspace.reading():
            ids = [one.item.id for one in promotions.candidates() if promotions.is_settled(one.item, as_of)]
        return [item.id for item in promotions.record(ids, role="")[0]] if ids else []

    def _pages(self, workspace: Workspace, state: State, report: Report) -> dict[str, _Page]:
        as_of = state.as_of
        derived, procedures = workspace.derived, self.procedures(workspace, as_of)
        report.procedures = [procedure.told for procedure in procedures]
        pending, jobs = find_pending(derived, workspace.detector(), as_of), find_jobs(self._roster, self._path)
        context = working.render_working(state, derived, pending, jobs, procedures)
        lasting = Promotions(workspace).render(self._settings.zone)
        return {working.NAME: (context, "Active context"), promotion.NAME: (lasting, "Memory" * bool(lasting))}

    def _logs(self, workspace: Workspace, editor: Editor, as_of: int) -> dict[str, _Page]:
        """Today, and the days back to the oldest message that is new. Earlier ones follow only corrections."""
        journal, today, found = workspace.journal, self._today(as_of), {}
        render = partial(daily.render_day, workspace.derived, zone=self._settings.zone)
        since = min(filter(None, (as_of, journal.earliest_after(journal.counter(_HEAD)))))
        for age in range(min((today - self._today(since)).days, self._settings.notebook.archive_after_days) + 1):
            account = render(day := today - timedelta(days=age))
            # Nobody opens the folder of a memory that is kept under the home.
            is_wanted = account or not (age or self._path.parent == self._roster.home / "agents")
            found[daily.name_of(day)] = account, str(day) * bool(is_wanted)
        if _has_forgotten(workspace):
            return found | {name: (render(day), "") for day, name in self._other_logs(found, editor)}
        corrected = (workspace.derived.item(name) for name, *_ in journal.corrected(after=journal.counter(_HEAD)))
        # A thread's entries tell where it stood on each day, which could not be written again.
        items = [item for item in corrected if item and item.kind is not Kind.THREAD]
        ids, begun = {item.id for item in items}, {self._today(item.created) for item in items}
        for day, name in self._other_logs(found, editor) if ids else ():
            written = editor.own_lines(name)
            may_name_them = day in begun or daily.names_any(ids, *written)
            if may_name_them and (lines := daily.corrected(written, render(day), ids)) is not None:
                found[name] = lines, ""
        return found

    def _other_logs(self, done: Container[str], editor: Editor) -> Iterator[tuple[date, str]]:
        """Those with a block, wherever they have been moved."""
        for folder in sorted({os.path.dirname(name) for name in note_files.stamps(self._path)} - {""}):
            logs = daily.logs(self._path, folder)
            yield from ((day, name) for day, name in logs if name not in done and editor.has_block(name))

    def _put(self, editor: Editor, name: str, lines: list[str], title: str | None, report: Report) -> None:
        path = self._path / name
        try:
            if disk.absolute(path) == disk.absolute(self._path / self._settings.boot_context.path):
                raise CortexError(f"{path} is the briefing, by boot_context.path, and so cannot be kept as well")
            if editor.put(name, lines, title=title):
                report.changed.append(name)
            elif name == working.NAME:
                # Its time is how `doctor` and people tell that it is current.
                with suppress(OSError):
                    if times.now() - path.stat().st_mtime * 1000 > _TOUCHED_EVERY:
                        os.utime(path)
        except CortexError as error:
            report.warnings.append(str(error))

    def _today(self, at: int) -> date:
        return times.to_datetime(at, self._settings.zone).date()


def keep_up_notebooks(roster: Roster, paths: Iterable[Path], as_of: int | None) -> None:
    """After a change that is stored already, and that a notebook's trouble must not seem to undo."""
    for path in paths:
        try:
            warnings = Notebook(roster, path).keep_up(as_of)
        except CortexError as error:
            warnings = [str(error)]
        for warning in warnings:
            log.warning("%s", warning)


def _has_forgotten(workspace: Workspace) -> bool:
    return workspace.journal.counter("forgets") != workspace.journal.counter(_FORGETS_SEEN)
