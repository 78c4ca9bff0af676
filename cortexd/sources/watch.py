"""Watches a file, a folder or a glob.

Notifications only say where to look first. What has changed is decided by comparing inode, size and
time, and a timer looks at everything, so a lost notification costs a delay and nothing else.
"""

import asyncio
import logging
import os
import time
from collections.abc import Iterable
from contextlib import aclosing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from cortexd.agents.presence import Health
from cortexd.model.events import Batch
from cortexd.model.pace import Pace
from cortexd.sources import notifications
from cortexd.sources.finder import Finder, Found
from cortexd.sources.shelf import Shelf
from cortexd.sources.sink import Sink, deliver, pause, report
from cortexd.sources.tail import Tail

log = logging.getLogger(__name__)

_SCANS = Pace(1 / 700, 0.4, 30)
"""The more files there are, the less often all are looked at."""
_RETRY_SECONDS = 1.0
_DRAIN_SECONDS = 10
_FOLLOW_SECONDS = 60
"""How long a renamed file is still read, since its writer may have it open."""
_LIKELY_LIVE, _LIVE_SECONDS = 32, 3600
_BEHIND_BYTES = 1024 * 1024


class WatchSource:
    def __init__(self, target: str, shelf: Shelf, sink: Sink) -> None:
        self._finder, self._shelf, self._sink = Finder(target), shelf, sink
        self.health = Health(self._finder.target, "watch")
        self._files: dict[str, Found] = {}
        self._due: dict[Tail, int] = {}
        """With the bytes that each has to offer."""
        self._departed: dict[Tail, float] = {}
        self._faults: dict[str, str] = {}
        self._folders: dict[str, int] = {}
        self._touched: set[str] = set()
        self._wake = asyncio.Event()
        self._folder_times: dict[str, int] = {}
        self._asked: dict[asyncio.Event, str] = {}
        self._awaited: dict[asyncio.Event, set[str]] = {}

    async def catch_up(self, transcript: str) -> None:
        """Returns once the newest files, and those beside `transcript`, are stored as they are now."""
        done = asyncio.Event()
        self._asked[done] = transcript and os.path.realpath(transcript)
        self._wake.set()
        await done.wait()

    async def run(self, stop: asyncio.Event) -> None:
        """Read until `stop` is set, and then what is left."""
        listener: asyncio.Task[None] | None = None
        listened: dict[str, int] = {}
        waker = asyncio.create_task(self._wake_on(stop))
        next_scan = earliest_scan = 0.0
        try:
            while not stop.is_set():
                self._wake.clear()
                touched, self._touched = self._touched, set()
                asked, self._asked = self._asked, {}
                if asked:
                    is_due = await self._sink.work(partial(self._has_new_files, asked.values()))
                    next_scan = 0 if is_due else next_scan
                if touched - self._files.keys():
                    next_scan = min(next_scan, earliest_scan)
                if time.monotonic() >= next_scan:
                    cost = await self._sink.work(self._scan)
                    earliest_scan = time.monotonic() + cost * 10
                    next_scan = time.monotonic() + _SCANS.gap(cost)
                for done, transcript in asked.items():
                    self._awaited[done] = await self._sink.work(partial(self._likely_live, transcript))
                    touched |= self._awaited[done]
                if touched:
                    await self._sink.work(partial(self._look_at, touched))
                if self._folders != listened:
                    if listener:
                        listener.cancel()
                    listened, listener = self._folders, asyncio.create_task(self._listen(list(self._folders)))
                if not await self._step():
                    wait = next_scan - time.monotonic()
                    await pause(self._wake, min(wait, _RETRY_SECONDS) if self._due else wait)
            await self._sink.work(self._scan)
            deadline = time.monotonic() + _DRAIN_SECONDS
            while time.monotonic() < deadline and await self._step():
                pass
        finally:
            for done in (*self._asked, *self._awaited):
                done.set()
            for task in filter(None, (waker, listener)):
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)

    async def _step(self) -> bool:
        """Store one stretch of one file. Returns whether there may be more to do at once."""
        ready = next((tail for tail in self._due if not tail.refused), None)
        for tail in [ready] if ready else list(self._due):
            async with tail.lock:  # watches that overlap share their tails
                try:
                    await self._store(tail, tail.refused or await self._sink.work(tail.read))
                except OSError as error:
                    del self._due[tail]
                    if not isinstance(error, FileNotFoundError):
                        self._faults[tail.mark.path] = f"{tail.mark.path}: {error.strerror}"
        self._assess()
        for done, paths in list(self._awaited.items()):
            if not any(tail.mark.path in paths and not tail.refused for tail in self._due):
                del self._awaited[done]
                done.set()
        return any(not tail.refused for tail in self._due)

    async def _store(self, tail: Tail, batch: Batch) -> None:
        tail.refused = None if await deliver(self._sink, batch, self.health) else batch
        if tail.refused:
            return
        self._faults.pop(tail.mark.path, None)
        self._due[tail] = tail.lag
        if not tail.lag:
            del self._due[tail]
            if batch.rejected and not tail.mark.recognised:
                self.health.last_error = f"no record is recognised in {batch.rejected[0]}"

    def _assess(self) -> None:
        health = self.health
        health.lag = sum(self._due.values())
        if any(tail.refused for tail in self._due):
            health.state = "paused"
        elif self._faults:
            report(health, "down", next(iter(self._faults.values())))
        else:
            health.state = "behind" if health.lag > _BEHIND_BYTES else "up" if self._files else "waiting"

    def _scan(self) -> float:
        """Look at every file. Returns the processor time that this took."""
        started, target = time.thread_time(), self._finder.target
        self._folder_times = _times_of(self._folders)
        try:
            files = {
                file.path: file for file in self._finder.find() if file.status.st_mtime * 1000 >= self._shelf.since
            }
        except OSError as error:
            self._faults[target] = f"{error.filename}: {error.strerror}"
            return 0
        self._faults = {path: fault for path, fault in self._faults.items() if path in files}
        gone = (self._files.keys() or {target}) - files.keys()
        self._files = files
        for file in files.values():
            self._consider(file)
        for path in gone:
            if (tail := self._shelf.at(path)) and (moved := self._shelf.moved_to(tail)):
                self._departed.setdefault(tail, time.monotonic())
                self._shelf.move(tail, moved)
        self._follow_departed()
        folders = {str(self._finder.root()), *(os.path.dirname(path) for path in files)}
        with suppress(OSError):
            self._folders = {folder: Path(folder).stat().st_ino for folder in sorted(folders)}
        note = "" if files else "nothing is there yet"
        if not files and (databases := self._finder.databases()):
            note = f"this OpenClaw keeps its transcripts in {databases[0]}, which is read instead"
        if note != self.health.note and note:
            log.info("%s: %s", target, note)
        self.health.note = note
        return time.thread_time() - started

    def _has_new_files(self, transcripts: Iterable[str]) -> bool:
        """Cheaper than a scan, which may take longer than a hook can wait."""
        beside = (os.path.dirname(path) for path in transcripts if Path(path).is_relative_to(self._finder.root()))
        return _times_of({*self._folders, *beside}) != self._folder_times

    def _likely_live(self, transcript: str) -> set[str]:
        newest_first, folder = list(self._files)[::-1], os.path.dirname(transcript)
        beside = (
            islice((path for path in newest_first if path.startswith(f"{folder}/")), _LIKELY_LIVE) if folder else ()
        )
        # Older files keep their turn in a backlog, since history is best read in order.
        changed = _times_of({*newest_first[:_LIKELY_LIVE], *beside, transcript})
        return {path for path, at in changed.items() if time.time() - at / 1e9 < _LIVE_SECONDS}

    def _look_at(self, paths: set[str]) -> None:
        for path in sorted(paths & self._files.keys()):
            with suppress(OSError):
                self._consider(Found(path, Path(path).stat(), self._files[path].named))
                # A live conversation goes ahead of a backlog.
                if (tail := self._shelf.at(path)) in self._due and tail and len(self._due) > 2:
                    self._due = {tail: self._due[tail]} | self._due

    def _consider(self, file: Found) -> None:
        try:
            tails = self._shelf.tails_for(file)
        except OSError as error:
            self._faults[file.path] = f"{file.path}: {error.strerror}"
            return
        for rotated in tails[:-1]:
            self._departed[rotated] = time.monotonic()
            self._due.setdefault(rotated, 0)
        if tails:
            self._queue(tails[-1], file.status)

    def _follow_departed(self) -> None:
        for tail, since in list(self._departed.items()):
            with suppress(OSError):
                status = Path(tail.mark.path).stat()
                if status.st_ino == tail.mark.inode and time.monotonic() - since < _FOLLOW_SECONDS:
                    self._queue(tail, status)
                    continue
            del self._departed[tail]

    def _queue(self, tail: Tail, status: os.stat_result) -> None:
        if tail.has_changed(status):
            self._due[tail] = max(status.st_size - tail.mark.place.offset, 0)

    async def _wake_on(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self._wake.set()

    async def _listen(self, folders: list[str]) -> None:
        # A watch on a file would go silent after an atomic replace, so its folder is watched.
        try:
            async with aclosing(notifications.changes(folders)) as changes:
                async for paths in changes:
                    self._touched.update(paths)
                    self._wake.set()
        except (OSError, RuntimeError) as error:
            log.debug("no file notifications, the timer serves: %s", error)


def _times_of(paths: Iterable[str]) -> dict[str, int]:
    found = {}
    for path in paths:
        with suppress(OSError):
            found[path] = os.stat(path).st_mtime_ns
    return found
