import asyncio
import socket
import sqlite3
import sys
from contextlib import closing, suppress

import pytest

from cortexd.daemon import watchdog
from tests.processes import eventually
from tests.talk import append, script, stored

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd")
WATCHDOG_SECONDS = 0.4


@pytest.fixture
def pings(monkeypatch):
    """Plays systemd. Tells whether a ping comes within five of its periods."""

    def comes():
        manager.setblocking(False)
        with suppress(BlockingIOError):
            while manager.recv(100):
                pass
        manager.settimeout(5 * WATCHDOG_SECONDS)
        with suppress(TimeoutError):
            while manager.recv(100) != b"WATCHDOG=1":
                pass
            return True
        return False

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        monkeypatch.setenv("WATCHDOG_USEC", str(int(WATCHDOG_SECONDS * 1e6)))
        yield comes


def test_a_stuck_pipeline_stops_the_pings(pings, daemons, workspace, tmp_path):
    daemon = daemons.start("--watch", tmp_path / "chat.jsonl")
    eventually(pings)
    with closing(sqlite3.connect(workspace / ".cortexd/cortex.db")) as holder:
        holder.execute("begin immediate")
        append(tmp_path / "chat.jsonl", "One.")
        eventually(pings, False)
        assert daemon.process.poll() is None
    eventually(pings)
    eventually(lambda: stored(workspace), ["One."])


async def test_a_long_rebuild_keeps_the_pings_going(pings, cortex):
    cortex.ingest(script("One."))
    pinging = asyncio.create_task(watchdog.ping(asyncio.Event().wait))  # the pipeline never has time for it
    assert not await asyncio.to_thread(pings)
    heard = asyncio.create_task(asyncio.to_thread(pings))
    while not heard.done():
        await asyncio.to_thread(cortex.rebuild)
    pinging.cancel()
    assert heard.result()
