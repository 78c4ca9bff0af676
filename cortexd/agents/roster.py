"""All the agents of one home: hands each its events, and keeps its files current."""

import logging
import math
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

from cortexd.agents import projects
from cortexd.agents.aliases import read_aliases
from cortexd.agents.freshness import Freshness
from cortexd.agents.places import is_default, project_agent, resolve, workspace_of
from cortexd.agents.stores import Stores
from cortexd.model.errors import RefusedError, StoreError
from cortexd.model.events import DEFAULT_AGENT, LOSS_OF_CONTEXT, Batch, Cursor, Event, Tally
from cortexd.recovery import Recovery
from cortexd.settings import Settings
from cortexd.store.backups import Backups
from cortexd.store.location import find_store
from cortexd.views.state import HOT_FOR
from cortexd.workspace import Workspace

if TYPE_CHECKING:
    from cortexd.detect.detector import Detector

log = logging.getLogger(__name__)


class Roster:
    """Not thread-safe: one thread at a time may use it."""

    def __init__(self, home: Path, settings: Settings, default: Path, detector: "Detector | None" = None) -> None:
        self.home, self.settings, self.default = home, settings, default
        self.shared = home / "shared"
        """The workspace of the items that a person has made global. It has a store and no files."""
        self.changed: dict[Path, None] = {}
        """Workspaces whose files are behind their stores."""
        self._detector = detector
        self._stores, self._freshness = Stores(home, self.recovery), Freshness()
        self._fed: dict[str, dict[str, int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._stores.close()

    def detector(self) -> "Detector":
        from cortexd.detect.detector import Detector  # a command that only reads does not wait for it

        self._detector = self._detector or Detector(self.settings.patterns)
        return self._detector

    def reconfigure(self, settings: Settings, detector: "Detector") -> None:
        self.close()
        self.settings, self._detector = settings, detector
        self.changed |= dict.fromkeys(self.known().values())

    def known(self) -> dict[str, Path]:
        """The agents that have a store, or a backup of one that has vanished."""
        places, ours = {DEFAULT_AGENT: self.default}, self.home / "agents"
        for folder in (ours, Backups(self.home, ours).folder):
            with suppress(OSError):
                places |= {name: ours / name for name in sorted(os.listdir(folder))}
        places |= {name: self.place(name) for name in self.settings.agents}
        aliases = read_aliases(self.home)
        found = {name: path for name, path in places.items() if name not in aliases.agents}
        names = {path: name for name, path in found.items() if self.has_store(path)}
        return {aliases.labels.get(name, name): path for path, name in names.items()}

    def stores(self) -> dict[str, str]:
        """The store's folder for every name that an agent goes by."""
        aliases = read_aliases(self.home).agents
        places = {name: self.place(name) for name in (*self.known(), *aliases, *aliases.values(), DEFAULT_AGENT)}
        return {name: str(store) for name, path in places.items() if (store := find_store(path, self.home))}

    def admits(self, cwd: str, *, is_project: bool) -> bool:
        """Whether what is said in a folder may be stored. A project that is not named may be an excluded one."""
        chosen = self.settings.projects
        if is_project and not cwd and chosen.exclude:
            return False
        is_included = not is_project or not chosen.include or projects.matches(cwd, chosen.include)
        return is_included and not projects.matches(cwd, chosen.exclude)

    def has_store(self, path: Path) -> bool:
        return bool(find_store(path, self.home) or Backups(self.home, path).all())

    def shared_stores(self) -> list[Workspace]:
        """The store of the global items, if there is one."""
        return [self.workspace(self.shared, create=False)] if find_store(self.shared, self.home) else []

    def place(self, agent: str) -> Path:
        agent = resolve(agent, self.home)
        return self.default if is_default(agent) else workspace_of(agent, self.home, self.settings)

    def workspace(self, path: Path, *, create: bool = True) -> Workspace:
        return self._stores.get(path, create=create)

    def with_notes(self, path: Path) -> Workspace:
        """A store to look at, with what is new in its notes, unless another process is busy writing."""
        store = self.workspace(path, create=False)
        with store.in_passing():
            if store.read_notes() and store.folder:
                self.changed[store.path] = None
        return store

    def recovery(self, path: Path) -> Recovery:
        return Recovery(path, self.home, self.settings, self.detector)

    def mend(self, path: Path) -> bool:
        """Recover a store if it is damaged. Returns whether that was done."""
        self._stores.drop(path)
        self.changed |= {} if path == self.shared else {path: None}
        with suppress(StoreError):
            return self._stores.mend(path)
        return False

    @property
    def has_replaced_store(self) -> bool:
        """If so, no cursor is saved until the sources have been stopped and `start_reading` is called."""
        return self._stores.replaced is not None

    def start_reading(self) -> dict[str, Cursor]:
        cursors = self.cursors()
        self._stores.replaced = None
        return cursors

    def commit(self, batch: Batch) -> Tally:
        """Store a batch; after a RefusedError the same batch can be given again.

        The cursor goes into the last transaction: if others came before it and the process dies, their
        events are read again and known.
        """
        shares: dict[Path, list[Event]] = defaultdict(list)
        if self.settings.projects.include or self.settings.projects.exclude:
            batch.keep(lambda event: self.admits(event.cwd, is_project=event.is_of_project))
            # A session that steps out of its project goes on talking about it.
            batch.keep(lambda event: self.admits(event.began_in, is_project=False))
        places = {agent: self.place(agent) for agent in {event.agent for event in batch.events}}
        for event in batch.events:
            shares[places[event.agent]].append(event)
        if not shares and batch.cursor:
            keeper = self.place(batch.keeper)
            shares[keeper if find_store(keeper, self.home) else self.default] = []
        stored, fed = 0, self._fed.setdefault(batch.cursor.name, {}) if batch.cursor else {}
        faults: dict[Path, StoreError] = {}
        for number, (path, events) in enumerate(shares.items(), 1):
            try:
                workspace = self.workspace(path)
                if batch.cursor and self.has_replaced_store:
                    break
                fed |= {agent: workspace.store_id for agent, place in places.items() if place == path}
                is_last = number == len(shares) and not faults
                cursor = replace(batch.cursor, fed=fed) if batch.cursor and is_last else None
                is_project = any(self._is_home_of(cwd, path) for cwd in {event.cwd for event in events} - {""})
                stored += workspace.commit(batch, events, cursor, enrich=self.may_enrich(path), is_project=is_project)
            except Exception as error:
                faults[path] = self._stores.failed(path, error)
                faults[path].__cause__ = error if faults[path] is not error else error.__cause__
            else:
                if events:
                    self.changed[path] = self.changed.pop(path, None)
        self._start_afresh({event.session for event in batch.events if event.type in LOSS_OF_CONTEXT})
        if batch.cursor and self.has_replaced_store:
            raise StoreError(f"the store of {self._stores.replaced} has been replaced, so reading must start again")
        for fault in faults.values():
            refused = frozenset(agent for agent, place in places.items() if place in faults)
            raise RefusedError(str(fault), refused, stored) from fault
        return batch.tally(stored)

    def _start_afresh(self, sessions: set[str]) -> None:
        """A session that has lost its context may have been given memories in a project that it has since left."""
        for store in self._stores.open_ones() if sessions else ():
            with store.in_passing():
                with store.reading():
                    was_given = any(map(store.proofs.given, sessions))
                if was_given:
                    store.jot(store.proofs.start_afresh)

    def _is_home_of(self, cwd: str, path: Path) -> bool:
        """Not a workspace that the settings name, since several projects may share that."""
        return path.parent == self.home / "agents" and resolve(project_agent(cwd), self.home) == path.name

    def may_send(self, path: Path) -> bool:
        """Whether a workspace's conversation may be shown to any model."""
        return path not in map(self.place, self.settings.llm.exclude_agents)

    def may_enrich(self, path: Path) -> bool:
        return self.settings.llm.enabled and self.may_send(path)

    def cursors(self) -> dict[str, Cursor]:
        found: list[Cursor] = []
        stores: dict[Path, int | None] = {}
        for path in self.known().values():
            try:
                workspace = self.workspace(path)
                with workspace.reading():
                    found += workspace.journal.cursors()
                stores[path] = workspace.store_id
            except Exception as error:
                log.warning("%s", self._stores.failed(path, error))
                self._stores.expect(path, 0)  # so that the cursors are looked at again once it opens
                stores[path] = None
        latest = {cursor.name: cursor for cursor in sorted(found, key=lambda cursor: cursor.turn)}
        for name, cursor in latest.items():
            if any(stores.get(self.place(agent), 0) not in (store, None) for agent, store in cursor.fed.items()):
                latest[name], self._fed[name] = replace(cursor, is_void=True), {}
            else:
                self._fed[name] = cursor.fed
        return latest

    def render(self, as_of: int | None, warnings: Sequence[str] = (), seconds: float = math.inf) -> list[Path]:
        """Write the files of changed workspaces for about so long. Returns those. A fault in one stops no other.

        The one that changed last goes first, since someone is talking there, and then those that have waited longest.
        """
        from cortexd.files import Files

        waiting, done, deadline = list(self.changed), list[Path](), time.monotonic() + seconds
        for path in waiting[-1:] + waiting[:-1]:
            if len(done) > 1 and time.monotonic() > deadline:
                break
            started = time.thread_time()
            del self.changed[path]
            done.append(path)
            rendering = self._freshness.begin(path, as_of or 0, self.settings)
            try:
                if path.parent == self.home / "agents" and path.name in read_aliases(self.home).agents:
                    self._freshness.rendered.pop(path, None)  # it has been merged into another
                    self._stores.drop(path)
                    continue
                workspace = self.workspace(path)
                with workspace.in_passing():
                    workspace.read_notes()
                state, rendering.obstacles, rendering.outputs = Files(workspace).render(as_of, warnings)
                if state.snapshot_is_hot:
                    rendering.good_until = min(rendering.good_until, state.overview.snapshot_at + HOT_FOR)
                rendering.database = workspace.identity
            except Exception as error:
                rendering.obstacles = [str(self._stores.failed(path, error))]
            self._freshness.finish(path, rendering, time.thread_time() - started)
        return done

    def mark_stale(self, now: int) -> None:
        self.changed |= dict.fromkeys(self._freshness.stale(now, self.settings))

    def in_use(self) -> list[str]:
        return list(map(str, self._freshness.rendered))

    def obstacles(self) -> list[str]:
        return self._freshness.obstacles()
