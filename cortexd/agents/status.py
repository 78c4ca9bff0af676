"""The answer to `cortexd status`."""

from typing import Any

from cortexd.agents import presence
from cortexd.agents.roster import Roster
from cortexd.agents.usage import read_usage
from cortexd.model import times
from cortexd.model.items import Kind, Status


def read_status(roster: Roster) -> dict[str, Any]:
    """Counts are the default workspace's. Sources are the daemon's, as it last left them if it is stopped."""
    workspace = roster.workspace(roster.default, create=False)
    with workspace.reading():
        overview = workspace.derived.overview()
        threads, decisions = (workspace.derived.count(kind, Status.OPEN) for kind in (Kind.THREAD, Kind.DECISION))
        backlog, vectors = workspace.backlog.size(), workspace.vectors.count()
    running, report = presence.is_running(roster.home), presence.last_report(roster.home)
    live = report if running else {}
    idle = "stopped" if not live and roster.settings.embeddings.model else "off"
    return {
        "workspace": str(roster.default),
        "store": workspace.folder and str(workspace.folder),
        "messages": overview.messages,
        "open_threads": threads,
        "decisions": decisions,
        "last_event": times.iso(overview.last_event_at) if overview.last_event_at else None,
        "daemon": {"running": running, "pid": live.get("pid"), "workspace": live.get("workspace")},
        "sources": [source if running else source | {"state": "stopped"} for source in report.get("sources", [])],
        "llm": _llm(roster, live, backlog),
        "embeddings": (live.get("embeddings") or {"state": idle, "last_error": None}) | {"vectors": vectors},
        "agents": {name: str(path) for name, path in roster.known().items()},
        "warnings": live.get("warnings", []),
    }


def _llm(roster: Roster, live: dict[str, Any], backlog: int) -> dict[str, Any]:
    """The daemon may have been given other settings than this command, and then its word counts."""
    state = "stopped" if not live and roster.may_enrich(roster.default) else "off"
    told = live.get("llm") or {"state": state, "retry_at": None, "last_error": None, "note": None}
    return told | {"backlog": backlog} | read_usage(roster.home, times.day(times.now(), roster.settings.zone))
