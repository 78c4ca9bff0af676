"""Claude Code and Codex: where they keep things, and the hooks that cortexd registers with them."""

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cortexd import disk
from cortexd.agents.projects import project_root
from cortexd.hosts.document import Document
from cortexd.hosts.plan import Plan, own_command
from cortexd.model.errors import CortexError
from cortexd.model.hosts import Host
from cortexd.settings.schema import ToolRules
from cortexd.sources.finder import Finder

TRUST_STEP = "Codex skips a new or changed hook until you trust it: start codex, type /hooks, and trust cortexd's."
_OURS = re.compile(r"cortexd'? hook\b")
_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.){1,4096}")')
_HEAD_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Tool:
    host: Host
    variable: str
    default: str
    settings: str
    transcripts: str
    events: tuple[str, ...]

    def hooks(self, rules: ToolRules) -> dict[str, str]:
        """The events to register, each with the tools that it is for. A tool's hook costs every call some time."""
        found = dict.fromkeys(self.events, "") | ({"PreToolUse": ""} if rules.deny else {})
        # Codex can replace a result only by reporting the call as blocked. Claude Code edits files by what it has read.
        return found | ({"PostToolUse": "Bash|mcp__.*"} if rules.compress and self.host is Host.CLAUDE_CODE else {})

    def folder(self) -> Path:
        return disk.absolute(os.environ.get(self.variable) or self.default)


_EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact")
_TOOL_EVENTS = ("PreToolUse", "PostToolUse")
TOOLS = {
    Host.CLAUDE_CODE: Tool(
        Host.CLAUDE_CODE, "CLAUDE_CONFIG_DIR", "~/.claude", "settings.json", "projects", (*_EVENTS, "SessionEnd")
    ),
    Host.CODEX: Tool(Host.CODEX, "CODEX_HOME", "~/.codex", "hooks.json", "sessions", _EVENTS),
}


def hook_command(host: Host, home: Path) -> list[str]:
    return [*own_command(), "hook", "--host", host, "--home", str(home)]


def install(tool: Tool, plan: Plan, rules: ToolRules) -> None:
    folder = tool.folder()
    settings = plan.document(folder / tool.settings)
    command = shlex.join(hook_command(tool.host, plan.home))
    for event in set(_TOOL_EVENTS) - set(tool.hooks(rules)):
        _unregister(settings, event)
    for event, matcher in tool.hooks(rules).items():
        if not isinstance(settings.get("hooks", event), list | None):
            raise CortexError(f"{settings.path}: hooks.{event} is not a list; nothing was changed")
        # Left where it stands if it is right: Codex ties its trust to a hook's place in the file.
        if registered(settings, event) != [command]:
            _unregister(settings, event)
            group = {"hooks": [{"type": "command", "command": command, "timeout": 5}]}
            settings.add(("hooks", event), {"matcher": matcher} | group if matcher else group)
    plan.record(tool.host, plan.settings.add(("watch", "paths"), str(folder / tool.transcripts)))
    plan.folders[tool.host] = str(folder)
    if settings.get("disableAllHooks"):
        plan.to_do.append(f"Remove disableAllHooks from {settings.path}: it turns cortexd's hooks off too.")
    if tool.host is Host.CODEX:
        plan.to_do.append(TRUST_STEP)


def uninstall(tool: Tool, plan: Plan) -> None:
    """Hooks are known by their command, so they go even if the ledger is lost."""
    settings = plan.document(Path(plan.folders.get(tool.host) or tool.folder()) / tool.settings)
    for event in (*tool.events, *_TOOL_EVENTS):
        _unregister(settings, event)


def registered(settings: Document, event: str) -> list[str]:
    return [hook["command"] for group in _groups(settings, event) for hook in _hooks(group) if _is_ours(hook)]


def recent_projects(transcripts: Path, since: int, limit: int | None = None) -> list[str]:
    """The projects of the transcripts that have changed since then, or of the latest `limit` of them."""
    found: dict[str, None] = {}
    for file in Finder(str(transcripts)).find()[::-1][:limit]:
        with suppress(OSError, ValueError):
            if file.status.st_mtime * 1000 >= since:
                with open(file.path, "rb") as transcript:
                    named = _CWD.search(transcript.read(_HEAD_BYTES))
                found |= {project_root(json.loads(named[1])): None} if named else {}
    return list(found)


def _unregister(settings: Document, event: str) -> None:
    if registered(settings, event):
        kept = []
        for group in _groups(settings, event):
            others = [hook for hook in _hooks(group) if not _is_ours(hook)]
            if others == _hooks(group):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        settings.set(("hooks", event), kept)
        settings.prune(("hooks", event))


def _groups(settings: Document, event: str) -> list[Any]:
    return groups if isinstance(groups := settings.get("hooks", event), list) else []


def _hooks(group: Any) -> list[Any]:
    return group["hooks"] if isinstance(group, dict) and isinstance(group.get("hooks"), list) else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))
