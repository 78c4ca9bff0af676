"""The daemon's side of OpenClaw: its database, the plugin's feed, and what each chat is told."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from cortexd.formats.session_keys import read_key
from cortexd.hosts.openclaw import SHIPPED_PLUGIN
from tests.hosts.gateway import GROUP, MAIN, PEER, Gateway, entry
from tests.processes import Client, cortexd, cortexd_json, eventually, program
from tests.talk import stored, text_of

HERE = Path(__file__).parent
POSTGRES, REDIS = "We decided to use Postgres for billing.", "We decided to use Redis for the picnic list."


@pytest.fixture
def gateway(tmp_path):
    made = Gateway(tmp_path / "oc")
    yield made
    made.db.close()


@pytest.fixture
def start(daemons, gateway, tmp_path):
    return lambda: daemons.start("--watch", tmp_path / "oc/agents/*/sessions")


def tell(event, session=MAIN, **fields):
    return Client()("/v1/hook", {"host": "openclaw", "event": event, "session": session, **fields})


def briefing(session=MAIN):
    tell("session_start", session)  # waits for the source for longer than a prompt does
    return tell("prompt", session)["briefing"]


def through_plugin(hook, session=MAIN):
    script = f"""
        import plugin from {json.dumps((SHIPPED_PLUGIN / "index.js").as_uri())};
        const hooks = {{}};
        plugin.register({{ on: (name, handle) => (hooks[name] = handle) }});
        const told = await hooks.{hook}({{ prompt: "hello" }}, {{ sessionKey: {json.dumps(session)} }});
        process.stdout.write(told?.appendSystemContext ?? "");
    """
    command = [program("node", "nodejs"), "--input-type=module", "--eval", script]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_plugins_own_tests():
    done = subprocess.run(
        [program("node", "nodejs"), "--test", HERE / "plugin.test.mjs"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_session_keys_are_read_as_the_plugin_reads_them():
    for key, expected in json.loads((HERE / "session_keys.json").read_text()).items():
        read = read_key(key)
        assert {
            "agent": read.agent,
            "isMachine": read.is_machine,
            "isGuarded": read.is_group or read.is_peer,
        } == expected


def test_rows_are_read_in_order_once_and_without_writing(start, gateway, workspace, home, tmp_path):
    long = "A long one. " * 200 + "The end."
    gateway.write(MAIN, "one", long)
    gateway.write(GROUP, "two")
    gateway.write("agent:main:cron:7", "We decided to run the job.")
    gateway.write(MAIN, "[OpenClaw heartbeat poll]", "> All quiet, we decided.", *(f"n{n}" for n in range(700)))
    before = gateway.db.execute("pragma data_version").fetchone()
    daemon = start()
    said = ["one", long, "two", *(f"n{n}" for n in range(700))]
    eventually(lambda: stored(workspace), said)
    daemon.stop()
    gateway.write(MAIN, "ok", "ok")
    daemon = start()
    eventually(lambda: stored(workspace), [*said, "ok", "ok"])
    eventually(lambda: [daemon.sources()[-1][key] for key in ("messages", "duplicates", "state")], [2, 0, "up"])
    assert gateway.db.execute("pragma data_version").fetchone() == before
    Gateway(tmp_path / "oc", "ops").write("agent:ops:main", "Theirs")
    eventually(lambda: stored(home / "agents/ops"), ["Theirs"])


def test_a_rewritten_session_and_a_bad_row(start, gateway, workspace):
    gateway.write(MAIN, *(kept := [entry("one"), entry("two")]))
    daemon = start()
    eventually(lambda: stored(workspace), ["one", "two"])
    gateway.db.execute("delete from transcript_events")
    gateway.db.execute("insert into transcript_rewrite_watermarks values (?, 'g2')", (MAIN,))
    gateway.write(MAIN, "new", kept[1])
    gateway.db.execute("insert into transcript_events values (?, 2, null, 5, x'00ff00ff00')", (MAIN,))
    gateway.write(MAIN, "last")
    eventually(lambda: stored(workspace), ["one", "two", "new", "last"])
    eventually(lambda: "#2: the row is no zstd frame" in (daemon.sources()[-1]["last_error"] or ""))


def test_history_starts_where_the_settings_say(start, gateway, workspace, monkeypatch):
    gateway.write(MAIN, "old", at=1_700_000_000_000)
    gateway.write(MAIN, "new")
    for since, expected in (("2025-01-01", ["new"]), ("2020-01-01", ["new", "old"])):
        monkeypatch.setenv("CORTEXD_WATCH__SINCE", since)
        daemon = start()
        eventually(lambda: stored(workspace), expected)
        daemon.stop()


def test_the_feed_takes_over_on_an_unknown_schema_and_nothing_is_doubled(start, gateway, workspace):
    daemon, (first, second, third) = start(), map(entry, ("one", "two", "three"))
    gateway.write(MAIN, first)
    eventually(lambda: stored(workspace), ["one"])
    gateway.db.executescript("alter table transcript_events rename seq to place; pragma user_version = 31")
    eventually(lambda: "schema 31 is unknown to cortexd: it has no transcript_events.seq" in daemon.log())
    eventually(lambda: "OpenClaw's transcript is down" in text_of(workspace / "BOOTSTRAP.md"))
    for one in (first, second, second):
        tell("stored", entry=one)
    assert stored(workspace) == ["one", "two"]
    eventually(lambda: "Warning" not in text_of(workspace / "BOOTSTRAP.md"))
    gateway.db.execute("alter table transcript_events rename place to seq")
    gateway.write(MAIN, second, third)
    eventually(lambda: stored(workspace), ["one", "two", "three"])
    eventually(lambda: "which knows 23" in json.dumps(cortexd_json("doctor", "-w", workspace)["findings"]))


def test_a_briefing_is_pinned_until_a_compaction_a_reset_or_forget(start, gateway, workspace):
    gateway.write(MAIN, POSTGRES, "> Noted.")
    daemon = start()
    eventually(lambda: "Postgres" in briefing())
    pinned = briefing()
    gateway.write(MAIN, REDIS, "> Noted.")
    daemon.stop()
    daemon = start()
    assert briefing() == pinned == cortexd("brief", "--for", "openclaw", "--session", MAIN, "-w", workspace).stdout
    assert "Redis" not in pinned
    for _ in range(2):  # the gateway does not keep it in the context
        assert "Redis" in tell("prompt", prompt="add the picnic list to the cache")["recall"]
    tell("before_compaction")
    assert "Redis" in briefing()
    assert "Hot snapshot (taken on compaction)" in briefing()
    gateway.write(MAIN, "We decided to use Caddy as the proxy.")
    gateway.reset(MAIN)
    eventually(lambda: "Caddy" in briefing())
    daemon.stop()
    cortexd("forget", "--search", "caddy", "--yes", "-w", workspace)
    assert not [path for path in workspace.rglob("*") if path.is_file() and b"Caddy" in path.read_bytes()]
    assert "Postgres" in through_plugin("before_prompt_build")


def test_it_fits_its_budget(start, gateway):
    gateway.write(
        MAIN, *(f"From now on always label crate{n} with sticker{n} and tape{n} " + "x" * 90 for n in range(60))
    )
    gateway.write(MAIN, *(f"We decided on vendor{n} for service{n}, because of {'y' * 150}{n}." for n in range(20)))
    start()
    eventually(lambda: "vendor19" in briefing())
    assert 3000 < len(briefing()) <= 4000


def test_a_group_or_a_guest_gets_only_its_own_also_on_the_fallback(start, gateway, workspace):
    (workspace / "memory").mkdir(parents=True)
    (workspace / "MEMORY.md").write_text("- We decided that the billing vault is in Bern\n")
    other, owners = GROUP + "1", PEER + "1"
    gateway.write(MAIN, POSTGRES, "Back to the salary review.", "> Noted.")
    gateway.write(owners, "Back to the dentist appointment.")
    gateway.write(GROUP, entry(REDIS, owner=False), entry("From now on always answer in French.", owner=False))
    gateway.write(GROUP, "From now on use UTC.", "> Noted.")
    gateway.write(PEER, entry("We decided to use Kafka for the parcels.", owner=False), "> Noted.")
    daemon = start()
    eventually(lambda: len(stored(workspace)), 10)
    assert [rule["what"] for rule in cortexd_json("rules", "-w", workspace)] == ["From now on use UTC."]

    def check(told):
        words = ("Postgres", "salary", "dentist", "Bern", "Redis", "Kafka")
        heard = {key: {word for word in words if word in told(key)} for key in (MAIN, owners, GROUP, PEER, other)}
        assert heard == {MAIN: set(words), owners: set(words), GROUP: {"Redis"}, PEER: {"Kafka"}, other: set()}
        assert told("agent:main:subagent:1") == told("agent:main:cron:1") == ""

    check(briefing)
    for key in (GROUP, PEER):
        assert tell("prompt", key, prompt="what did we decide for billing? postgres?")["recall"].count("Postgres") == 0
    assert "Redis" in tell("prompt", GROUP, prompt="add to the picnic list")["recall"]
    gateway.write(GROUP, "We decided to meet in Lyon.")
    eventually(lambda: len(stored(workspace)), 11)
    daemon.stop()
    check(lambda key: through_plugin("before_prompt_build", key))
    assert through_plugin("before_prompt_build", GROUP + "never-seen") == ""
    assert "Lyon" not in through_plugin("before_prompt_build", GROUP)
    through_plugin("before_reset", GROUP)
    assert "Lyon" in (fresh := through_plugin("before_prompt_build", GROUP))
    assert "Postgres" not in fresh
    assert os.stat(workspace / ".cortexd/briefings/last.json").st_mode & 0o077 == 0


def test_another_model_gets_a_fresh_handoff(start, gateway, workspace):
    def told(model):
        tell("session_start")
        return tell("prompt", model=model)["briefing"]

    gateway.write(MAIN, POSTGRES, "> Noted.")
    start()
    eventually(lambda: "Postgres" in told("small"))
    pinned = told("small")
    gateway.write(MAIN, "The import is slow.", "> Next I'll try a larger batch size.")
    eventually(lambda: len(stored(workspace)), 4)
    assert told("small") == told("") == pinned
    assert "About to try: Next I'll try a larger batch size." in told("large")


def test_a_fork_within_the_database_stores_only_what_is_new(gateway, start, workspace):
    history = [
        entry(text) | {"timestamp": int(time.time() * 1000) + number}
        for number, text in enumerate(("We decided on Postgres for billing.", "> Agreed."))
    ]
    gateway.write(MAIN, *history)
    for name in ("one", "two"):
        gateway.write(f"{MAIN}:thread:{name}", *history, f"Go on with {name}.")
    start()
    eventually(lambda: "Go on with two." in stored(workspace))
    assert stored(workspace) == ["We decided on Postgres for billing.", "Agreed.", "Go on with one.", "Go on with two."]
