"""The answer to `cortexd status`."""

from pathlib import Path
from typing import Any

from cortexd.agents import presence
from cortexd.agents.projects import project_root
from cortexd.agents.roster import Roster
from cortexd.agents.usage import read_usage
from cortexd.model import times
from cortexd.model.errors import StoreError
from cortexd.model.items import Kind, Status
from cortexd.workspace import Workspace


def read_status(roster: Roster, path: Path) -> dict[str, Any]:
    """Counts are those of the workspace at `path`. Sources are the daemon's, as it last left them if it is stopped."""
    workspace = roster.workspace(path, create=False)
    with workspace.reading():
        overview = workspace.derived.overview()
        threads, decisions = (workspace.derived.count(kind, Status.OPEN) for kind in (Kind.THREAD, Kind.DECISION))
        backlog = workspace.backlog.size()
        quarantined = len(workspace.derived.attempts.held())
    running, report = presence.is_running(roster.home), presence.last_report(roster.home)
    live = report if running else {}
    return {
        "workspace": str(path),
        "store": workspace.folder and str(workspace.folder),
        "messages": overview.messages,
        "open_threads": threads,
        "decisions": decisions,
        "quarantined": quarantined,
        "last_event": times.iso(overview.last_event_at) if overview.last_event_at else None,
        "daemon": {
            "running": running,
            "pid": live.get("pid"),
            "workspace": live.get("workspace"),
            "url": live.get("url"),
        },
        "hosts": report.get("hosts", {}),
        "sources": [source if running else source | {"state": "stopped"} for source in report.get("sources", [])],
        "llm": _llm(roster.may_enrich(path), roster, live, backlog),
        "embeddings": _embeddings(workspace, roster, live),
        "agents": {name: str(place) for name, place in roster.known().items()},
        "warnings": live.get("warnings", []),
    }


def _llm(is_on: bool, roster: Roster, live: dict[str, Any], backlog: int) -> dict[str, Any]:
    """The daemon may have been given other settings than this command, and then its word counts."""
    state = "stopped" if not live and is_on else "off"
    told = live.get("llm") or {"state": state, "retry_at": None, "last_error": None, "note": None}
    return told | {"backlog": backlog} | read_usage(roster.home, times.today(roster.settings.zone))


def _embeddings(workspace: Workspace, roster: Roster, live: dict[str, Any]) -> dict[str, Any]:
    idle = "stopped" if not live and roster.settings.embeddings.model else "off"
    told = live.get("embeddings") or {"state": idle, "last_error": None}
    is_on = told["state"] != "off" and roster.may_send(workspace.path)
    with workspace.reading():
        return told | {"vectors": workspace.vectors.count(), "backlog": workspace.vectors.backlog() if is_on else 0}


def list_agents(roster: Roster) -> list[dict[str, Any]]:
    """The answer to `cortexd agents`, the latest to have spoken first."""
    found = []
    for name, path in roster.known().items():
        entry: dict[str, Any] = {
            "name": name,
            "workspace": str(path),
            "messages": 0,
            "last_event": None,
            "project": None,
            "error": None,
        }
        try:
            with (workspace := roster.workspace(path, create=False)).reading():
                overview = workspace.derived.overview()
                cwd = overview.last_message_seq and workspace.derived.event(overview.last_message_seq).cwd
            entry["messages"], entry["project"] = overview.messages, project_root(cwd) if cwd else None
            entry["last_event"] = times.iso(overview.last_event_at) if overview.last_event_at else None
        except StoreError as error:
            entry["error"] = str(error)
        found.append(entry)
    return sorted(found, key=lambda entry: entry["last_event"] or "", reverse=True)
