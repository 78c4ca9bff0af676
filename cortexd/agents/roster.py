"""All the agents of one home: hands each its events, and keeps its files current."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import Self

from cortexd import disk
from cortexd.agents import projects
from cortexd.agents.aliases import read_aliases
from cortexd.agents.places import is_default, resolve, workspace_of
from cortexd.detect.detector import Detector
from cortexd.files import Files
from cortexd.model.errors import RefusedError, StoreError
from cortexd.model.events import DEFAULT_AGENT, Batch, Cursor, Event, Tally
from cortexd.model.times import MINUTE
from cortexd.settings import Settings
from cortexd.store import note_files
from cortexd.store.location import find_store
from cortexd.views import compact
from cortexd.views.daily_notes import note_paths
from cortexd.views.documents import FOLDER
from cortexd.views.guides import guide_paths
from cortexd.views.state import HOT_FOR
from cortexd.workspace import Workspace

log = logging.getLogger(__name__)

_OPEN_AT_ONCE = 16
# Every time zone's full hour falls on one of these steps.
_REFRESH_STEP = 15 * MINUTE
_RETRY_AFTER = 2000


@dataclass(slots=True)
class _Rendered:
    good_until: int
    fingerprint: list[object]
    obstacles: list[str]


class Roster:
    """Not thread-safe: one thread at a time may use it."""

    def __init__(self, home: Path, settings: Settings, default: Path, detector: Detector | None = None) -> None:
        self.home, self.settings, self.default = home, settings, default
        self.shared = home / "shared"
        """The workspace of the items that a person has made global. It has a store and no files."""
        self.changed: dict[Path, None] = {}
        """Workspaces whose files are behind their stores."""
        self._detector = detector
        self._open: dict[Path, Workspace] = {}
        self._rendered: dict[Path, _Rendered] = {}
        self._fed: dict[str, dict[str, int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def detector(self) -> Detector:
        self._detector = self._detector or Detector(self.settings.patterns)
        return self._detector

    def reconfigure(self, settings: Settings, detector: Detector) -> None:
        self.close()
        self.settings, self._detector = settings, detector
        self.changed |= dict.fromkeys(self.known().values())

    def known(self) -> dict[str, Path]:
        """The agents that have a store."""
        places = {DEFAULT_AGENT: self.default}
        with suppress(OSError):
            places |= {folder.name: folder for folder in sorted((self.home / "agents").iterdir())}
        places |= {name: self.place(name) for name in self.settings.agents}
        aliases = read_aliases(self.home)
        found = {name: path for name, path in places.items() if name not in aliases.agents}
        names = {path: name for name, path in found.items() if find_store(path, self.home)}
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

    def has_shared(self) -> bool:
        return find_store(self.shared, self.home) is not None

    def place(self, agent: str) -> Path:
        agent = resolve(agent, self.home)
        return self.default if is_default(agent) else workspace_of(agent, self.home, self.settings)

    def workspace(self, path: Path, *, create: bool = True) -> Workspace:
        workspace = self._open.pop(path, None)
        if workspace and (workspace.folder is None or (not create and workspace.is_outdated())):
            workspace.close()
            workspace = None
        if workspace is None:
            if create and path.is_relative_to(self.home):
                with suppress(OSError):  # opening the store then names the cause
                    disk.make_private(self.home)
            workspace = Workspace(path, self.home, self.settings, self.detector, create=create)
        self._open[path] = workspace
        if len(self._open) > _OPEN_AT_ONCE:
            self._drop(next(iter(self._open)))
        return workspace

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
                fed |= {agent: workspace.store_id for agent, place in places.items() if place == path}
                is_last = number == len(shares) and not faults
                cursor = replace(batch.cursor, fed=fed) if batch.cursor and is_last else None
                stored += workspace.commit(batch, events, cursor, enrich=self.may_enrich(path))
            except StoreError as error:
                self._drop(path)
                faults[path] = error
            else:
                self.changed |= {path: None} if events else {}
        for fault in faults.values():
            refused = frozenset(agent for agent, place in places.items() if place in faults)
            raise RefusedError(str(fault), refused, stored) from fault
        return batch.tally(stored)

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
            except StoreError as error:
                log.warning("%s", error)
                stores[path] = None
        latest = {cursor.name: cursor for cursor in sorted(found, key=lambda cursor: cursor.turn)}
        for name, cursor in latest.items():
            if any(stores.get(self.place(agent), 0) not in (store, None) for agent, store in cursor.fed.items()):
                latest[name], self._fed[name] = replace(cursor, is_void=True), {}
            else:
                self._fed[name] = cursor.fed
        return latest

    def render(self, as_of: int | None, warnings: Sequence[str] = ()) -> None:
        """Write the files of every changed workspace. An obstacle is logged once, until it goes away."""
        while self.changed:
            path = next(iter(self.changed))
            del self.changed[path]
            now = as_of or 0
            good_until = now + _REFRESH_STEP - now % _REFRESH_STEP
            inputs = self._inputs(path, now)  # first, so that a change during the rendering is noticed
            try:
                if path.parent == self.home / "agents" and path.name in read_aliases(self.home).agents:
                    self._rendered.pop(path, None)  # it has been merged into another
                    self._drop(path)
                    continue
                workspace = self.workspace(path)
                with workspace.in_passing():
                    workspace.read_notes()
                state, obstacles = Files(workspace).render(as_of, warnings)
                if state.snapshot_is_hot:
                    good_until = min(good_until, state.overview.snapshot_at + HOT_FOR)
            except StoreError as error:
                self._drop(path)
                obstacles = [str(error)]
            before = self._rendered.get(path)
            for obstacle in obstacles:
                if before is None or obstacle not in before.obstacles:
                    log.warning("%s", obstacle)
            good_until = now + _RETRY_AFTER if obstacles else good_until
            self._rendered[path] = _Rendered(good_until, inputs + self._outputs(path), obstacles)

    def mark_stale(self, now: int) -> None:
        """Find the files that time has outdated or that something else has touched, without opening a store."""
        for path, rendered in self._rendered.items():
            in_date = 0 < rendered.good_until - now <= _REFRESH_STEP
            if not in_date or rendered.fingerprint != self._inputs(path, now) + self._outputs(path):
                self.changed[path] = None

    def in_use(self) -> list[str]:
        return [str(path) for path in self._rendered]

    def obstacles(self) -> list[str]:
        return [obstacle for rendered in self._rendered.values() for obstacle in rendered.obstacles]

    def _inputs(self, path: Path, now: int) -> list[object]:
        files = [*note_paths(path, now, self.settings.zone), *(path / name for name in self.settings.packet.files)]
        files += compact.sources(path) if self.settings.compact.enabled else []
        files += [file for _, file in guide_paths(path)] if self.settings.notebook.enabled else []
        return [*map(_stamp, files), note_files.stamps(path) if self.settings.notes.enabled else None]

    def _outputs(self, path: Path) -> list[object]:
        files = [path / self.settings.boot_context.path, *[path / compact.NAME] * self.settings.compact.enabled]
        with suppress(OSError):
            files += sorted((path / FOLDER).iterdir())
        return list(map(_stamp, files))

    def _drop(self, path: Path) -> None:
        if workspace := self._open.pop(path, None):
            workspace.close()


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
