"""OpenClaw: finds the gateway's agents, and sets up the plugin or the route without one."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from cortexd import disk
from cortexd.agents.roster import Roster
from cortexd.hosts.document import Document, Step
from cortexd.hosts.plan import Plan
from cortexd.model.errors import CortexError
from cortexd.model.events import DEFAULT_AGENT
from cortexd.model.hosts import Host
from cortexd.settings.layers import plugin_leaves

ENTRY = ("plugins", "entries", "cortexd")
EXTRA_FILES = ("hooks", "internal", "entries", "bootstrap-extra-files")
BRIEFING_FILE = "memory/reboot/MEMORY.md"
"""The bundled hook loads only a few names, and a nested BOOTSTRAP.md would start onboarding again."""
SHIPPED_PLUGIN = Path(__file__).parent / "plugin"
TAKEN_OVER = "openclaw-cortex"
"""Owns the step that turned the Cortex plugin off, which a second install must not take back."""
_CORTEX_PLUGIN = (("plugins", "entries", "openclaw-cortex"), ("plugins", "openclaw-cortex"))
_FILE_LIMITS = {"bootstrapMaxChars": 20_000, "bootstrapTotalMaxChars": 60_000}
_FIRST_WITH_SYSTEM_CONTEXT = (2026, 5)


def state_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    return disk.absolute(os.environ.get("OPENCLAW_STATE_DIR") or f"~/.openclaw-{profile}".removesuffix("-default"))


def config_path(folder: Path) -> Path:
    return disk.absolute(os.environ.get("OPENCLAW_CONFIG_PATH") or folder / "openclaw.json")


def file_limits(folder: Path | None) -> tuple[int, int]:
    """How many characters the gateway loads of each of the workspace's files, and of all together."""
    given: dict[str, Any] = {}
    with suppress(CortexError, TypeError, ValueError):  # the check of the gateway's settings names that
        given |= Document(config_path(folder or state_folder())).get("agents", "defaults") or {}
    each, together = (given[key] if isinstance(given.get(key), int) else usual for key, usual in _FILE_LIMITS.items())
    return each, together


def plugin_folder(home: Path) -> Path:
    """A copy, since the package's own path changes with the version of Python."""
    return home / "openclaw-plugin"


def cortex_plugin_entry(config: Document) -> tuple[str, ...] | None:
    """Where the Cortex plugin is configured, if it is still on."""
    places = (place for place in _CORTEX_PLUGIN if isinstance(config.get(*place), dict))
    return next((place for place in places if config.get(*place, "enabled") is not False), None)


def has_cortex_plugin(plan: Plan) -> bool:
    return cortex_plugin_entry(plan.document(config_path(state_folder()))) is not None


def install(plan: Plan, roster: Roster, *, with_plugin: bool) -> None:
    folder = state_folder()
    config, steps = plan.document(config_path(folder)), list[Step]()
    if config.before is None:
        raise CortexError(f"there is no {config.path}; set OpenClaw up first, or set OPENCLAW_STATE_DIR")
    for name, (workspace, own_folder) in _agents(config, folder).items():
        _place(name, workspace, plan, roster)
        if own_folder:
            steps += plan.settings.add(("watch", "paths"), str(own_folder / "openclaw-agent.sqlite"))
    steps += plan.settings.add(("watch", "paths"), str(folder / "agents/*/sessions"))
    version = tuple(map(int, re.findall(r"\d+", str(config.get("meta", "lastTouchedVersion") or ""))[:2]))
    if with_plugin and version and version < _FIRST_WITH_SYSTEM_CONTEXT:
        plan.notes.append("This gateway is too old for the plugin, so the briefing goes in as a file, without recall.")
        with_plugin = False
    steps += _plugin(plan, config) if with_plugin else _extra_file(plan, config)
    plan.record(Host.OPENCLAW, steps)
    plan.folders[Host.OPENCLAW] = str(folder)
    if "main" in re.findall(r"'groupScope': '(\w+)'", repr([config.get("session"), config.get("bindings")])):
        plan.notes.append(
            'Warning: a group with groupScope "main" shares the main session, and so your whole briefing.'
        )
    plan.to_do.append("Restart the gateway: openclaw gateway restart")


def uninstall(plan: Plan) -> None:
    """The plugin's entry is known by its name, so it goes even if the ledger is lost."""
    config = plan.document(config_path(Path(plan.folders.get(Host.OPENCLAW) or state_folder())))
    if config.get(*ENTRY) is not None:
        config.set(ENTRY, {})
        config.prune(ENTRY)
    config.remove(("plugins", "load", "paths"), str(plugin_folder(plan.home)))
    for file in plugin_folder(plan.home).glob("*"):
        plan.put(file, None)


def take_over(plan: Plan) -> None:
    """Turn the Cortex plugin off, and carry over those of its settings that the user has not set here."""
    folder = state_folder()
    config = plan.document(config_path(folder))
    if (entry := cortex_plugin_entry(config)) is None:
        return
    for source in (config, Document(folder / "plugins/openclaw-cortex/config.json")):
        for key, value in plugin_leaves(source.get(), source.path):
            if key not in (("enabled",), ("workspace",)) and value != "" and plan.settings.get(*key) is None:
                plan.settings.set(key, value)
    plan.record(TAKEN_OVER, config.set((*entry, "enabled"), False))


def _agents(config: Document, folder: Path) -> dict[str, tuple[Path, Path | None]]:
    """Each agent's workspace, and its own folder if that is not the usual one."""
    listed, keyed = config.get("agents", "list") or [], config.get("agents", "entries") or {}
    entries: dict[str, Any] = {str(e.get("id")): e for e in listed if isinstance(e, dict)} | dict(keyed)
    entries = {name.lower(): e if isinstance(e, dict) else {} for name, e in entries.items()} or {DEFAULT_AGENT: {}}
    default = next((name for name, entry in entries.items() if entry.get("default")), next(iter(entries)))
    common = config.get("agents", "defaults", "workspace")
    found = {}
    for name, entry in entries.items():
        if name == default:
            usual = common or os.environ.get("OPENCLAW_WORKSPACE_DIR") or folder / "workspace"
        elif common and not (folder / f"workspace-{name}").exists():
            usual = Path(common, name)
        else:
            usual = folder / f"workspace-{name}"
        own = disk.absolute(entry["agentDir"]) if entry.get("agentDir") else None
        found[name] = (
            disk.absolute(entry.get("workspace") or usual),
            own if own != folder / "agents" / name / "agent" else None,
        )
    return found


def _place(name: str, workspace: Path, plan: Plan, roster: Roster) -> None:
    """Not taken back on uninstall, since it says where the memory is. A memory that exists is never moved."""
    with (present := roster.workspace(roster.place(name), create=False)).reading():
        has_memory = present.derived.overview().messages or present.derived.last_write()
    others = (entry.get("workspace") for entry in (plan.settings.get("agents") or {}).values())
    if name in roster.settings.agents or (has_memory and present.path != workspace):
        workspace = present.path
    elif str(workspace) in others:
        workspace = present.path  # agents that share a workspace still do not share a memory
    else:
        plan.settings.set(("agents", name, "workspace"), str(workspace))
    plan.notes.append(f"OpenClaw's agent {name} has its memory in {workspace}")


def _plugin(plan: Plan, config: Document) -> list[Step]:
    target = plugin_folder(plan.home)
    for file in sorted(SHIPPED_PLUGIN.iterdir()):
        plan.put(target / file.name, file.read_bytes())
    steps = config.add(("plugins", "load", "paths"), str(target))
    steps += config.set((*ENTRY, "enabled"), True)
    steps += config.set((*ENTRY, "hooks", "allowConversationAccess"), True)
    steps += config.set((*ENTRY, "config", "home"), str(plan.home))
    return steps + (config.add(("plugins", "allow"), ENTRY[-1]) if config.get("plugins", "allow") else [])


def _extra_file(plan: Plan, config: Document) -> list[Step]:
    plan.notes.append("Warning: this route cannot keep groups apart. Every group chat gets the whole briefing.")
    steps = plan.settings.set(("boot_context", "path"), BRIEFING_FILE)
    steps += config.set(("hooks", "internal", "enabled"), True) + config.set((*EXTRA_FILES, "enabled"), True)
    return steps + config.add((*EXTRA_FILES, "paths"), BRIEFING_FILE)
