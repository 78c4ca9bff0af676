"""`cortexd agents`: lists, renames and merges memories."""

from typing import Annotated

import typer

from cortexd.cli.options import Config, Json, Workspace, confirm, counted, open_roster, print_json
from cortexd.model import times
from cortexd.model.errors import CortexError
from cortexd.views.escape import terminal

app = typer.Typer(rich_markup_mode=None)
Name = Annotated[str, typer.Argument(help="As `cortexd agents` shows it.")]


@app.callback(invoke_without_command=True)
def agents(context: typer.Context, workspace: Workspace = None, config: Config = None, as_json: Json = False) -> None:
    """List the memories; or rename or merge them."""
    from cortexd.agents.status import list_agents

    if context.invoked_subcommand:
        return
    with open_roster(workspace, None, config, in_project=False) as roster:
        found = list_agents(roster)
    if as_json:
        print_json(found)
        return
    width = max((len(agent["name"]) for agent in found), default=0)
    for agent in found:
        facts = f"{counted(agent['messages'], 'message'):>16}  {agent['last_event'] or 'never':<10.10}"
        place = agent["error"] or agent["project"] or agent["workspace"]
        print(f"{terminal(agent['name']):<{width}} {facts}  {terminal(place)}")
    if not found:
        print("No memories yet.")


@app.command()
def rename(old: Name, new: str, workspace: Workspace = None, config: Config = None) -> None:
    """Give a memory another name. The old one goes on working."""
    from cortexd.keeping import renaming

    with open_roster(workspace, None, config, in_project=False) as roster:
        renaming.rename(roster, old, new)
    print(terminal(f"{old} is now {new}."))


@app.command()
def merge(
    name: Name,
    into: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    workspace: Workspace = None,
    config: Config = None,
) -> None:
    """Move one memory into another for good, as after moving a project. Its items get new ids."""
    from cortexd.keeping import renaming

    if not yes and not confirm(
        terminal(f"Move all of {name} into {into}, and delete its backups? This cannot be undone.")
    ):
        raise CortexError("nothing was merged; answer y, or give --yes")
    with open_roster(workspace, None, config, in_project=False) as roster:
        moved = renaming.merge(roster, name, into)
        roster.render(times.now())
    print(terminal(f"Moved {counted(moved, 'message')} from {name} into {into}."))
