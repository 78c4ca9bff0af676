"""Commands for upkeep: status, snapshot, rebuild."""

from typing import Any

from cortexd.cli.options import Agent, Config, Json, Workspace, counted, open_cortex, print_json
from cortexd.views.escape import terminal


def status(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
    """Show what is stored, whether the daemon runs, and how each source is doing."""
    from cortexd import disk
    from cortexd.agents.places import choose_workspace
    from cortexd.agents.roster import Roster
    from cortexd.agents.status import read_status
    from cortexd.settings import load_settings

    settings = load_settings(config)
    with Roster(disk.home(), settings, choose_workspace(disk.home(), settings, workspace, agent)) as roster:
        found = read_status(roster)
    if as_json:
        print_json(found)
    else:
        for line in _describe(found):
            print(" " * (len(line) - len(line.lstrip())) + terminal(line))


def snapshot(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
    """Save the last messages as the hot snapshot, and print it."""
    with open_cortex(workspace, agent, config) as cortex:
        text = cortex.snapshot()
    if as_json:
        print_json({"text": text})
    else:
        print(text, end="")


def rebuild(workspace: Workspace = None, agent: Agent = None, config: Config = None, as_json: Json = False) -> None:
    """Derive all items again from the stored messages, with today's patterns."""
    with open_cortex(workspace, agent, config) as cortex:
        messages = cortex.rebuild()
    if as_json:
        print_json({"messages": messages})
    else:
        print(f"Rebuilt from {counted(messages, 'message')}.")


def _describe(found: dict[str, Any]) -> list[str]:
    daemon = found["daemon"]
    lines = [
        f"Workspace: {found['workspace']}",
        f"Stored: {counted(found['messages'], 'message')}, {counted(found['open_threads'], 'open thread')},"
        f" {counted(found['decisions'], 'decision')}",
        f"Last event: {found['last_event'] or 'none'}",
        f"Daemon: running (pid {daemon['pid']}) for {daemon['workspace']}"
        if daemon["running"]
        else "Daemon: not running",
    ]
    for source in found["sources"]:
        lines.append(f"Source {source['name']}: {source['state']}, {source['lag']:,} {source['lag_unit']} behind")
        lines.append(
            "  " + ", ".join(f"{source[key]:,} {key}" for key in ("messages", "duplicates", "skipped", "rejected"))
        )
        lines += [f"  {key.replace('_', ' ')}: {source[key]}" for key in ("note", "last_error") if source[key]]
    lines += [f"Agent {name}: {path}" for name, path in found["agents"].items() if path != found["workspace"]]
    return lines + [f"Warning: {warning}" for warning in found["warnings"]]
