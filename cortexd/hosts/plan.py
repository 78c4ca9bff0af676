"""What an install or an uninstall would change, held in memory until it is shown and agreed to.

The ledger, `installed.json` in the home, has each host's steps, and the backup of each file as it was before the first.
"""

import json
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

from cortexd import disk
from cortexd.hosts.document import Document, Step
from cortexd.model.errors import CortexError
from cortexd.model.hosts import Host
from cortexd.text.digest import short_digest

SHARED = "shared"
"""Owns the steps that go with the last host."""
_LEDGER = "installed.json"


def installed_hosts(home: Path) -> dict[Host, Path]:
    """Each with the folder in which it keeps its own files."""
    folders = disk.read_object(home / _LEDGER).get("folders", {})
    return {host: Path(folders[host]) for host in Host if host in folders}


def own_command() -> list[str]:
    """By absolute path, since a host's PATH is not the shell's. -P keeps a project's files from being imported."""
    script = Path(sysconfig.get_path("scripts")) / "cortexd"
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "cortexd"]


class Plan:
    def __init__(self, home: Path, config: Path) -> None:
        self.home, ledger = home, disk.read_object(home / _LEDGER)
        self.has_ledger = bool(ledger)
        self.steps: dict[str, list[Step]] = ledger.get("steps", {})
        self.folders: dict[str, str] = ledger.get("folders", {})
        """Where each installed host keeps its own files."""
        self._originals: dict[str, str | None] = ledger.get("originals", {})
        self._documents: dict[Path, Document] = {}
        self._files: dict[Path, bytes | None] = {}
        self._is_adding = False
        self.notes: list[str] = []
        """What the person should know beforehand."""
        self.to_do: list[str] = []
        """What is left for them to do."""
        self.settings = self.document(config)

    @property
    def installed(self) -> list[Host]:
        return [host for host in Host if host in self.folders]

    def document(self, path: Path) -> Document:
        path = disk.absolute(path)
        return self._documents.get(path) or self._documents.setdefault(path, Document(path))

    def record(self, owner: str, steps: list[Step]) -> None:
        self.steps.setdefault(owner, []).extend(steps)
        self._is_adding = True

    def take_back(self, owner: str) -> None:
        for step in reversed(self.steps.pop(owner, [])):
            self.document(Path(step["file"])).undo(step)

    def put(self, path: Path, data: bytes | None) -> None:
        """A file that is cortexd's own. None removes it."""
        if (path.read_bytes() if path.exists() else None) != data:
            self._files[path] = data

    def describe(self) -> Iterator[str]:
        for document in self._documents.values():
            if changes := document.changes():
                yield f"{'Create' if document.before is None else 'Change'} {document.path}"
                yield from (f"  {line}" for line in changes)
                if document.loses_comments:
                    yield "  It is rewritten as plain JSON; its comments stay in the backup."
        for path, data in self._files.items():
            yield f"{'Remove' if data is None else 'Write'} {path}"

    def carry_out(self) -> list[Path]:
        """Returns the backups. Raises CortexError and OSError."""
        changed = [document for document in self._documents.values() if document.changes()]
        for document in changed:
            if Document(document.path).before != document.before:
                raise CortexError(f"{document.path} has been changed meanwhile; nothing was changed, so try again")
        disk.make_private(self.home)
        backups = {document.path: self._back_up(document) for document in changed}
        # If this is cut short, the ledger must hold every step that may stand.
        if self._is_adding:
            self._save_ledger()
        for path, data in self._files.items():
            _write(path, data)
        for document in changed:
            original = self._original(document)
            is_as_it_was = document.says_the_same_as(original) and (original or not self._originals[str(document.path)])
            _write(document.path, original if is_as_it_was else document.render())
        self._save_ledger()
        return list(filter(None, backups.values()))

    def _back_up(self, document: Document) -> Path | None:
        backup = None
        if document.before is not None:
            stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{short_digest(document.path, document.before)[:4]}"
            name = f"{stamp}-{document.path.name}"
            disk.replace(backup := self.home / "install-backups" / name, document.before, 0o600)
        self._originals.setdefault(str(document.path), str(backup) if backup else None)
        return backup

    def _original(self, document: Document) -> bytes | None:
        backup = self._originals[str(document.path)]
        return Path(backup).read_bytes() if backup and Path(backup).exists() else None

    def _save_ledger(self) -> None:
        ledger = {"folders": self.folders, "steps": self.steps, "originals": self._originals}
        _write(self.home / _LEDGER, json.dumps(ledger, indent=2, default=str).encode() if self.folders else None)


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    else:
        disk.replace(path, data, 0o600)
