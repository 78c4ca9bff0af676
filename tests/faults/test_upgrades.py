import json
import sqlite3
from contextlib import closing

import pytest

from cortexd import Cortex, CortexError
from tests.faults.outcome import state_of
from tests.processes import cortexd, cortexd_json
from tests.talk import append, files_of, script, stored, write


def upgrade(workspace):
    with closing(sqlite3.connect(workspace / ".cortexd/cortex.db")) as db:
        db.execute("pragma user_version = 99")


def test_a_newer_store_is_refused_untouched(workspace, tmp_path):
    append(tmp_path / "chat.jsonl", "One.")
    cortexd("replay", "chat.jsonl", "-w", workspace)
    cortexd("backup", "create", "-w", workspace)
    upgrade(workspace)
    before = (workspace / ".cortexd/cortex.db").read_bytes()
    for command in (["run"], ["replay", "chat.jsonl"], ["threads"], ["backup", "restore"], ["backup", "restore", "1"]):
        assert "newer cortexd" in cortexd(*command, "-w", workspace, code=1).stderr
    assert (workspace / ".cortexd/cortex.db").read_bytes() == before


def test_going_back_a_version_by_its_backup(workspace, tmp_path):
    with Cortex(workspace) as cortex:
        cortex.ingest(script("One."))
    cortexd("backup", "create", "-w", workspace)
    upgrade(workspace)
    (workspace / ".cortexd").rename(tmp_path / "newer")
    cortexd("backup", "restore", "1", "-w", workspace)
    assert stored(workspace) == ["One."]


def test_a_process_stops_writing_once_a_newer_one_has_migrated(cortex, workspace):
    cortex.ingest(script("One."))
    upgrade(workspace)
    with pytest.raises(CortexError, match="newer cortexd"):
        cortex.ingest(script("Two.", start=1))
    assert stored(workspace) == ["One."]


@pytest.mark.parametrize("older", [{"version": "0.0.1"}, {"build": "other"}, {"version": None, "build": None}])
def test_a_command_says_to_restart_an_older_daemon(daemons, workspace, home, older):
    daemons.start()
    assert cortexd("threads", "-w", workspace).stderr == ""
    contact = json.loads((home / "daemon.json").read_text()) | older
    write(home / "daemon.json", json.dumps({name: value for name, value in contact.items() if value}))
    assert "restart it" in cortexd("threads", "-w", workspace).stderr
    assert "restart it" in [one["fix"] for one in cortexd_json("doctor", "-w", workspace, code=1)["findings"]]


def test_a_dry_run_shows_what_new_patterns_change_and_changes_nothing(workspace, tmp_path):
    old = write(tmp_path / "old.toml", "[patterns.custom]\ndecision = ['gets the nod']\n")
    new = write(tmp_path / "new.toml", "[patterns.custom]\ndecision = ['wins the vote']\nclose = ['is toast']\n")
    talk = "Redis wins the vote.", "Kafka gets the nod.", "Back to the invoice export.", "The invoice export is toast."
    with Cortex(workspace, config=old) as cortex:
        cortex.ingest(script(*talk))
    before = state_of(workspace), files_of(workspace)
    assert (
        "add 0 items, remove 0 and change 0" in cortexd("rebuild", "--dry-run", "-w", workspace, "--config", old).stdout
    )
    assert "status: open -> closed" in cortexd("rebuild", "--dry-run", "-w", workspace, "--config", new).stdout
    found = cortexd_json("rebuild", "--dry-run", "-w", workspace, "--config", new)
    assert [[item["id"] for item in found[change]] for change in ("added", "removed", "changed")] == [
        ["d2", "t3"],
        ["t1", "d1"],
        ["t2"],
    ]
    assert (state_of(workspace), files_of(workspace)) == before
    cortexd("rebuild", "-w", workspace, "--config", new)
    assert [(one["id"], one["what"]) for one in cortexd_json("decisions", "-w", workspace)] == [
        ("d2", found["added"][0]["text"])
    ]
