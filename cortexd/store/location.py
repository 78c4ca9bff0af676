"""Where a workspace's store is. Once it has one, that stays the place: a store never forks."""

import os
from pathlib import Path

from cortexd.disk import make_private
from cortexd.model.errors import StoreError
from cortexd.text.digest import short_digest

DATABASE = "cortex.db"
SET_ASIDE = "damaged-"
"""With a number, a folder beside the database that holds an earlier one."""


def find_store(workspace: Path, home: Path) -> Path | None:
    return next((folder for folder in _places(workspace, home) if os.path.isfile(folder / DATABASE)), None)


def make_store_folder(workspace: Path, home: Path) -> Path:
    """`.cortexd` in the workspace, or a folder under the home if the workspace is read-only."""
    if os.path.exists(workspace) and not workspace.is_dir():
        raise StoreError(f"the workspace {workspace} is not a folder")
    inside, outside = _places(workspace, home)
    for folder in (workspace, inside):  # either may hide a store
        if os.path.isdir(folder) and not os.access(folder, os.X_OK):
            raise StoreError(f"{folder} cannot be entered: its mode forbids it, or it belongs to another user")
    causes = []
    for folder in (inside, outside):
        try:
            prepare(folder)
        except OSError as error:
            causes.append(f"{folder}: {error.strerror}")
            if not os.path.isdir(workspace):
                break
        else:
            return folder
    raise StoreError(f"cannot make a store: {'; '.join(causes)}")


def set_aside(folder: Path | None) -> list[Path]:
    return sorted(folder.glob(f"{SET_ASIDE}*")) if folder else []


def prepare(folder: Path) -> None:
    make_private(folder)
    folder.chmod(0o700)
    # People push their workspaces to public repositories.
    (folder / ".gitignore").write_text("*\n")


def _places(workspace: Path, home: Path) -> tuple[Path, Path]:
    return workspace / ".cortexd", home / "stores" / short_digest(workspace)
