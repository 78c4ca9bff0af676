"""The machine's clock jumps under a running daemon, by libfaketime."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from cortexd.store.backups import KEPT, Backups
from tests.faults.feeding import bare, make_stream, send
from tests.faults.outcome import assert_whole, sized, talk
from tests.processes import Client, eventually, program
from tests.talk import append, stored, text_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="LD_PRELOAD")


class Clock:
    def __init__(self, path):
        self._path = path
        self.jump(0)
        faked = [program("faketime", "faketime"), "-m", "now", "printenv", "LD_PRELOAD"]
        self.prefix = ["env", f"LD_PRELOAD={subprocess.check_output(faked, text=True).strip()}"]
        self.prefix += [f"FAKETIME_TIMESTAMP_FILE={path}", "FAKETIME_NO_CACHE=1", "NO_FAKE_STAT=1"]
        self.prefix += ["FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_FORCE_MONOTONIC_FIX=0"]

    def jump(self, days):
        """To so many days from the true time."""
        self._days = days
        self._path.with_suffix(".new").write_text(f"{days:+}d\n")
        self._path.with_suffix(".new").replace(self._path)

    @property
    def today(self):
        return f"{datetime.now(UTC) + timedelta(days=self._days):%Y-%m-%d}"


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path / "clock")


def test_a_clock_that_jumps_either_way_loses_and_doubles_nothing(daemons, nats, workspace, tmp_path, clock):
    make_stream(nats.start())
    chat, feeds = tmp_path / "chat.jsonl", ([], [], [])
    daemon = daemons.start("--watch", chat, "--nats", nats.url, prefix=clock.prefix)
    for number, days in enumerate([0, 2, -1, 3650, -7000, 0] * sized(1, 10)):
        clock.jump(days)
        written, sent, posted = rounds = [talk(15, f"{way}{number}-") for way in "fnh"]
        append(chat, *written)
        send(nats, bare(sent))
        Client()("/v1/events", posted)
        for feed, events in zip(feeds, rounds, strict=True):
            feed += events
        eventually(lambda: len(stored(workspace)), 3 * len(feeds[0]))
        eventually(lambda: f"Last event: {clock.today}" in text_of(workspace / "BOOTSTRAP.md"))
    daemon.stop()
    chat.write_text(chat.read_text())
    append(chat, *(last := talk(1, "last")))
    daemon = daemons.start("--watch", chat, "--nats", nats.url)
    assert_whole(workspace, *feeds, last)
    daemon.stop()


def test_the_files_follow_the_clock_while_nothing_is_said(daemons, workspace, clock):
    daemons.start(prefix=clock.prefix)
    Client()("/v1/events", {"content": "We decided on Redis."})
    for days, is_recent in ((0, True), (400, False), (0, True)):
        clock.jump(days)
        eventually(lambda: "Redis" in text_of(workspace / "BOOTSTRAP.md"), is_recent)


def test_what_was_said_under_a_clock_far_ahead_does_not_outrank_the_present(daemons, workspace, clock):
    daemons.start(prefix=clock.prefix)
    said = {
        3650: ("We use MySQL for billing.", "Back to the invoice export."),
        0: ("Good morning.", "Billing moves to Postgres.", "The invoice export is done."),
    }
    for days, lines in said.items():
        clock.jump(days)
        for line in lines:
            Client()("/v1/events", {"content": line, "session": str(days)})
        Client()("/v1/events", {"type": "before_compaction", "session": str(days)})
    assert [decision["what"] for decision in Client()("/v1/decisions")] == ["Billing moves to Postgres."]
    assert [thread["status"] for thread in Client()("/v1/threads") if "invoice" in thread["title"]] == ["closed"]
    eventually(lambda: "Good morning." in text_of(workspace / "memory/reboot/hot-snapshot.md"))
    assert_whole(workspace, [{"content": line} for lines in said.values() for line in lines])


def test_the_daemon_keeps_seven_daily_backups(daemons, workspace, home, clock):
    daemon, backups, days = daemons.start(prefix=clock.prefix), Backups(home, workspace), []
    for number in (0, 1, 2, 3, 900, 4, 5, 6, 7):
        Client()("/v1/events", {"content": f"Day {number}."})
        clock.jump(number)
        days.insert(0, clock.today)
        eventually(lambda: [backup.day for backup in backups.all()], days[:KEPT])
    daemon.stop()
