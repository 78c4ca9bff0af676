import os

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.processes")

from cortexd import Cortex  # noqa: E402
from tests.llm.server import ModelServer  # noqa: E402
from tests.processes import Client, Daemons, NatsServer  # noqa: E402

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test away from the real user's settings and memory."""
    for name in list(os.environ):
        if name.startswith(("CORTEXD_", "CLAWDBOT_", "XDG_", "NOTIFY_", "WATCHDOG_", "OPENCLAW_", "CLAUDE_", "CODEX_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("CORTEXD_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CORTEXD_TIMEZONE", "UTC")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def cortex(workspace):
    with Cortex(workspace) as opened:
        yield opened


@pytest.fixture
def daemons(tmp_path, workspace):
    started = Daemons(tmp_path, workspace)
    yield started
    started.kill_all()


@pytest.fixture
def api(daemon):
    return Client()


@pytest.fixture
def nats(tmp_path):
    server = NatsServer(tmp_path / "nats")
    yield server
    server.stop()


@pytest.fixture
def model(monkeypatch, home):
    """A model server, and settings that point to it. Turning the LLM on is left to the test."""
    with ModelServer() as server:
        monkeypatch.setenv("CORTEXD_LLM__ENDPOINT", server.url)
        yield server
