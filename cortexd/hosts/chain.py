"""Checks each link between a host and its memory: its settings, the hook or plugin, the source, and a round trip."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cortexd import disk
from cortexd.agents import presence
from cortexd.hosts import coding, hook, openclaw, service
from cortexd.hosts.document import Document
from cortexd.model.errors import CortexError
from cortexd.model.hosts import Host
from cortexd.settings import Settings

_START_SECONDS = 20


class Link(NamedTuple):
    says: str
    fix: str = ""
    """Empty if the link holds."""
    priority: str = "P1"


def check(host: Host, folder: Path, home: Path, settings: Settings, *, is_new: bool = False) -> Iterator[Link]:
    """With `is_new`, the daemon is given time to start, and the host is not expected to have called yet."""
    again = f"`cortexd install {host}`"
    try:
        is_gateway = host is Host.OPENCLAW
        wiring = list(
            _gateway(folder, home, again) if is_gateway else _tool(coding.TOOLS[host], folder, home, settings, again)
        )
    except CortexError as error:
        wiring = [Link(str(error), f"mend that file, then run {again}")]
    yield from wiring
    if disk.read_object(home / presence.TURN_RULES) != presence.turn_rules(settings):
        yield Link(f"{host} goes by other tool rules or routing than the settings give", again)
    deadline = time.monotonic() + _START_SECONDS * is_new
    while not (source := _source(folder, home)) and time.monotonic() < deadline:
        time.sleep(0.1)
    if not presence.is_running(home):
        start = f"{again} starts its service" if service.this_platforms().is_available() else "`cortexd run`"
        yield Link(f"{host} gets no fresh memory, since the daemon is not running", start)
    elif not source:
        yield Link(
            f"the daemon does not read {host}'s transcripts",
            f"{again}; restart it without --watch, and with the same --config",
        )
    elif not any(link.fix and link.priority == "P1" for link in wiring):
        yield _round_trip(host, folder, home)
        if called := presence.last_report(home).get("hosts", {}).get(host):
            yield Link(f"{host} last asked at {called}")
        elif not is_new and (host is not Host.OPENCLAW or _has_plugin(folder)):
            steps = {Host.CODEX: coding.TRUST_STEP, Host.OPENCLAW: "restart the gateway, and send it a message"}
            yield Link(f"{host} has not asked the daemon yet", steps.get(host, "start a new session"), "P2")


def _tool(tool: coding.Tool, folder: Path, home: Path, own: Settings, again: str) -> Iterator[Link]:
    settings = Document(folder / tool.settings)
    commands = {event: coding.registered(settings, event) for event in tool.hooks(own.tool_rules)}
    programs = {shlex.split(command)[0] for found in commands.values() for command in found}
    if missing := [event for event, found in commands.items() if not found]:
        yield Link(f"{settings.path} has no cortexd hook for {', '.join(missing)}", again)
    elif gone := [program for program in programs if not os.access(program, os.X_OK)]:
        yield Link(f"{tool.host}'s hook runs {gone[0]}, which is not there", again)
    elif stale := {one for found in commands.values() for one in found} - {
        shlex.join(coding.hook_command(tool.host, home))
    }:
        yield Link(f"{tool.host}'s hook is stale: it runs `{min(stale)}`, which is not this cortexd's", again)
    elif settings.get("disableAllHooks"):
        yield Link(f"{settings.path} turns all hooks off", "remove disableAllHooks from it")
    else:
        yield Link(f"{tool.host}'s hooks are registered")


def _gateway(folder: Path, home: Path, again: str) -> Iterator[Link]:
    config, copy = Document(openclaw.config_path(folder)), openclaw.plugin_folder(home)
    entry, plugins = config.get(*openclaw.ENTRY) or {}, config.get("plugins") or {}
    if openclaw.cortex_plugin_entry(config):
        yield Link("the Cortex plugin is on, and writes the same files", f"{again[:-1]} --yes` turns it off", "P2")
    if not entry and openclaw.BRIEFING_FILE in (config.get(*openclaw.EXTRA_FILES, "paths") or ()):
        yield Link("OpenClaw loads the briefing as a file")
    elif not entry.get("enabled") or str(copy) not in (config.get("plugins", "load", "paths") or ()):
        yield Link(f"the plugin is not enabled in {config.path}", again)
    elif (
        plugins.get("enabled") is False
        or "cortexd" in plugins.get("deny", ())
        or "cortexd" not in (plugins.get("allow") or ["cortexd"])
    ):
        yield Link(
            f"{config.path} keeps the plugin from loading", "see plugins.enabled, plugins.allow and plugins.deny"
        )
    elif (
        not (rights := entry.get("hooks", {})).get("allowConversationAccess")
        or rights.get("allowPromptInjection") is False
    ):
        yield Link(
            "the plugin may not add to prompts",
            "set its hooks.allowConversationAccess and allowPromptInjection to true",
        )
    elif any(
        not (copy / f.name).is_file() or (copy / f.name).read_bytes() != f.read_bytes()
        for f in openclaw.SHIPPED_PLUGIN.iterdir()
    ):
        yield Link(f"the plugin in {copy} is not this version's", f"{again}, then restart the gateway")
    else:
        yield Link("OpenClaw's plugin is enabled")


def _has_plugin(folder: Path) -> bool:
    return bool(Document(openclaw.config_path(folder)).get(*openclaw.ENTRY))


def _source(folder: Path, home: Path) -> dict[str, Any] | None:
    report, contact = presence.last_report(home), presence.contact(home)
    sources = report.get("sources", []) if contact and report.get("pid") == contact.get("pid") else []
    return next((source for source in sources if Path(source["name"]).is_relative_to(folder)), None)


def _round_trip(host: Host, folder: Path, home: Path) -> Link:
    """Asks as the host will, for no session, so that nothing is stored or pinned."""
    started, fix = time.monotonic(), "see that http.enabled is true, and look at the daemon's log"
    try:
        if host is Host.OPENCLAW:
            about, text = "", hook.call(str(home), {"host": host, "event": "prompt"}, _START_SECONDS)["briefing"]
        else:
            about, text = _run_hook(coding.TOOLS[host], folder)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return Link(f"the round trip for {host} failed: {error}", fix)
    got = f"a briefing of {len(text):,} characters{about}" if text else "an answer, with nothing to tell yet"
    return Link(f"round trip for {host}: {got}, in {(time.monotonic() - started) * 1000:.0f} ms")


def _run_hook(tool: coding.Tool, folder: Path) -> tuple[str, str]:
    command = coding.registered(Document(folder / tool.settings), "SessionStart")[0]
    for project in [*coding.recent_projects(folder / tool.transcripts, 0, 5), "/"]:
        given = json.dumps({"hook_event_name": "SessionStart", "source": "startup", "cwd": project})
        done = subprocess.run(command, shell=True, input=given, capture_output=True, text=True, timeout=_START_SECONDS)
        if done.returncode or done.stderr:
            raise OSError(done.stderr.strip().removeprefix("cortexd: ") or f"the hook exited with {done.returncode}")
        if done.stdout:
            return f" for {project}", json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    return "", ""
