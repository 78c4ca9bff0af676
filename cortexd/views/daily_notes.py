"""Reads the timeline from the headings of the workspace's own daily notes."""

import re
from collections.abc import Callable
from datetime import tzinfo
from pathlib import Path

from cortexd.formats.envelopes import cut_own_blocks
from cortexd.model.times import DAY, day, to_datetime
from cortexd.text.decode import decode
from cortexd.text.phrases import shorten
from cortexd.text.prose import FENCE
from cortexd.text.redact import redact

_HEADING = re.compile(r"^ {0,3}(#{1,3})[ \t]+(\S.{0,2000})", re.M)
_CLOCK = re.compile(r"\W{0,2}([01]?\d|2[0-3]):([0-5]\d)\b(?! ?[aApP]\.?[mM])")
_MAX_BYTES = 1024 * 1024
_MAX_ENTRIES = 30


def note_paths(workspace: Path, as_of: int, zone: tzinfo) -> list[Path]:
    days = sorted({day(as_of - ago, zone) for ago in (DAY, DAY // 2, 0)})  # three, if the middle one is short
    return [workspace / "memory" / f"{date}.md" for date in days]


def read_timeline(workspace: Path, as_of: int, zone: tzinfo, is_safe: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Date and heading for the last 24 hours. Yesterday's heading counts unless its time says otherwise.

    One that is not safe is left out, with those below it.
    """
    start = to_datetime(as_of - DAY, zone)
    timeline = []
    for path in note_paths(workspace, as_of, zone):
        try:
            with path.open("rb") as file:
                text = decode(file.read(_MAX_BYTES))
        except OSError:
            continue
        above: dict[int, str] = {}
        for marks, heading in _HEADING.findall(FENCE.sub("", cut_own_blocks("\n".join(text.splitlines())))):
            above = {level: title for level, title in above.items() if level < len(marks)} | {len(marks): heading}
            clock = _CLOCK.match(heading)
            too_old = (
                clock and path.stem == start.date().isoformat() and (int(clock[1]), int(clock[2])) < (start.hour, 0)
            )
            if not too_old and (heading := heading.removeprefix(path.stem).strip(" \t#:-–—")):
                timeline.append((path.stem, heading, "\n\n".join(above.values())))
    return [
        (date, shorten(redact(heading), 160)) for date, heading, whole in timeline[-_MAX_ENTRIES:] if is_safe(whole)
    ]
