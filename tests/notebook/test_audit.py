import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.processes import cortexd, cortexd_json, eventually
from tests.talk import append, text_of, write

pytestmark = pytest.mark.usefixtures("turned_on")


def ago(**period):
    return (datetime.now(UTC) - timedelta(**period)).isoformat()


def findings(workspace, code):
    found = [one for one in cortexd_json("doctor", "-w", workspace, code=code)["findings"] if one["check"] != "daemon"]
    assert all(one["fix"] for one in found)
    return [f"{one['priority']} {one['problem']}" for one in found]


def test_working_memory_that_is_missing_or_behind(workspace):
    assert [line[:24] for line in findings(workspace, 1)] == ["P0 the working memory, m", "P2 there is no daily log"]
    cortexd("notebook", "refresh", "-w", workspace)
    assert findings(workspace, 0) == []
    for hours, priority in ((30, "P1"), (50, "P0")):
        os.utime(workspace / "memory/active-context.md", (0, time.time() - hours * 3600))
        assert findings(workspace, 1) == [f"{priority} memory/active-context.md is {hours} hours behind"]
    cortexd("notebook", "refresh", "-w", workspace)
    assert findings(workspace, 0) == []
    cortexd("notebook", "refresh", "-w", workspace, "--as-of", ago(hours=30))
    assert findings(workspace, 1)[0].startswith("P1")


def test_overdue_commitments_aging_lessons_large_files_and_broken_marks(workspace, tmp_path):
    said = {"From now on use UTC.": 25, "From now on answer in German.": 2, "I'll send Hannah the report tomorrow.": 4}
    append(tmp_path / "chat.jsonl", *({"content": text, "timestamp": ago(days=days)} for text, days in said.items()))
    cortexd("replay", "chat.jsonl", "-w", workspace)
    write(workspace / "AGENTS.md", "x" * 20_001)
    broken = write(workspace / "MEMORY.md", "<!-- cortexd:end -->\n")
    assert "broken cortexd markers" in cortexd("notebook", "refresh", "-w", workspace).stderr
    assert findings(workspace, 1) == [
        "P1 commitments are overdue: c1",
        "P1 MEMORY.md has broken cortexd markers, and is not being kept",
        "P2 lessons are aging out of the daily logs, and are not in MEMORY.md: r1",
        "P2 AGENTS.md has 20,001 characters, and OpenClaw loads 20,000",
    ]
    broken.unlink()
    write(tmp_path / "user/.openclaw/openclaw.json", "{agents: {defaults: {bootstrapMaxChars: 30000}}}")
    for fix in (["close", "c1"], ["notebook", "promote", "r1"]):
        cortexd(*fix, "-w", workspace)
    assert findings(workspace, 0) == []


@pytest.mark.parametrize("page", [0, 1], ids=["the header", "a table"])
def test_a_damaged_store_is_a_p0_and_is_left_as_it_is(workspace, page):
    cortexd("replay", "-", "-w", workspace, stdin='{"content": "We decided on Caddy."}')
    assert findings(workspace, 0) == []
    data = bytearray((store := workspace / ".cortexd/cortex.db").read_bytes())
    start = page * int.from_bytes(data[16:18])
    data[start : start + 100] = b"\xff" * 100
    store.write_bytes(data)
    [found] = findings(workspace, 1)
    assert (found[:2], str(store) in found, store.read_bytes() == data) == ("P0", True, True)


def test_a_source_that_is_down_is_a_p1_until_it_is_back(daemons, nats, workspace):
    daemon = daemons.start("--nats", nats.start().url)
    cortexd("notebook", "refresh", "-w", workspace)
    nats.stop()
    eventually(lambda: {source["state"] for source in daemon.sources()}, {"down"})
    named = [line.partition(" is down")[0] for line in findings(workspace, 1)]
    assert named == [f"P1 {nats.url} {subject}.events.>" for subject in ("cortex", "openclaw")]
    nats.start()
    eventually(lambda: {source["state"] for source in daemon.sources()}, {"up"})
    assert findings(workspace, 0) == []


def test_the_daemon_refreshes_and_archives_and_a_reset_does_not_wait(daemons, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTEXD_NOTEBOOK__REFRESH_SECONDS", "3600")
    write(workspace / "memory/2020-01-01.md", "Old.\n")
    chat, working = tmp_path / "chat.jsonl", workspace / "memory/active-context.md"
    daemon = daemons.start("--watch", chat)
    eventually((workspace / "memory/archive/2020-01-01.md").exists)
    append(chat, "Now about the logo.")
    eventually(lambda: "logo" in text_of(workspace / "BOOTSTRAP.md"))
    assert "logo" not in text_of(working)
    append(chat, {"type": "reset"})
    eventually(lambda: "logo" in text_of(working))
    append(chat, "We decided on Caddy.")
    eventually(lambda: "Caddy" in text_of(workspace / "BOOTSTRAP.md"))
    daemon.stop()
    assert "Caddy" in text_of(working)
