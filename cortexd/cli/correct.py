"""Commands by which a person corrects memory: remember, edit, close, reopen, merge, dismiss, reinstate, forget."""

import sys
from typing import Annotated, Any

import typer

from cortexd.cli.options import Agent, Config, Json, Workspace, confirm, counted, open_cortex, print_json
from cortexd.model.errors import CortexError
from cortexd.model.items import LASTING, Status
from cortexd.text.phrases import shorten
from cortexd.views.escape import terminal

Id = Annotated[str, typer.Argument(metavar="ID", help="An item's id, as the briefing and the lists show it.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Repeatable.")]
Global = Annotated[bool, typer.Option("--global", help="Share it with every agent of this home.")]
_LISTED = 40


def remember(
    text: Annotated[str, typer.Argument(help="One sentence.")],
    kind: Annotated[str, typer.Option(help="fact, decision, rule, commitment or thread.")] = "fact",
    subject: Annotated[str, typer.Option(help="What a fact is about.")] = "",
    tags: Tags = None,
    session: Annotated[str, typer.Option(help="It holds only in this session.")] = "",
    project: Annotated[str, typer.Option(metavar="DIR", help="It holds only in the project around this folder.")] = "",
    shared: Global = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Keep something that was not said in conversation."""
    with open_cortex(workspace, agent, config) as cortex:
        scope: dict[str, Any] = {"session": session, "project": project, "shared": shared}
        _show(item := cortex.remember(text, kind=kind, subject=subject, tags=tags or (), **scope), as_json)
        for link in () if as_json else cortex.why(item["id"])["links"]:
            if link["type"] == "supersedes":
                print(terminal(f"It replaces {link['id']}: {link['text']}"))


def edit(
    item_id: Id,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="Its new text or title.")] = None,
    detail: Annotated[
        str | None, typer.Option(help="A thread's summary, a decision's reason, a fact's subject.")
    ] = None,
    priority: Annotated[str | None, typer.Option(help="critical, high, medium or low.")] = None,
    due: Annotated[
        str | None, typer.Option(metavar="DAY", help="When it is due, or the last day on which it holds.")
    ] = None,
    tags: Tags = None,
    shared: Global = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Change an item. Neither patterns nor a model change those fields again."""
    if (text, detail, priority, due) == (None,) * 4 and not tags and not shared:
        raise typer.BadParameter("give a new text, or an option that changes something")
    with open_cortex(workspace, agent, config) as cortex:
        _show(
            cortex.edit(item_id, text, detail=detail, priority=priority, due=due, tags=tags or None, shared=shared),
            as_json,
        )


def close(
    item_id: Id, workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False
) -> None:
    """Mark a thread, a commitment or a wait as done."""
    with open_cortex(workspace, agent, config) as cortex:
        _show(cortex.close(item_id), as_json)


def reopen(
    item_id: Id, workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False
) -> None:
    """Open a thread, a commitment or a wait again."""
    with open_cortex(workspace, agent, config) as cortex:
        _show(cortex.reopen(item_id), as_json)


def merge(
    item_id: Id,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The item that stays.")],
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Make two items one. The first id stays as an alias of the second."""
    with open_cortex(workspace, agent, config) as cortex:
        _show(cortex.merge(item_id, into), as_json)


def dismiss(
    item_id: Id, workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False
) -> None:
    """Hide a false detection, or keep recall from quoting a message."""
    with open_cortex(workspace, agent, config) as cortex:
        _show(item := cortex.dismiss(item_id), as_json)
        for hit in () if as_json else cortex.search(item["text"], kinds=LASTING):
            shorter, longer = sorted((text.casefold().rstrip(".") for text in (hit.text, item["text"])), key=len)
            if hit.status == Status.OPEN and shorter in longer:
                print(terminal(f"The {hit.kind} {hit.id} has the same words, and stays in force."))


def reinstate(
    item_id: Id, workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False
) -> None:
    """End a quarantine, or undo a dismissal or a replacement."""
    with open_cortex(workspace, agent, config) as cortex:
        _show(cortex.reinstate(item_id), as_json)


def forget(
    item_id: Annotated[str, typer.Argument(metavar="[ID]", help="An item's or a message's id.")] = "",
    session: Annotated[str, typer.Option(help="All of this session.")] = "",
    search: Annotated[str, typer.Option(metavar="WORDS", help="Every sentence that holds all of these words.")] = "",
    exact: Annotated[bool, typer.Option("--exact", help='With --search: "Bill", but not "billing".')] = False,
    everything: Annotated[bool, typer.Option("--everything", help="All that the agent knows.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Erase something for good, with the sentences that it came from."""
    if sum(map(bool, (item_id, session, search, everything))) != 1:
        raise typer.BadParameter("give one of ID, --session, --search and --everything (for a whole --agent)")
    if exact and not search:
        raise typer.BadParameter("--exact goes with --search")
    target: dict[str, Any] = {"session": session, "search": search, "everything": everything, "exact": exact}
    with open_cortex(workspace, agent, config) as cortex:
        if dry_run or not yes:
            found = cortex.forget(item_id, **target, dry_run=True)
            for line in () if as_json and dry_run else _describe(found):
                print(line, file=sys.stderr if as_json else sys.stdout)
            if dry_run or not (found["items"] or found["passages"]):
                return print_json(found) if as_json else None
            if not confirm("Forget this for good?"):
                raise CortexError("nothing was forgotten; answer y, or give --yes")
        found = cortex.forget(item_id, **target)
    if as_json:
        return print_json(found)
    if found["items"] or found["passages"]:
        print(f"Forgot {counted(len(found['items']), 'item')} and {counted(len(found['passages']), 'passage')}.")
    else:
        print("Nothing matches.")
    print(f"Out of reach: {terminal('; '.join(found['out_of_reach']))}.")
    return None


def _describe(found: dict[str, Any]) -> list[str]:
    lines = []
    for noun in ("item", "passage"):
        if entries := found[f"{noun}s"]:
            lines.append(f"{counted(len(entries), noun)} would go:")
            lines += [
                f"  {terminal(entry['id']):<6} {terminal(shorten(entry['text'], 200))}" for entry in entries[:_LISTED]
            ]
            lines += [f"  and {len(entries) - _LISTED:,} more; --dry-run --json lists all"] * (len(entries) > _LISTED)
    return lines or ["Nothing matches."]


def _show(item: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(item)
    else:
        print(terminal(f"{item['id']} ({item['kind']}, {item['status']}): {item['text']}"))
