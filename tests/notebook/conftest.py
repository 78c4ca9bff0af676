import pytest

from cortexd import Cortex
from cortexd.model import times
from tests.talk import START


class Clock:
    def __init__(self):
        self.set()

    def set(self, days=0, hours=3):
        self.now = times.from_datetime(START) + days * times.DAY + hours * times.HOUR


@pytest.fixture
def clock(monkeypatch):
    made = Clock()
    monkeypatch.setattr(times, "now", lambda: made.now)
    return made


@pytest.fixture
def turned_on(monkeypatch):
    monkeypatch.setenv("CORTEXD_NOTEBOOK__ENABLED", "true")


@pytest.fixture
def cortex(workspace, turned_on, clock):
    with Cortex(workspace) as opened:
        yield opened
