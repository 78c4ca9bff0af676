"""Which project a folder belongs to, and whether it may be read. The hook imports this, so it stays light."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from cortexd.text.digest import short_digest


@lru_cache(maxsize=1024)
def project_root(cwd: str) -> str:
    """The repository around `cwd`, or else that folder."""
    return str(_repository(Path(cwd)) or os.path.normpath(cwd))


def name_ending(identity: str) -> str:
    """What keeps two agents with the same readable name apart."""
    return f"-{short_digest(identity)[:8]}"


def matches(cwd: str, globs: Sequence[str]) -> bool:
    """Whether a glob covers the folder, its project, or a folder above them. One without a slash is for a name."""
    return bool(cwd and globs) and _matches(cwd, tuple(globs))


@lru_cache(maxsize=1024)
def _matches(cwd: str, globs: tuple[str, ...]) -> bool:
    places = {Path(cwd), Path(os.path.realpath(cwd)), Path(project_root(cwd))}
    folders = {folder for place in places for folder in (place, *place.parents)}
    for glob in (os.path.expanduser(glob).removesuffix("/**").rstrip("/") for glob in globs):
        spellings = {glob, os.path.realpath(glob)} if glob.startswith("/") else {f"*/{glob}"}
        if any(fnmatchcase(str(folder), spelling) for folder in folders for spelling in spellings):
            return True
    return False


def _repository(cwd: Path) -> Path | None:
    try:
        real = Path(os.path.realpath(cwd))
        for folder in (real, *real.parents) if cwd.is_absolute() else ():
            marker = folder / ".git"
            if marker.is_file():
                # A worktree points into its repository's .git/worktrees.
                link = marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
                target = Path(os.path.realpath(folder / link))
                if target.parent.name == "worktrees":
                    return target.parents[2] if target.parents[1].name == ".git" else target.parents[1]
            if marker.exists():
                return folder
    except (OSError, ValueError):
        pass
    return None
