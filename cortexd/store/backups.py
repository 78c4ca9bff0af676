"""A store's backups under the home. They are numbered, since a clock that jumps would put dates out of order."""

import os
import re
import shutil
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from cortexd import disk
from cortexd.model.errors import StoreError
from cortexd.store import copies
from cortexd.text.digest import short_digest

FOLDER = "backups"
KEPT = 7
"""Of each kind but MANUAL."""
NO_BACKUP = "has no backup of today"
_WAIT_SECONDS = 600


class Occasion(StrEnum):
    DAILY = "daily"
    MANUAL = "manual"
    UPGRADE = "before-upgrade"
    REPLACED = "before-restore"
    RESTORED = "after-restore"
    MERGED = "after-merge"


_NAME = re.compile(rf"(\d+)-(\d{{4}}-\d\d-\d\d)-({'|'.join(Occasion)})\.db")


class Backup(NamedTuple):
    number: int
    day: str
    occasion: Occasion
    path: Path


class Backups:
    """Every method that writes may raise StoreError."""

    def __init__(self, home: Path, workspace: Path) -> None:
        self._home = home
        is_ours = workspace != home and workspace.is_relative_to(home)
        name = workspace.relative_to(home) if is_ours else f"{workspace.name[:40]}-{short_digest(workspace)}"
        self.folder = home / FOLDER / name

    def all(self) -> list[Backup]:
        """Newest first."""
        with suppress(OSError):
            named = filter(None, map(_NAME.fullmatch, os.listdir(self.folder)))
            return sorted((Backup(int(m[1]), m[2], Occasion(m[3]), self.folder / m[0]) for m in named), reverse=True)
        return []

    def make(self, database: Path, occasion: Occasion, day: str) -> Backup:
        """Older ones go only once this one is known to be sound."""
        with copies.translated(self.folder), self.lock():
            copies.copy(database, unfinished := self.folder / "unfinished")
            earlier = self.all()
            number = earlier[0].number + 1 if earlier else 1
            path = unfinished.replace(self.folder / f"{number:04}-{day}-{occasion}.db")
            disk.sync(self.folder)
            for old in [one for one in earlier if one.occasion is occasion is not Occasion.MANUAL][KEPT - 1 :]:
                copies.remove(old.path)
        return Backup(number, day, occasion, path)

    def is_due(self, database: Path, day: str) -> bool:
        """Once a day, unless nothing has been written: seven copies of one state would push out the earlier ones."""
        daily = [backup for backup in self.all() if backup.occasion is Occasion.DAILY]
        if any(backup.day == day for backup in daily):
            return False
        with suppress(IndexError, StoreError):
            return any(
                copies.counter_in(daily[0].path, n) != copies.counter_in(database, n) for n in ("store", "writes")
            )
        return True

    def lock(self) -> FileLock:
        for folder in (self._home, self._home / FOLDER, self.folder):
            disk.make_private(folder)
        # The home may be a workspace, and people push those to public repositories.
        if not (ignore := self._home / FOLDER / ".gitignore").exists():
            disk.replace(ignore, b"*\n")
        return FileLock(self.folder / "lock", timeout=_WAIT_SECONDS)

    def discard(self) -> None:
        with copies.translated(self.folder), suppress(FileNotFoundError):
            shutil.rmtree(self.folder)
