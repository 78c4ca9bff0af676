"""The flags that commands share, and what they select."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cortexd.model.errors import CortexError
from cortexd.views.escape import terminal

if TYPE_CHECKING:
    from cortexd.agents.roster import Roster
    from cortexd.cortex import Cortex
    from cortexd.listing import Listing

log = logging.getLogger(__name__)

Workspace = Annotated[
    Path | None, typer.Option("--workspace", "-w", metavar="DIR", readable=False, help="The default agent's workspace.")
]
Agent = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="Use this agent in place of the default one.")
]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="cortexd.toml, or the Cortex plugin's JSON.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsOf = Annotated[str | None, typer.Option("--as-of", metavar="TIME", help="Count ages from this time, not from now.")]
NatsUrl = Annotated[str | None, typer.Option("--nats", metavar="URL", help="A NATS server; several joined by commas.")]


def open_cortex(workspace: Path | None, agent: str | None, config: Path | None) -> "Cortex":
    return cortex_of(roster_of_known_agent(workspace, agent, config))


def cortex_of(roster: "Roster") -> "Cortex":
    # Commands import what they need themselves, so that none waits for the others' libraries.
    from cortexd.cortex import Cortex

    return Cortex(roster.default, config=roster.settings)


@contextmanager
def open_listing(workspace: Path | None, agent: str | None, config: Path | None) -> Iterator["Listing"]:
    from cortexd.listing import Listing

    with roster_of_known_agent(workspace, agent, config) as roster:
        yield Listing(roster, roster.default)


def roster_of_known_agent(workspace: Path | None, agent: str | None, config: Path | None) -> "Roster":
    from cortexd.agents.places import is_default

    roster = open_roster(workspace, agent, config)
    if agent and not is_default(agent) and agent not in roster.settings.agents and not roster.default.exists():
        raise CortexError(f"there is no agent {agent!r}; `cortexd agents` lists them")
    return roster


def open_roster(
    workspace: Path | None,
    agent: str | None,
    config: Path | None,
    flags: dict[tuple[str, ...], Any] | None = None,
    *,
    in_project: bool = True,
) -> "Roster":
    from cortexd import disk
    from cortexd.agents.places import choose_workspace
    from cortexd.agents.roster import Roster
    from cortexd.settings import load_settings

    settings = load_settings(config, flags)
    _look_for_an_old_daemon()
    return Roster(
        disk.home(), settings, choose_workspace(disk.home(), settings, workspace, agent, in_project=in_project)
    )


def _look_for_an_old_daemon() -> None:
    from cortexd import disk
    from cortexd.agents.presence import other_release

    if notice := other_release(disk.home()):
        log.warning("%s", notice)


def confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def print_text(text: str, as_json: bool) -> None:
    if as_json:
        print_json({"text": text})
    else:
        print(text, end="")


def print_lines(lines: list[str]) -> None:
    """Each keeps its indent, and holds nothing that a terminal would act on."""
    for line in lines:
        print(" " * (len(line) - len(line.lstrip())) + terminal(line))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
