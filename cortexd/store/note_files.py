"""Follows the agent's own notes, and turns what changed in them into events.

A line is known by its words and signs. It counts as present while any Markdown file under `memory/` or
MEMORY.md holds it, so moving or archiving it changes nothing. A daily note's line that is copied to MEMORY.md gets a
second key, which no daily note keeps present.
"""

import json
import os
import re
import sqlite3
import stat
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, tzinfo
from pathlib import Path

from cortexd.formats.envelopes import cut_own_blocks
from cortexd.formats.notes import COPIED, Line, is_respelt, read_note, topic_of
from cortexd.model import times
from cortexd.model.events import ASSISTANT, GAP, Event, EventType
from cortexd.store.journal import Journal
from cortexd.text.decode import decode
from cortexd.text.digest import short_digest

_LASTING = "MEMORY.md"
_DAILY = re.compile(r"\d{4}-\d\d-\d\d")
_MAX_BYTES = 2 * 1024 * 1024
_MAX_FILES = 5000


def stamps(workspace: Path) -> dict[str, str]:
    """Size and time of each note, by its path in the workspace."""
    found = {}
    for name in _names(workspace):
        with suppress(OSError):
            status = os.stat(f"{workspace}/{name}")
            if stat.S_ISREG(status.st_mode):
                found[name] = f"{status.st_size} {status.st_mtime_ns}"
    return found


def holding(workspace: Path, ids: Collection[str], test: Callable[[str], bool]) -> set[str]:
    """The notes that have, outside cortexd's block, a line that passes the test or an entry for one of these items."""
    found = set()
    for name in stamps(workspace):
        with suppress(OSError), (workspace / name).open("rb") as file:
            data = file.read(_MAX_BYTES)
            named = re.findall(r"\[(\w+)\] ", cut_own_blocks(decode(data)))
            if any(item_id in ids for item_id in named) or any(test(line.text) for line in read_note(data)):
                found.add(name)
    return found


class NoteFiles:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._journal = connection, Journal(connection)

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("select path, stamp from note_file"))

    def read_changes(self, workspace: Path, current: dict[str, str], zone: tzinfo, now: int) -> list[Event]:
        saved = self.stamps()
        before = {path: json.loads(lines) for path, lines in self._db.execute("select path, lines from note_file")}
        after = {path: lines for path, lines in before.items() if path in current}
        events, first, read = list[Event](), dict[str, str](), list[str]()
        for name in (name for name, stamp in current.items() if saved.get(name) != stamp):
            # What cannot be read now has not been deleted.
            with suppress(OSError), (workspace / name).open("rb") as file:
                lines = [self._told_apart(line, first) for line in read_note(file.read(_MAX_BYTES))]
                after[name], known = [line.key for line in lines], set(before.get(name, ()))
                if at := _time_of(name, int(current[name].split()[1]) // 1_000_000, zone):
                    place = {"file": name, "lasting": name == _LASTING}
                    events += (
                        _event(EventType.NOTE, key, min(at, now), text, line=key, heading=heading, **place)
                        for key, text, heading, _ in lines
                        if key not in known
                    )
            read.append(name)
        events.sort(key=lambda event: event.at)
        events += (copies := list(self._copies(events)))
        if undated := {name: after.get(name, []) for name in read if not _DAILY.match(os.path.basename(name))}:
            after |= self._with_copies(undated, copies)
        rows = ((name, current[name], json.dumps(after.get(name, []))) for name in read)
        self._db.executemany("replace into note_file values (?, ?, ?)", rows)
        self._db.executemany("delete from note_file where path = ?", zip(saved.keys() - current.keys()))
        was, is_now = ({key for lines in files.values() for key in lines} for files in (before, after))
        changes = {"gone": sorted(was - is_now), "back": self._seen_before(is_now - was)}
        moved = [_event(EventType.NOTES_CHANGED, uuid.uuid4().hex, now, "", **changes)] * any(changes.values())
        return moved + sorted([*events, *_repeats(events, was.union(changes["back"]))], key=lambda event: event.at)

    def _copies(self, written: list[Event]) -> Iterator[Event]:
        """All that MEMORY.md holds is meant to last. The words keep their date, and so replace nothing newer.

        A heading that was forgotten would come back with the copy.
        """
        earliest = {note.id: note for note in reversed(written)}
        for note in (note for note in written if note.data["lasting"]):
            _, first = self._journal.note(note.id) or (0, earliest[note.id])
            if first.type is EventType.NOTE and not first.data["lasting"] and GAP not in first.data["heading"]:
                yield replace(note, id=note.id + COPIED, at=first.at, data=note.data | {"line": note.id + COPIED})

    def _with_copies(self, files: dict[str, list[str]], new: list[Event]) -> dict[str, list[str]]:
        """Each file's keys, and the second key of each line that has one."""
        copied = {key for (key,) in self._db.execute("select key from note_line where key like ?", (f"%{COPIED}",))}
        copied.update(copy.id for copy in new)
        return {
            name: list(dict.fromkeys([*keys, *(key + COPIED for key in keys if key + COPIED in copied)]))
            for name, keys in files.items()
        }

    def _told_apart(self, line: Line, first: dict[str, str]) -> Line:
        """The key belongs to the first spelling of its words, which `first` keeps. What was forgotten has none."""
        if line.former and self._db.execute("select 1 from note_line where key = ?", (line.former,)).fetchone():
            return line._replace(key=line.former)
        if line.key not in first:
            stored = self._journal.note(line.key)
            first[line.key] = (stored and stored[1].text) or line.text
        is_another = is_respelt(first[line.key], line.text)
        return line._replace(key=short_digest(line.key, line.text)) if is_another else line

    def _seen_before(self, keys: set[str]) -> list[str]:
        record = "insert or ignore into note_line values (?)"
        return [key for key in sorted(keys) if not self._db.execute(record, (key,)).rowcount]


def _repeats(written: list[Event], seen: set[str]) -> Iterator[Event]:
    """A line is stored once. But that a later day has it again can mean that things are as they were."""
    again: dict[tuple[int, str], list[str]] = defaultdict(list)
    for note in written:
        if note.id in seen and not note.data["lasting"]:
            again[note.at, topic_of(note.data["heading"])].append(note.id)
        seen.add(note.id)
    for (at, topic), keys in again.items():
        yield _event(EventType.NOTES_CHANGED, uuid.uuid4().hex, at, again=keys, topic=topic)


def _names(workspace: Path) -> Iterator[str]:
    yield _LASTING
    count = 0
    for folder, below, files in os.walk(workspace / "memory"):
        inside = os.path.relpath(folder, workspace)
        below[:] = [name for name in sorted(below) if name != "reboot" and name[0] != "."]
        for name in sorted(files, reverse=True):
            if (
                name.endswith(".md")
                and name.isprintable()
                and inside.isprintable()
                and (count := count + 1) <= _MAX_FILES
            ):
                yield f"{inside}/{name}"


def _time_of(name: str, modified: int, zone: tzinfo) -> int:
    """When a file's new lines were written; 0 if it is no note that items are read from."""
    if name == _LASTING:
        return max(modified, 1)
    with suppress(ValueError, OverflowError):
        if day := _DAILY.match(os.path.basename(name)):
            named = date.fromisoformat(day[0])
            return max(min(modified, times.end_of(named, zone)), times.start_of(named, zone), 1)
    return 0


def _event(kind: EventType, identity: str, at: int, text: str = "", **data: object) -> Event:
    return Event(kind, ASSISTANT, text=text, id=identity, at=at, data=data, feed="notes")
