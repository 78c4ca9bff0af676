import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.processes import COMMAND, cortexd, cortexd_json
from tests.talk import append, at, files_of, jsonl, script, stored, write

TALK = script("Back to the invoice export.", "We decided to stream the rows.", "Waiting for Dana.")


def test_replay_then_read(tmp_path, workspace):
    append(tmp_path / "chat.jsonl", *TALK, {"role": "system", "content": "x"}, {"oops": 1})
    done = cortexd("replay", "chat.jsonl", "-w", workspace)
    assert "Stored 3 new messages (0 duplicates, 1 skipped, 1 rejected)" in done.stdout
    assert "chat.jsonl:5: " in done.stderr
    assert cortexd("brief", "-w", workspace, "--as-of", at(minutes=2)).stdout == files_of(workspace)["BOOTSTRAP.md"]
    assert "waiting for: Dana" in cortexd("threads", "-w", workspace).stdout
    assert "stream the rows" in cortexd("decisions", "-w", workspace).stdout
    assert "Waiting for Dana." in cortexd("snapshot", "-w", workspace).stdout
    assert cortexd_json("rebuild", "-w", workspace) == {"messages": 3}


def test_replay_from_stdin(workspace):
    assert cortexd_json("replay", "-", "-w", workspace, stdin=jsonl(TALK))["messages"] == 3


def test_several_replays_at_once(tmp_path):
    append(tmp_path / "chat.jsonl", *["ok"] * 300)
    runs = [
        subprocess.Popen([*COMMAND, "replay", "chat.jsonl", "-w", name], stdout=subprocess.DEVNULL) for name in "abcc"
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert [len(stored(tmp_path / name)) for name in "abc"] == [300] * 3


def test_a_long_replay_shows_progress_on_a_terminal(tmp_path, workspace):
    append(tmp_path / "chat.jsonl", *[{"role": "system", "content": "x" * 10_000}] * 300)
    screen, terminal = pty.openpty()
    command = [*COMMAND, "replay", "chat.jsonl", "-w", workspace]
    with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert b"100%" in shown


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"role,content\nuser,hi\n", "line 1: the line is not"),
        (b'{"title": "x"}', "no content"),
        (bytes(range(256)), "not"),
    ],
)
def test_a_file_with_no_known_record_is_an_error(tmp_path, workspace, content, cause):
    (tmp_path / "bad").write_bytes(content)
    [line] = cortexd("replay", "bad", "-w", workspace, code=1).stderr.splitlines()
    assert "bad: no record is recognised" in line
    assert cause in line
    assert not workspace.exists()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["replay", "nope.jsonl"], 1, "nope.jsonl: no such file"),
        (["replay", "chat.jsonl", "-w", "chat.jsonl"], 1, "is not a folder"),
        (["brief", "--config", "nope.toml"], 1, "nope.toml: No such file"),
        (["brief", "--as-of", "soon"], 1, "is not a time"),
        (["threads", "--agent", "nobody"], 1, "there is no agent"),
        (["rebuild"], 1, "there is no memory"),
        (["publish"], 2, "--nats"),
        (["replay"], 2, "Missing argument"),
    ],
)
def test_failures_name_their_cause(tmp_path, arguments, code, cause):
    append(tmp_path / "chat.jsonl", "Hello")
    assert cause in cortexd(*arguments, code=code).stderr


def test_looking_creates_nothing(tmp_path, workspace):
    for command in ("brief", "threads", "decisions", "status"):
        cortexd_json(command, "-w", workspace)
    assert list(tmp_path.iterdir()) == []


def test_explain_shows_what_fired_and_what_was_vetoed():
    text = "We decided on Redis. Have we decided on the host?"
    fired, vetoed = ([s for s in part["signals"] if s["act"] == "decision"] for part in cortexd_json("explain", text))
    assert [(s["pattern"], s["vetoed_by"]) for s in fired + vetoed] == [
        ("en.decided", ""),
        ("en.decided", "en.question"),
    ]
    assert "vetoed by en.question" in cortexd("explain", text).stdout


def test_the_demo(tmp_path):
    out = cortexd("demo", "--interactive", stdin="We decided to rent a van.\n/new\n/brief\n").stdout
    talk, _, typed = out.partition("Your turn")
    counts = [talk.count(f"-> {change}") for change in ("thread opened", "thread closed", "decision")]
    assert counts == [3, 1, 4]
    assert talk.count("is waiting for") == 1
    assert (
        talk.index("mood: frustrated")
        < talk.index("mood: excited")
        < talk.index("# Hot Snapshot")
        < talk.index("# Context Briefing")
    )
    assert typed.count("rent a van") == 2
    assert list(tmp_path.iterdir()) == []
    assert json.dumps(out).count("\\u001b") == 0


def test_threads_as_text_stop_at_200_and_say_so(cortex, workspace):
    entries = [{"id": f"x{n}", "title": f"Work {n}", "status": "open"} for n in range(201)]
    write(workspace / "memory/reboot/threads.json", json.dumps({"threads": entries}))
    cortex.ingest(script("Hello."))
    listed = cortexd("threads", "-w", workspace).stdout
    assert (listed.count("Work"), "--all lists every one" in listed) == (200, True)
    assert cortexd("threads", "--all", "-w", workspace).stdout.count("Work") == 201
    assert len(cortexd_json("threads", "-w", workspace)) == 201


def test_a_list_loads_neither_the_patterns_nor_recall(cortex, workspace, monkeypatch):
    cortex.ingest([{"content": "Let's talk about the database migration."}])
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = cortexd("threads", "-w", workspace)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert ("migration" in done.stdout, "cortexd.store.derived" in loaded) == (True, True)
    assert not loaded & {"cortexd.detect.packs", "cortexd.memory.memory", "cortexd.turn"}
