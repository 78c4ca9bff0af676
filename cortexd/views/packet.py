"""The files that the settings add to a briefing."""

import re
from contextlib import suppress
from pathlib import Path

from cortexd import disk
from cortexd.settings import Settings
from cortexd.text.clean import clean_text
from cortexd.text.decode import decode

_READ_BYTES = 256 * 1024
_COMMENT_LINE = re.compile(r"\s*<!--.*-->\s*")


def read_inside(workspace: Path, name: str) -> bytes:
    """Nothing if the file is missing, or is a link that leads out of the workspace or into the store."""
    path = disk.absolute(workspace / name)
    with suppress(OSError):
        if path.is_relative_to(workspace) and ".cortexd" not in path.relative_to(workspace).parts and path.is_file():
            with path.open("rb") as file:
                return file.read(_READ_BYTES)
    return b""


def read_packet(workspace: Path, settings: Settings) -> dict[str, list[str]]:
    """The lines of each file. The briefing is never a part of itself."""
    own, found = disk.absolute(workspace / settings.boot_context.path), {}
    for name in settings.packet.files:
        text = "" if disk.absolute(workspace / name) == own else decode(read_inside(workspace, name))
        lines = [] if "\0" in text else clean_text(text).splitlines()
        found[name] = [line for line in lines if line.strip() and not _COMMENT_LINE.fullmatch(line)]
    return found
