"""Tells, without opening a store, whose files time has outdated or something else has touched."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cortexd import disk
from cortexd.model.pace import Pace
from cortexd.model.times import MINUTE
from cortexd.settings import Settings
from cortexd.store import note_files
from cortexd.views import compact
from cortexd.views.daily_notes import note_paths
from cortexd.views.guides import guide_paths

log = logging.getLogger(__name__)

# Every time zone's full hour falls on one of these steps.
_STEP = 15 * MINUTE
_RETRIES = Pace(1 / 400, 2, 30)
"""An obstacle may stay for months."""


@dataclass(slots=True)
class Rendering:
    at: int
    good_until: int
    inputs: list[object]
    outputs: dict[str, object] = field(default_factory=dict)
    """The stamp of each file as it was written."""
    database: tuple[str, int] | None = None
    """Its path and inode."""
    obstacles: list[str] = field(default_factory=list)


class Freshness:
    def __init__(self) -> None:
        self.rendered: dict[Path, Rendering] = {}

    def begin(self, path: Path, now: int, settings: Settings) -> Rendering:
        """Before the store is read, so that a change during the rendering is noticed."""
        return Rendering(now, now + _STEP - now % _STEP, _inputs(path, now, settings))

    def finish(self, path: Path, rendering: Rendering, seconds: float) -> None:
        """An obstacle is logged once, until it goes away."""
        before = self.rendered.get(path)
        for obstacle in rendering.obstacles:
            if before is None or obstacle not in before.obstacles:
                log.warning("%s", obstacle)
        if rendering.obstacles:
            wait = int(_RETRIES.gap(seconds) * 1000)
            rendering.good_until = min(rendering.good_until, rendering.at + wait)
        self.rendered[path] = rendering

    def stale(self, now: int, settings: Settings) -> Iterator[Path]:
        for path, last in self.rendered.items():
            is_touched = any(stamp is None or stamp != disk.stamp(file) for file, stamp in last.outputs.items())
            is_touched |= last.database is not None and last.database[1:] != (disk.stamp(last.database[0]) or ())[:1]
            if is_touched or not last.at <= now < last.good_until or last.inputs != _inputs(path, now, settings):
                yield path

    def obstacles(self) -> list[str]:
        return [obstacle for rendering in self.rendered.values() for obstacle in rendering.obstacles]


def _inputs(path: Path, now: int, settings: Settings) -> list[object]:
    files = [*note_paths(path, now, settings.zone), *(path / name for name in settings.packet.files)]
    files += compact.sources(path) if settings.compact.enabled else []
    files += [file for _, file in guide_paths(path)] if settings.notebook.enabled else []
    return [*map(disk.stamp, files), note_files.stamps(path) if settings.notes.enabled else None]
