"""Follows one file.

A file has either grown, which its first bytes and those before the cursor confirm, or it is read again
from its start. Reading again is always safe, since the journal knows what it has. So truncation, atomic
replace and edits need no cases of their own.
"""

import asyncio
import os
from dataclasses import asdict, dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Any, BinaryIO

from cortexd.agents.places import project_agent
from cortexd.formats.context import Context
from cortexd.formats.framing import Framer, Place, Record
from cortexd.formats.reader import Reader
from cortexd.model import times
from cortexd.model.events import Batch, Cursor
from cortexd.model.precedence import giving_way
from cortexd.text.digest import short_digest
from cortexd.text.redact import redact_json

_WITNESS_BYTES = 1024


@dataclass(slots=True)
class Mark:
    """A file's identity and how far it was read. Saved as its cursor."""

    session: str
    path: str
    named: bool = True
    agent: str = ""
    keeper: str = ""
    inode: int = 0
    size: int = -1
    modified: int = 0
    reading: str = ""
    history_end: int | None = None
    """The size at first sight: what lies before it was not written just now."""
    head_length: int = 0
    head: str = ""
    witness: str = ""
    recognised: int = 0
    since: int = 0
    """What is older than this was passed over."""
    place: Place = field(default_factory=Place)
    context: Context = field(default_factory=Context)

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> "Mark":
        return replace(cls(**state), place=Place(**state["place"]), context=Context(**state["context"]))


class Tail:
    def __init__(self, name: str, mark: Mark, turn: int, zone: tzinfo, since: int) -> None:
        self.name, self.mark, self._turn, self._zone = name, mark, turn, zone
        self._since = since
        self.refused: Batch | None = None
        """Read, but not yet stored. Nothing more may be read until it is."""
        self.lag = 0
        """Bytes not yet looked at."""
        self.lock = asyncio.Lock()
        self._rewound = False
        if mark.since > since:
            self.rewind()
        self._seen: tuple[int, int, int] | None = None

    def has_changed(self, status: os.stat_result) -> bool:
        mark = self.mark
        all_read = (mark.inode, mark.place.offset, mark.modified)
        now = (status.st_ino, status.st_size, status.st_mtime_ns)
        return self._rewound or self.lag > 0 or (self._seen or all_read) != now

    def starts_like(self, path: str) -> bool:
        with Path(path).open("rb") as file:
            return self.mark.head_length > 0 and _digest(file, 0, self.mark.head_length) == self.mark.head

    def is_continued_by(self, path: str) -> bool:
        """Whether a file holds what was read of this one. Its start alone may be a header that all share."""
        with Path(path).open("rb") as file:
            return self.starts_like(path) and _witness(file, self.mark.place.offset) == self.mark.witness

    def rewind(self) -> None:
        """Have the next read start from the beginning, and take all of the file for history."""
        self._rewound, self.mark.history_end = True, None

    def read(self, *, final: bool = False) -> Batch:
        """The next stretch of the file. With `final`, an unfinished last record is rejected. Raises OSError."""
        with Path(self.mark.path).open("rb") as file:
            status = os.fstat(file.fileno())
            if self._rewound or not self._has_only_grown(file, status):
                self._start_over(status)
            mark = self.mark
            start, framer = mark.place.offset, Framer(replace(mark.place))
            file.seek(start)
            records: list[Record] = []
            # Going no further than the size just seen keeps `size` and `modified` true of what was read.
            while framer.place.offset == start and (left := status.st_size - framer.read_offset) > 0:
                data = file.read(min(framer.appetite, left))
                records += framer.feed(data, final=final and len(data) == left)
                if not data:
                    break
            head_length = min(framer.place.offset, _WITNESS_BYTES)
            mark.head_length, mark.head = head_length, _digest(file, 0, head_length)
            mark.place, mark.witness = framer.place, _witness(file, framer.place.offset)
        mark.size, mark.modified = status.st_size, status.st_mtime_ns
        self._seen = (status.st_ino, status.st_size, status.st_mtime_ns)
        self.lag = max(status.st_size - framer.read_offset, 0)
        return self._batch(records, history=start < (mark.history_end or 0))

    def _has_only_grown(self, file: BinaryIO, status: os.stat_result) -> bool:
        mark = self.mark
        edited = status.st_size == mark.size and status.st_mtime_ns != mark.modified
        if status.st_ino != mark.inode or status.st_size < mark.size or edited:
            return False
        return _digest(file, 0, mark.head_length) == mark.head and _witness(file, mark.place.offset) == mark.witness

    def _start_over(self, status: os.stat_result) -> None:
        old, self._rewound = self.mark, False
        self.mark = replace(
            old,
            inode=status.st_ino,
            reading=short_digest(status.st_ino, status.st_size, status.st_mtime_ns),
            history_end=status.st_size if old.history_end is None else 0,
            recognised=0,
            since=0,
            place=Place(),
            # A host that shortens its transcript may leave the header out.
            context=Context(session=old.context.session, cwd=old.context.cwd),
        )

    def _batch(self, records: list[Record], *, history: bool) -> Batch:
        mark, now = self.mark, times.now()
        reader = Reader(
            self._zone, "file", mark.session, mark.agent, None if mark.named else project_agent, mark.context
        )
        batch = Batch(self.name, mark.reading)
        for record in giving_way(records):
            reader.read(record, f"{mark.path}:{record.line}", batch, now, history=history)
        for event in batch.events if history else ():
            event.written = min(event.stated_at or now, mark.modified // 1_000_000)
        if any(event.at < self._since for event in batch.events):
            batch.keep(lambda event: event.at >= self._since)
            mark.since = self._since
        mark.recognised += batch.recognised
        mark.keeper = batch.keeper = batch.events[-1].agent if batch.events else mark.keeper
        self._turn += 1
        batch.cursor = Cursor(self.name, self._turn, redact_json(asdict(mark)))
        return batch


def _witness(file: BinaryIO, offset: int) -> str:
    return _digest(file, max(offset - _WITNESS_BYTES, 0), offset)


def _digest(file: BinaryIO, start: int, end: int) -> str:
    return short_digest(os.pread(file.fileno(), end - start, start).hex())
