"""A store of each released format opens whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.processes import AS_MORTAL, cortexd, cortexd_json
from tests.talk import append, at, stored


@pytest.fixture(params=sorted((Path(__file__).parent / "released").iterdir()), ids=lambda path: path.stem)
def released(request, workspace):
    (workspace / ".cortexd").mkdir(parents=True)
    store, is_dump = workspace / ".cortexd" / "cortex.db", request.param.suffix == ".sql"
    if not is_dump:
        shutil.copyfile(request.param, store)
    (workspace / "MEMORY.md").write_text("- The NAS is at 10.0.0.2\n")
    with closing(sqlite3.connect(store)) as db:
        db.executescript((request.param.read_text(encoding="utf-8") if is_dump else "") + "pragma journal_mode = wal;")
    return workspace


def check(workspace, **options):
    briefing = cortexd("brief", "-w", workspace, "--as-of", at(hours=1), **options).stdout
    for line in ("[r1] From now on use UTC", "[c1] I'll send", "[t1] invoice export", "Jonas", "[d2] Billing moves"):
        assert line in briefing
    assert cortexd_json("status", "-w", workspace, **options)["messages"] == 8
    assert {hit["id"] for hit in cortexd_json("search", "postgres", "-w", workspace, **options)} == {"d2", "m4"}


def test_it_is_migrated_and_goes_on(released, tmp_path):
    check(released)
    cortexd("rebuild", "-w", released)
    check(released)
    append(tmp_path / "more.jsonl", {"role": "assistant", "content": "Ich sehe nach.", "session": "s1"})
    cortexd("replay", "more.jsonl", "-w", released)
    assert len(stored(released)) == 9


def test_it_is_read_where_it_cannot_be_written(released):
    store = released / ".cortexd"
    before = (store / "cortex.db").read_bytes()
    (store / "cortex.db").chmod(0o400)
    store.chmod(0o500)
    check(released, prefix=AS_MORTAL)
    assert (store / "cortex.db").read_bytes() == before


def test_findings_notes_corrections_and_erasures_of_format_3(workspace):
    (workspace / ".cortexd").mkdir(parents=True)
    shutil.copyfile(Path(__file__).parent / "released" / "format-3.db", workspace / ".cortexd" / "cortex.db")
    (workspace / "MEMORY.md").write_text("- The NAS is at 10.0.0.2\n")
    for _ in range(2):
        assert sorted(fact["subject"] for fact in cortexd_json("facts", "-w", workspace)) == ["Jonas", "NAS", "Staging"]
        assert cortexd_json("why", "t2", "-w", workspace)["text"] == "Datenbankmigration"
        assert stored(workspace)[1].endswith("[…]")
        cortexd("rebuild", "-w", workspace)


def test_promotions_of_format_4(workspace):
    (workspace / ".cortexd").mkdir(parents=True)
    shutil.copyfile(Path(__file__).parent / "released" / "format-4.db", workspace / ".cortexd" / "cortex.db")
    cortexd("rebuild", "-w", workspace)
    cortexd("notebook", "refresh", "-w", workspace)
    lasting = (workspace / "MEMORY.md").read_text()
    assert ("[r1] From now on use UTC" in lasting, "[d2] Billing moves" in lasting) == (True, True)


def test_quarantine_attempts_and_the_policy_of_format_5(workspace):
    (workspace / ".cortexd").mkdir(parents=True)
    shutil.copyfile(Path(__file__).parent / "released" / "format-5.db", workspace / ".cortexd" / "cortex.db")
    shutil.copytree(Path(__file__).parent / "policy-1", workspace / ".cortexd" / "policy")
    (workspace / "MEMORY.md").write_text("- The NAS is at 10.0.0.2\n")
    for _ in range(2):
        report, policy = (
            cortexd_json(*words, "-w", workspace) for words in (["guard", "--report"], ["policy", "status"])
        )
        assert [one["source"] for one in report["quarantined"]] == ["assistant"]
        assert (policy["active"], policy["labels"]["noise"] > 20) == ("p1", True)
        assert (
            cortexd_json("recall", "Put the staging review in my calendar.", "-w", workspace)["proof"]["policy"] == "p1"
        )
        cortexd("rebuild", "-w", workspace)


def test_a_dismissed_message_of_format_6(workspace):
    (workspace / ".cortexd").mkdir(parents=True)
    shutil.copyfile(Path(__file__).parent / "released" / "format-6.db", workspace / ".cortexd" / "cortex.db")
    cortexd("rebuild", "-w", workspace)
    assert cortexd_json("why", "m1", "-w", workspace)["status"] == "dismissed"
