"""Commands that connect a host: install, uninstall, hook, mcp."""

import sys
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cortexd.cli.options import Agent, Config, Workspace, confirm, counted, open_roster
from cortexd.model.errors import CortexError
from cortexd.model.hosts import Host
from cortexd.views.escape import terminal

if TYPE_CHECKING:
    from cortexd.hosts.installer import Installer

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Globs = list[str] | None
_PROJECTS_SHOWN = 40


def install(
    host: Annotated[Host | None, typer.Argument(help="Without one, every host that is found.")] = None,
    since: Annotated[
        str, typer.Option(metavar="WHEN", help="Where history starts: a day, 30d, or all. [default: 14d]")
    ] = "",
    include: Annotated[Globs, typer.Option(metavar="GLOB", help="Read only these projects. Repeatable.")] = None,
    exclude: Annotated[Globs, typer.Option(metavar="GLOB", help="Never read these. Repeatable.")] = None,
    no_plugin: Annotated[bool, typer.Option("--no-plugin", help="OpenClaw: load the briefing as a file.")] = False,
    no_service: Annotated[bool, typer.Option("--no-service", help="Leave running the daemon to me.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    config: Config = None,
) -> None:
    """Connect OpenClaw, Claude Code or Codex, and start the daemon as a service."""
    from cortexd.hosts import openclaw
    from cortexd.hosts.installer import Installer, find_hosts

    if not (hosts := [host] if host else find_hosts()):
        raise CortexError("found none of OpenClaw, Claude Code and Codex; name one, as in `cortexd install codex`")
    installer, asks = Installer(config), not yes and not dry_run and (host is None or _is_a_terminal())
    if (start := _day(since) if since else None) and start > datetime.now().astimezone().date() + timedelta(days=1):
        raise typer.BadParameter("that day is yet to come, so nothing would be read", param_hint="--since")
    installer.choose(start, include or (), exclude or ())
    installer.install(hosts, with_plugin=not no_plugin)
    plan = installer.plan
    print(f"Hosts: {', '.join(hosts)}. History starts on {installer.settings().watch.since}.")
    _list_projects(installer.projects(hosts))
    if Host.OPENCLAW in hosts and openclaw.has_cortex_plugin(plan):
        offer = "The Cortex plugin writes the same files. Turn it off, and carry its settings over?"
        if yes or dry_run or (asks and confirm(offer)):
            openclaw.take_over(plan)
            installer.settings()
        else:
            plan.notes.append("Warning: the Cortex plugin stays on, and writes the same files. --yes turns it off.")
    if not no_service:
        installer.add_service()
    _show([*plan.notes, *(installer.describe() or ["Nothing needs to change."])])
    if dry_run:
        return
    if asks and not confirm("Go ahead?"):
        raise CortexError("nothing was changed; answer y, or give --yes")
    backups, is_running = installer.carry_out()
    _show([f"Backup: {backup}" for backup in backups])
    is_sound = _try_out(installer, hosts) if is_running else True
    if not is_running:
        why = "" if no_service else "There is no service manager for your user here. "
        plan.to_do.insert(0, f"{why}Start the daemon: cortexd run{f' --config {config}' if config else ''}")
    _show([f"Next: {step}" for step in plan.to_do])
    raise typer.Exit(0 if is_sound else 1)


def uninstall(
    host: Annotated[Host | None, typer.Argument(help="Without one, all of them.")] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    config: Config = None,
) -> None:
    """Undo `install`. The service goes with the last host. Memories stay."""
    from cortexd.hosts.installer import Installer

    installer = Installer(config)
    installer.uninstall([host] if host else list(Host))
    _show((changes := installer.describe()) or ["Nothing is installed."])
    if dry_run:
        return
    if changes and not yes and _is_a_terminal() and not confirm("Go ahead?"):
        raise CortexError("nothing was changed; answer y, or give --yes")
    if changes or installer.plan.has_ledger:
        backups, is_running = installer.carry_out()
        _show([*(f"Backup: {backup}" for backup in backups), "Memories are kept; `cortexd agents` lists them."])
        if is_running and not installer.plan.installed:
            print("The daemon that you started is still running. Stop it if you have no other use for it.")


def hook(
    host: Annotated[Host | None, typer.Option(help="Whose size cap to fit.")] = None,
    home: Annotated[Path | None, typer.Option(metavar="DIR", help="In place of $CORTEXD_HOME.")] = None,
) -> None:
    """What Claude Code and Codex run, with an event on stdin. Always exits 0."""
    from cortexd.hosts.hook import main

    main(["--host", host or "", "--home", str(home or "")])


def mcp(
    project: Annotated[bool, typer.Option("--project", help="The project around this folder, even a new one.")] = False,
    workspace: Workspace = None,
    agent: Agent = None,
    config: Config = None,
) -> None:
    """Serve one memory over MCP, on stdin and stdout."""
    from cortexd.agents.places import project_agent
    from cortexd.api.mcp import make_server
    from cortexd.asking import Asker

    with open_roster(workspace, project_agent(str(Path.cwd())) if project else agent, config) as roster:
        if project and not roster.admits(str(Path.cwd()), is_project=True):
            raise CortexError("this project is kept out by projects.include or projects.exclude")
        make_server(Asker(roster, roster.default)).run()


def _day(when: str) -> date:
    try:
        if when.removesuffix("d").isdigit() and len(when) < 6:
            return datetime.now().astimezone().date() - timedelta(days=int(when.removesuffix("d")))
        return date(2000, 1, 1) if when == "all" else date.fromisoformat(when)
    except ValueError:
        raise typer.BadParameter("write a day such as 2026-03-02, or 30d, or all", param_hint="--since") from None


def _list_projects(projects: dict[str, bool]) -> None:
    for heading, wanted in (("would be read, unless you give --exclude", True), ("would be left out", False)):
        if chosen := [project for project, is_read in projects.items() if is_read == wanted]:
            more = [f"  and {len(chosen) - _PROJECTS_SHOWN} more"] * (len(chosen) > _PROJECTS_SHOWN)
            _show(
                [f"{counted(len(chosen), 'project')} {heading}:", *(f"  {p}" for p in chosen[:_PROJECTS_SHOWN]), *more]
            )


def _try_out(installer: "Installer", hosts: list[Host]) -> bool:
    from cortexd.hosts.chain import check

    plan = installer.plan
    links = [
        link
        for host in hosts
        for link in check(host, Path(plan.folders[host]), plan.home, installer.settings(), is_new=True)
    ]
    for link in links:
        _show([f"{link.priority}  {link.says}", f"    Fix: {link.fix}"] if link.fix else [f"ok  {link.says}"])
    return not any(link.fix and link.priority == "P1" for link in links)


def _is_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _show(lines: list[str]) -> None:
    for line in lines:
        indent, mark = len(line) - len(line.lstrip()), line[:4] if line[2:4] == "  " and line[0] != " " else ""
        print(" " * indent + mark + terminal(line.removeprefix(mark)), flush=True)
