"""The names that `agents rename` and `agents merge` have given. No folder moves, so a daemon can run meanwhile."""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from cortexd import disk
from cortexd.model.errors import StoreError

_FILE = "aliases.json"


@dataclass(frozen=True, slots=True)
class Aliases:
    agents: dict[str, str] = field(default_factory=dict)
    """For the folder name of an alias, the agent that it stands for."""
    labels: dict[str, str] = field(default_factory=dict)
    """For an agent, the name to show."""


def read_aliases(home: Path) -> Aliases:
    """Raises StoreError if the file is damaged: going on without it would fork a merged memory."""
    path = home / _FILE
    try:
        status = path.stat()
    except OSError:
        return Aliases()
    return _parse(path, status.st_ino, status.st_mtime_ns, status.st_size)


def save_aliases(home: Path, aliases: Aliases) -> None:
    disk.replace(home / _FILE, json.dumps(asdict(aliases), indent=2).encode(), 0o600)


@lru_cache(maxsize=4)
def _parse(path: Path, *stamp: int) -> Aliases:
    try:
        document = json.loads(path.read_bytes())
        return Aliases(dict(document["agents"]), dict(document["labels"]))
    except (OSError, ValueError, LookupError, TypeError):
        raise StoreError(f"{path} is damaged; mend it, or delete it to undo all renaming") from None
