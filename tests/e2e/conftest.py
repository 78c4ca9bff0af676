"""The real hosts against a mock model. `make e2e` installs them and runs this; `make test` does not."""

import os
from pathlib import Path

import pytest

from tests.e2e.mock import MockModel

PROGRAMS = Path(__file__).parents[2] / ".e2e/node_modules/.bin"


@pytest.fixture(autouse=True)
def user(home, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "CLAUDE")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{PROGRAMS}:{os.environ['PATH']}")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    Path.home().mkdir()
    return Path.home()


@pytest.fixture
def mock():
    with MockModel() as server:
        yield server
