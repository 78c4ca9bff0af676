"""Changes cortexd's block in the user's own files, and nothing else of them.

Those files are edited by people and agents who take no lock. So a file is replaced only if it is still what was
read, and is looked at once more afterwards, through the handle that was opened before.
"""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from cortexd import disk
from cortexd.model.errors import CortexError
from cortexd.text.decode import mend
from cortexd.text.digest import short_digest
from cortexd.views.marked import Marked, MarkerError, plain

LEDGERS = "notebook"
_NEVER_WRITTEN = ("SOUL.md", "USER.md", "AGENTS.md")
_TRIES = 5
_MAX_BYTES = 16 * 1024 * 1024
_LINES_KNOWN = 1000


class Editor:
    """The caller holds the render lock."""

    def __init__(self, workspace: Path, store_folder: Path) -> None:
        self._workspace, self._ledgers = workspace, store_folder / LEDGERS

    def put(self, name: str, lines: list[str], *, title: str | None = None) -> bool:
        """Returns whether the file has changed. A missing one is made only with a `title`. Raises CortexError."""
        try:
            for _ in range(_TRIES):
                if (changed := self._try(name, lines, title)) is not None:
                    return changed
        except MarkerError:
            raise CortexError(f"{self._workspace / name} has broken cortexd markers, and is left as it is") from None
        except UnicodeError:
            raise CortexError(f"{self._workspace / name} is not text, and is left as it is") from None
        except OSError as error:
            raise CortexError(f"cannot update {self._workspace / name}: {error.strerror}") from None
        raise CortexError(f"{self._workspace / name} keeps changing, and is left for later")

    def has_block(self, name: str) -> bool:
        """A broken one counts."""
        try:
            return (path := self._workspace / name).is_file() and Marked.read(path.read_bytes()).inside is not None
        except (OSError, UnicodeError, MarkerError) as error:
            return isinstance(error, MarkerError)

    def own_lines(self, name: str) -> list[str]:
        """Those in a file's block that stand there as they were written."""
        with suppress(OSError, UnicodeError, MarkerError):
            inside = Marked.read((self._workspace / name).read_bytes()).inside or []
            ours = set(disk.read_object(self._ledger(name)).get("lines", []))
            return [mend(line).strip() for line in inside if short_digest(plain(line)) in ours]
        return []

    def _ledger(self, name: str) -> Path:
        return self._ledgers / f"{Path(name).name}.json"

    def _try(self, name: str, lines: list[str], title: str | None) -> bool | None:
        """None if someone else has written in between."""
        path = disk.absolute(self._workspace / name)  # a link stays a link
        if path in (disk.absolute(self._workspace / other) for other in _NEVER_WRITTEN):
            raise CortexError(f"{self._workspace / name} is a link to {path.name}, which cortexd never writes")
        if not path.exists():
            return False if title is None else self._create(name, path, f"# {title}\n".encode(), lines)
        if not stat.S_ISREG((status := path.stat()).st_mode) or status.st_size > _MAX_BYTES:
            raise CortexError(f"{path} is no file, or is too large, and is left as it is")
        with path.open("rb") as file:
            if (data := self._edited(name, before := file.read(), lines)) == before:
                return False
            if not status.st_mode & stat.S_IWUSR:
                raise CortexError(f"{path} is read-only, and is left as it is")
            if not _swap(path, file, before, data):
                return None
            # Whoever had it open has written to the file that was just replaced.
            while (late := _content(file)) != before:
                with path.open("rb") as ours:
                    before, written, data = late, data, self._edited(name, late, lines)
                    if not _swap(path, ours, written, data):
                        break
        return True

    def _create(self, name: str, path: Path, heading: bytes, lines: list[str]) -> bool | None:
        path.parent.mkdir(parents=True, exist_ok=True)
        data = self._edited(name, heading, lines)
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(data)
            return True
        return None

    def _edited(self, name: str, data: bytes, lines: list[str]) -> bytes:
        """The ledger tells our lines from those that others have put into the block. It is written first."""
        marked, ledger = Marked.read(data), self._ledger(name)
        known = disk.read_object(ledger).get("lines", [])
        keys = [short_digest(plain(marked.spelt(line))) for line in lines]
        if not set(known).issuperset(keys):
            known = [*(key for key in known[-_LINES_KNOWN:] if key not in keys), *keys]
            disk.replace(ledger, json.dumps({"lines": known}).encode(), 0o600, durable=True)
        ours = set(known)
        return marked.with_block(lines, lambda line: short_digest(plain(line)) in ours)


def _content(file: BinaryIO) -> bytes:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)


def _swap(path: Path, file: BinaryIO, expected: bytes, data: bytes) -> bool:
    def is_unchanged() -> bool:
        return _content(file) == expected and path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno()))

    return disk.replace(path, data, durable=True, only_if=is_unchanged)
