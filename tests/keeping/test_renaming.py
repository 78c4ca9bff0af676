"""`cortexd agents`: listing, renaming and merging memories."""

import json
import shutil
from pathlib import Path

from tests.processes import Client, cortexd, cortexd_json, eventually
from tests.talk import append, at, jsonl, script, stored, text_of

OLD = script(
    "We decided to use MySQL for billing.",
    "We decided on Zanzibar for the offsite.",
    "Back to the export.",
    agent="old",
    session="a",
)
NEW = script("We decided to use Redis for the cart.", start=60, agent="new", session="b")


def decisions(agent):
    return [entry["what"] for entry in cortexd_json("decisions", "--agent", agent)]


def test_a_renamed_memory_answers_to_both_names(home):
    cortexd("replay", "-", stdin=jsonl(OLD + NEW))
    for name in ("shop", "store"):
        cortexd("agents", "rename", "old", name)
    assert [(agent["name"], agent["messages"]) for agent in cortexd_json("agents")] == [("new", 1), ("store", 3)]
    cortexd("replay", "-", stdin=jsonl([{"agent": name, "content": "ok"} for name in ("old", "shop", "store")]))
    assert cortexd_json("status", "--agent", "store")["messages"] == 6
    for names, cause in (
        (("old", "new"), "already"),
        (("old", "main"), "already"),
        (("old", "../x"), "letters"),
        (("x", "y"), "no agent"),
    ):
        assert cause in cortexd("agents", "rename", *names, code=1).stderr


def test_a_merge_keeps_corrections_and_erasures_while_the_daemon_runs(daemons, home, tmp_path):
    append(tmp_path / "chat.jsonl", *OLD, *NEW)
    daemon = daemons.start("--watch", tmp_path / "chat.jsonl")
    eventually(lambda: len(stored(home / "agents/old")) + len(stored(home / "agents/new")), 4)
    cortexd("edit", "d1", "Billing runs on MySQL 8.", "--agent", "old")
    cortexd("forget", "d2", "--yes", "--agent", "old")
    cortexd("remember", "The NAS is at 10.0.0.2", "--agent", "old")
    Client()("/v1/decisions?agent=old")
    assert "nothing was merged" in cortexd("agents", "merge", "old", "new", stdin="", code=1).stderr
    assert "Moved 3 messages" in cortexd("agents", "merge", "old", "new", stdin="y\n").stdout
    append(tmp_path / "chat.jsonl", {"agent": "old", "content": "After it.", "timestamp": at(hours=2)})
    eventually(lambda: stored(home / "agents/new")[-1], "After it.")
    assert len(Client()("/v1/decisions?agent=old")) == 2
    daemon.stop()
    assert json.loads(text_of(home / "stores.json"))["old"] == str(home / "agents/new/.cortexd")
    (daemon := daemons.start("--watch", tmp_path / "chat.jsonl")).stop()
    assert "vanished" not in daemon.log()
    for _ in range(2):
        assert decisions("new") == decisions("old") == ["Billing runs on MySQL 8.", NEW[0]["content"]]
        assert [fact["subject"] for fact in cortexd_json("facts", "--agent", "new")] == ["NAS"]
        assert cortexd_json("why", "d1", "--agent", "new")["text"] == NEW[0]["content"]
        cortexd("rebuild", "--agent", "new")
    assert cortexd_json("replay", "-", stdin=jsonl(OLD))["messages"] == 0
    assert ([path.name for path in (home / "agents").iterdir()], len(stored(home / "agents/new"))) == (["new"], 5)
    assert "one memory already" in cortexd("agents", "merge", "old", "new", "--yes", code=1).stderr


def test_what_both_hold_is_not_doubled(home):
    cortexd("replay", "-", stdin=jsonl(OLD + [message | {"agent": "new"} for message in OLD[:1]]))
    cortexd("agents", "merge", "old", "new", "--yes")
    assert stored(home / "agents/new") == [message["content"] for message in OLD]


def test_a_store_with_findings_and_notes_reads_the_same_after_it(home):
    (store := home / "agents/old/.cortexd").mkdir(parents=True)
    shutil.copyfile(Path(__file__).parents[1] / "store/released/format-3.db", store / "cortex.db")
    (store.parent / "MEMORY.md").write_text("- The NAS is at 10.0.0.2\n")
    cortexd(
        "replay",
        "-",
        stdin=jsonl(script("Back to the garden.", "We decided on oak for the fence.", agent="new", session="z")),
    )

    def told(agent):
        lists = (cortexd_json(name, "--all", "--agent", agent) for name in ("threads", "decisions", "facts", "rules"))
        return {
            (entry.get("title") or entry["what"], bool(entry.get("superseded_by"))) for one in lists for entry in one
        }

    apart = told("old") | told("new")
    cortexd("agents", "merge", "old", "new", "--yes")
    assert told("new") == apart
    assert [path.name for path in store.parent.iterdir()] == ["MEMORY.md"]
