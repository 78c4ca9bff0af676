import json
import shutil
import sqlite3
import stat
import tempfile
from contextlib import closing
from itertools import cycle, pairwise
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortexd import Cortex, CortexError
from cortexd.disk import shipped
from cortexd.memory import notes
from cortexd.settings import Settings
from tests.talk import at, files_of, script, stored

LINES = [json.loads(line) for line in (shipped("demo") / "conversation.jsonl").read_text().splitlines()]


def everything(workspace):
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db:
        queries = (
            "body from item order by written",
            "* from dialogue order by session",
            "* from overview",
            "* from older_term",
        )
        return [db.execute(f"select {query}").fetchall() for query in queries]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from("ab"), st.booleans()), min_size=5, max_size=30))
def test_state_depends_on_neither_batches_nor_restarts_and_rebuild_equals_it(monkeypatch, steps):
    monkeypatch.setattr(notes, "WITHIN_REACH", 2)
    talk = [line | {"session": session, "timestamp": at(minutes=n)} for n, (line, session, _) in enumerate(steps)]
    with tempfile.TemporaryDirectory() as folder:
        whole, pieces = Path(folder, "whole"), Path(folder, "pieces")
        with Cortex(whole) as cortex:
            cortex.ingest(talk)
            live = everything(whole)
            cortex.rebuild()
        cuts = [0, *(n for n, step in enumerate(steps) if step[2]), len(talk)]
        for start, end in pairwise(cuts):
            with Cortex(pieces) as cortex:
                cortex.ingest(talk[start:end])
        assert live == everything(whole) == everything(pieces)


def test_better_patterns_improve_old_memory_and_no_id_changes_hands(cortex, workspace):
    cortex.ingest(script("Redis wins the vote.", "We decided to drop the cron job."))
    with Cortex(workspace, config=Settings(patterns={"custom": {"decision": ["wins the vote"]}})) as better:
        better.rebuild()
    assert [(d["id"], d["what"][:5]) for d in cortex.decisions()] == [("d2", "Redis"), ("d1", "We de")]


def test_a_writer_sees_what_another_has_written(cortex, workspace):
    cortex.ingest(script("Hello."))
    with Cortex(workspace) as other:
        other.ingest(script("Back to the invoice export.", start=1))
    cortex.ingest(script("The invoice export is done.", start=2))
    assert [thread["status"] for thread in cortex.threads(history=True)] == ["closed"]


def test_a_failed_batch_leaves_nothing_behind(cortex, workspace):
    cortex.ingest(script("Hello."))
    talk = script("Back to the invoice export.", "boom", start=1)
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db:
        db.execute(
            "create trigger full before insert on journal when new.text = 'boom' begin select raise(fail, 'full'); end"
        )
        with pytest.raises(CortexError, match="full"):
            cortex.ingest(talk)
        assert (stored(workspace), cortex.threads(history=True)) == (["Hello."], [])
        db.execute("drop trigger full")
    assert cortex.ingest(talk).messages == 2
    assert [thread["id"] for thread in cortex.threads(history=True)] == ["t1"]


def test_the_store_is_private_and_ignored_by_git(cortex, workspace):
    cortex.ingest(script("Hello."))
    assert stat.S_IMODE((workspace / ".cortexd").stat().st_mode) == 0o700
    assert (workspace / ".cortexd" / ".gitignore").read_text() == "*\n"


def test_a_secret_reaches_no_file(cortex, tmp_path):
    key = "sk-" + "Zq9" * 12
    record = dict.fromkeys(("sender", "session", "id", "channel", "cwd"), key)
    cortex.ingest(
        [record | {"content": f"We decided to use {key} with password: opensesame"}, {"type": "tool", "name": key}]
    )
    cortex.ingest([{"agent": key, "content": "Hello"}])
    cortex.snapshot()
    assert "[redacted]" in cortex.decisions()[0]["what"]
    for path in tmp_path.rglob("*"):
        content = str(path).encode() + (path.read_bytes() if path.is_file() else b"")
        assert b"zq9zq9" not in content.lower()
        assert b"opensesame" not in content


def test_a_store_deleted_while_in_use_comes_back_whole(cortex, workspace):
    cortex.ingest(script("One."))
    shutil.rmtree(workspace)
    cortex.ingest(script("Two.", start=1))
    assert stored(workspace) == ["One.", "Two."]
    assert "BOOTSTRAP.md" in files_of(workspace)


def test_interleaved_conversations_end_the_same_when_reloaded_after_every_message(tmp_path):
    folder = Path(__file__).parents[2] / "benchmarks" / "conversations"
    talks = [json.loads(min((folder / name).glob("*.json")).read_bytes())["messages"] for name in "whb"]
    interleaved = (m | {"session": str(n)} for step in zip(*talks, strict=False) for n, m in enumerate(step))
    talk = [message | {"timestamp": at(minutes=n)} for n, message in enumerate(interleaved)]
    with Cortex(tmp_path / "whole") as cortex:
        cortex.ingest(talk)
    with Cortex(tmp_path / "pieces") as one, Cortex(tmp_path / "pieces") as other:
        # Each finds that the other has written, and so has to load everything again.
        for cortex, message in zip(cycle((one, other)), talk):
            cortex.ingest([message])
    assert everything(tmp_path / "whole") == everything(tmp_path / "pieces")


def test_a_message_at_a_time_leaves_few_segments_for_a_lookup_to_visit(cortex, workspace):
    for number in range(12):
        cortex.ingest([{"content": f"The parcel {number} has come.", "timestamp": at(minutes=number)}])
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db:
        assert db.execute("select count(distinct segid) from message_words_idx").fetchone()[0] <= 4
