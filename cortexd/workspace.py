"""One agent's memory on disk: the synchronous pipeline from events to the store."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cortexd.formats import cortex_plugin
from cortexd.model import pulse, times
from cortexd.model.errors import DamagedError, StoreError
from cortexd.model.events import COUNTED, LOSS_OF_CONTEXT, Batch, Cursor, Event, EventType
from cortexd.model.precedence import giving_way
from cortexd.settings import Settings
from cortexd.store import copies, location, note_files
from cortexd.store.backlog import Backlog
from cortexd.store.backups import Backup, Backups, Occasion
from cortexd.store.database import Database
from cortexd.store.derived import CHECKPOINT, OF_A_PROJECT, Derived
from cortexd.store.erasure import Erasure
from cortexd.store.frames import Frames
from cortexd.store.grafting import graft
from cortexd.store.index import Index
from cortexd.store.policies import Policies
from cortexd.store.proofs import Proofs
from cortexd.store.tombstones import Graves
from cortexd.store.vectors import Vectors
from cortexd.views import documents

if TYPE_CHECKING:
    from cortexd.detect.detector import Detector
    from cortexd.memory.memory import Memory

log = logging.getLogger(__name__)

T = TypeVar("T")
MERGED = "merged"
"""The counter that closes a store for good."""
_REBUILD_STEP = 2000
_CLOCK_SLACK = 10 * times.MINUTE


class Workspace:
    def __init__(
        self,
        path: Path,
        folder: Path | None,
        backups: Backups | None,
        settings: Settings,
        detector: Callable[[], "Detector"],
    ) -> None:
        """With no `folder` the store is an empty one in memory. With no `backups` it is itself a copy of one."""
        self.path, self.folder, self.backups, self.settings, self.detector = path, folder, backups, settings, detector
        self._memory: Memory | None = None
        self._version = -1
        self._open()
        try:
            with self.reading():
                is_new = not self.journal.after(0, 1)
            if is_new:
                self.import_plugin_files()
        except BaseException:
            self.close()
            raise

    def commit(
        self,
        batch: Batch,
        events: list[Event],
        cursor: Cursor | None = None,
        *,
        enrich: bool = False,
        is_project: bool = False,
    ) -> int:
        """Store events, their effects and the cursor in one transaction. Returns the new messages' number.

        With `enrich`, live messages join the model's backlog. `is_project` marks this as one project's own memory.
        """
        with self.writing() as memory:
            stored, live = 0, defaultdict(list)
            self._mark_present(events, memory.overview.last_event_at)
            if is_project:
                self.journal.set_counter(OF_A_PROJECT, 1)
            for seq, event in self.journal.append(batch, events):
                memory.apply(seq, event)
                stored += event.type in COUNTED
                if enrich and event.type is EventType.MESSAGE and batch.is_live(event):
                    live[event.session].append(seq)
            for session, positions in live.items():
                self.backlog.add(session, positions[0], positions[-1], times.now())
            if enrich and any(event.type in (*LOSS_OF_CONTEXT, EventType.SNAPSHOT) for event in events):
                self.backlog.hurry()
            if any(event.type in LOSS_OF_CONTEXT for event in events):
                self.proofs.start_afresh()
            if cursor:
                self.journal.save_cursor(cursor)
            return stored

    def rebuild(self) -> int:
        """Derive every item again from the journal, in one transaction. Returns the messages' number."""
        with self.writing(keep_cache=False):
            return self.derive_afresh().overview.messages

    def absorb(self, other: "Workspace") -> int:
        """Take in another store's journal, and close that store for good. Returns how many messages are new."""
        with other.bookkeeping(), self.writing() as memory:
            before, seq = memory.overview.messages, graft(other.connection, self.connection)
            self.derive(memory, seq)
            other.journal.set_counter(MERGED, 1)
            return memory.overview.messages - before

    def derive_afresh(self) -> "Memory":
        """Inside `writing(keep_cache=False)`."""
        seq = self.derived.reset()
        self.index.clear()
        self.journal.set_counter("derivations", self.journal.counter("derivations") + 1)
        memory = self.memory_over(self.derived)
        self.derive(memory, seq)
        return memory

    def derive(self, memory: "Memory", seq: int) -> None:
        """Inside `writing`: apply the events after `seq`."""
        while events := self.journal.after(seq, _REBUILD_STEP):
            for seq, event in giving_way(events):
                memory.apply(seq, event)
            self.derived.save(memory)
            pulse.beat()

    def memory_over(self, derived: Derived) -> "Memory":
        from cortexd.memory.memory import Memory  # a command that only reads does not wait for it

        return Memory(derived, derived.overview(), self.detector(), self.settings)

    def read_notes(self) -> bool:
        """Take in what has changed in the agent's own notes. Returns whether anything has."""
        if not self.settings.notes.enabled:
            return False
        current = note_files.stamps(self.path)
        with self.reading():
            if current == self._note_files.stamps():
                return False
        with self.writing() as memory:
            events = self._note_files.read_changes(self.path, current, self.settings.zone, times.now())
            for seq, event in self.journal.append(Batch("notes", ""), events):
                memory.apply(seq, event)
        return bool(events)

    def update_index(self) -> None:
        """Every write does this too, so it is needed only for a store of an earlier format."""
        with self.reading():
            is_behind = self.index.is_behind()
        # Rows of an earlier layout lack their labels, and are still found by their words.
        if is_behind and not self._database.is_read_only():
            with self._database.transaction(write=True, dispensable=True):
                self.index.catch_up(self.detector().tokenizer)

    def mark_erased(self) -> None:
        """Inside a transaction that erased text. `sweep` must follow, after a crash too."""
        self.journal.set_counter("erasures", self.journal.counter("erasures") + 1)

    def needs_sweep(self) -> bool:
        with self.reading():
            return self.journal.counter("erasures") != self.journal.counter("swept")

    def sweep(self) -> None:
        """Remove erased text from the index's segments, the file's free pages and the WAL."""
        with self.bookkeeping():
            erasures = self.journal.counter("erasures")
            self.index.purge()
        self._database.rewrite()
        with self.bookkeeping():
            self.journal.set_counter("swept", erasures)

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._database.transaction(write=False):
            yield

    @contextmanager
    def bookkeeping(self) -> Iterator[None]:
        """A transaction that writes, but not to memory."""
        self.restore_if_deleted()
        with self._database.transaction(write=True):
            yield

    @contextmanager
    def in_passing(self) -> Iterator[None]:
        """Gives up quietly if the store is busy or read-only."""
        with self._database.impatient(), suppress(StoreError):
            yield

    def jot(self, write: Callable[[], T]) -> T | None:
        """A small write at prompt time. None if the store is busy or read-only."""
        with self.in_passing(), self._database.transaction(write=True, dispensable=True):
            return write()
        return None

    @contextmanager
    def writing(self, *, keep_cache: bool = True) -> Iterator["Memory"]:
        """Without `keep_cache`, the caller changes the derived tables itself and leaves the yielded memory alone."""
        self.restore_if_deleted()
        detector = self.detector()
        # Until the commit has succeeded, memory is ahead of the store and must not be used again.
        memory, self._memory = self._memory, None
        with self._database.transaction(write=True):
            if self.journal.counter(MERGED):
                raise StoreError(f"{self.path} has been merged into another memory")
            # Another connection's proofs and vectors leave memory as it is, so only these writes are counted.
            version = self.journal.counter("writes") + 1
            self.journal.set_counter("writes", version)
            if memory is None or version != self._version + 1:
                memory = self.memory_over(self.derived)
            yield memory
            if keep_cache:
                self.derived.save(memory)
            self.index.catch_up(detector.tokenizer)
        self._memory, self._version = memory if keep_cache else None, version
        if self.restore_if_deleted():
            raise StoreError(f"the store of {self.path} was replaced just now; try again")

    @property
    def identity(self) -> tuple[str, int]:
        """The path and the inode of the file that is open."""
        return str(self._database.path), self._database.inode

    def is_outdated(self) -> bool:
        """Whether another file has taken the place of the one that is open."""
        return self._database.is_unlinked() and bool(self.folder and os.path.exists(self.folder / location.DATABASE))

    def back_up(self, occasion: Occasion) -> Backup:
        assert self.folder and self.backups
        return self.backups.make(self.folder / location.DATABASE, occasion, times.today(self.settings.zone))

    def work_on_a_copy(self) -> None:
        """From here on nothing reaches the store."""
        self._database.work_on_a_copy()
        self._attach()

    def close(self) -> None:
        self._database.close()

    def restore_if_deleted(self) -> bool:
        """Go on in the file that is now at the store's place. Returns whether that is another store."""
        if self.folder is None or not self._database.is_unlinked():
            return False
        with suppress(StoreError), self.reading():
            if self.journal.counter(MERGED):
                return False
        with copies.translated(self.folder):
            location.prepare(self.folder)
        if self._database.put_back():
            log.warning("%s was deleted while in use and is restored", self._database.path)
        old, before = self._database, self.store_id
        self._open()
        old.close()
        return self.store_id != before

    def import_plugin_files(self) -> None:
        events = []
        for name in cortex_plugin.LISTS:
            try:
                data = (self.path / documents.FOLDER / f"{name}.json").read_bytes()
            except OSError:
                continue
            events += cortex_plugin.read_plugin_file(name, data, times.now())
        if events:
            self.commit(Batch("import", ""), events)

    def _mark_present(self, events: list[Event], latest: int) -> None:
        """The journal keeps the mark, so that a rebuild does not depend on the clock."""
        latest, now = max(latest, self.journal.counter("ahead")), times.now()
        if latest > now + _CLOCK_SLACK:
            self.journal.set_counter("ahead", latest)
            for event in events:
                event.is_present = abs(event.at - now) < _CLOCK_SLACK

    def _before_migration(self, found: int) -> None:
        if self.backups and found:
            self.back_up(Occasion.UPGRADE)
        elif self.backups and self.folder and self.backups.all():
            raise DamagedError(self.folder / location.DATABASE, "it is empty")

    def _open(self) -> None:
        self._database = Database(self.folder and self.folder / location.DATABASE, self._before_migration)
        self._attach()

    def _attach(self) -> None:
        connection = self.connection = self._database.connection
        self.graves = Graves(connection)
        self.derived, self.checkpoint = Derived(connection), Derived(connection, CHECKPOINT)
        self.journal, self.backlog, self.erasure = self.derived.journal, Backlog(connection), Erasure(connection)
        self.index, self.vectors, self.proofs = Index(connection), Vectors(connection), Proofs(connection)
        self.frames, self.policies = Frames(connection), Policies(connection, self.folder)
        self._note_files = note_files.NoteFiles(connection)
        with self.reading():
            self.store_id = self.journal.counter("store")
        self._memory = None
