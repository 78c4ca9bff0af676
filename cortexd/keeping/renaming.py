"""Renames memories and merges them. Either way the old name goes on working, so no source needs to know."""

import re
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from cortexd import disk
from cortexd.agents.aliases import Aliases, read_aliases, save_aliases
from cortexd.agents.places import folder_name, is_default, resolve
from cortexd.agents.roster import Roster
from cortexd.files import Files
from cortexd.model.errors import CortexError, MissingError
from cortexd.model.events import DEFAULT_AGENT
from cortexd.store.backups import Occasion
from cortexd.store.location import find_store
from cortexd.store.tombstones import read_tombstones, save_tombstones
from cortexd.workspace import Workspace


def rename(roster: Roster, old: str, new: str) -> None:
    with _lock(roster.home):
        agent, aliases = _existing(roster, old), read_aliases(roster.home)
        if folder_name(new) != new or re.fullmatch(r".*-[0-9a-f]{8}", new):
            raise CortexError("a name has up to 64 lower-case letters, digits, - and _, and does not end in a hash")
        if agent == DEFAULT_AGENT:
            raise CortexError(f"the default agent is always called {DEFAULT_AGENT}")
        place = roster.place(new)
        if place != roster.place(agent) and (is_default(new) or new in roster.settings.agents or place.exists()):
            raise CortexError(f"there is an agent {new} already; `cortexd agents merge` joins two")
        agents = aliases.agents | ({new: agent} if new != agent else {})
        save_aliases(roster.home, Aliases(agents, aliases.labels | {agent: new}))


def merge(roster: Roster, name: str, into: str) -> int:
    """Returns how many messages moved. If it is cut short, the same call finishes it."""
    with _lock(roster.home):
        agent, heir, aliases = _existing(roster, name), _existing(roster, into), read_aliases(roster.home)
        path, target = roster.place(agent), roster.workspace(roster.place(heir))
        if (
            path == target.path
            and name in aliases.agents
            and find_store(left := roster.home / "agents" / name, roster.home)
        ):
            Files(roster.workspace(left)).discard()
            return 0
        if path == target.path:
            raise CortexError(f"{name} and {into} are one memory already")
        if path.parent != roster.home / "agents":
            raise CortexError(f"{name} has a workspace of its own, so it can only be merged into; swap the two")
        with (source := roster.workspace(path)).reading():
            if source.journal.counter("checkpoint"):
                raise CortexError(f"messages of {name} have aged out, so it can only be merged into; swap the two")
        moved = target.absorb(source)
        _hand_over_backups(source, target)
        agents = {alias: heir if old == agent else old for alias, old in aliases.agents.items()} | {agent: heir}
        save_aliases(
            roster.home, Aliases(agents, {one: label for one, label in aliases.labels.items() if one != agent})
        )
        # A copy left behind would be out of the reach of `forget`.
        Files(source).discard()
        roster.changed[target.path] = None
        return moved


def _hand_over_backups(source: Workspace, target: Workspace) -> None:
    """The source's backups are about to go, and what it has forgotten must stay so in the target's earlier ones."""
    assert source.backups and target.backups
    if tombstones := [replace(one, items=[]) for one in read_tombstones(source.backups)]:
        save_tombstones(target.backups, tombstones)
        with target.bookkeeping():
            for tombstone in tombstones:
                target.graves.mark(tombstone)
    if source.backups.all():
        target.back_up(Occasion.MERGED)


def _existing(roster: Roster, name: str) -> str:
    """The name under which an agent's folder is found."""
    agent = resolve(name, roster.home)
    if not find_store(roster.place(agent), roster.home):
        raise MissingError(f"there is no agent {name!r}; `cortexd agents` lists them")
    return DEFAULT_AGENT if is_default(agent) else agent if agent in roster.settings.agents else folder_name(agent)


def _lock(home: Path) -> FileLock:
    disk.make_private(home)
    return FileLock(home / "aliases.lock")
