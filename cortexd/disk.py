"""Where cortexd's own files are, and the one way it replaces a file."""

import json
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs


def shipped(name: str) -> Path:
    """A data folder: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "data" / name
    return installed if installed.is_dir() else package.parent / name


@cache
def shipped_model(name: str) -> dict[str, Any]:
    """Its many weights have few values, and each of those is kept once."""
    text = (shipped("patterns") / name).read_bytes()
    return dict(json.loads(text, parse_float=cache(float), parse_int=cache(int)))


def home() -> Path:
    return absolute(os.environ.get("CORTEXD_HOME") or platformdirs.user_data_path("cortexd"))


def absolute(path: str | os.PathLike[str]) -> Path:
    # Unlike their pathlib twins, these two do not raise on an unknown user or a loop of links.
    return Path(os.path.realpath(os.path.expanduser(path)))


def make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    """Changes when the file does. None if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def sync(folder: Path) -> None:
    """Have the names in a folder outlast a power cut, where the file system can do that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_object(path: Path) -> dict[str, Any]:
    """One of cortexd's own small JSON files; empty if it is missing or damaged."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def replace(
    path: Path, data: bytes, mode: int = 0o666, *, durable: bool = False, only_if: Callable[[], bool] = lambda: True
) -> bool:
    """Write so that a reader sees the old file or the new one. An existing file keeps its mode and its owner.

    The caller must be cortexd's only writer of `path`: the fixed temporary name is what keeps a killed
    process from leaving litter behind. `durable` is for what could not be made again after a power cut.
    `only_if` is asked at the last moment, and its answer is returned.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.cortexd-tmp")
    temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                status = path.stat()
                with suppress(OSError):
                    os.chown(temporary, status.st_uid, status.st_gid)
                temporary.chmod(stat.S_IMODE(status.st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if is_wanted := only_if():
            temporary.replace(path)
            if durable:
                sync(path.parent)
        return is_wanted
    finally:
        temporary.unlink(missing_ok=True)
