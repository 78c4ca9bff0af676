"""The daemon and `replay --llm` as real processes, against a real server."""

import asyncio
import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from cortexd import Cortex
from tests.llm.server import error, texts
from tests.processes import COMMAND, cortexd, cortexd_json, eventually
from tests.talk import append, stored, text_of

LINE = "Zigbee carried the day."
KEY = "plain-key-0123456789"


def zigbee(body):
    return {"decisions": [{"message": 1, "quote": "Zigbee carried the day", "what": "Zigbee radios"}]}


def lines(count, word="apple"):
    return [f"The {word} orchard has tree{number}x in it." for number in range(count)]


def said(session, contents):
    return [{"content": content, "session": session} for content in contents]


@pytest.fixture
def chat(tmp_path):
    return tmp_path / "chat.jsonl"


@pytest.fixture
def llm(monkeypatch, model):
    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"CORTEXD_LLM__{name.upper()}", str(value))

    configure(enabled=True, quiet_seconds=0.1)
    return configure


@pytest.fixture
def status(workspace):
    return lambda: cortexd_json("status", "-w", workspace)["llm"]


def test_findings_reach_the_briefing_and_rebuild_needs_no_model(llm, model, daemons, chat, workspace, status):
    llm(instructions="Mind the radios.", api_key=KEY)
    model.answer = zigbee
    daemon = daemons.start("--watch", chat)
    append(chat, f"{LINE} The login has password=hunter2hunter2, and then there is {KEY} too.")
    eventually(lambda: "Zigbee radios" in text_of(workspace / "BOOTSTRAP.md"))
    found = status()
    assert (found["state"], found["backlog"], found["total"]) == ("up", 0, found["today"])
    assert [found["today"][name] for name in ("calls", "prompt_tokens", "completion_tokens", "findings")] == [
        1,
        700,
        50,
        1,
    ]
    assert "LLM: up" in cortexd("status", "-w", workspace).stdout
    daemon.stop()
    sent = json.dumps(model.requests)
    assert ("Mind the radios." in sent, "hunter2" in sent, KEY in sent) == (True, False, False)
    model.stop()
    cortexd("rebuild", "-w", workspace)
    assert "Zigbee radios" in text_of(workspace / "BOOTSTRAP.md")


def test_a_batch_waits_until_it_is_full_or_a_compaction_comes(llm, model, daemons, chat, status):
    llm(quiet_seconds=3600)
    daemons.start("--watch", chat)
    append(chat, *said("a", lines(4)), *said("b", lines(2, "pear")))
    eventually(lambda: status()["backlog"], 3)
    assert [texts(body) for body in model.requests] == [lines(3)]
    append(chat, {"type": "before_compaction", "session": "named-otherwise"})
    eventually(lambda: sorted(map(texts, model.requests[1:])), [lines(4)[3:], lines(2, "pear")])


def test_nothing_waits_for_a_model_that_hangs(llm, model, daemons, nats, chat, workspace):
    llm(timeout_ms=3_600_000)
    model.answer = model.hang
    daemon = daemons.start("--watch", chat, "--nats", nats.start().url)
    append(chat, *(message for name in "abcde" for message in said(name, lines(3, name * 3))))
    eventually(lambda: model.active, 2)
    cortexd("publish", "--nats", nats.url, stdin='{"content": "We decided on Redis."}')
    eventually(lambda: "Redis" in text_of(workspace / "BOOTSTRAP.md"))
    daemon.stop()
    assert model.most_active == 2


def test_the_backlog_outlasts_an_outage_and_a_kill(llm, model, daemons, chat, status):
    model.stop()
    daemon = daemons.start("--watch", chat)
    append(chat, *lines(7))
    eventually(lambda: status()["state"], "down")
    found = status()
    assert (found["backlog"], found["today"]["calls"], "refused" in found["last_error"]) == (7, 0, True)
    daemon.kill()
    append(chat, LINE)
    daemon = daemons.start("--watch", chat)
    eventually(lambda: status()["state"], "down")
    model.start()
    eventually(model.read, [*lines(7), LINE])
    eventually(lambda: status()["state"], "up")
    assert [line.split(",")[0] for line in daemon.log().splitlines() if "LLM" in line] == [
        "cortexd: warning: the LLM is down",
        "cortexd: the LLM answers again",
    ]


def test_old_history_is_sent_only_when_asked_for(llm, model, daemons, nats, chat, tmp_path, workspace):
    append(chat, *lines(3, "old"))
    os.utime(chat, (time.time() - 60,) * 2)
    cortexd("publish", "--nats", nats.start().url, stdin='{"content": "The stream held plums already."}')
    daemons.start("--watch", tmp_path / "*.jsonl", "--nats", nats.url)
    eventually(lambda: len(stored(workspace)), 4)
    append(tmp_path / "replayed.txt", *lines(3, "replayed"))
    cortexd("replay", "replayed.txt", "-w", workspace)
    append(chat, "A live line about pears.")
    append(tmp_path / "new.jsonl", "A new session about figs.")
    cortexd("publish", "--nats", nats.url, stdin='{"content": "A live event about limes."}')
    live = ["A live event about limes.", "A live line about pears.", "A new session about figs."]
    eventually(lambda: sorted(model.read()), live)
    assert cortexd_json("replay", "--llm", "replayed.txt", "-w", workspace)["llm"]["backlog"] == 0
    cortexd("replay", "--llm", "replayed.txt", "-w", workspace)
    assert model.read()[3:] == lines(3, "replayed")


def test_the_daemon_sends_what_the_library_stored(llm, model, daemons, workspace):
    daemons.start()
    with Cortex(workspace) as cortex:
        cortex.ingest([{"content": LINE}])
    eventually(model.read, [LINE])


def test_off_for_an_agent_and_never_on_by_a_key(model, daemons, chat, workspace, home, monkeypatch, status):
    for name in ("OPENAI_API_KEY", "CORTEXD_LLM__API_KEY"):
        monkeypatch.setenv(name, KEY)
    config = home.parent / "c.toml"
    config.write_text("[llm]\nquiet_seconds = 0\n")
    daemon = daemons.start("--watch", chat, "--config", config)
    append(chat, "Said while the model was off.")
    eventually(lambda: len(stored(workspace)), 1)
    assert status()["state"] == "off"
    config.write_text("[llm]\nquiet_seconds = 0\nenabled = true\nexclude_agents = ['diary']\n")
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in daemon.log())
    append(chat, {"content": "A private orchard story.", "agent": "diary"}, LINE)
    eventually(model.read, [LINE])
    assert "exclude_agents" in cortexd("replay", "--llm", chat, "-w", workspace, "--config", config).stderr
    assert "private" not in json.dumps(model.requests)


def test_a_batch_that_always_fails_is_narrowed_down_and_set_aside(model, chat, workspace):
    model.answer = lambda body: error(500, "Oops") if "tree1x" in str(texts(body)) else zigbee(body)
    append(chat, *lines(3), LINE)
    done = cortexd("replay", "--llm", chat, "-w", workspace, "--json")
    assert [json.loads(done.stdout)["llm"][name] for name in ("set_aside", "findings", "backlog")] == [1, 1, 0]
    assert ("set aside" in done.stderr, "is down" in done.stderr) == (True, False)
    model.answer, model.requests = zigbee, []
    cortexd("replay", "--llm", chat, "-w", workspace)
    assert model.read() == [lines(3)[1]]


def test_a_server_that_always_fails_costs_no_batch(model, chat, workspace):
    model.answer = lambda body: error(200, "Provider returned error")
    append(chat, "We decided on Redis.", *lines(2))
    found = cortexd_json("replay", "--llm", chat, "-w", workspace)["llm"]
    assert (found["set_aside"], found["backlog"], found["failures"]) == (0, 3, found["calls"])
    assert "Redis" in text_of(workspace / "BOOTSTRAP.md")


def test_retry_after_is_honoured(model, chat, workspace):
    model.answer = lambda body: zigbee(body) if model.requests[1:] else error(429, "Slow down", {"Retry-After": "2"})
    append(chat, LINE)
    assert "1 finding" in cortexd("replay", "--llm", chat, "-w", workspace).stdout
    assert model.times[1] - model.times[0] >= 2
    assert "Zigbee radios" in text_of(workspace / "BOOTSTRAP.md")


def test_replay_shows_a_progress_bar_on_a_terminal(model, chat, workspace):
    append(chat, *lines(6))
    screen, terminal = os.openpty()
    command = [*COMMAND, "replay", "--llm", chat, "-w", workspace]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}), suppress(OSError):
        os.close(terminal)
        shown = b""
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert (b"Asking the model" in shown, b"100%" in shown) == (True, True)


def test_the_daily_budget_holds_across_processes(llm, model, chat, workspace, home):
    llm(daily_calls=2)
    append(chat, *lines(12))
    for _ in range(2):
        assert "used up" in cortexd("replay", "--llm", chat, "-w", workspace).stderr
    assert model.read() == lines(6)
    usage = home / "llm-usage.json"
    usage.write_text(json.dumps(json.loads(usage.read_text()) | {"day": "2000-01-01"}))
    cortexd("replay", "--llm", chat, "-w", workspace)
    assert model.read() == lines(12)


def test_a_sessions_batches_go_in_order(llm, model, chat, workspace):
    async def slowly(body):
        await asyncio.sleep(0.05)
        return {}

    model.answer = slowly
    append(chat, *lines(9))
    cortexd("replay", "--llm", chat, "-w", workspace)
    assert (model.read(), model.most_active) == (lines(9), 1)


@pytest.mark.parametrize(
    ("answer", "code", "words"),
    [
        (lambda body: {"decisions": [{"quote": "invoices in Postgres", "what": "Postgres"}]}, 0, "answered in"),
        (lambda body: {}, 0, "missed or misquoted"),
        (lambda body: error(401, f"Incorrect key {KEY}"), 1, "check the API key"),
        (lambda body: error(404, 'model "mistral:7b" not found'), 1, "install that model"),
        (lambda body: "Hello there", 1, "not the JSON"),
    ],
)
def test_doctor_makes_one_call_and_names_the_fix(llm, model, workspace, answer, code, words):
    llm(api_key=KEY)
    model.answer = answer
    cortexd("doctor", "-w", workspace)
    done = cortexd("doctor", "--llm", "-w", workspace, code=code)
    assert (words in done.stdout, KEY in done.stdout + done.stderr, len(model.requests)) == (True, False, 1)
