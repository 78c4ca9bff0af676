import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from cortexd import Cortex, CortexError
from cortexd.agents.roster import Roster
from cortexd.settings import Settings
from cortexd.store.backups import Backups, Occasion
from tests.faults.outcome import state_of
from tests.processes import cortexd, cortexd_json
from tests.talk import script, stored, text_of, write

TALK = script(
    "We decided on Postgres for billing. The lunch was good.",
    "From now on always ask Quillfeather before a deploy.",
    "We decided on Redis for sessions.",
    session="s1",
)


@pytest.fixture
def backups(home, workspace):
    return Backups(home, workspace)


@pytest.fixture
def back_up(backups, workspace):
    return lambda day="2026-03-02", why=Occasion.MANUAL: backups.make(workspace / ".cortexd/cortex.db", why, day)


@pytest.fixture
def restore(home, workspace):
    def restored(name="", settings=None):
        with Roster(home, settings or Settings(), workspace) as roster:
            return roster.recovery(workspace).restore(name)

    return restored


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()


def test_a_restore_goes_back_and_can_be_undone(cortex, workspace):
    cortex.ingest(TALK[:2])
    first, made = state_of(workspace), cortexd_json("backup", "create", "-w", workspace)
    assert stat.S_IMODE(Path(made["path"]).stat().st_mode) == 0o600
    cortex.ingest(TALK[2:])
    second, done = state_of(workspace), cortexd_json("backup", "restore", "-w", workspace)
    assert (done["backup"], done["messages"], state_of(workspace)) == (made["path"], 2, first)
    assert "Redis" not in text_of(workspace / "BOOTSTRAP.md") + cortex.brief()
    listed = cortexd_json("backup", "list", "-w", workspace)
    assert [one["occasion"] for one in listed] == ["after-restore", "before-restore", "manual"]
    cortexd("backup", "restore", listed[1]["number"], "-w", workspace)
    assert state_of(workspace) == second


def test_no_id_is_given_twice_after_a_restore(cortex, back_up, restore):
    cortex.ingest(TALK[:1])
    back_up()
    cortex.ingest(TALK[2:])
    restore()
    cortex.ingest(script("We decided on Kafka for the audit trail.", start=9))
    assert [decision["id"] for decision in cortex.decisions()] == ["d1", "d3"]
    assert [hit.id for hit in cortex.search("kafka", kinds=["message"], limit=1)] == ["m3"]


def test_a_backup_moves_memory_to_another_place(cortex, back_up, tmp_path, workspace):
    cortex.ingest(TALK)
    cortexd("backup", "restore", back_up().path, "-w", tmp_path / "elsewhere")
    assert state_of(tmp_path / "elsewhere") == state_of(workspace)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "has no backup"), ("9", "no backup '9'"), ("junk", "nothing was changed"), ("empty", "it is empty")],
)
def test_a_restore_of_nothing_usable_changes_nothing(cortex, workspace, tmp_path, restore, name, cause):
    cortex.ingest(TALK)
    write(tmp_path / "junk", "junk" * 999)
    write(tmp_path / "empty", "")
    with pytest.raises(CortexError, match=cause):
        restore(name)
    assert len(stored(workspace)) == 3


def test_seven_daily_backups_stay_and_all_manual_ones(cortex, workspace, backups, back_up):
    database = workspace / ".cortexd/cortex.db"
    cortex.ingest(TALK[:1])
    back_up()
    # One date is from a clock that ran ahead.
    days = ["2031-01-01", *(f"2026-03-{day:02}" for day in range(1, 9))]
    for number, day in enumerate(days):
        cortex.ingest(script("Hello.", start=10 + number))
        assert backups.is_due(database, day)
        back_up(day, Occasion.DAILY)
        assert not backups.is_due(database, "2026-04-01")
    cortex.ingest(TALK[1:])
    assert not backups.is_due(database, days[-1])
    assert [backup.day for backup in backups.all()] == [*days[:1:-1], "2026-03-02"]


@pytest.mark.parametrize("is_in_the_backup", [True, False])
@pytest.mark.parametrize("target", [{"id": "r1"}, {"search": "Quillfeather"}, {"session": "s1"}, {"everything": True}])
def test_what_was_forgotten_stays_so(cortex, workspace, home, back_up, restore, target, is_in_the_backup):
    talk = [*TALK, *script("Hello.", start=5, sender="Quillfeather", session="s1")[: "search" in target]]
    cortex.ingest(talk if is_in_the_backup else talk[:1])
    back_up()
    cortex.ingest(talk)
    cortex.forget(**target)
    texts = stored(workspace)
    assert b"quillfeather" not in (back_up().path.parent / "forgotten.json").read_bytes().lower()
    shutil.rmtree(workspace)
    restore("1")
    cortex.ingest(talk[:3])
    assert b"quillfeather" not in all_bytes(workspace)
    assert cortex.rules() == []
    if is_in_the_backup:
        assert stored(workspace) == texts
    assert ("Redis" in cortex.brief(as_of="2026-03-02T10:00")) == bool({"id", "search"} & target.keys())


def test_a_forgotten_heading_and_line_of_a_note_stay_so(cortex, workspace, back_up, restore):
    note = write(workspace / "MEMORY.md", "# Quillfeather\n- The NAS is at 10.0.0.2\n- Quillfeather runs on port 81\n")
    cortex.ingest(TALK[:1])
    back_up()
    cortex.forget(search="Quillfeather")
    restore("1")
    assert [fact["subject"] for fact in cortex.facts()] == ["NAS"]
    note.unlink()
    assert b"quillfeather" not in all_bytes(workspace / ".cortexd")


def test_an_item_forgotten_after_its_message_aged_out_stays_so(cortex, workspace, back_up, restore):
    cortex.ingest([*TALK, *script("> Fine.", start=4, session="s1")])
    back_up()
    with Cortex(workspace, config=Settings(retention={"days": 1})) as aging:
        aging.ingest([{"content": "Hello.", "session": "today"}])
        assert stored(workspace)[0] != TALK[0]["content"]
        aging.forget("r1")
    restore("1")
    assert (cortex.rules(), len(cortex.decisions())) == ([], 2)
    assert b"quillfeather" not in all_bytes(workspace / ".cortexd")


def test_words_taken_out_of_an_aged_item_stay_out_of_it(cortex, workspace, back_up, restore):
    cortex.ingest(
        script("Back to the invoice export.", "> The invoice export still fails on the quillfeather account.")
    )
    with Cortex(workspace, config=Settings(retention={"days": 1})) as aging:
        aging.ingest([{"content": "Hello.", "session": "today"}])
        assert "quillfeather" in aging.threads()[0]["summary"]
        back_up()
        aging.forget(search="quillfeather")
    restore("1")
    assert [thread["id"] for thread in cortex.threads()] == ["t1"]
    assert b"quillfeather" not in all_bytes(workspace / ".cortexd")


def test_forget_names_the_backups(cortex, back_up, backups):
    cortex.ingest(TALK)
    back_up()
    assert any(str(backups.folder) in place for place in cortex.forget("r1", dry_run=True)["out_of_reach"])


def test_a_merge_takes_the_backups_away_and_keeps_the_tombstones(cortex, workspace, home, back_up, restore):
    cortex.ingest(TALK[:1])
    back_up()
    cortex.ingest([TALK[1] | {"agent": "old"}])
    for command in (["forget", "r1", "--yes"], ["backup", "create"]):
        cortexd(*command, "--agent", "old")
    cortexd("agents", "merge", "old", "main", "--yes", "-w", workspace)
    assert [agent["name"] for agent in cortexd_json("agents", "-w", workspace)] == ["main"]
    assert not (home / "backups/agents/old").exists()
    restore("1")
    cortex.ingest([TALK[1]])
    assert b"quillfeather" not in all_bytes(workspace)


def test_the_global_items_have_backups_too(cortex):
    cortex.remember("The NAS is at 10.0.0.2", shared=True)
    cortexd("backup", "create", "--global")
    cortex.remember("Staging runs on port 8443", shared=True)
    cortexd("backup", "restore", "--global")
    assert [fact["subject"] for fact in cortex.facts()] == ["NAS"]


def test_a_backup_precedes_a_migration(workspace, backups, home):
    (workspace / ".cortexd").mkdir(parents=True)
    database = shutil.copyfile(Path(__file__).parent / "released/format-4.db", workspace / ".cortexd/cortex.db")
    before = database.read_bytes()
    write(home / "backups", "in the way")
    cortexd("threads", "-w", workspace, code=1)
    assert database.read_bytes() == before
    (home / "backups").unlink()
    threads = cortexd_json("threads", "--all", "-w", workspace)
    (backup,) = backups.all()
    with closing(sqlite3.connect(backup.path)) as db:
        assert (backup.occasion, db.execute("pragma user_version").fetchone()) == ("before-upgrade", (4,))
    cortexd("backup", "restore", "-w", workspace)
    assert cortexd_json("threads", "--all", "-w", workspace) == threads != []
