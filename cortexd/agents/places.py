"""Names agents and finds their workspaces. No name can lead out of the home."""

import os
import re
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from cortexd.agents.aliases import read_aliases
from cortexd.agents.projects import name_ending, project_root
from cortexd.disk import absolute
from cortexd.model.events import DEFAULT_AGENT
from cortexd.settings import Settings
from cortexd.text.redact import redact

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def is_default(agent: str) -> bool:
    return agent.lower() in ("", DEFAULT_AGENT)


def folder_name(agent: str) -> str:
    """Distinct names get distinct folders, also where the file system ignores case."""
    return agent if _PLAIN.fullmatch(agent) else _slug(agent, agent)


def resolve(agent: str, home: Path) -> str:
    """The agent that a name stands for, after any renaming and merging."""
    return read_aliases(home).agents.get(folder_name(agent), agent) if agent else agent


def workspace_of(agent: str, home: Path, settings: Settings) -> Path:
    configured = settings.agents.get(agent)
    return absolute(configured.workspace) if configured else home / "agents" / folder_name(agent)


@lru_cache(maxsize=1024)
def project_agent(cwd: str) -> str:
    """The agent of the repository around `cwd`, or else of that folder."""
    if not cwd:
        return "unknown-project"
    root = project_root(cwd)
    return _slug(redact(PureWindowsPath(root).name), root)


def choose_workspace(
    home: Path, settings: Settings, flag: Path | None, agent: str | None, *, in_project: bool = True
) -> Path:
    """The workspace that a command is about. Without `in_project`, the current project is no candidate."""
    if agent and not is_default(agent := resolve(agent, home)):
        return workspace_of(agent, home, settings)
    if named := flag or os.environ.get("CORTEXD_WORKSPACE") or os.environ.get("CLAWDBOT_WORKSPACE"):
        return absolute(named)
    here = Path.cwd()
    for folder in (here, *here.parents) if in_project and not agent else ():
        if is_default(name := resolve(project_agent(str(folder)), home)):
            break
        if os.path.isdir(project := workspace_of(name, home, settings)):
            return project
        if os.path.lexists(folder / ".git"):
            break
    if os.path.lexists(here / ".cortexd") or os.path.lexists(here / "SOUL.md"):
        return absolute(here)
    return configured_workspace(home, settings)


def configured_workspace(home: Path, settings: Settings) -> Path:
    """The default workspace where neither a flag, the environment nor the current folder names one."""
    if DEFAULT_AGENT in settings.agents:
        return workspace_of(DEFAULT_AGENT, home, settings)
    if settings.workspace:
        return absolute(settings.workspace)
    openclaw = absolute("~/.openclaw/workspace")
    return openclaw if os.path.lexists(openclaw) else home


def _slug(label: str, identity: str) -> str:
    readable = re.sub(r"[^a-z0-9]+", "-", label.lower())[:40].strip("-")
    return f"{readable or 'agent'}{name_ending(identity)}"
