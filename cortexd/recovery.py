"""Opens a workspace's store, and puts a backup in its place if it is damaged or gone, or if the user says so.

The new store is made ready beside the old one and then takes its name, so a crash leaves one or the other. It has a
new id. That voids every cursor which fed the old one, and so the sources are read again.
"""

import logging
import os
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from cortexd import aging, disk
from cortexd.model import times
from cortexd.model.errors import CortexError, DamagedError, StoreError
from cortexd.settings import Settings
from cortexd.store import copies, location, salvage
from cortexd.store.backups import Backups, Occasion
from cortexd.store.database import door
from cortexd.store.tombstones import Tombstone, read_tombstones, save_tombstones
from cortexd.workspace import Workspace

if TYPE_CHECKING:
    from cortexd.detect.detector import Detector

log = logging.getLogger(__name__)

_WAIT_SECONDS = 60


class Restored(NamedTuple):
    backup: Path | None
    replaced: Path | None
    """Where the store that was there is kept."""


class Recovery:
    """Every method may raise StoreError."""

    def __init__(self, path: Path, home: Path, settings: Settings, detector: Callable[[], "Detector"]) -> None:
        self._path, self._home, self._settings, self._detector = path, home, settings, detector
        self._backups = Backups(home, path)

    def open(self, *, create: bool) -> Workspace:
        """Without `create`, a workspace that has no store is only looked at, through one in memory."""
        folder = location.find_store(self._path, self._home)
        if folder is None and self._backups.all():
            if not create:
                raise StoreError(
                    f"the store of {self._path} has vanished; `cortexd backup restore` brings it back,"
                    f" or delete {self._backups.folder} to start afresh"
                )
            self.mend()
        elif folder is None and create and self._backups.folder.exists():
            save_tombstones(self._backups, [], afresh=True)
        folder = self._folder() if create else folder
        return Workspace(self._path, folder, self._backups, self._settings, self._detector)

    def mend(self) -> Restored | None:
        """If the store is indeed damaged or gone."""
        with self._alone() as database:
            try:
                if database.exists():
                    copies.check(database)
                    return None
                cause = f"the store of {self._path} has vanished"
            except DamagedError as error:
                cause = error.finding
            with self._staging(database) as staged:
                used = self._copy_latest(staged)
                try:
                    self._prepare(staged, database, with_journal=True)
                except Exception:  # what was read of a damaged file can be wrong in any way
                    self._copy_latest(staged)
                    self._prepare(staged, None)
                aside = self._swap(staged, database, keep=True)
        kept = f"; it is set aside in {aside}" if aside else ""
        log.warning("%s%s; memory is recovered from %sthe sources", cause, kept, f"{used} and " if used else "")
        return Restored(used, aside)

    def restore(self, name: str) -> Restored:
        """Go back to the backup with that number or path. With no name, mend the store or else take the newest."""
        if not name and (self._backups.all() or location.find_store(self._path, self._home)) and (done := self.mend()):
            return done
        backup = self._named(name)
        with self._alone() as database, self._staging(database) as staged, ExitStack() as stack:
            try:
                copies.copy(backup, staged)
            except DamagedError as error:
                raise StoreError(f"{error.finding}; nothing was changed") from None
            kept = None
            with suppress(DamagedError):
                if database.exists():
                    # Writers wait here, so that all which they have acknowledged is in the copy.
                    with copies.translated(database):
                        stack.enter_context(closing(copies.connect(database, write=True))).execute("begin immediate")
                    kept = self._backups.make(database, Occasion.REPLACED, times.today(self._settings.zone)).path
            self._prepare(staged, database)
            return Restored(backup, self._swap(staged, database, keep=kept is None) or kept)

    def _named(self, name: str) -> Path:
        for backup in self._backups.all():
            is_chosen = (
                backup.occasion not in (Occasion.REPLACED, Occasion.RESTORED)
                if not name
                else name.lstrip("0") == str(backup.number)
            )
            if is_chosen or name == backup.path.name:
                return backup.path
        if not name:
            raise CortexError(f"{self._path} has no backup")
        if not os.path.isfile(file := disk.absolute(name)):
            raise CortexError(f"there is no backup {name!r}; `cortexd backup list` shows them")
        return file

    def _folder(self) -> Path:
        return location.find_store(self._path, self._home) or location.make_store_folder(self._path, self._home)

    @contextmanager
    def _alone(self) -> Iterator[Path]:
        folder = self._folder()
        with copies.translated(folder), FileLock(folder / "restore.lock", timeout=_WAIT_SECONDS):
            yield folder / location.DATABASE

    @contextmanager
    def _staging(self, database: Path) -> Iterator[Path]:
        folder = database.with_name("restoring")
        disk.make_private(folder)
        try:
            yield folder / location.DATABASE
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _copy_latest(self, staged: Path) -> Path | None:
        copies.remove(staged)
        for backup in self._backups.all():
            try:
                copies.copy(backup.path, staged)
            except DamagedError as error:
                log.warning("%s; an earlier backup is tried", error.finding)
            else:
                return backup.path
        return None

    def _prepare(self, staged: Path, old: Path | None, *, with_journal: bool = False) -> None:
        with closing(Workspace(self._path, staged.parent, None, self._settings, self._detector)) as workspace:
            with workspace.bookkeeping():
                head = workspace.journal.head()
                workspace.journal.set_counter("store", secrets.randbits(50))
                with suppress(sqlite3.DatabaseError):
                    if old and old.exists():
                        with closing(copies.connect(old)) as source:
                            if with_journal:
                                salvage.take_journal(source, workspace.connection)
                            salvage.take_numbers(source, workspace.connection)
            _take_up(workspace, head, read_tombstones(self._backups))
            with workspace.bookkeeping():
                workspace.mark_erased()  # so that no file or kept briefing goes on telling of the old store
        with closing(copies.connect(staged, write=True)) as db:
            db.execute("pragma journal_mode = wal")

    def _swap(self, staged: Path, database: Path, *, keep: bool) -> Path | None:
        """Returns the folder in which the old file is kept."""
        aside = None
        with door(database):
            if keep and database.exists():
                names = (database.with_name(f"{location.SET_ASIDE}{number}") for number in count(1))
                disk.make_private(aside := next(name for name in names if not name.exists()))
                try:
                    os.link(database, aside / database.name)
                except OSError:
                    shutil.copy2(database, aside)
            for side in (Path(f"{database}{ending}") for ending in copies.SIDE_FILES):
                with suppress(FileNotFoundError):
                    side.replace(aside / side.name) if aside else side.unlink()
            staged.replace(database)
            disk.sync(database.parent)
        try:
            # Else the next recovery would go back to the state that this one left behind.
            self._backups.make(database, Occasion.RESTORED, times.today(self._settings.zone))
        except CortexError as error:
            log.warning("the restored store has no backup of its own yet: %s", error)
        return aside


def _take_up(store: Workspace, head: int, tombstones: list[Tombstone]) -> None:
    """For a restored backup: derive what has been added after `head`, and forget again what it still holds."""
    with store.reading():
        owed = [tombstone for tombstone in tombstones if not store.graves.bears(tombstone)]
    if not owed:
        with store.writing() as memory:
            store.derive(memory, head)
        return
    with store.writing(keep_cache=False):
        for tombstone in owed:
            # Its items may have outlived their messages by then, and would else be made from them again.
            while aged := [entry for entry in aging.next_events(store) if entry[0] <= tombstone.aged_upto]:
                aging.age_out(store, aged)
            store.frames.drop(tombstone.items, store.graves.do_again(tombstone))
            store.policies.drop(store.policies.all() if tombstone.everything else [])
        store.vectors.drop(None)
        store.derive_afresh()
        store.journal.set_counter("forgets", store.journal.counter("forgets") + len(owed))
    store.sweep()
