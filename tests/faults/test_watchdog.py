import socket
import sqlite3
import sys
from contextlib import closing, suppress

import pytest

from tests.processes import eventually
from tests.talk import append, stored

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
