"""The daemon.

The event loop only waits. Parsing, detection, SQLite and rendering all run on one worker thread, so
they need no locks; and since the watchdog's pings pass through that thread, a stuck pipeline stops them.
Only questions over HTTP have a thread of their own.
"""

import asyncio
import logging
import math
import os
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from filelock import FileLock, Timeout

from cortexd import disk, release
from cortexd.agents import presence
from cortexd.agents.aliases import read_aliases
from cortexd.agents.roster import Roster
from cortexd.daemon import systemd, watchdog
from cortexd.daemon.background import Background
from cortexd.detect.detector import Detector
from cortexd.model import times
from cortexd.model.errors import CortexError, StoreError
from cortexd.model.events import Batch, Cursor, Tally
from cortexd.model.pace import Pace
from cortexd.notebook.schedule import Schedule
from cortexd.settings import Settings
from cortexd.sources.gateway import GatewaySource
from cortexd.sources.shelf import WATCH, Shelf
from cortexd.sources.sink import pause, report
from cortexd.sources.watch import WatchSource
from cortexd.store.location import find_store
from cortexd.text.redact import redact_json
from cortexd.turn.router import router_for

if TYPE_CHECKING:
    from cortexd.sources.nats import NatsSource

log = logging.getLogger(__name__)

T = TypeVar("T")
Source: TypeAlias = "WatchSource | NatsSource | GatewaySource"
_TICK_SECONDS = 1
_STALE_CHECKS = Pace(1 / 1000, 2, 30)
"""The more agents there are, the less often all their files are looked at."""
_RENDER_SECONDS = 0.03
"""At a stretch, so that no message waits for the files of a hundred agents."""
_RENDERINGS = Pace(0.03, 0, 1.5)
"""While there is a backlog: changes in between are written together."""


class Daemon:
    def __init__(self, home: Path, workspace: Path, load: Callable[[], Settings]) -> None:
        """`load` gives the settings, at the start and on each SIGHUP."""
        self._home, self._load, self._build = home, load, release.build()
        self._roster = Roster(home, load(), workspace)
        self._worker = ThreadPoolExecutor(1, "pipeline")
        self._sources: list[Source] = []
        self._stopping, self._interrupted, self._dirty = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._is_ready = asyncio.Event()
        self._warnings: list[str] = []
        self._report: dict[str, Any] = {}
        self._settings_error = ""
        self._url: str | None = None
        self._contacts: dict[str, str] = presence.last_report(home).get("hosts", {})
        self._has_started = self._wants_reload = False
        self._listed: object = None
        self._next_check = 0.0
        self._catching_up: set[asyncio.Task[None]] = set()
        self._background = Background(self._roster, self.work, self._dirty.set)
        self._notebooks = Schedule(self._roster)

    @property
    def roster(self) -> Roster:
        return self._roster

    async def catch_up(self, transcript: str, seconds: float) -> bool:
        sources = [source for source in self._sources if isinstance(source, WatchSource | GatewaySource)]
        # Left to finish after the wait: a source that is cut off between reading and storing would skip rows.
        tasks = {asyncio.create_task(source.catch_up(transcript)) for source in sources}
        for task in tasks:
            self._catching_up.add(task)
            task.add_done_callback(self._catching_up.discard)
        return not tasks or not (await asyncio.wait(tasks, timeout=seconds))[1]

    def takes_feed(self, agent: str) -> bool:
        return all(source.takes_feed(agent) for source in self._sources if isinstance(source, GatewaySource))

    def note_contact(self, host: str) -> None:
        now = times.now()
        if self._contacts.get(host) != (minute := times.iso(now - now % times.MINUTE)):
            self._contacts = self._contacts | {host: minute}
            self._dirty.set()

    def examine(self, path: Path) -> dict[str, Any]:
        from cortexd.doctor import examine_apart

        return examine_apart(self._roster, path)

    async def work(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, job)

    async def commit(self, batch: Batch) -> Tally:
        try:
            return await self.work(lambda: self._roster.commit(batch))
        finally:
            self._dirty.set()

    async def cursors(self) -> dict[str, Cursor]:
        return await self.work(self._roster.cursors)

    async def run(self) -> None:
        """Returns after SIGTERM or SIGINT, with all that was read stored and rendered."""
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGHUP, self._ask_to_reload)
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._stop)
        with _only_daemon(self._home), self._roster as roster, self._worker, ExitStack() as stack:
            stack.callback(asyncio.create_task(watchdog.ping(lambda: self.work(bool))).cancel)
            roster.detector()
            self._apply_turn_rules(roster.settings)
            self._report_lost_stores()
            if (store := await self.work(self._default_store)) and os.access(store, os.W_OK):
                stack.enter_context(_only_daemon(store))
            stack.callback(presence.withdraw, self._home)
            roster.changed |= dict.fromkeys(roster.known().values())
            await self._serve()

    def _default_store(self) -> Path | None:
        """Its fault ends the daemon only if there is no other agent to serve."""
        roster = self._roster
        try:
            return roster.workspace(roster.default).folder
        except StoreError:
            if not set(roster.known().values()) - {roster.default}:
                raise
        roster.changed[roster.default] = None
        return find_store(roster.default, self._home)

    async def _serve(self) -> None:
        finished = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            await self._background.start()
            tasks.create_task(self._keep_house(finished))
            while not self._stopping.is_set():
                await self._run_sources()
            await self._background.stop()
            finished.set()
            self._dirty.set()

    async def _run_sources(self) -> None:
        """Until the daemon stops, a reload changes what is to be read, or a store is replaced."""
        settings, stop = self._roster.settings, asyncio.Event()
        self._sources = await self._make_sources(settings)
        # HTTP starts after the sources and stops before them, so that a hook can always have them catch up.
        async with asyncio.TaskGroup() as tasks, AsyncExitStack() as http:
            for source in self._sources:
                tasks.create_task(_supervise(source, stop))
            http.callback(stop.set)
            await self._listen(http)
            await self.work(lambda: self._publish(self._health()))
            systemd.notify("READY=1")
            self._is_ready.set()
            log.info("ready%s; the workspace is %s", f" at {self._url}" if self._url else "", self._roster.default)
            while not self._stopping.is_set() and _inputs(settings) == _inputs(self._roster.settings):
                await self._interrupted.wait()
                self._interrupted.clear()
                if self._wants_reload and not self._stopping.is_set():
                    self._wants_reload = False
                    await self._reload()
                if self._roster.has_replaced_store:
                    return

    async def _listen(self, stack: AsyncExitStack) -> None:
        address, last_url = self._roster.settings.http.address, presence.last_report(self._home).get("url") or ""
        self._url = token = None
        if self._roster.settings.http.enabled:
            from cortexd.api.server import serving

            token = presence.lasting_token(self._home)
            try:
                self._url = await stack.enter_async_context(serving(self, token, address, last_url))
            except CortexError as error:
                if not self._has_started:
                    raise
                self._settings_error = str(error)
                log.error("%s", error)
        self._has_started = True
        presence.announce(self._home, self._url, self._url and token, self._build)

    async def _make_sources(self, settings: Settings) -> list[Source]:
        cursors, since = await self.work(self._roster.start_reading), settings.watched_since
        if not settings.enabled:
            log.warning("the setting enabled is false, so nothing is read")
            return []
        shelf = Shelf(WATCH, cursors, settings.zone, since)
        sources: list[Source] = [WatchSource(path, shelf, self) for path in dict.fromkeys(settings.watch.paths)]
        for subject in dict.fromkeys(settings.nats.subjects) if settings.nats.url.get_secret_value() else ():
            from cortexd.sources.nats import NatsSource  # its client is slow to load

            sources.append(NatsSource(subject, settings, self._home, self._roster.default, self))
        if settings.watch.paths:
            sources.append(GatewaySource(settings.watch.paths, cursors, since, settings.zone, self))
        if not sources and not settings.http.enabled:
            log.warning("there is nothing to listen to: give --watch or --nats, or set watch.paths or nats.url")
        for health in (source.health for source in sources):
            health.listened_since = presence.first_listened(self._home, health.name, times.now())
        return sources

    async def _reload(self) -> None:
        def reload() -> None:
            settings = self._load()
            detector = Detector(settings.patterns)
            self._apply_turn_rules(settings)
            self._roster.reconfigure(settings, detector)

        systemd.notify("RELOADING=1")
        try:
            await self.work(reload)
        except CortexError as error:
            self._settings_error = f"not reloaded, the old settings and patterns stay: {error}"
            log.error("%s", self._settings_error)
        else:
            self._settings_error = ""
            await self._background.start()
            log.info("reloaded settings and patterns")
        systemd.notify("READY=1")
        self._dirty.set()

    async def _keep_house(self, finished: asyncio.Event) -> None:
        """Render what has changed, at once when at rest and together under load; and report."""
        await pause(self._is_ready, _TICK_SECONDS)
        while True:
            last_round = finished.is_set()
            self._dirty.clear()
            cost, changed = await self.work(partial(self._tidy, self._health()))
            self._background.notice(changed)
            if last_round:
                return
            if self._roster.has_replaced_store:
                self._interrupted.set()
            has_backlog = any(source.health.lag for source in self._sources)
            await pause(finished, _RENDERINGS.gap(cost) if has_backlog else cost)
            await pause(self._dirty, 0 if self._roster.changed else _TICK_SECONDS)

    def _tidy(self, sources: list[dict[str, Any]]) -> tuple[float, list[Path]]:
        """Returns the processor time that this took, and the workspaces that this or another process has changed."""
        started, roster, now = time.thread_time(), self._roster, times.now()
        if time.monotonic() >= self._next_check:
            roster.mark_stale(now)
            self._next_check = time.monotonic() + _STALE_CHECKS.gap(time.thread_time() - started)
        if (warnings := presence.briefing_warnings(sources)) != self._warnings:
            self._warnings = warnings
            roster.changed |= dict.fromkeys(map(Path, roster.in_use()))
        is_last = self._stopping.is_set()
        changed = roster.render(now, warnings, math.inf if is_last else _RENDER_SECONDS)
        self._notebooks.tend(changed, now, is_last=is_last)
        self._publish(sources)
        return time.thread_time() - started, changed

    def _health(self) -> list[dict[str, Any]]:
        return [s.health.to_json() for s in self._sources if not isinstance(s, GatewaySource) or s.is_needed]

    def _publish(self, sources: list[dict[str, Any]]) -> None:
        workers = self._background.report()
        warnings = [self._settings_error, *self._roster.obstacles(), *self._notebooks.warnings(), *workers["warnings"]]
        latest = {
            "pid": os.getpid(),
            "url": self._url,
            "workspace": str(self._roster.default),
            "hosts": self._contacts,
            "stores": self._roster.in_use(),
            "sources": sources,
            **workers,
            "warnings": list(dict.fromkeys(filter(None, warnings))),
        }
        with suppress(OSError, StoreError):
            if (listed := (latest["stores"], read_aliases(self._home))) != self._listed:
                presence.save_stores(self._home, self._roster.stores())
                self._listed = listed
        if latest != self._report:
            with suppress(OSError):  # tried again on the next tick
                presence.save_report(self._home, redact_json(latest))
                self._report = latest

    def _apply_turn_rules(self, settings: Settings) -> None:
        if settings.router.enabled:
            router_for(settings)  # so that a fault in its words shows now, and the first prompt does not wait
        try:
            presence.save_turn_rules(self._home, settings)
        except OSError as error:
            raise CortexError(f"cannot write {self._home / presence.TURN_RULES}: {error.strerror}") from None

    def _report_lost_stores(self) -> None:
        for path in presence.last_report(self._home).get("stores", []):
            if not self._roster.has_store(Path(path)) and Path(path).name not in read_aliases(self._home).agents:
                log.warning(
                    "the store of %s has vanished with no backup; its memory starts again from the sources",
                    path,
                )

    def _ask_to_reload(self) -> None:
        self._wants_reload = True
        self._interrupted.set()

    def _stop(self) -> None:
        systemd.notify("STOPPING=1")
        self._stopping.set()
        self._interrupted.set()


def _inputs(settings: Settings) -> object:
    return (
        settings.enabled,
        settings.watch,
        settings.nats,
        settings.timezone,
        settings.http.enabled,
        settings.http.address,
    )


async def _supervise(source: Source, stop: asyncio.Event) -> None:
    """A fault in one source must not end the others."""
    while True:
        try:
            await source.run(stop)
        except Exception as error:
            report(source.health, "down", f"internal error: {type(error).__name__}: {error}")
            await pause(stop, 5)
        if stop.is_set():
            return


@contextmanager
def _only_daemon(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / presence.LOCK, timeout=1)  # `status` takes it for a moment to see if it is free
    try:
        disk.make_private(folder)
        lock.acquire()
    except Timeout:
        raise CortexError(f"another cortexd is already running on {folder}") from None
    except OSError as error:
        raise CortexError(f"cannot write in {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
