"""Recognises files again, under the same name or another, so that each keeps its session and its cursor."""

import os
from collections.abc import Mapping
from datetime import tzinfo
from itertools import count
from pathlib import Path

from cortexd.model.events import Cursor
from cortexd.sources.finder import Found
from cortexd.sources.tail import Mark, Tail
from cortexd.text.digest import short_digest

WATCH, REPLAY = "watch", "replay"
_BACKUPS = ("~", ".bak", ".orig", ".tmp")


def session_name(path: str, generation: int = 0) -> str:
    return f"file-{short_digest(path, generation)}"


class Shelf:
    def __init__(self, purpose: str, cursors: Mapping[str, Cursor], zone: tzinfo, since: int = 0) -> None:
        """Watching resumes and replaying does not, so they keep cursors apart; but they share sessions."""
        self._purpose, self._zone, self.since = purpose, zone, since
        self._by_session: dict[str, Tail] = {}
        ours = (cursor for cursor in cursors.values() if cursor.name.partition(":")[0] in (WATCH, REPLAY))
        for cursor in sorted(ours, key=lambda cursor: cursor.name.startswith(purpose)):
            tail = self._add(Mark.from_json(cursor.state), cursor.turn)
            if tail.name != cursor.name or cursor.is_void:
                tail.rewind()
        by_age = sorted(self._by_session.values(), key=lambda tail: tail.mark.modified)
        self._by_path = {tail.mark.path: tail for tail in by_age}
        self._by_inode = {tail.mark.inode: tail for tail in by_age}

    def tails_for(self, file: Found) -> list[Tail]:
        """The tail of `file`; before it, that of a file which was rotated away from its path."""
        inode, at_path = file.status.st_ino, self._by_path.get(file.path)
        rotated = None
        if at_path and at_path.mark.inode == inode:
            tail = at_path
        else:
            if at_path and not at_path.is_continued_by(file.path) and (moved := self.moved_to(at_path)):
                if not file.status.st_size:
                    return []  # too early to tell a rotation from a rewrite that keeps the old file
                rotated, at_path = self.move(at_path, moved), None
            tail = self._renamed(file) or at_path or self._new(file)
        tail.mark.named, tail.mark.agent = (
            file.named,
            file.agent or (tail.mark.agent if not file.named else ""),
        )
        self._by_inode[inode] = self.move(tail, file.path)
        return [rotated, tail] if rotated else [tail]

    def moved_to(self, tail: Tail) -> str | None:
        """The name that a tail's file now has in the same folder. An editor's backup does not count."""
        try:
            with os.scandir(Path(tail.mark.path).parent) as entries:
                same = (entry.path for entry in entries if entry.inode() == tail.mark.inode and entry.is_file())
                return next((path for path in same if not path.endswith(_BACKUPS) and tail.starts_like(path)), None)
        except OSError:
            return None

    def move(self, tail: Tail, path: str) -> Tail:
        if self._by_path.get(tail.mark.path) is tail:
            del self._by_path[tail.mark.path]
        tail.mark.path, self._by_path[path] = path, tail
        return tail

    def at(self, path: str) -> Tail | None:
        return self._by_path.get(path)

    def _renamed(self, file: Found) -> Tail | None:
        # The file system hands the number of a deleted file out again, so the start must match too.
        tail = self._by_inode.get(file.status.st_ino)
        return tail if tail and tail.mark.inode == file.status.st_ino and tail.starts_like(file.path) else None

    def _new(self, file: Found) -> Tail:
        names = (session_name(file.path, generation) for generation in count())
        return self._add(Mark(next(name for name in names if name not in self._by_session), file.path), 0)

    def _add(self, mark: Mark, turn: int) -> Tail:
        tail = self._by_session[mark.session] = Tail(
            f"{self._purpose}:{mark.session}", mark, turn, self._zone, self.since
        )
        return tail
