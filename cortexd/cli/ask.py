"""Commands that ask memory something: search, recall, why, export."""

from dataclasses import asdict
from datetime import datetime, tzinfo
from typing import Annotated, Any

import typer

from cortexd.cli.options import (
    Agent,
    AsOf,
    Config,
    Json,
    Workspace,
    cortex_of,
    open_cortex,
    print_json,
    roster_of_known_agent,
)
from cortexd.text.phrases import shorten
from cortexd.views.escape import terminal

_WITHOUT_EMBEDDINGS = {
    "failed": "the embeddings model failed, or took longer than embeddings.query_timeout_ms",
    "no_vectors": "the daemon has made no vectors with this embeddings model yet",
}


def search(
    query: Annotated[str, typer.Argument(help="Words, in any form. It may name a speaker or a date.")],
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="message, note, or a kind of item. Repeatable.")
    ] = None,
    speaker: Annotated[str, typer.Option(metavar="NAME", help="A sender, or user or assistant.")] = "",
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Nothing older.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Nothing newer. A day counts whole.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 10,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Search the items, the messages and the agent's notes."""
    with cortex_of(roster := roster_of_known_agent(workspace, agent, config)) as cortex:
        hits = cortex.search(query, kinds=kinds, speaker=speaker, since=since, until=until, limit=limit)
    if as_json:
        print_json(list(map(asdict, hits)))
        return
    for hit in hits:
        status = f" [{hit.status}]" if hit.status not in (None, "open", "quarantined") else ""
        told = terminal(f"{hit.who}: {shorten(hit.text, 240)}{status}")
        print(f"{terminal(hit.id):<6} {hit.kind:<10} {_local(hit.date, roster.settings.zone):.10}  {told}")
    if not hits:
        print("No hits.")


def recall(
    prompt: Annotated[str, typer.Argument(help="What the person has just said.")],
    session: Annotated[str, typer.Option(help="Do not repeat what this session was given.")] = "",
    cwd: Annotated[str, typer.Option(metavar="DIR", help="Leave out facts of other projects than this one.")] = "",
    group: Annotated[str, typer.Option(metavar="CHAT", help="Offer only what was said in this group chat.")] = "",
    explain: Annotated[bool, typer.Option("--explain", help="Also show each candidate's verdict.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Print the few things that bear on a prompt, or nothing."""
    with open_cortex(workspace, agent, config) as cortex:
        found = cortex.recall(prompt, session=session, cwd=cwd, group=group, as_of=as_of)
    if as_json:
        print_json(asdict(found))
        return
    if found.text:
        print(found.text)
    if explain:
        _print_proof(found.id or "not kept", found.proof)


def why(
    item_id: Annotated[str, typer.Argument(metavar="ID", help="An item's, a message's or a recall's id.")],
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show an item's source messages, detector, history and links."""
    with cortex_of(roster := roster_of_known_agent(workspace, agent, config)) as cortex:
        found = cortex.why(item_id)
    if as_json:
        print_json(found)
    elif "candidates" in found:
        _print_proof(item_id, found)
    else:
        _print_item(found, roster.settings.zone)


def export(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
    """Write extracted.jsonl, knowledge-graph.json and knowledge-summary.md into memory/."""
    with open_cortex(workspace, agent, config) as cortex:
        paths = list(map(str, cortex.export()))
    if as_json:
        print_json({"files": paths})
    else:
        print("\n".join(map(terminal, paths)))


def _local(moment: str, zone: tzinfo) -> str:
    return datetime.fromisoformat(moment).astimezone(zone).isoformat()[:16]


def _print_item(found: dict[str, Any], zone: tzinfo) -> None:
    print(terminal(f"{found['id']} {found['kind']}: {found['text']}"))
    names = ("status", "detail", "detector", "confidence", "authority", "group", "scope", "thread")
    for name in filter(found.get, names):
        print(f"  {name}: {terminal(str(found[name]))}")
    if found.get("doubted_by"):
        print(f"  may have been changed by: {found['doubted_by']}")
    if found.get("hints"):
        print(f"  hints: {terminal(' '.join(found['hints']))}")
    sections = {
        "Sources": [
            f"{_local(s['date'], zone)} {s['id'] or s['file'] or s['type']} {s['who']}: "
            f"{shorten(s['text'], 400) or '(no text)'}"
            for s in found["sources"]
        ],
        "History": [f"{_local(entry['date'], zone)} {entry['what']}" for entry in found["history"]],
        "Links": [f"{link['id']} ({link['type'].replace('_', ' ')}): {link['text']}" for link in found["links"][:12]],
    }
    for heading, lines in sections.items():
        if lines:
            print("\n".join([heading, *(f"  {terminal(line)}" for line in lines)]))


def _print_proof(name: str, proof: dict[str, Any]) -> None:
    if proof.get("learned"):
        grounds = _opinion(proof["learned"])
    elif proof["threshold"] is None:
        grounds = f"{proof['reason']}, so nothing was looked for"
    elif proof["threshold"] == 1 and not any(one["offered"] for one in proof["candidates"]):
        grounds = f"{proof['reason']}, and nothing was found to offer"
    else:
        grounds = f"{proof['reason']}, so the best had to score {proof['threshold']}"
    print(terminal(f"Recall {name}, by the {proof['policy']} policy: {grounds}."))
    if why_not := _WITHOUT_EMBEDDINGS.get(proof.get("embeddings", "")):
        print(f"Keywords served alone: {why_not}.")
    if shadow := proof.get("shadow"):
        print(f"The candidate {shadow['policy']} would {'speak' if shadow['offers'] else 'not'}: {_opinion(shadow)}.")
    for one in proof["candidates"]:
        given = "offered" if one["offered"] else "held back"
        print(
            f"  {terminal(one['id']):<6} {one['score']:>5.2f}  {one['verdict']:<13} {given}: {terminal(one['reason'])}"
        )


def _opinion(opinion: dict[str, Any]) -> str:
    return f"the chance that memory is wanted is {opinion['chance']}, and {opinion['threshold']} is needed"
