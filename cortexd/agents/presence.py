"""What the daemon leaves in its home for other processes: its lock, its address and its sources' health."""

import json
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cortexd import disk, release
from cortexd.model.events import Tally
from cortexd.settings import Settings
from cortexd.text.digest import short_digest

LOCK, TURN_RULES = "daemon.lock", "turn-rules.json"


@dataclass(slots=True)
class Health:
    """One source's line in `status`."""

    name: str
    kind: str
    """watch, nats or openclaw."""
    state: str = "starting"
    """starting, waiting (for something to read), up, behind, paused (the store refuses) or down."""
    lag: int = 0
    """Bytes of a watched path, or messages of a NATS subject or a database."""
    tally: Tally = field(default_factory=Tally)
    last_error: str = ""
    note: str = ""
    paused_for: list[str] = field(default_factory=list)
    """If it is paused for some agents and goes on for others: the former."""
    listened_since: int = 0
    """When a daemon of this home first listened to it. What it held then is old history."""

    def to_json(self) -> dict[str, Any]:
        counts = {key: getattr(self.tally, key) for key in ("messages", "duplicates", "skipped", "rejected")}
        unit = "bytes" if self.kind == "watch" else "messages"
        head = {"name": self.name, "kind": self.kind, "state": self.state, "lag": self.lag, "lag_unit": unit}
        told = {"last_error": self.last_error or None, "note": self.note or None, "paused_for": self.paused_for}
        return head | counts | told


def briefing_warnings(sources: list[dict[str, Any]]) -> list[str]:
    """These go into every agent's briefing, so they name no path."""
    names = {"watch": "a watched transcript", "nats": "NATS", "openclaw": "OpenClaw's transcript"}
    states = {
        "down": "is down",
        "behind": "is behind",
        "paused": "is paused because a store cannot be written",
    }
    return sorted(
        {
            f"{names[source['kind']]} {states[source['state']]}; recent conversation may be missing"
            for source in sources
            if source["state"] in states and not source.get("paused_for")
        }
    )


def announce(home: Path, url: str | None, token: str | None, build: str) -> None:
    contact = {"url": url, "token": token, "pid": os.getpid(), "version": release.VERSION, "build": build}
    disk.replace(home / "daemon.json", json.dumps(contact).encode(), 0o600)
    (home / "outage-told").unlink(missing_ok=True)


def contact(home: Path) -> dict[str, Any]:
    """`url`, `token` and `pid` of the running daemon; empty if there is none."""
    return disk.read_object(home / "daemon.json") if is_running(home) else {}


def other_release(home: Path) -> str:
    """What to say if the running daemon is not this cortexd, as after an upgrade."""
    running = contact(home)
    if not running or (running.get("version"), running.get("build")) == (release.VERSION, release.build()):
        return ""
    return f"the daemon (pid {running.get('pid')}) runs another version of cortexd than this command; restart it"


def lasting_token(home: Path) -> str:
    """Made once, so that a scraper's settings outlive a restart."""
    path = home / "token"
    with suppress(OSError, ValueError):
        if token := path.read_text(encoding="ascii").strip():
            return token
    token = secrets.token_urlsafe(32)
    disk.replace(path, token.encode(), 0o600)
    return token


def save_stores(home: Path, stores: dict[str, str]) -> None:
    """Where each agent's store is, for a hook or a plugin that finds the daemon down."""
    if disk.read_object(home / "stores.json") != stores:
        disk.replace(home / "stores.json", json.dumps(stores).encode(), 0o600)


def turn_rules(settings: Settings) -> dict[str, Any]:
    """What a hook or the plugin must know without asking the daemon. Empty while all of it is off."""
    tools = settings.tool_rules
    rules = {
        "deny": tools.deny,
        "max_chars": tools.max_tool_result_chars * tools.compress,
        "route": settings.router.enabled,
    }
    return rules if any(rules.values()) else {}


def turn_rules_file(settings: Settings) -> bytes | None:
    return json.dumps(rules).encode() if (rules := turn_rules(settings)) else None


def save_turn_rules(home: Path, settings: Settings) -> None:
    if data := turn_rules_file(settings):
        disk.replace(home / TURN_RULES, data, 0o600, durable=True)
    else:
        (home / TURN_RULES).unlink(missing_ok=True)


def withdraw(home: Path) -> None:
    with suppress(OSError):
        (home / "daemon.json").unlink()


def first_listened(home: Path, source: str, now: int) -> int:
    path, key = home / "sources.json", short_digest(source)
    known = disk.read_object(path)
    if not isinstance(known.get(key), int):
        known[key] = now
        with suppress(OSError):
            disk.replace(path, json.dumps(known).encode(), 0o600)
    return int(known[key])


def save_report(home: Path, report: dict[str, Any]) -> None:
    path, data = home / "status.json", json.dumps(report).encode()
    try:
        disk.replace(path, data, 0o600)
    except OSError:
        # A full disk is when `status` matters most, and the block that the file already has is all the room there is.
        with path.open("r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            if size + file.write(b" " * (len(data) - size)) < len(data):
                raise
            os.pwrite(file.fileno(), data.ljust(size), 0)


def last_report(home: Path) -> dict[str, Any]:
    return disk.read_object(home / "status.json")


def is_running(home: Path) -> bool:
    try:
        if (home / "daemon.json").exists():
            with FileLock(home / LOCK, timeout=0):
                pass
    except Timeout:
        return True
    except OSError:
        pass
    return False


def live_warnings(home: Path) -> list[str]:
    return briefing_warnings(last_report(home).get("sources", [])) if is_running(home) else []
