"""What `doctor` looks for in a workspace."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cortexd.agents.roster import Roster
from cortexd.files import Files
from cortexd.model import times
from cortexd.model.items import Kind
from cortexd.notebook import daily, promotion, working
from cortexd.notebook.keeper import REFRESHED, Notebook
from cortexd.notebook.promotion import Promotions
from cortexd.text.decode import decode
from cortexd.views.marked import Marked, MarkerError
from cortexd.views.state import GIVEN_UP_AFTER, deadline
from cortexd.workspace import Workspace

_LOADED = ("AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md", "HEARTBEAT.md", "MEMORY.md")
_USER_CHARS = 4000
_WARNED_AHEAD_DAYS = 7
_NAMED = 8
_REFRESH = "`cortexd notebook refresh`; the daemon does that while it runs"


class Fault(NamedTuple):
    priority: str
    problem: str
    fix: str


def overdue(workspace: Workspace, as_of: int) -> Iterator[Fault]:
    """Those that the briefing still shows."""
    promises = Files(workspace).state(as_of).commitments
    if late := [item.id for item in promises if item.status == "open" and 0 < as_of - deadline(item) < GIVEN_UP_AFTER]:
        fix = "keep each and `cortexd close ID`, or move it with `cortexd edit ID --due DAY`"
        yield Fault("P1", f"commitments are overdue: {_listed(late)}", fix)


def oversized(folder: Path, each: int, together: int) -> Iterator[Fault]:
    """OpenClaw cuts the middle out of a longer file."""
    sizes = {name: len(decode(data)) for name in _LOADED if (data := _read(folder / name))}
    limits = dict.fromkeys(sizes, each) | {"USER.md": min(each, _USER_CHARS)}
    for name in (name for name, size in sizes.items() if size > limits[name]):
        fix = "shorten it" + ", or raise agents.defaults.bootstrapMaxChars in openclaw.json" * (limits[name] == each)
        yield Fault("P2", f"{name} has {sizes[name]:,} characters, and OpenClaw loads {limits[name]:,}", fix)
    if (total := sum(min(size, limits[name]) for name, size in sizes.items())) > together:
        problem = f"the workspace's files have {total:,} characters, and OpenClaw loads {together:,} in all"
        yield Fault("P2", problem, "shorten them, or raise agents.defaults.bootstrapTotalMaxChars in openclaw.json")


def notebook(roster: Roster, workspace: Workspace, as_of: int) -> Iterator[Fault]:
    folder, settings = workspace.path, roster.settings
    log = daily.name_of(times.to_datetime(as_of, settings.zone).date())
    with workspace.reading():
        refreshed, candidates = workspace.journal.counter(REFRESHED), Promotions(workspace).candidates()
        procedures = Notebook(roster, folder).procedures(workspace, as_of)
    if not (path := folder / working.NAME).is_file():
        yield Fault("P0", f"the working memory, {working.NAME}, is missing", _REFRESH)
    else:
        # The agent's own edit does not make cortexd's block current.
        ages = times.now() - path.stat().st_mtime * 1000, as_of - (refreshed or as_of)
        if (hours := max(ages) / times.HOUR) > 24:
            yield Fault("P0" if hours > 48 else "P1", f"{working.NAME} is {hours:.0f} hours behind", _REFRESH)
    for name in (working.NAME, promotion.NAME, log):
        try:
            Marked.read(_read(folder / name))
        except (MarkerError, UnicodeError):
            fix = "leave one `cortexd:begin` and one `cortexd:end` line in it, or delete both and what is between them"
            yield Fault("P1", f"{name} has broken cortexd markers, and is not being kept", fix)
    if not (folder / log).exists() and folder.parent != roster.home / "agents":
        yield Fault("P2", f"there is no daily log, {log}", _REFRESH)
    soon = as_of - (settings.notebook.archive_after_days - _WARNED_AHEAD_DAYS) * times.DAY
    if aging := [one.item.id for one in candidates if one.item.kind is Kind.RULE and one.item.created < soon]:
        problem = f"lessons are aging out of the daily logs, and are not in MEMORY.md: {_listed(aging)}"
        yield Fault("P2", problem, f"`cortexd notebook promote {' '.join(aging[:_NAMED])}`")
    for procedure in procedures:
        fix = f"write it down in memory/runbooks/; `cortexd why {procedure.id}` shows it"
        yield Fault("P2", f"a procedure recurs and has no runbook: {procedure.told}", fix)


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def _listed(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED]) + f" and {len(ids) - _NAMED} more" * (len(ids) > _NAMED)
