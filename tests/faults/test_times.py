"""Daylight saving, and timestamps that are out of order or out of all reason."""

import json
import random
from datetime import datetime, timedelta

import pytest

from cortexd import Cortex
from cortexd.model import times
from cortexd.settings import Settings
from fuzz import forms
from tests.faults.outcome import assert_whole, sized, state_of, talk
from tests.talk import at, files_of, json_file, script, stored, text_of, write

BERLIN, SANTIAGO, LORD_HOWE = "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"
CHANGES = [
    # The zone, and the first moments of a day on which its clocks change and of the next.
    (BERLIN, "2025-03-30T00:00+01:00", "2025-03-31T00:00+02:00"),
    (BERLIN, "2025-10-26T00:00+02:00", "2025-10-27T00:00+01:00"),
    (SANTIAGO, "2025-09-07T01:00-03:00", "2025-09-08T00:00-03:00"),  # it has no midnight
    (SANTIAGO, "2025-04-05T00:00-03:00", "2025-04-06T00:00-04:00"),  # its last hour comes twice
    ("America/Nuuk", "2025-03-29T00:00-02:00", "2025-03-30T00:00-01:00"),  # its last hour is skipped
    ("America/Havana", "2025-11-02T00:00-04:00", "2025-11-03T00:00-05:00"),  # its first hour comes twice
    (LORD_HOWE, "2025-10-05T00:00+10:30", "2025-10-06T00:00+11:00"),
    (LORD_HOWE, "2025-04-06T00:00+11:00", "2025-04-07T00:00+10:30"),
]
FUTURE = "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-23:59", "9999-12-31", "2100-01-01", 99_999_999_999, 9e18
NO_TIME = (
    float("inf"),
    float("-inf"),
    float("nan"),
    1e300,
    10**400,
    0,
    -1,
    -1e18,
    "0001-01-01T00:00+23:59",
    "1900-01-01",
)
PROMISE = "I'll send Jonas the report {}."
SECOND = timedelta(seconds=1)


class Day:
    def __init__(self, cortex, start, end):
        self.cortex, self.name, self.next_name = cortex, start[:10], end[:10]
        self.start, self.end = datetime.fromisoformat(start), datetime.fromisoformat(end)

    def say(self, text, moment):
        self.cortex.ingest([{"content": text, "timestamp": moment.isoformat(), "session": text}])

    def decide_at_its_edges(self):
        edges = self.start - SECOND, self.start, self.end - SECOND, self.end
        for choice, moment in zip(
            ("rent a van", "paint the hall", "buy the piano", "sell the boat"), edges, strict=True
        ):
            self.say(f"We decided to {choice}.", moment)


@pytest.fixture(params=CHANGES, ids=lambda change: f"{change[0]}-{change[1][:10]}")
def day(request, workspace):
    zone, start, end = request.param
    with Cortex(workspace, config=Settings(timezone=zone)) as cortex:
        yield Day(cortex, start, end)


def test_the_daily_log_and_a_search_hold_their_whole_day_and_no_more(day, workspace):
    day.decide_at_its_edges()
    day.cortex.refresh_notebook(as_of=day.end)
    logged = [line[2:] for line in text_of(workspace / "memory" / f"{day.name}.md").splitlines() if line[:2] == "- "]
    assert [line[6:10] for line in logged] == ["[d2]", "[d3]"]
    assert logged[0].startswith(f"{day.start:%H:%M}")
    assert [decision["date"] == day.name for decision in day.cortex.decisions()] == [False, True, True, False]
    between = day.cortex.search("decided", kinds=["decision"], since=day.name, until=day.name)
    assert {hit.id for hit in between} == {"d2", "d3"}


@pytest.mark.parametrize("way", ["said", "edited", "imported"])
def test_a_promise_is_overdue_when_its_day_is_over(day, way):
    before = day.start - timedelta(hours=6)
    if way == "imported":
        day.cortex.ingest([{"type": "commitment", "content": "Send it.", "date": str(before), "due": day.name}])
    else:
        day.say(PROMISE.format("tomorrow" if way == "said" else "next week"), before)
    if way == "edited":
        day.cortex.edit("c1", due=day.name)
    found = [day.cortex.commitments(as_of=moment)[0] for moment in (day.end - SECOND, day.end)]
    assert [(one["due"], one["status"]) for one in found] == [(day.name, "open"), (day.name, "overdue")]


@pytest.mark.parametrize(("clock", "is_night"), [("03:45", True), ("04:15", False)])
def test_tomorrow_is_the_dawning_day_until_four_by_the_clock(day, clock, is_night):
    day.say(PROMISE.format("tomorrow"), datetime.fromisoformat(f"{day.name}T{clock}"))
    assert day.cortex.commitments()[0]["due"] == (day.name if is_night else day.next_name)


def test_the_narrative_covers_24_hours_however_long_the_day(day, workspace):
    now = day.end + timedelta(minutes=10)
    write(workspace / "memory" / f"{day.name}.md", "## 12:00 Lunch with Jonas\n")
    day.say("We decided to rent a van.", now - timedelta(hours=24, minutes=1))
    day.say("We decided to buy the piano.", now - timedelta(hours=23, minutes=59))
    day.cortex.refresh_notebook(as_of=now)
    narrative = text_of(workspace / "memory/reboot/narrative.md")
    assert [words in narrative for words in ("van", "piano", "Lunch with Jonas")] == [False, True, True]


@pytest.mark.parametrize(
    ("zone", "written", "meant"),
    [
        # A time that was skipped is read by the clock as it stood before.
        (BERLIN, "2025-03-30T02:30", "2025-03-30T01:30"),
        (SANTIAGO, "2025-09-07", "2025-09-07T04:00"),
        (LORD_HOWE, "2025-10-05T02:15", "2025-10-04T15:45"),
        # One that came twice is the first.
        (BERLIN, "2025-10-26T02:30", "2025-10-26T00:30"),
        (SANTIAGO, "2025-04-05T23:30", "2025-04-06T02:30"),
        (LORD_HOWE, "2025-04-06T01:45", "2025-04-05T14:45"),
    ],
)
def test_a_time_without_an_offset_in_the_gap_or_the_fold(workspace, zone, written, meant):
    record = {"content": "We decided to rent a van.", "timestamp": written}
    with Cortex(workspace, config=Settings(timezone=zone)) as cortex:
        assert (cortex.ingest([record]).problems, cortex.ingest([record]).duplicates) == ([], 1)
        assert cortex.decisions()[0]["extracted_at"] == f"{meant}:00.000Z"


def test_the_same_words_in_both_passes_of_an_hour_are_said_twice(workspace):
    with Cortex(workspace, config=Settings(timezone=BERLIN)) as cortex:
        cortex.ingest([{"content": "ok", "timestamp": "2025-10-26T02:30"}] * 2)
    assert stored(workspace) == ["ok", "ok"]


def test_what_comes_late_replaces_and_reopens_nothing(cortex, workspace):
    newer = "Billing moves to Postgres.", "Back to the invoice export.", "The invoice export is done."
    cortex.ingest(script(*newer, start=600))
    cortex.ingest(script("We use MySQL for billing.", "Back to the invoice export.", session="older"))
    assert "Billing moves to Postgres." in [decision["what"] for decision in cortex.decisions()]
    assert [one["status"] for one in cortex.threads(history=True) if "invoice" in one["title"]] == ["closed"]
    assert json_file(workspace, "threads")["updated"] == "2026-03-02T19:02:00.000Z"


@pytest.mark.parametrize("stamp", [*FUTURE, *NO_TIME], ids=lambda stamp: str(stamp)[:25])
def test_a_time_out_of_reason_becomes_the_arrival_and_blocks_nothing(cortex, workspace, monkeypatch, stamp):
    monkeypatch.setattr(times, "now", lambda: 1_800_000_000_000)
    tally = cortex.ingest([{"content": "We use MySQL for billing.", "timestamp": stamp, "id": "m1"}])
    assert (tally.messages, len(tally.problems)) == (1, stamp not in FUTURE)
    assert cortex.decisions()[0]["extracted_at"] == "2027-01-15T08:00:00.000Z"
    monkeypatch.setattr(times, "now", lambda: 1_800_000_060_000)
    cortex.ingest([{"content": "Billing moves to Postgres."}])
    assert [decision["what"] for decision in cortex.decisions()] == ["Billing moves to Postgres."]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_dates_at_the_ends_of_the_calendar_break_no_file(workspace, zone):
    days = "0001-01-01", "1969-12-31", "1971-01-01", "9999-12-31"
    payees = "plumber", "baker", "dentist", "tailor"
    with Cortex(workspace, config=Settings(timezone=zone)) as cortex:
        for number, name in enumerate(days):
            write(workspace / "memory" / f"{name}.md", f"- We decided to buy {number} pianos.\n")
            cortex.ingest([{"content": PROMISE.format(f"by {name}"), "timestamp": name, "sender": name}])
            cortex.ingest([{"type": "commitment", "content": f"Pay the {payees[number]}.", "date": name, "due": name}])
        cortex.export()
        assert len(cortex.commitments()) > len(days)
        assert all(cortex.search(f"pianos {name}") for name in days)
        forms.check_files({name: text for name, text in files_of(workspace).items() if name[7:-3] not in days})
        for moment in days[2:]:
            assert forms.read_markdown(cortex.brief(as_of=moment))
            assert cortex.refresh_notebook(as_of=moment)["warnings"] == []


def test_the_daemon_takes_any_times_in_any_order_once(daemons, tmp_path, workspace, monkeypatch):
    monkeypatch.setenv("CORTEXD_TIMEZONE", SANTIAGO)
    monkeypatch.setenv("CORTEXD_NOTEBOOK__ENABLED", "true")
    dice, path, events = random.Random(1), tmp_path / "chat.jsonl", talk(sized(300, 20_000))
    odd = *FUTURE, *NO_TIME, 1e18, "1971-01-02", "2025-09-07T00:30", "2025-04-05T23:30", None
    for event in events:
        event["timestamp"] = dice.choice([dice.choice(odd), at(minutes=-dice.randrange(500_000)), event["timestamp"]])
    lines = [json.dumps(event) + "\n" for event in events]
    path.write_text("".join(lines[:100]))
    daemon = daemons.start("--watch", path)
    with path.open("a") as file:
        file.writelines(lines[100:-1])
    assert_whole(workspace, events[:-1])
    daemon.stop()
    before = state_of(workspace)["overview"]["last_event_at"]
    assert before <= times.now()

    path.write_text("".join(lines[::-1]))
    daemon = daemons.start("--watch", path)
    assert_whole(workspace, events)
    daemon.stop()
    forms.check_files({name: text for name, text in files_of(workspace).items() if "reboot" in name or "BOOT" in name})
