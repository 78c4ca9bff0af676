"""Statements that are meant for a time."""

import json
from datetime import UTC

import pytest

from cortexd import Cortex
from cortexd.detect.detector import Detector
from cortexd.model import times
from cortexd.settings.schema import Patterns
from tests.talk import START, at, script

DETECTOR = Detector(Patterns())
MARIA = "For the next two days, always cc Maria on emails."


def say(cortex, text, day):
    cortex.ingest(script(text, "> Noted.", start=day * 1440, session=f"day {day}"))


def offered(cortex, prompt, day):
    return {one["text"]: one["verdict"] for one in cortex.recall(prompt, as_of=at(days=day)).items}


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("No deploys until Friday.", "2026-03-06"),
        ("No deploys until Monday.", "2026-03-09"),
        ("No Docker till next Tuesday.", "2026-03-10"),
        ("Keep it short for the rest of the week.", "2026-03-08"),
        ("Jan stands in until the end of next week.", "2026-03-15"),
        ("The lease runs through February 2027.", "2027-02-28"),
        ("The lease runs until 3 January 2028.", "2028-01-03"),
        ("For the next two months I work from Graz.", "2026-05-03"),
        ("Die Brücke ist bis 17.04. gesperrt.", "2026-04-17"),
        ("Ich bin bis Ende Juli in Elternzeit.", "2026-07-31"),
        ("Bis Jahresende stellen wir niemanden ein.", "2026-12-31"),
        ("The offer stands until 1 March.", None),
        ("The offer stands until 30 February.", None),
        ("The offer stands until 2020-01-01.", None),
        ("Always run the tests first, because the CI is down until Friday.", None),
        ("From now on use pnpm, npm is broken until Friday.", None),
        ("Ab sofort nur noch pnpm, npm geht bis Freitag nicht.", None),
        ("Never commit secrets to the repo, that's the third time this week.", None),
        ("Don't ever touch the prod database, especially this week.", None),
        ("Always compare this month with last month.", None),
        ("My rent is 950 euros, fixed until the end of November.", None),
        ("The offer is valid until March next year.", None),
        ("The offer is valid until March of 2031.", "2031-03-31"),
        ("Ich bin Vegetarier und bis Freitag in Berlin.", None),
        ("Antworte immer auf Deutsch. Bis Montag!", None),
        ("Prüfe immer die nächsten 14 Tage auf Konflikte.", None),
        ("Always hold invoices until the end of the month.", None),
        ("We don't pay salaries until the 28th.", None),
        ("Always check my calendar over the next 7 days before you book.", None),
        ("My address is 12 Elm Street until April 1, then 4 Oak Road.", None),
        ("Always cc Maria until April 1.", "2026-04-01"),
        ("Berichte immer bis Freitag abgeben.", None),
    ],
)
def test_the_last_day(text, last_day):
    end = DETECTOR.limits.end(text, times.from_datetime(START), UTC)
    assert (times.day(end, UTC) if end else None) == last_day


def test_a_rule_is_marked_once_it_has_ended(cortex):
    say(cortex, MARIA, 0)
    during, after = (cortex.brief(as_of=at(days=day)) for day in (1, 30))
    assert (f"{MARIA} (2026-03-02, until 2026-03-04, user)" in during, "ENDED" in during) == (True, False)
    assert "until 2026-03-04, ENDED" in after
    assert [rule["until"] for rule in cortex.rules()] == ["2026-03-04"]
    assert offered(cortex, "whom do I cc on emails?", 1) == {MARIA: "use"}
    told = cortex.recall("whom do I cc on emails?", as_of=at(days=5)).text
    assert all(part in told for part in ('"weak_context"', "has passed", 'until="2026-03-04"'))


def test_a_later_end_replaces_an_earlier_one(cortex):
    for day, end in enumerate(("31.03.2026", "30.06.2026")):
        say(cortex, f"Der Mietvertrag läuft bis {end}.", day)
    assert [fact["until"] for fact in cortex.facts()] == ["2026-06-30"]


def test_said_again_for_another_time_it_holds_again(cortex):
    for day in (0, 1, 30):
        say(cortex, MARIA, day)
    assert [rule["until"] for rule in cortex.rules()] == ["2026-04-03"]
    assert offered(cortex, "whom do I cc on emails?", 31) == {MARIA: "use"}


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("the loaner laptop has no Docker on it till Thursday", "fact"),
        ("ugh, no Docker on my laptop this week", "message"),
    ],
)
def test_it_reaches_other_sessions_and_ends_there(cortex, said, kind):
    say(cortex, said, 0)
    during, after = (cortex.recall("is there Docker on my laptop?", as_of=at(days=day)).text for day in (1, 9))
    assert (f'kind="{kind}"' in during, "has passed" in during, "has passed" in after) == (True, False, True)


def test_a_person_can_move_or_lift_the_end(cortex):
    say(cortex, MARIA, 0)
    assert cortex.edit("r1", MARIA.replace("Maria", "Mara"))["due"] == "2026-03-04"
    assert cortex.edit("r1", "Always cc Mara on emails.")["due"] is None
    assert cortex.edit("r1", due="2026-05-01")["due"] == "2026-05-01"
    cortex.rebuild()
    assert cortex.edit("r1", shared=True)["due"] == "2026-05-01"
    assert cortex.edit("g1", due="")["due"] is None


def test_it_is_not_promoted_by_itself(cortex):
    say(cortex, MARIA, 0)
    say(cortex, "From now on, always answer in German.", 1)
    assert [one["id"] for one in cortex.promote()["candidates"]] == ["r2"]


def test_the_briefing_keeps_the_rules_that_ended_last(cortex):
    matters = ("cc Maria on emails", "squash commits", "answer in Dutch", "log at debug level")
    for day, matter in enumerate(matters):
        say(cortex, f"For the next two days, always {matter}.", day)
    assert [matter in cortex.brief(as_of=at(days=30)) for matter in matters] == [False, True, True, True]


def test_remembered_again_or_merged_with_a_standing_one_it_holds(cortex):
    say(cortex, MARIA, 0)
    assert cortex.remember(MARIA, kind="rule")["due"] > "2026-03-04"
    assert cortex.merge(cortex.remember("Maria gets a copy of each mail.", kind="rule")["id"], "r1")["due"] is None


def test_a_yes_lifts_an_end_that_has_passed(cortex):
    say(cortex, "The staging port is 9090 until Friday.", 0)
    cortex.ingest(script("deploy it", "> Is the staging port still 9090?", "Yes.", start=20 * 1440, session="later"))
    assert [fact["until"] for fact in cortex.facts()] == [None]


def test_a_stand_in_does_not_replace_the_usual_one(cortex):
    say(cortex, "My manager is Anna.", 0)
    say(cortex, "My manager is Bob until Friday.", 1)
    assert [fact["until"] for fact in cortex.facts()] == [None, "2026-03-06"]


def test_a_day_that_was_set_by_hand_outlasts_an_export(cortex, tmp_path):
    say(cortex, MARIA, 0)
    cortex.edit("r1", due="2026-05-01")
    [path] = [path for path in cortex.export() if path.name == "extracted.jsonl"]
    with Cortex(tmp_path / "other") as other:
        other.ingest(map(json.loads, path.read_text().splitlines()))
        assert [rule["until"] for rule in other.rules()] == ["2026-05-01"]
