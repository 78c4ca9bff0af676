"""`cortexd notebook`: refresh, promote, decay."""

import logging
from typing import Annotated

import typer

from cortexd.cli.options import Agent, AsOf, Config, Json, Workspace, open_cortex, print_json
from cortexd.views.escape import terminal

log = logging.getLogger(__name__)

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Keep the working memory, daily logs and MEMORY.md."
)


@app.command()
def refresh(
    workspace: Workspace = None, agent: Agent = None, config: Config = None, as_of: AsOf = None, as_json: Json = False
) -> None:
    """Bring the working memory, the daily log and MEMORY.md up to date."""
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.refresh_notebook(as_of=as_of)
    lines = [f"Updated {name}" for name in found["changed"]] or ["No file had to change."]
    lines += [f"Promoted {name}" for name in found["promoted"]]
    _tell(found, as_json, lines + [f"Recurs, and has no runbook: {steps}" for steps in found["procedures"]])
    for warning in found["warnings"]:
        log.warning("%s", warning)


@app.command()
def promote(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Without any, list the candidates.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Promote every candidate.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take these out again, and keep them out.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List what deserves a place in MEMORY.md, or put it there."""
    if (undo and not ids) or (everything and ids):
        raise typer.BadParameter("--undo needs ids, and --all takes none")
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.promote(ids or (), undo=undo)
        if everything:
            found = cortex.promote([one["id"] for one in found["candidates"]])
    lines = [f"{'Took out' if undo else 'Promoted'} {one['id']}: {one['text']}" for one in found["changed"]]
    lines += [f"Skipped {one['id']}: MEMORY.md says it already" for one in found["skipped"]]
    if not ids and not everything:
        lines += [f"{one['id']} ({one['kind']}, {one['reason']}): {one['text']}" for one in found["candidates"]]
    _tell(found, as_json, lines or ["No candidates."])
    for warning in found["warnings"]:
        log.warning("%s", warning)


@app.command()
def decay(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would move.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Move old daily logs into memory/archive/. Nothing is deleted."""
    with open_cortex(workspace, agent, config) as cortex:
        moved = cortex.archive_logs(as_of=as_of, dry_run=dry_run)
    lines = [f"{'Would move' if dry_run else 'Moved'} {one['from']} to {one['to']}" for one in moved]
    _tell({"moved": moved}, as_json, lines or ["No daily log is old enough."])


def _tell(found: object, as_json: bool, lines: list[str]) -> None:
    if as_json:
        print_json(found)
    else:
        print("\n".join(map(terminal, lines)))
