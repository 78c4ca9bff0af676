"""The one writer of workspace files. It replaces only what cortexd made, or the Cortex plugin before it."""

import json
import os
from pathlib import Path

from cortexd import disk
from cortexd.formats.cortex_plugin import is_plugin_document
from cortexd.text.decode import decode
from cortexd.text.redact import redact
from cortexd.views.lines import BEGIN

_OUR_MARK = "<!-- cortexd:begin"
_PLUGIN_BRIEFING = "# Context Briefing"
_PLUGIN_HEADINGS = ("# Narrative", "# Hot Snapshot")
_GATEWAY_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", ".openclaw")


class Writer:
    def __init__(self, workspace: Path, store_folder: Path) -> None:
        self._workspace = workspace
        self._ledger = store_folder / "written.txt"
        self._attic = store_folder / "replaced"
        self.stamps: dict[str, object] = {}
        """Of each file at the moment when it was known to be right."""

    def write(self, files: dict[str, str], *, imported: bool) -> list[str]:
        """Bring `files` up to date, and return what stood in the way. The caller holds the render lock."""
        if obstacles := self.hindrances():
            return obstacles
        for name, text in files.items():
            path = self._workspace / name
            try:
                if not self._write(name, text.encode(), imported):
                    obstacles.append(f"{path} was not written by cortexd and is left as it is")
            except OSError as error:
                obstacles.append(f"cannot write the files in {self._workspace}: {error.strerror}")
        return list(dict.fromkeys(obstacles))

    def hindrances(self) -> list[str]:
        """Why no file at all may be written."""
        reason = (
            f"{self._workspace} still awaits OpenClaw's onboarding, which any file of ours would cancel;"
            " memory is kept, and the files follow once onboarding is done"
        )
        return [reason] * self._awaits_onboarding()

    def has_written(self, name: str) -> bool:
        return name in self._made() and self._holds_ours(name)

    def remove_others(self, names: set[str]) -> None:
        """Remove what cortexd once made and no longer keeps current, since it may hold what has been erased."""
        for name in filter(self._holds_ours, set(self._made()) - names):
            disk.absolute(self._workspace / name).unlink()

    def _made(self) -> list[str]:
        return self._ledger.read_text(encoding="utf-8").splitlines() if self._ledger.exists() else []

    def _holds_ours(self, name: str) -> bool:
        path = self._workspace / name
        return path.is_file() and (not (data := path.read_bytes()) or _is_ours(decode(data)))

    def _write(self, name: str, data: bytes, imported: bool) -> bool:
        path = disk.absolute(self._workspace / name)  # a link that the user made stays a link
        if path.exists() and not path.is_file():
            return False
        stamp = disk.stamp(path)
        existing = path.read_bytes() if stamp else b""
        if stamp:
            self.stamps[str(path)] = stamp
        if existing == data and stamp:
            return True
        made = self._made()
        if existing.strip(b"\0 \r\n") and not _is_ours(decode(existing)):
            if not _is_replaceable(path, existing, name in made, imported):
                return False
            disk.replace(self._attic / path.name, redact(decode(existing)).encode())
        disk.replace(path, data)
        self.stamps[str(path)] = disk.stamp(path)
        if name not in made:
            disk.replace(self._ledger, "\n".join([*made, name]).encode())
        return True

    def _awaits_onboarding(self) -> bool:
        """The gateway takes a `memory/` folder for the end of onboarding, and deletes its script unseen."""
        try:
            script = decode((self._workspace / "BOOTSTRAP.md").read_bytes())
        except OSError:
            return False
        if (self._workspace / "memory").exists() or _is_ours(script) or script.startswith(_PLUGIN_BRIEFING):
            return False
        beside_it = any(os.path.lexists(self._workspace / name) for name in _GATEWAY_FILES)
        return beside_it or "# BOOTSTRAP.md" in script[:500]


def _is_ours(text: str) -> bool:
    return text.lstrip().startswith(_OUR_MARK) or '"generator": "cortexd"' in text[:100]


def _is_replaceable(path: Path, existing: bytes, made_by_us: bool, imported: bool) -> bool:
    """Whether a file without our mark is the plugin's, or a generated one that was damaged."""
    text = decode(existing)
    if path.suffix != ".json":
        if not made_by_us:
            return text.startswith(_PLUGIN_BRIEFING) or (imported and text.startswith(_PLUGIN_HEADINGS))
        is_binary = "\0" in text or existing.decode("utf-8", "replace").count("\ufffd") > len(text) / 5
        return is_binary or BEGIN.startswith(text) or "cortexd:end" in text
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return made_by_us
    is_reformatted = isinstance(document, dict) and document.get("generator") == "cortexd"
    return is_reformatted or is_plugin_document(document, path.stem) or (made_by_us and not document)
