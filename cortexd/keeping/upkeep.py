"""What a workspace is owed from time to time: aging out, finishing an erasure that was cut short, and learning."""

from pathlib import Path

from cortexd.agents.roster import Roster
from cortexd.files import Files
from cortexd.keeping.export import render_export
from cortexd.keeping.retention import age_out
from cortexd.learning.learner import Learner
from cortexd.model import times
from cortexd.views.documents import EXPORTS


def keep_up(roster: Roster, path: Path) -> bool:
    """One step. Returns whether there is more to do. Raises StoreError."""
    workspace, settings = roster.workspace(path, create=False), roster.settings
    if workspace.folder is None:
        return False
    if path == roster.shared:
        if workspace.needs_sweep():
            workspace.sweep()
        return False
    if settings.retention.days and age_out(workspace, settings, times.now()):
        return True
    if workspace.needs_sweep():
        files = Files(workspace)
        files.render(times.now())
        if exported := list(filter(files.has_written, EXPORTS)):
            files.write(lambda: {n: text for n, text in render_export(workspace, settings).items() if n in exported})
        workspace.sweep()
        roster.changed[path] = None
    Learner(workspace).tend(times.now())
    return False
