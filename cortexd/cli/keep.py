"""Commands for upkeep: status, doctor, snapshot, rebuild."""

from typing import Annotated, Any

import typer

from cortexd.cli.options import (
    Agent,
    AsOf,
    Config,
    Json,
    Workspace,
    counted,
    open_cortex,
    open_roster,
    print_json,
    print_lines,
    print_text,
)
from cortexd.model.errors import NoMemoryError
from cortexd.views.escape import terminal


def status(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
    """Show what is stored, whether the daemon runs, and how each source is doing."""
    from cortexd.agents.status import read_status

    with open_roster(workspace, agent, config) as roster:
        found = read_status(roster, roster.default)
    if as_json:
        print_json(found)
    else:
        print_lines(_describe(found))


def doctor(
    llm: Annotated[bool, typer.Option("--llm", help="Also make one real call to the model.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Check the store, the sources, the notebook, the hosts and the model, and name the fix for what is wrong."""
    from cortexd.doctor import Checkup
    from cortexd.text.timestamps import read_moment

    with open_roster(workspace, agent, config) as roster:
        checkup = Checkup(roster, read_moment(as_of or None, roster.settings.zone))
        checkup.examine(call_model=llm)
    if as_json:
        print_json(checkup.to_json())
    else:
        for line in checkup.passed:
            print(f"ok  {terminal(line)}")
        for finding in checkup.findings:
            print(f"{finding.priority}  {terminal(finding.problem)}\n    Fix: {terminal(finding.fix)}")
    raise typer.Exit(0 if checkup.is_ok else 1)


def snapshot(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
    """Save the last messages as the hot snapshot, and print it."""
    with open_cortex(workspace, agent, config) as cortex:
        print_text(cortex.snapshot(), as_json)


def rebuild(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Derive all items again from the stored messages, with today's patterns."""
    if dry_run:
        from cortexd.keeping.preview import preview_rebuild

        with open_roster(workspace, agent, config) as roster:
            if not roster.has_store(roster.default):
                raise NoMemoryError(roster.default)
            found = preview_rebuild(roster.recovery(roster.default))
        if as_json:
            print_json(found)
        else:
            print_lines(_describe_changes(found))
        return
    with open_cortex(workspace, agent, config) as cortex:
        messages = cortex.rebuild()
    if as_json:
        print_json({"messages": messages})
    else:
        print(f"Rebuilt from {counted(messages, 'message')}.")


def _describe_changes(found: dict[str, Any]) -> list[str]:
    lines = []
    for sign, change in (("+", "added"), ("-", "removed"), ("~", "changed")):
        for item in found[change]:
            lines.append(f"{sign} [{item['id']}] {item['kind']}: {item['text']}")
            lines += [
                f"    {name}: {old or 'none'} -> {item[name] or 'none'}" for name, old in item.get("was", {}).items()
            ]
    added, removed, changed = (len(found[change]) for change in ("added", "removed", "changed"))
    counts = f"add {counted(added, 'item')}, remove {removed:,} and change {changed:,}"
    return [*lines, f"A rebuild from {counted(found['messages'], 'message')} would {counts}."]


def _describe(found: dict[str, Any]) -> list[str]:
    daemon, url = found["daemon"], found["daemon"]["url"]
    lines = [
        f"Workspace: {found['workspace']}",
        f"Stored: {counted(found['messages'], 'message')}, {counted(found['open_threads'], 'open thread')},"
        f" {counted(found['decisions'], 'decision')}",
        f"Last event: {found['last_event'] or 'none'}",
        f"Daemon: running (pid {daemon['pid']}) for {daemon['workspace']}{f' at {url}' * bool(url)}"
        if daemon["running"]
        else "Daemon: not running",
    ]
    if found["quarantined"]:
        lines.append(f"Quarantined: {counted(found['quarantined'], 'text')}; `cortexd guard --report` lists them")
    for source in found["sources"]:
        lines.append(f"Source {source['name']}: {source['state']}, {source['lag']:,} {source['lag_unit']} behind")
        lines.append(
            "  " + ", ".join(f"{source[key]:,} {key}" for key in ("messages", "duplicates", "skipped", "rejected"))
        )
        lines += [f"  {key.replace('_', ' ')}: {source[key]}" for key in ("note", "last_error") if source[key]]
    lines += [f"Host {host}: last asked at {moment}" for host, moment in found["hosts"].items()]
    lines += _describe_llm(found["llm"])
    if (embeddings := found["embeddings"])["state"] != "off":
        lines.append(f"Embeddings: {embeddings['state']}, {counted(embeddings['vectors'], 'vector')}")
        lines += [f"  {counted(embeddings['backlog'], 'message')} to go"] * bool(embeddings["backlog"])
        lines += ["  only the daemon makes them"] * (embeddings["state"] == "stopped")
        lines += [f"  last error: {embeddings['last_error']}"] * bool(embeddings["last_error"])
    lines += [f"Agent {name}: {path}" for name, path in found["agents"].items() if path != found["workspace"]]
    return lines + [f"Warning: {warning}" for warning in found["warnings"]]


def _describe_llm(llm: dict[str, Any]) -> list[str]:
    if llm["state"] == "off":
        return ["LLM: off"]
    today = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in llm["today"].items())
    details = [f"  {key.replace('_', ' ')}: {llm[key]}" for key in ("last_error", "retry_at", "note") if llm[key]]
    return [
        f"LLM: {llm['state'].replace('_', ' ')}, {counted(llm['backlog'], 'message')} behind",
        f"  today: {today}",
        *details,
    ]
