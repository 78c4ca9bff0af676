"""What holds for every live source, shown with the real daemon."""

import json
import random
import re
import sqlite3
import time
from contextlib import closing

import pytest

from cortexd.disk import shipped
from tests.processes import cortexd, cortexd_json, eventually
from tests.sources.wire import publish
from tests.talk import files_of, jsonl, stored, text_of

DEMO = [json.loads(line) for line in (shipped("demo") / "conversation.jsonl").read_text().splitlines()]


class Watched:
    def __init__(self, path):
        self._path, self.flags = path, ["--watch", path]

    def send(self, text):
        with self._path.open("a") as file:
            file.write(text)


class Published:
    def __init__(self, server):
        self._url, self.flags = server.start().url, ["--nats", server.url]
        cortexd("publish", "--nats", self._url, stdin='{"type": "session_start", "timestamp": "2026-03-02"}')

    def send(self, text):
        publish(self._url, "cortex.events.main", *text.splitlines())


@pytest.fixture(params=["file", "nats"])
def source(request, tmp_path):
    return Watched(tmp_path / "chat.jsonl") if request.param == "file" else Published(request.getfixturevalue("nats"))


def lines(*texts):
    return jsonl({"content": text} for text in texts)


def test_a_message_reaches_the_briefing(source, daemons, workspace):
    daemon = daemons.start(*source.flags)
    source.send(lines("We decided to use Postgres for billing."))
    eventually(lambda: "Postgres for billing" in text_of(workspace / "BOOTSTRAP.md"))
    daemon.stop()


def test_it_resumes_where_it_stopped(source, daemons, workspace):
    source.send(lines("ok", "ok"))
    daemon = daemons.start(*source.flags)
    eventually(lambda: stored(workspace), ["ok"] * 2)
    daemon.stop()
    source.send(lines("ok", "end"))
    daemon = daemons.start(*source.flags)
    eventually(lambda: stored(workspace), ["ok"] * 3 + ["end"])
    eventually(lambda: [daemon.sources()[0][key] for key in ("messages", "duplicates")], [2, 0])


def test_a_bad_record_is_counted_and_named_and_blocks_nothing(source, daemons, workspace):
    daemon = daemons.start(*source.flags)
    source.send(lines("one") + "{broken\n" + lines("two"))
    eventually(lambda: [daemon.sources()[0][key] for key in ("messages", "rejected", "state", "lag")], [2, 1, "up", 0])
    status = cortexd_json("status", "-w", workspace)
    assert (status["messages"], status["daemon"]["running"]) == (2, True)
    assert "chat.jsonl:2: " in status["sources"][0]["last_error"] or "#3): " in status["sources"][0]["last_error"]
    assert "not valid JSON" in cortexd("status", "-w", workspace).stdout


def test_while_the_store_refuses_it_waits_and_loses_nothing(source, daemons, workspace):
    daemon = daemons.start(*source.flags)
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db", timeout=30)) as db:
        db.execute(
            "create trigger full before insert on journal when new.text != '' begin select raise(fail, 'full'); end"
        )
        source.send(lines("one", "two"))
        eventually(lambda: "is paused" in text_of(workspace / "BOOTSTRAP.md"))
        daemon.kill()
        daemon = daemons.start(*source.flags)
        eventually(lambda: daemon.sources()[0]["state"], "paused")
        db.execute("drop trigger full")
    eventually(lambda: stored(workspace), ["one", "two"])
    eventually(lambda: "Warning" not in text_of(workspace / "BOOTSTRAP.md"))


def test_kill_9_mid_stream_changes_nothing(source, daemons, workspace, tmp_path):
    dice, start = random.Random(7), int(time.time()) - 20_000
    talk = [dice.choice(DEMO) | {"session": f"s{n // 20}", "timestamp": start + n} for n in range(5000)]
    source.send(jsonl(talk))
    survived = []
    for _ in range(3):
        before = len(stored(workspace))
        daemon = daemons.start(*source.flags)
        eventually(lambda before=before: len(stored(workspace)) > before or before == len(talk))
        time.sleep(dice.random() / 20)
        daemon.kill()
        survived.append(len(stored(workspace)))
    assert survived[0] < len(talk)
    for place in (workspace, tmp_path / "undisturbed"):
        daemon = daemons.start(*source.flags, workspace=place)
        eventually(lambda place=place: len(stored(place)), len(talk))
        daemon.stop()
    assert stored(workspace) == [message["content"] for message in talk]
    # These two lines rightly change on the hour, which may come between the two runs.
    disturbed, undisturbed = (
        {name: re.sub(r"\(.* ago\)|Time of day: .*", "", text) for name, text in files_of(folder).items()}
        for folder in (workspace, place)
    )
    assert disturbed == undisturbed
    assert "Datenbankmigration" in disturbed["BOOTSTRAP.md"]


def test_a_new_store_gets_the_history_though_another_agent_holds_the_cursor(source, daemons, workspace, home, tmp_path):
    source.send(jsonl([{"content": "Mine"}, {"agent": "ops", "content": "Theirs"}]))
    for place in (workspace, tmp_path / "fresh"):
        daemon = daemons.start(*source.flags, workspace=place)
        eventually(lambda place=place: [stored(place), stored(home / "agents/ops")], [["Mine"], ["Theirs"]])
        daemon.stop()
