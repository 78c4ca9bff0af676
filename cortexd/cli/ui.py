"""`cortexd ui`: opens the page."""

import json
import os
import sys
from contextlib import closing
from typing import Annotated, Any

import typer

from cortexd.cli.options import Agent, Config, Workspace, open_roster
from cortexd.model.errors import CortexError

NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the link.")]
_PATIENCE_SECONDS = 30


def ui(no_browser: NoBrowser = False, workspace: Workspace = None, agent: Agent = None, config: Config = None) -> None:
    """See and correct what is remembered, in a browser."""
    import asyncio

    from cortexd.agents import presence
    from cortexd.agents.places import configured_workspace, is_default
    from cortexd.agents.roster import Roster
    from cortexd.model.events import DEFAULT_AGENT

    with open_roster(workspace, agent, config) as chosen:
        home, settings, path = chosen.home, chosen.settings, chosen.default
    if agent and not is_default(agent) and agent not in settings.agents and not path.exists():
        raise CortexError(f"there is no agent {agent!r}; `cortexd agents` lists them")
    if url := (contact := presence.contact(home)).get("url"):
        names = {one["workspace"]: one["name"] for one in _call(url, contact["token"], "GET", "/v1/agents")}
        if name := names.get(str(path)):
            return invite(url, contact["token"], name, opens=not no_browser)
    # An agent that has a name keeps it, so that the default one is still there to choose.
    roster = Roster(home, settings, configured_workspace(home, settings))
    if not (name := {place: name for name, place in roster.known().items()}.get(path)):
        roster, name = Roster(home, settings, path), DEFAULT_AGENT

    def on_ready(url: str, token: str) -> None:
        invite(url, token, name, opens=not no_browser)
        print(
            "No daemon serves this memory, so this command does, and reads nothing new. Ctrl-C ends it.",
            file=sys.stderr,
        )

    from cortexd.daemon.stand_in import StandIn

    with roster:
        return asyncio.run(StandIn(roster).run(on_ready))


def invite(url: str, token: str, agent: str, *, opens: bool) -> None:
    """Prints a link that works once, and opens it where there is a screen."""
    link = _call(url, token, "POST", "/v1/ui", agent=agent)["url"]
    print(link, flush=True)
    # Without a screen a text browser would start, and take over the terminal.
    if opens and (sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}):
        import threading
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[link]).start()


def _call(url: str, token: str, method: str, path: str, **fields: str) -> Any:
    """Not by urllib, which would go through a proxy that the environment names."""
    from http.client import HTTPConnection

    with closing(HTTPConnection(url.removeprefix("http://"), timeout=_PATIENCE_SECONDS)) as connection:
        connection.request(method, path, json.dumps(fields) if fields else None, {"Authorization": f"Bearer {token}"})
        answer = json.load(response := connection.getresponse())
    if response.status == 404 and path == "/v1/ui":
        raise CortexError("the running daemon is older than this command; restart it")
    if response.status != 200:
        raise CortexError(f"the daemon refuses: {answer['error']}")
    return answer
