import json
import re
import socket
import subprocess
import uuid

import pytest

from tests.processes import cortexd, eventually
from tests.talk import stored, text_of, write

MAIN, GROUP = "agent:main:main", "agent:main:telegram:group:-100"
READY = re.compile(r"\[gateway\]\S* \S*ready")  # with colour codes between
QUIET = ("OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "OPENCLAW_SKIP_CHANNELS", "OPENCLAW_NO_RESPAWN")


class Gateway:
    def __init__(self, user, mock):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self._mock, self._log, self._process = mock, user / "gateway.log", None
        self.workspace = user / ".openclaw/workspace"
        (self.workspace / "memory").mkdir(parents=True)
        provider = {"baseUrl": f"{mock.url}/v1", "apiKey": "none", "api": "openai-completions"}
        provider["models"] = [{"id": name, "name": name, "contextWindow": 200_000} for name in ("m1", "m2")]
        config = {
            "gateway": {"mode": "local", "bind": "loopback", "port": port, "auth": {"mode": "token", "token": "e2e"}},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "browser": {"enabled": False},
            "memory": {"search": {"enabled": False}},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
            "agents": {
                "defaults": {"model": {"primary": "mock/m1"}, "compaction": {"keepRecentTokens": 5, "mode": "default"}}
            },
        }
        (user / ".openclaw/openclaw.json").write_text(json.dumps(config))

    def start(self):
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(["openclaw", "gateway", "run"], stdout=log, stderr=log)
        eventually(lambda: self._process.poll() is not None or bool(READY.search(self._log.read_text())), seconds=300)
        assert self._process.poll() is None, self._log.read_text()

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def run(self, *arguments):
        done = subprocess.run(["openclaw", *arguments], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr

    def call(self, method, **fields):
        self.run("gateway", "call", method, "--params", json.dumps(fields), "--timeout", "120000")

    def say(self, prompt, session=MAIN):
        """Returns what the model was sent."""
        if session == MAIN:
            self.run("agent", "--agent", "main", "--message", prompt)
        else:
            self.call("chat.send", sessionKey=session, message=prompt, idempotencyKey=uuid.uuid4().hex)
        eventually(lambda: bool(self._mock.turn_with(prompt)))
        return self._mock.turn_with(prompt)

    def reset(self):
        self.run("agent", "--agent", "main", "--message", "/new")


@pytest.fixture
def gateway(user, mock, monkeypatch):
    for name in QUIET:
        monkeypatch.setenv(name, "1")
    yield (made := Gateway(user, mock))
    made.stop()


def system(request):
    return json.loads(request)["messages"][0]["content"]


def decisions(request):
    return system(request).partition("## Recent decisions")[2].partition("\n## ")[0]


def test_a_decision_outlasts_a_reset_and_the_daemon(gateway, daemons):
    cortexd("install", "openclaw", "--yes", "--no-service")
    daemon = daemons.start(workspace=gateway.workspace)
    gateway.start()
    first = gateway.say("We decided on Postgres for the billing service.")
    assert "Postgres" not in system(first)

    gateway.reset()
    fresh = gateway.say("Good morning.")
    assert "Postgres" in decisions(fresh)
    assert "Postgres" not in json.dumps(json.loads(fresh)["messages"][1:]), "the reset left the old turn in context"

    assert system(gateway.say("We decided on Valkey for the cache.")) == system(fresh), "the prompt cache is lost"
    recalled = json.loads(gateway.say("Add a table to the billing service."))["messages"][1:]
    assert "Postgres" in json.dumps(recalled)

    gateway.call("sessions.compact", key=MAIN)
    assert "Valkey" in decisions(gateway.say("Carry on, please."))

    assert "Postgres" not in gateway.say("Which database does the billing service use?", GROUP)
    assert "round trip for openclaw" in cortexd("doctor").stdout

    daemon.stop()
    gateway.reset()
    alone = gateway.say("Good evening.")
    assert "Postgres" in decisions(alone)
    assert "Valkey" in decisions(alone)
    assert "Postgres" not in gateway.say("And what was it for billing?", GROUP)

    daemons.start(workspace=gateway.workspace)
    eventually(lambda: stored(gateway.workspace).count("Good evening."), 1)
    said = [text for text in stored(gateway.workspace) if text != "Noted."]
    assert len(said) == len(set(said)) == 8, said

    cortexd("uninstall", "--yes")
    gateway.run("config", "validate")


def test_the_route_without_the_plugin(gateway, daemons):
    cortexd("install", "openclaw", "--yes", "--no-service", "--no-plugin")
    daemons.start(workspace=gateway.workspace)
    gateway.start()
    gateway.say("We decided on Postgres for the billing service.")
    gateway.reset()
    assert "Postgres" in decisions(gateway.say("Good morning."))


def test_the_notebook_lists_a_job_and_another_model_gets_the_handoff(gateway, daemons, monkeypatch):
    monkeypatch.setenv("CORTEXD_NOTEBOOK__ENABLED", "true")
    monkeypatch.setenv("CORTEXD_NOTEBOOK__REFRESH_SECONDS", "0")
    cortexd("install", "openclaw", "--yes", "--no-service")
    daemons.start(workspace=gateway.workspace)
    gateway.start()
    gateway.run("cron", "add", "--name", "Morning digest", "--cron", "0 7 1 1 *", "--message", "Hi", "--no-deliver")
    gateway.say("Now about the customer import.")
    eventually(lambda: "Morning digest" in text_of(gateway.workspace / "memory/active-context.md"))
    gateway.say("Now about the garden fence.")
    assert "garden fence" not in system(gateway.say("It is twelve metres long."))
    gateway.call("sessions.patch", key=MAIN, model="mock/m2")
    assert "garden fence" in system(gateway.say("Carry on, please.")).partition("## Handoff")[2].partition("\n## ")[0]


def test_a_denied_tool_a_compressed_result_and_a_routed_model(gateway, daemons, mock, user):
    settings = """
        tool_rules = { deny = ["wri*"], compress = true }
        router = { enabled = true, models = { frontier = "mock/m2" } }
        after_action.enabled = true
    """
    write(user / ".config/cortexd/cortexd.toml", settings)
    write(gateway.workspace / "long.txt", "".join(f"line {number:04} of the log\n" for number in range(750)))
    cortexd("install", "openclaw", "--yes", "--no-service")
    daemon = daemons.start(workspace=gateway.workspace)
    gateway.start()
    prompts = "Refactor the invoice parser.", "yes, do it", "Tell me a joke."
    assert [json.loads(gateway.say(prompt))["model"] for prompt in prompts] == ["m2", "m2", "m1"]

    forbidden = "write", {"path": "new.txt", "content": "x"}
    mock.calls += [("read", {"path": "long.txt"}), forbidden]
    gateway.say("Have a look at the log.")
    later = gateway.say("And what now?")
    assert "by the rule wri* in cortexd's tool_rules.deny" in later
    assert [part in later for part in ("line 0000", "[cortexd cut ", "line 0450", "line 0749")] == [1, 1, 0, 1]
    eventually(
        lambda: "write (FAILED: blocked by a rule), read" in text_of(gateway.workspace / "memory/AFTER_ACTION.md")
    )

    daemon.stop()
    mock.calls.append(forbidden)
    assert json.loads(gateway.say("Debug the unit tests."))["model"] == "m1"
    assert gateway.say("That is all.").count("by the rule wri*") == 2
    assert not (gateway.workspace / "new.txt").exists()
