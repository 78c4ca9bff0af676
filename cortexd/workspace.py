"""One agent's memory on disk: the synchronous pipeline from events to store to files."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from cortexd.detect.detector import Detector
from cortexd.formats import cortex_plugin
from cortexd.memory.memory import Memory
from cortexd.model import times
from cortexd.model.errors import StoreError
from cortexd.model.events import LOSS_OF_CONTEXT, Batch, Cursor, Event, EventType
from cortexd.settings import Settings
from cortexd.store import location
from cortexd.store.backlog import Backlog
from cortexd.store.database import Database
from cortexd.store.derived import Derived
from cortexd.views import documents
from cortexd.views.daily_notes import read_timeline
from cortexd.views.state import State, read_state
from cortexd.views.writer import Writer

log = logging.getLogger(__name__)

_REBUILD_STEP = 2000
_RENDER_LOCK_SECONDS = 10


class Workspace:
    def __init__(
        self, path: Path, home: Path, settings: Settings, detector: Callable[[], Detector], *, create: bool
    ) -> None:
        """Without `create`, a workspace that has no store is only looked at, through one in memory."""
        self.path, self._settings, self._detector = path, settings, detector
        self.folder = location.find_store(path, home) or (location.make_store_folder(path, home) if create else None)
        self._memory: Memory | None = None
        self._version = -1
        self._open()
        try:
            if not self.journal.after(0, 1):
                self._import_plugin_files()
        except BaseException:
            self.close()
            raise

    def commit(self, batch: Batch, events: list[Event], cursor: Cursor | None = None, *, enrich: bool = False) -> int:
        """Store events, their effects and the cursor in one transaction. Returns the new messages' number.

        With `enrich`, live messages join the model's backlog.
        """
        with self.writing() as memory:
            before, live = memory.overview.messages, defaultdict(list)
            for seq, event in self.journal.append(batch, events):
                memory.apply(seq, event)
                if enrich and event.type is EventType.MESSAGE and batch.is_live(event):
                    live[event.session].append(seq)
            for session, positions in live.items():
                self.backlog.add(session, positions[0], positions[-1], times.now())
            if enrich and any(event.type in (*LOSS_OF_CONTEXT, EventType.SNAPSHOT) for event in events):
                self.backlog.hurry()
            if cursor:
                self.journal.save_cursor(cursor)
            return memory.overview.messages - before

    def rebuild(self) -> int:
        """Derive every item again from the journal, in one transaction. Returns the messages' number."""
        with self.writing(afresh=True) as memory:
            seq = 0
            while events := self.journal.after(seq, _REBUILD_STEP):
                for seq, event in events:
                    memory.apply(seq, event)
                self.derived.save(memory)
            return memory.overview.messages

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._database.transaction(write=False):
            yield

    @contextmanager
    def bookkeeping(self) -> Iterator[None]:
        """A transaction that writes, but not to memory."""
        self._restore_if_deleted()
        with self._database.transaction(write=True):
            yield

    @contextmanager
    def writing(self, *, afresh: bool = False) -> Iterator[Memory]:
        self._restore_if_deleted()
        detector = self._detector()
        # Until the commit has succeeded, memory is ahead of the store and must not be used again.
        memory, self._memory = self._memory, None
        with self._database.transaction(write=True):
            if afresh:
                self.derived.clear()
            version = self._database.version()
            if memory is None or afresh or version != self._version:
                memory = Memory(self.derived, self.derived.overview(), detector, self._settings)
            yield memory
            self.derived.save(memory)
        self._memory, self._version = memory, version

    def state(self, as_of: int | None, warnings: Sequence[str] = ()) -> State:
        """With no `as_of`, as of the newest event."""
        with self.reading():
            overview = self.derived.overview()
            as_of = as_of or overview.last_event_at or times.now()
            timeline = read_timeline(self.path, as_of, self._settings.zone)
            return read_state(self.derived, self._settings, as_of, list(warnings), timeline)

    def render(self, as_of: int | None, warnings: Sequence[str] = ()) -> tuple[State, list[str]]:
        """Write the files from committed state. Returns that state and what stood in the way."""
        assert self.folder is not None
        self._restore_if_deleted()
        try:
            with FileLock(self.folder / "render.lock", timeout=_RENDER_LOCK_SECONDS):
                # Entries that the plugin wrote since our first start would otherwise be overwritten.
                self._import_plugin_files()
                state = self.state(as_of, warnings)
                files = documents.render_files(state, self._settings)
                return state, Writer(self.path, self.folder).write(files, imported=self.journal.has_imports())
        except OSError as error:
            raise StoreError(f"cannot write the files in {self.path}: {error.strerror or error}") from error

    def verify(self) -> None:
        self._database.verify()

    def close(self) -> None:
        self._database.close()

    def _open(self) -> None:
        self._database = Database(self.folder and self.folder / location.DATABASE)
        self.derived = Derived(self._database.connection)
        self.journal, self.backlog = self.derived.journal, Backlog(self._database.connection)
        with self.reading():
            self.store_id = self.journal.store_id()
        self._memory = None

    def _restore_if_deleted(self) -> None:
        if self.folder is None or not self._database.is_unlinked():
            return
        target = self.folder / location.DATABASE
        try:
            if not target.exists():
                log.warning("%s was deleted while in use and is restored; stop cortexd first to start afresh", target)
                location.prepare(self.folder)
                for leftover in ("-wal", "-shm"):
                    Path(f"{target}{leftover}").unlink(missing_ok=True)
                self._database.copy_to(target)
        except OSError as error:
            raise StoreError(f"cannot restore {target}: {error.strerror}") from error
        self._database.close()
        self._open()

    def _import_plugin_files(self) -> None:
        events = []
        for name in cortex_plugin.LISTS:
            try:
                data = (self.path / documents.FOLDER / f"{name}.json").read_bytes()
            except OSError:
                continue
            events += cortex_plugin.read_plugin_file(name, data, times.now())
        if events:
            self.commit(Batch("import", ""), events)
