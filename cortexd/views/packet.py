"""The files that the settings add to a briefing."""

import re
from contextlib import suppress
from pathlib import Path

from cortexd import disk
from cortexd.formats.envelopes import cut_own_blocks
from cortexd.formats.notes import OF_AN_ITEM, plain_lines
from cortexd.settings import Settings
from cortexd.text.clean import clean_text

_READ_BYTES = 256 * 1024
_NOT_THEIRS = re.compile(rf"\s*<!--.*-->|- (?:\d\d:\d\d )?{OF_AN_ITEM.pattern}.*")


def read_inside(workspace: Path, name: str) -> bytes:
    """Nothing if the file is missing, or is a link that leads out of the workspace or into the store."""
    path = disk.absolute(workspace / name)
    with suppress(OSError):
        if path.is_relative_to(workspace) and ".cortexd" not in path.relative_to(workspace).parts and path.is_file():
            with path.open("rb") as file:
                return file.read(_READ_BYTES)
    return b""


def read_packet(workspace: Path, settings: Settings) -> dict[str, list[str]]:
    """The lines of each file, without what cortexd wrote: only the store knows what has been forgotten since."""
    own, found = disk.absolute(workspace / settings.boot_context.path), {}
    for name in settings.packet.files:
        text = "" if disk.absolute(workspace / name) == own else plain_lines(read_inside(workspace, name))
        lines = [] if "\0" in text else clean_text(cut_own_blocks(text)).splitlines()
        found[name] = [line for line in lines if line.strip() and not _NOT_THEIRS.fullmatch(line)]
    return found
