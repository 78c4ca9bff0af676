import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from cortexd import Cortex
from cortexd.store.backups import Backups
from tests.faults.outcome import assert_whole, sized, state_of, talk
from tests.processes import Client, cortexd, cortexd_json, eventually
from tests.talk import append, stored, text_of

PAGE = 4096


@pytest.fixture
def chat(tmp_path):
    return tmp_path / "chat.jsonl"


@pytest.fixture
def database(workspace):
    return workspace / ".cortexd" / "cortex.db"


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def ruin_table(path, table):
    with closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("select rootpage from sqlite_schema where name = ?", (table,)).fetchone()
        db.execute("pragma wal_checkpoint(truncate)")
    overwrite(path, (page - 1) * PAGE, b"\xff" * PAGE)


def garble_overview(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("update overview set body = substr(body, 1, 9)")


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"garbage" * 1000),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: 5 * PAGE + 7]),
    "emptied": lambda path: path.write_bytes(b""),
    "journal": lambda path: ruin_table(path, "journal"),
    "items": lambda path: ruin_table(path, "item"),
    "value": garble_overview,
    "deleted": lambda path: shutil.rmtree(path.parents[1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_daemon_recovers_from_the_backup_and_the_sources(daemons, workspace, database, chat, damage):
    posted, written = talk(20, "h"), talk(60, "f")
    daemon = daemons.start("--watch", chat)
    Client()("/v1/events", posted)
    append(chat, *written[:20])
    eventually(lambda: len(stored(workspace)), 40)
    cortexd("backup", "create", "-w", workspace)
    append(chat, *written[20:40])
    daemon.stop()
    DAMAGE[damage](database)
    ruins = database.exists() and database.read_bytes()
    append(chat, *written[40:])
    daemon = daemons.start("--watch", chat)
    eventually(lambda: "memory is recovered from" in daemon.log())
    assert_whole(workspace, posted, written)
    daemon.stop()
    if damage != "deleted":
        assert (workspace / ".cortexd/damaged-1/cortex.db").read_bytes() == ruins
        assert "set aside" in cortexd("doctor", "-w", workspace).stdout


def test_damage_under_a_running_daemon_is_mended_with_no_restart(daemons, workspace, database, chat):
    written = talk(60, "f")
    daemon = daemons.start("--watch", chat)
    append(chat, *written[:30])
    eventually(lambda: len(stored(workspace)), 30)
    garble_overview(database)
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("update counter set value = value + 1 where name = 'writes'")  # else it goes on from its cache
    append(chat, *written[30:])
    eventually(lambda: "memory is recovered from" in daemon.log())
    assert_whole(workspace, written)
    daemon.stop()


def test_the_daily_backup_finds_damage_that_nothing_else_has_met(daemons, workspace, database, home):
    with Cortex(workspace) as cortex:
        cortex.ingest(posted := talk(30))
    ruin_table(database, "compound_grams_config")
    ruin_table(database, "tombstone")
    daemon = daemons.start()
    eventually(lambda: "memory is recovered from the sources" in daemon.log())
    assert_whole(workspace, posted)
    eventually(lambda: "daily" in [backup.occasion for backup in Backups(home, workspace).all()])


def test_what_no_source_holds_is_saved_from_the_damaged_file(workspace, database):
    posted = talk(90)
    with Cortex(workspace) as cortex:
        cortex.ingest(posted[:30])
        cortexd("backup", "create", "-w", workspace)
        cortex.ingest(posted[30:])
        cortex.remember("Staging runs on port 8443")
        cortex.forget(cortex.decisions()[0]["id"])
    before, texts = state_of(workspace), stored(workspace)
    ruin_table(database, "item")
    assert "`cortexd backup restore`" in cortexd("threads", "-w", workspace, code=1).stderr
    assert cortexd_json("doctor", "-w", workspace, code=1)["findings"][0]["priority"] == "P0"
    assert "set aside" in cortexd("backup", "restore", "-w", workspace).stderr
    assert (stored(workspace), state_of(workspace)) == (texts, before)


def test_a_damaged_backup_is_passed_over(workspace, database, home):
    posted = talk(20)
    for part in (posted[:10], posted[10:]):
        with Cortex(workspace) as cortex:
            cortex.ingest(part)
        cortexd("backup", "create", "-w", workspace)
    for path in (Backups(home, workspace).all()[0].path, database):
        DAMAGE["garbage"](path)
    assert "an earlier backup is tried" in cortexd("backup", "restore", "-w", workspace).stderr
    assert_whole(workspace, posted[:10])


def test_a_vanished_store_is_not_taken_for_an_empty_one(daemons, workspace, home):
    with Cortex(workspace) as cortex:
        cortex.ingest(posted := talk(10, agent="other"))
    cortexd("backup", "create", "--agent", "other")
    shutil.rmtree(home / "agents")
    assert "has vanished" in cortexd("threads", "-w", home / "agents/other", code=1).stderr
    assert "has vanished" in daemons.start().log()
    assert_whole(home / "agents/other", posted)


def test_backups_are_made_and_restored_while_the_daemon_takes_in_conversation(daemons, workspace, chat):
    daemon, written, step = daemons.start("--watch", chat), talk(sized(400, 6000), "f"), sized(100, 200)
    for start in range(0, len(written), 2 * step):
        append(chat, *written[start : start + step])
        made = cortexd_json("backup", "create", "-w", workspace)
        append(chat, *written[start + step : start + 2 * step])
        cortexd("backup", "restore", made["number"], "-w", workspace)
    assert_whole(workspace, written)
    Client()("/v1/events", {"content": "We decided on Redis."})
    eventually(lambda: "Redis" in text_of(workspace / "BOOTSTRAP.md"))
    assert "Redis" in str(Client()("/v1/decisions"))
    daemon.stop()


@pytest.mark.parametrize("seed", range(sized(4, 60)))
def test_any_page_may_be_ruined(workspace, database, chat, seed):
    dice, written = random.Random(seed), talk(120, seed=seed)
    with Cortex(workspace) as cortex:
        cortex.ingest(written[:60])
        if seed % 2:
            cortexd("backup", "create", "-w", workspace)
        cortex.ingest(written[60:])
    for _ in range(3):
        overwrite(database, dice.randrange(database.stat().st_size // PAGE) * PAGE, dice.randbytes(PAGE))
    cortexd("backup", "restore", "-w", workspace)
    with Cortex(workspace) as cortex:
        cortex.ingest(written)
    assert_whole(workspace, written)
