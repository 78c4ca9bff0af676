"""A value that the person's next words put right."""

import time

import pytest

from cortexd import Cortex
from cortexd.settings import Settings
from tests.talk import at, script, text_of

LICENCES, STAGING = "We decided to order 100 licences.", "Staging runs on port 8443."


def in_force(cortex):
    lasting = (*cortex.decisions(), *cortex.rules(), *cortex.facts())
    return [entry["what"] for entry in lasting if not entry.get("superseded_by")]


@pytest.mark.parametrize("reply", [[], ["> Noted."]])
@pytest.mark.parametrize(
    ("said", "slip", "meant"),
    [
        (LICENCES, "Sorry, I meant 120.", "We decided to order 120 licences."),
        (LICENCES, "Oh. No. 120 licences! The apprentices.", "We decided to order 120 licences."),
        (LICENCES, "120, not 100.", "We decided to order 120 licences."),
        (LICENCES, "No, make that 120.", "We decided to order 120 licences."),
        (STAGING, "9443*", "Staging runs on port 9443."),
        ("We decided to launch at 3pm.", "Typo, 4pm.", "We decided to launch at 4pm."),
        ("We decided to launch on Tuesday.", "*Thursday", "We decided to launch on Thursday."),
        ("Always keep lines under 100 characters.", "oops 120", "Always keep lines under 120 characters."),
        ("The database host is db1.example.com.", "Sorry, db2.example.com", "The database host is db2.example.com."),
        ("Meine Miete beträgt 940 Euro.", "Quatsch, 1.010.", "Meine Miete beträgt 1.010 Euro."),
        ("Beschlossen: Wir nehmen vier Server.", "Nicht vier, sondern sechs.", "Beschlossen: Wir nehmen sechs Server."),
    ],
)
def test_the_statement_takes_the_new_value(cortex, said, reply, slip, meant):
    cortex.ingest(script(said, *reply, slip, "> Okay."))
    assert in_force(cortex) == [meant]
    cortex.rebuild()
    assert in_force(cortex) == [meant]


@pytest.mark.parametrize(
    "talk",
    [
        [LICENCES, "> Noted. How many go to sales?", "Oh, 40."],
        [LICENCES, "> Noted. I have given 30 to sales.", "No, 40."],
        [LICENCES, "> Noted.", "Oh, and 40 keyboards."],
        [LICENCES, "> Noted.", "Sorry, 120?"],
        [LICENCES, "> Noted.", "120"],
        [LICENCES, "> Noted.", "100, not 120."],
        [LICENCES, "> Noted.", "No, 100, not 120."],
        [LICENCES, "> Noted.", "no 100 instead of 120"],
        [LICENCES, "> Noted.", "No, not 120."],
        [STAGING, "Thanks.", "No, 8443, not 9443."],
        [STAGING, "Danke.", "Nein, nicht 9443, sondern 8443."],
        [LICENCES, "> Noted.", "Oh, €120."],
        [LICENCES, "> Noted.", "Print it twice.", "> Done.", "Sorry, 30."],
        [f"{LICENCES} Ask 20 people.", "> Done.", "Sorry, 30."],
        [STAGING, "> Noted, and I restarted the workers.", "No, 4."],
        [STAGING, "> Noted. I assume production uses the same port.", "No, 9443"],
        [LICENCES, "> Noted.", "Sorry, +20"],
        ["Always give Mia a tablet at 8.", "Sorry, I meant two"],
        ["We decided to store the backups in S3.", "Sorry, I meant 2"],
        ["We decided to use Python 3.11.", "Sorry, I meant 12"],
        ["Never use port 80 for the app.", "443, not 80"],
        ["Wir haben entschieden, uns um halb 8 zu treffen.", "Quatsch, 9"],
        ["We decided to hold the party on Saturday, March 14.", "Sorry, I meant 15"],
        ["We decided to buy 3 licences, so 60 euros in total.", "4, not 3"],
        ["We decided to start the Black Friday sale early.", "Sorry, I meant Thursday"],
        ["We decided to move the Makefile to tools/build.", "Sorry, I meant src/Makefile"],
    ],
)
def test_words_that_may_mean_something_else_change_nothing(cortex, talk):
    cortex.ingest(script(*talk, "> Okay."))
    assert (LICENCES if talk[0].startswith(LICENCES) else talk[0]) in in_force(cortex)


def test_a_mistake_that_is_owned_is_no_answer_to_the_reply(cortex):
    cortex.ingest(script(LICENCES, "> Fine, I will draft the order for the vendor.", "Typo, 120."))
    assert in_force(cortex) == ["We decided to order 120 licences."]


def test_nobody_puts_right_what_another_says_of_themselves(cortex):
    said, slip = script("My rent is 900 euros.", "950, not 900", sender="ann")
    cortex.ingest([said, slip | {"sender": "bob"}])
    assert in_force(cortex) == ["My rent is 900 euros."]


@pytest.mark.parametrize(
    ("said", "slip"),
    [
        ("Ich schicke den Vertrag bis Freitag den 6.", "Sorry, ich meinte Donnerstag"),
        ("I'll send the report tomorrow, Tuesday.", "Sorry, I meant Wednesday"),
    ],
)
def test_a_slip_that_cannot_be_placed_makes_no_item(cortex, said, slip):
    cortex.ingest(script(said, "> Okay.", slip, "> Okay."))
    assert ([one["what"] for one in cortex.commitments()], cortex.threads()) == ([said], [])


def test_a_promise_that_was_edited_keeps_its_words_and_its_day(cortex):
    said, slip = script("I'll send the report by Friday.", "*Thursday")
    cortex.ingest([said])
    cortex.edit("c1", edited := "I'll send the Q1 report by Friday.")
    cortex.ingest([slip])
    assert [(one["what"], one["due"]) for one in cortex.commitments()] == [(edited, "2026-03-06")]


@pytest.mark.parametrize("other", [{"sender": "ben"}, {"session": "other"}, {"timestamp": at(hours=3)}])
def test_only_the_same_person_then_and_there_can_have_slipped(cortex, other):
    said, slip = script(LICENCES, "Sorry, I meant 120.", sender="mara")
    cortex.ingest([said, slip | other])
    assert in_force(cortex) == [LICENCES]


def test_a_second_slip_and_another_session_between(cortex, workspace):
    said, first, second = script(LICENCES, "Sorry, 120.", "No, 130.")
    for message in (said, {"content": "I have 90 minutes.", "session": "other", "timestamp": at()}, first, second):
        cortex.ingest([message])
    assert in_force(cortex) == ["We decided to order 130 licences."]
    briefing = cortex.brief(as_of=at(hours=1)) + text_of(workspace / "BOOTSTRAP.md")
    assert "130 licences" in briefing
    assert [item["text"] for item in cortex.recall("How many licences do we order?").items] == in_force(cortex)


def test_a_promise_is_due_on_the_day_that_was_meant(cortex):
    cortex.ingest(script("I'll send you the report by Tuesday.", "> Thanks.", "Sorry, I meant Thursday."))
    assert [(one["what"], one["due"]) for one in cortex.commitments()] == [
        ("I'll send you the report by Thursday.", "2026-03-05")
    ]


def test_a_thread_and_its_decision_are_put_right_together(cortex):
    cortex.ingest(script("We need to upgrade to Postgres 15.", "> Understood.", "Oops, 16.", "> Okay."))
    assert [thread["title"] for thread in cortex.threads()] == ["upgrade to Postgres 16"]


def test_forgetting_the_slip_brings_the_first_value_back(cortex):
    cortex.ingest(script(LICENCES, "> Noted.", "Sorry, I meant 120."))
    cortex.forget("d2")
    assert (in_force(cortex), cortex.search("120")) == ([LICENCES], [])


@pytest.mark.parametrize(
    ("said", "old", "new"), [(LICENCES, "100", "120"), ("We decided to launch on Tuesday.", "Tuesday", "Friday")]
)
def test_forgetting_the_first_value_leaves_the_one_that_was_meant(cortex, said, old, new):
    cortex.ingest(script(said, "> Noted.", f"Sorry, I meant {new}."))
    cortex.forget("d1")
    cortex.rebuild()
    assert (in_force(cortex), cortex.search(old)) == ([said.replace(old, new)], [])


def test_forgetting_the_first_message_takes_the_words_that_came_from_it(cortex):
    cortex.ingest(script(LICENCES, "> Noted.", "Sorry, I meant 120."))
    assert sorted(item["id"] for item in cortex.forget("m1")["items"]) == ["d1", "d2"]
    assert (in_force(cortex), cortex.search("licences")) == ([], [])


def test_it_holds_when_only_the_first_message_has_aged_out(cortex, workspace):
    limit = (time.time() // 86_400 - 30) * 86_400
    talk = zip(script(LICENCES, "> Noted.", "Oops, 120."), (-600, -500, 900), strict=True)
    cortex.ingest(message | {"timestamp": limit + seconds} for message, seconds in talk)
    with Cortex(workspace, config=Settings(retention={"days": 30}, timezone="UTC")) as keeping:
        keeping.ingest([{"content": "Hello.", "session": "new"}])
        keeping.rebuild()
        assert keeping.search("licences", kinds=["message"]) == []
        assert in_force(keeping) == ["We decided to order 120 licences."]


def test_recall_gives_the_statement_and_not_the_slip_as_well(cortex):
    cortex.ingest(script(LICENCES, "> Noted.", "Sorry, my mistake, I meant 120.", "> Okay."))
    found = cortex.recall("Draft the order for the licences, I meant to do it today", as_of=at(days=1))
    assert [item["text"] for item in found.items] == ["We decided to order 120 licences."]


NURSERY = ("weve got a place at little acorns nursery. write a thank you", "> Here it is.")


@pytest.mark.parametrize(
    ("before", "decided"),
    [
        ((*NURSERY, "her jabs are on the 9th at 10"), []),
        (("Book the dentist for 11.", "> Booked.", "my cat is asleep"), ["Book the dentist for 11: no wait 11.30"]),
        (("Book the dentist.", "> What time?", "11"), ["Book the dentist: no wait 11.30"]),
    ],
)
def test_a_slip_is_filed_under_the_thread_in_focus_only_if_it_is_about_that(cortex, before, decided):
    cortex.ingest(script(*before, "> In the calendar.", "no wait 11.30", "> Changed."))
    assert [one["what"] for one in cortex.decisions()] == decided


def test_a_thing_and_a_weekday_need_no_title_before_them(cortex):
    said = "ok go with swimming on Fridays"
    cortex.ingest(script(*NURSERY, said, "> Fine."))
    assert [one["what"] for one in cortex.decisions()] == [said]
