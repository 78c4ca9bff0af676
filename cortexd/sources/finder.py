"""Turns a file, folder or glob into the transcripts that it stands for now."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cortexd.disk import absolute

_TRANSCRIPT = re.compile(r".*\.(?:jsonl|ndjson)(?:\.reset\.[\w.:-]+)?", re.I | re.S)
_NO_CONVERSATION = re.compile(
    r"/(?:subagents|tool-results|\.cortexd)/|\.trajectory\.jsonl[^/]*$|/\.(?:claude|codex)/history\.jsonl$"
)
_DATABASE = "openclaw-agent.sqlite"
_OPENCLAW_AGENT = re.compile(r"/agents/([^/]+)/sessions/[^/]+$")


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    status: os.stat_result
    named: bool
    """Given by name, and so the default agent's whatever its path or working folder."""

    @property
    def agent(self) -> str:
        in_sessions = None if self.named else _OPENCLAW_AGENT.search(self.path)
        return in_sessions[1] if in_sessions else ""


class Finder:
    def __init__(self, target: str) -> None:
        # Not resolved: a link in the path may come to point elsewhere.
        self.target = os.path.abspath(os.path.expanduser(target))

    def find(self) -> list[Found]:
        """Oldest first. Raises OSError if the target exists but cannot be looked at."""
        target = Path(self.target)
        if target.name == _DATABASE:
            return []
        if target.is_file():
            return [Found(str(absolute(target)), target.stat(), named=True)]
        matches = [self.target] if target.is_dir() else glob.glob(self.target, recursive=True, include_hidden=True)
        found = {}
        for path in (path for match in matches for path in _files(match)):
            if not _NO_CONVERSATION.search(path):
                with suppress(FileNotFoundError):
                    found[path] = Found(path, os.stat(path), named=False)
        return sorted(found.values(), key=lambda file: (file.status.st_mtime_ns, file.path))

    def root(self) -> Path:
        """The deepest existing folder in which something new could appear."""
        target = Path(self.target)
        return absolute(next(folder for folder in (target, *target.parents) if os.path.isdir(folder)))

    def databases(self) -> list[Path]:
        """Those that a newer OpenClaw writes in place of the transcripts that are watched here."""
        base = re.sub(r"(/agents/[^/]+)/sessions.*", r"\1", self.target)
        base = glob.escape(base) if os.path.exists(base) else base
        places = [f"{base}{place}/{_DATABASE}" for place in ("", "/agent", "/*/agent", "/agents/*/agent")]
        found = (path for place in ([base] if base.endswith(_DATABASE) else places) for path in glob.iglob(place))
        return sorted({absolute(path) for path in found})


def _files(match: str) -> Iterator[str]:
    real = absolute(match)
    if real.is_file():
        yield str(real)
    elif real.is_dir() and not os.access(real, os.R_OK | os.X_OK):
        raise PermissionError(13, "Permission denied", match)
    for folder, subfolders, names in os.walk(real):
        subfolders[:] = [name for name in subfolders if name not in (".git", "node_modules")]
        for name in filter(_TRANSCRIPT.fullmatch, names):
            if os.path.isfile(path := os.path.join(folder, name)):
                yield os.path.realpath(path) if os.path.islink(path) else path
