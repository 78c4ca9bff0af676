import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

from cortexd.agents.roster import Roster
from cortexd.disk import shipped
from cortexd.settings import Settings
from cortexd.views.writer import Writer
from tests.processes import AS_MORTAL, cortexd, cortexd_json, eventually, program
from tests.talk import NOW, append, files_of, stored, text_of


@pytest.fixture
def chat(tmp_path):
    return tmp_path / "chat.jsonl"


def test_sigterm_drains_and_exits_0(daemons, workspace, chat, home):
    daemon = daemons.start("--watch", chat)
    assert (home / "daemon.json").stat().st_mode & 0o777 == 0o600
    append(chat, *["ok"] * 500, "We decided on Redis.")
    daemon.stop()
    assert len(stored(workspace)) == 501
    assert "Redis" in text_of(workspace / "BOOTSTRAP.md")
    status = cortexd_json("status", "-w", workspace)
    assert (status["daemon"]["running"], status["sources"][0]["state"]) == (False, "stopped")


def test_sighup_reloads_and_keeps_the_old_settings_if_the_new_are_wrong(daemons, workspace, chat, tmp_path):
    config = tmp_path / "c.toml"
    config.write_text("")
    daemon = daemons.start("--config", config)
    config.write_text("[watch]\npaths = ['chat.jsonl']\n[patterns.custom]\ndecision = ['wins the vote']\n")
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in daemon.log())
    config.write_text("[patterns.custom]\ndecision = ['(']\n")
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "bad regex" in daemon.log())
    append(chat, "Redis wins the vote.")
    eventually(lambda: "Redis wins" in text_of(workspace / "BOOTSTRAP.md"))
    eventually(lambda: "not reloaded" in cortexd("status", "-w", workspace).stdout)
    daemon.stop()


def test_only_a_second_daemon_is_turned_away(daemons, workspace, chat, tmp_path, monkeypatch):
    daemons.start("--watch", chat)
    append(tmp_path / "other.jsonl", "Back to the invoice export.")
    cortexd("replay", "other.jsonl", "-w", workspace)
    append(chat, "The invoice export is done.")
    eventually(lambda: "Completed" in text_of(workspace / "BOOTSTRAP.md"))
    assert "already running" in cortexd("run", "-w", tmp_path / "second", code=1).stderr
    monkeypatch.setenv("CORTEXD_HOME", str(tmp_path / "second-home"))
    assert "already running" in cortexd("run", "-w", workspace, code=1).stderr


def test_the_timer_refreshes_and_repairs_the_files(daemons, workspace, chat):
    almost_cold = time.time() - 3600 + 6
    append(chat, {"content": "Hello", "timestamp": almost_cold}, {"type": "reset", "timestamp": almost_cold})
    daemons.start("--watch", chat)
    eventually(lambda: "Hello" in text_of(workspace / "memory/reboot/hot-snapshot.md"))
    eventually(lambda: "Hot snapshot" in text_of(workspace / "BOOTSTRAP.md"), False)
    names = files_of(workspace).keys()
    shutil.rmtree(workspace / "memory")
    eventually(lambda: all((workspace / name).exists() for name in names))


def test_a_file_that_goes_right_after_its_writing_is_missed(workspace, home, monkeypatch):
    def write_and_lose(*arguments, **options):
        obstacles = write(*arguments, **options)
        shutil.rmtree(workspace / "memory")
        return obstacles

    write = Writer.write
    with Roster(home, Settings(), workspace) as roster:
        for is_lost in (False, True):
            monkeypatch.setattr(Writer, "write", write_and_lose if is_lost else write)
            roster.changed[workspace] = None
            roster.render(NOW)
            roster.mark_stale(NOW)
            assert bool(roster.changed) == is_lost


def test_a_read_only_workspace_warns_once_and_is_tried_again(daemons, workspace, chat):
    workspace.mkdir(mode=0o555)
    daemon = daemons.start("--watch", chat, prefix=AS_MORTAL)
    for count in (1, 2):
        append(chat, "We decided on Redis.")
        eventually(lambda: daemon.sources()[0]["messages"], count)
    assert list(workspace.iterdir()) == []
    workspace.chmod(0o755)
    eventually(lambda: "Redis" in text_of(workspace / "BOOTSTRAP.md"))
    assert daemon.log().count("cannot write the files") == 1
    assert not (workspace / ".cortexd").exists()
    assert cortexd_json("status", "-w", workspace)["messages"] == 2


def test_a_store_that_turns_read_only_pauses_ingest_until_it_is_writable(daemons, workspace, chat):
    append(chat, "We decided on Redis.")
    cortexd("replay", chat, "-w", workspace)
    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    assert "Redis" in cortexd("brief", "-w", workspace, prefix=AS_MORTAL).stdout
    append(chat, "Two.")
    daemon = daemons.start("--watch", chat, prefix=AS_MORTAL)
    eventually(lambda: daemon.sources()[0]["state"], "paused")
    subprocess.run(["chmod", "-R", "u+w", workspace], check=True)
    eventually(lambda: daemon.sources()[0]["state"], "up")
    assert stored(workspace) == ["We decided on Redis.", "Two."]


def test_a_vanished_store_with_no_backup_is_reported_and_filled_from_the_sources(daemons, workspace, chat, home):
    append(chat, "One.")
    daemons.start("--watch", chat).stop()
    shutil.rmtree(home / "backups", ignore_errors=True)
    shutil.rmtree(workspace)
    assert "has vanished" in daemons.start("--watch", chat).log()
    eventually(lambda: stored(workspace), ["One."])


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_systemd_hears_ready_watchdog_and_stopping(daemons, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        manager.settimeout(40)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        monkeypatch.setenv("WATCHDOG_USEC", "1000000")
        daemon, heard = daemons.start(), []
        while b"READY=1" not in heard or heard.count(b"WATCHDOG=1") < 3:
            heard.append(manager.recv(100))
        daemon.stop()
        eventually(lambda: manager.recv(100), b"STOPPING=1")


@pytest.mark.parametrize("name", ["cortexd.service", "user/cortexd.service"])
def test_systemd_accepts_the_unit(name, tmp_path):
    analyze, text = program("systemd-analyze", "systemd"), (shipped("systemd") / name).read_text()
    assert {"Type=notify", "Restart=on-failure", "WatchdogSec=120"} <= set(text.splitlines())
    # The check wants the program to exist.
    unit = tmp_path / "cortexd.service"
    unit.write_text(
        text.replace("/opt/cortexd/bin/cortexd", sys.executable).replace("%h/.local/bin/cortexd", sys.executable)
    )
    subprocess.run([analyze, "verify", "--recursive-errors=no", unit], check=True)
    if name == "cortexd.service":
        subprocess.run([analyze, "security", "--offline=true", "--threshold=20", unit], check=True, capture_output=True)
