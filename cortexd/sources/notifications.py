"""Tells which files in some folders have just changed.

On Linux the event loop waits for inotify itself. watchfiles, which serves elsewhere, wakes fifty times a second and
holds each change back for a turn or two.
"""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import suppress

_GATHER_SECONDS = 0.02
"""After each change, so that a busy file wakes nobody more often."""


async def by_inotify(folders: Sequence[str]) -> AsyncGenerator[Iterable[str], None]:
    from inotify_simple import INotify, flags

    mask = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
    loop, has_news, watched = asyncio.get_running_loop(), asyncio.Event(), {}
    with INotify() as inotify:
        for folder in folders:
            with suppress(OSError):  # it has gone, or this user's watches are used up
                watched[inotify.add_watch(folder, mask)] = folder
        try:
            while True:
                has_news.clear()
                loop.add_reader(inotify, has_news.set)
                await has_news.wait()
                loop.remove_reader(inotify)
                yield [os.path.join(watched.get(event.wd, ""), event.name) for event in inotify.read(timeout=0)]
                await asyncio.sleep(_GATHER_SECONDS)
        finally:
            loop.remove_reader(inotify)


async def by_watchfiles(folders: Sequence[str]) -> AsyncGenerator[Iterable[str], None]:
    from watchfiles import awatch

    async for changed in awatch(*folders, watch_filter=None, recursive=False, step=20, debounce=50):
        yield [path for _, path in changed]


changes = by_inotify if sys.platform == "linux" else by_watchfiles
