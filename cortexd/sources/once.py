"""Reads files and streams once, from start to end."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from cortexd.formats.framing import Framer
from cortexd.formats.reader import Reader
from cortexd.model import times
from cortexd.model.errors import CortexError
from cortexd.model.events import Batch
from cortexd.sources.finder import Finder, Found
from cortexd.sources.shelf import Shelf

STDIN = "-"


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    file: Found | None
    """None for standard input and pipes."""

    @property
    def size(self) -> int:
        return self.file.status.st_size if self.file else 0

    def batches(self, shelf: Shelf, zone: tzinfo) -> Iterator[tuple[Batch, int]]:
        """Each batch with the bytes read so far. Raises CortexError if no record is recognised."""
        recognised, cause = 0, "it is empty"
        try:
            for batch, offset in self._from_file(self.file, shelf) if self.file else self._from_stream(zone):
                if batch.rejected and cause == "it is empty":
                    cause = f"line {batch.rejected[0].place.rpartition(':')[2]}: {batch.rejected[0].cause}"
                recognised += batch.recognised
                yield batch, offset
        except OSError as error:
            raise CortexError(f"{self.name}: {error.strerror}") from None
        if not recognised and (self.size or self.file is None or self.file.named):
            raise CortexError(f"{self.name}: no record is recognised ({cause}); cortexd reads JSON lines or arrays")

    def _from_file(self, file: Found, shelf: Shelf) -> Iterator[tuple[Batch, int]]:
        for tail in shelf.tails_for(file)[-1:]:
            tail.rewind()
            while True:
                yield tail.read(final=True), tail.mark.place.offset
                if not tail.lag:
                    break

    def _from_stream(self, zone: tzinfo) -> Iterator[tuple[Batch, int]]:
        framer, reader, reading = Framer(), Reader(zone, "file"), uuid.uuid4().hex
        with nullcontext(sys.stdin.buffer) if self.name == STDIN else Path(self.name).open("rb") as stream:
            while True:
                data, batch = os.read(stream.fileno(), framer.appetite), Batch("stream", reading)
                for record in framer.feed(data, final=not data):
                    reader.read(record, f"{self.name}:{record.line}", batch, times.now(), history=True)
                yield batch, 0
                if not data:
                    break


def find_inputs(target: str) -> list[Input]:
    """Raises CortexError if `target` stands for nothing."""
    path = Path(target)
    try:
        if target == STDIN or path.is_fifo() or path.is_char_device():
            return [Input(target, None)]
        if files := Finder(target).find():
            return [Input(target if file.named else file.path, file) for file in files]
        raise CortexError(f"{target}: {'no .jsonl files in this folder' if path.is_dir() else 'no such file'}")
    except OSError as error:
        raise CortexError(f"{target}: {error.strerror}") from None
