"""`cortexd backup`: makes, lists and restores backups of a store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cortexd.cli.options import Agent, Config, Json, Workspace, counted, open_roster, print_json, print_lines
from cortexd.model import times
from cortexd.model.errors import NoMemoryError

if TYPE_CHECKING:
    from cortexd.store.backups import Backup

app = typer.Typer(rich_markup_mode=None, no_args_is_help=True, help="Make, list and restore backups.")
Shared = Annotated[bool, typer.Option("--global", help="Use the store of the global items.")]


@app.command()
def create(
    shared: Shared = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Make a backup, which stays until you delete it."""
    from cortexd.store.backups import Occasion

    with open_roster(workspace, agent, config) as roster:
        store = roster.workspace(roster.shared if shared else roster.default, create=False)
        if store.folder is None:
            raise NoMemoryError(store.path)
        backup = store.back_up(Occasion.MANUAL)
    if as_json:
        print_json(_entry(backup))
    else:
        print_lines([f"Made backup {backup.number}: {backup.path}"])


@app.command("list")
def list_backups(
    shared: Shared = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the backups, newest first."""
    from cortexd.store.backups import Backups

    with open_roster(workspace, agent, config) as roster:
        found = list(map(_entry, Backups(roster.home, roster.shared if shared else roster.default).all()))
    if as_json:
        print_json(found)
        return
    for one in found:
        print(f"{one['number']:>4}  {one['date']}  {one['occasion']:<14} {one['bytes'] / 1e6:>8,.1f} MB")
    print_lines([f"They are in {Path(found[0]['path']).parent}" if found else "No backups yet."])


@app.command()
def restore(
    backup: Annotated[
        str, typer.Argument(metavar="[BACKUP]", help="A number from `backup list`, or a file; the newest if left out.")
    ] = "",
    shared: Shared = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Put a backup in the store's place, and keep the store. What was forgotten stays so."""
    from cortexd.agents.presence import live_warnings

    with open_roster(workspace, agent, config) as roster:
        path = roster.shared if shared else roster.default
        done = roster.recovery(path).restore(backup)
        with (store := roster.workspace(path)).reading():
            messages = store.derived.overview().messages
        if not shared:
            roster.changed[path] = None
            roster.render(times.now(), live_warnings(roster.home))
    if as_json:
        print_json({name: place and str(place) for name, place in done._asdict().items()} | {"messages": messages})
        return
    lines = [f"Restored {done.backup}." if done.backup else "There is no backup, so what could be read was kept."]
    lines += [f"The store as it was: {done.replaced}"] * bool(done.replaced)
    print_lines([*lines, f"Stored: {counted(messages, 'message')}. The daemon adds what its sources still hold."])


def _entry(backup: "Backup") -> dict[str, Any]:
    size = backup.path.stat().st_size
    return {
        "number": backup.number,
        "date": backup.day,
        "occasion": backup.occasion,
        "path": str(backup.path),
        "bytes": size,
    }
