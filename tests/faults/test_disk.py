"""A disk that fills up or turns read-only, and a workspace that is taken away, under a running daemon."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.faults.feeding import STREAM, ask, bare, is_posted, make_stream, send
from tests.faults.outcome import assert_whole, sized, talk, texts
from tests.processes import AS_MORTAL, Client, cortexd, eventually, program
from tests.talk import append, stored, text_of, write

STEP = sized(30, 200)


class Feeds:
    """A file, a stream and HTTP."""

    def __init__(self, chat, nats):
        self.chat, self.nats = chat, nats
        self.written, self.sent, self.posted = [], [], []
        self._round = 0
        make_stream(nats.start())

    def talk(self):
        """Returns whether the daemon has acknowledged the part that came by HTTP."""
        self._round += 1
        written, sent, posted = (talk(STEP, f"{way}{self._round}-", seed=self._round) for way in "fnh")
        append(self.chat, *bare(written))
        send(self.nats, bare(sent))
        self.written += written
        self.sent += sent
        self.posted += posted if (is_taken := is_posted(posted)) else []
        return is_taken

    def acknowledged(self):
        (consumer,) = ask(self.nats, "consumers_info", STREAM)
        return texts(self.sent[: consumer.ack_floor.stream_seq] + self.posted)

    def assert_whole(self, workspace):
        assert_whole(workspace, self.written, self.sent, self.posted)
        Client()("/v1/events", last := {"content": f"We decided on plan{self._round}x."})
        self.posted.append(last)
        eventually(lambda: f"plan{self._round}x" in text_of(workspace / "BOOTSTRAP.md"))


@pytest.fixture
def feeds(tmp_path, nats, monkeypatch):
    monkeypatch.setenv("CORTEXD_NATS__SUBJECTS", '["cortex.events.>"]')
    return Feeds(tmp_path / "chat.jsonl", nats)


def copied(workspace, place):
    """On a full disk SQLite may have no room for what it needs even to read."""
    (place / ".cortexd").mkdir(parents=True)
    for name in ("cortex.db-wal", "cortex.db"):
        with suppress(FileNotFoundError):
            shutil.copy(workspace / ".cortexd" / name, place / ".cortexd")
    return place


def states(daemon):
    return {source["state"] for source in daemon.sources()}


@pytest.mark.skipif(sys.platform != "linux", reason="mount namespaces")
@pytest.mark.parametrize("full", ["workspace", "workspace and home"])
def test_a_full_disk(request, daemons, tmp_path, monkeypatch, full):
    if not os.environ.get("HAS_OWN_MOUNTS"):
        apart = [program("unshare", "util-linux"), "--map-root-user", "--mount"]
        if subprocess.run([*apart, "true"]).returncode:
            pytest.skip("this user may not mount a disk of its own")
        test = [
            "pytest",
            "-q",
            "--tb=short",
            f"--basetemp={tmp_path}/apart",
            "-p",
            "no:cacheprovider",
            request.node.nodeid,
        ]
        again = [*apart, "env", "HAS_OWN_MOUNTS=1", sys.executable, "-m", *test]
        assert subprocess.run(again, cwd=request.config.rootpath).returncode == 0
        return
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={sized(32, 256)}m", "tmpfs", disk], check=True)
    if "home" in full:
        monkeypatch.setenv("CORTEXD_HOME", str(disk / "home"))
    workspace, feeds = disk / "workspace", request.getfixturevalue("feeds")
    sources = "--watch", feeds.chat, "--nats", feeds.nats.url
    daemon = daemons.start(*sources, workspace=workspace)
    assert feeds.talk()
    feeds.assert_whole(workspace)
    for room in (0, *range(20_000, 200_000, sized(120_000, 20_000))):
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(65536))
        os.truncate(disk / "filler", (disk / "filler").stat().st_size - room)
        eventually(feeds.talk, False)
        assert "full" in Client()("/v1/events", talk(10 * STEP, "refused"), status=503)["error"]
        eventually(lambda: "paused" in states(daemon))
        assert set(feeds.acknowledged()) <= set(stored(copied(workspace, tmp_path / str(room))))
        assert text_of(workspace / "BOOTSTRAP.md").endswith("-->\n")
        (disk / "filler").unlink()
        feeds.assert_whole(workspace)
        eventually(lambda: states(daemon), {"up"})
    daemon.stop()
    assert not list(workspace.glob(".cortexd/damaged-*"))


@pytest.mark.parametrize("mode", ["a-w", "a-rwx"])
def test_a_workspace_that_loses_its_permissions(daemons, feeds, workspace, mode):
    daemon = daemons.start("--watch", feeds.chat, "--nats", feeds.nats.url, prefix=AS_MORTAL)
    assert feeds.talk()
    feeds.assert_whole(workspace)
    subprocess.run(["find", workspace, "-depth", "-exec", "chmod", mode, "{}", "+"], check=True)
    feeds.talk()
    eventually(lambda: "cannot" in daemon.log())
    feeds.talk()
    acknowledged = feeds.acknowledged()
    subprocess.run(["chmod", "-R", "u+rwX", workspace], check=True)
    assert set(acknowledged) <= set(stored(workspace))
    feeds.assert_whole(workspace)
    eventually(lambda: states(daemon), {"up"})
    daemon.stop()


@pytest.mark.parametrize("taken", ["", ".cortexd", ".cortexd/cortex.db"])
def test_a_workspace_or_its_store_is_deleted_in_the_middle_of_work(daemons, feeds, workspace, taken):
    daemon = daemons.start("--watch", feeds.chat, "--nats", feeds.nats.url)
    for _ in range(sized(2, 10)):
        eventually(feeds.talk)
        subprocess.run(["rm", "-rf", workspace / taken], stderr=subprocess.DEVNULL)
        feeds.talk()
        eventually((workspace / ".cortexd/cortex.db").exists)
        feeds.assert_whole(workspace)
    daemon.stop()


def a_file(path):
    write(path, "not a folder")


def forbidden(path):
    path.mkdir(mode=0, parents=True)


def of_a_newer_cortexd(path):
    cortexd("remember", "Staging runs on port 8443", "-w", path)
    with (path / ".cortexd/cortex.db").open("r+b") as file:
        file.seek(60)  # the header's user_version
        file.write((99).to_bytes(4, "big"))


@pytest.mark.parametrize("broken", ["ops", "main"])
@pytest.mark.parametrize("spoil", [a_file, forbidden, of_a_newer_cortexd])
def test_one_agents_broken_workspace_does_not_stop_the_others(daemons, nats, tmp_path, home, workspace, broken, spoil):
    places = {"main": workspace, "ops": home / "agents/ops", "sound": home / "agents/sound"}
    cortexd("remember", "Staging runs on port 8443", "-w", places["sound"])
    spoil(places[broken])
    make_stream(nats.start())
    daemon = daemons.start("--watch", tmp_path / "chats", "--nats", nats.url, prefix=AS_MORTAL)
    feeds = {agent: [talk(STEP, way, agent=agent) for way in "fnh"] for agent in (broken, "sound")}
    (tmp_path / "chats").mkdir()
    for agent, (written, sent, posted) in feeds.items():
        append(tmp_path / "chats" / f"{agent}.jsonl", *written)
        send(nats, sent)
        assert is_posted(posted) == (agent != broken)
    assert_whole(places["sound"], *feeds["sound"])
    eventually(lambda: "cortexd:end" in text_of(places["sound"] / "BOOTSTRAP.md"))
    eventually(lambda: str(places[broken]) in str([source["last_error"] for source in daemon.sources()]))

    places[broken].chmod(0o700)
    shutil.move(places[broken], tmp_path / "mended")
    eventually(lambda: is_posted(feeds[broken][2]))
    assert_whole(places[broken], *feeds[broken])
    daemon.stop()
