import sqlite3
from contextlib import closing

import pytest

from cortexd import Cortex
from cortexd.settings import Settings
from tests.talk import at, script

SOON = at(days=1)
CLUB = {"session": "club", "chat": "group"}


def texts(cortex, prompt, group="club"):
    return [item["text"] for item in cortex.recall(prompt, group=group, as_of=SOON).items]


def tamper(workspace, *statements):
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db, db:
        for statement in statements:
            db.execute(statement)


def link(item, field, other):
    """Memory makes no link between audiences, and recall must not rely on that."""
    return f"update item set body = json_set(body, '$.{field}', '{other}') where id = '{item}'"


@pytest.mark.parametrize("elsewhere", [{}, {"chat": "group"}])
def test_what_was_said_elsewhere_does_not_crowd_out_a_groups_own(cortex, elsewhere):
    cortex.ingest(script("We decided on a garden party.", "lol, the gazebo leaks", **CLUB))
    for number in range(200):
        line = f"We decided on party w{number}x with a gazebo and lanterns."
        cortex.ingest(script(line, start=10 + number, session=f"s{number}", **elsewhere))
    recall = cortex.recall("order lanterns for our party", group="club", as_of=SOON)
    assert "garden party" in recall.text
    assert "out_of_scope" not in {one["verdict"] for one in recall.proof["candidates"]}
    assert "gazebo leaks" in str(texts(cortex, "put up our gazebo"))
    assert "lanterns" not in recall.text


def test_a_group_is_told_its_own_latest_promises(cortex):
    cortex.ingest(script("I'll send Hannah the minutes by Friday.", **CLUB))
    for number, thing in enumerate(("Ola the keys", "Ben the photos", "Kim the tent", "Max the ladder")):
        cortex.ingest(script(f"I'll send {thing} by Friday.", start=10 + number, session=f"s{number}"))
    [text] = texts(cortex, "what did I promise?")
    assert "Hannah" in text


def test_private_words_in_the_same_session_do_not_lead_to_a_groups_item(cortex):
    cortex.ingest(script("What about the zeppelin?", session="club"))
    cortex.ingest(script("We decided on a garden party.", start=1, **CLUB))
    assert texts(cortex, "book our zeppelin") == []


def test_no_title_comes_from_another_audience(cortex, workspace):
    cortex.ingest(script("Back to the divorce papers.", session="private"))
    cortex.ingest(script("We decided on a garden party.", start=5, **CLUB))
    tamper(workspace, link("d1", "thread", "t1"))
    with Cortex(workspace) as reopened:
        text = reopened.recall("what about our party?", group="club", as_of=SOON).text
    assert ("garden" in text, "divorce" in text) == (True, False)


@pytest.mark.parametrize("group", ["club", ""])
def test_no_step_leads_to_another_audience(cortex, workspace, group):
    cortex.ingest(script("We use MySQL for billing.", "> Noted.", "Billing moves to Postgres.", **CLUB))
    cortex.ingest(script("We decided on a divorce.", start=5, session="private"))
    tamper(workspace, link("d2", "superseded_by", "d3"))
    with Cortex(workspace) as reopened:
        assert "divorce" not in str(texts(reopened, "are we still on MySQL?", group))


def test_an_index_without_labels_is_written_again(cortex, workspace):
    cortex.ingest(script("We decided on a garden party.", **CLUB))
    unlabel = "update {} set words = substr(words, 1, instr(words, '|') - 1)"
    rename = "update counter set name = rtrim(name, ' 0123456789') where name like 'indexed %'"
    tamper(workspace, *map(unlabel.format, ("message_words", "item_words")), rename)
    with Cortex(workspace) as reopened:
        assert "garden" in str(texts(reopened, "what about our party?"))


def test_the_owner_is_told_what_came_from_a_guest(cortex):
    cortex.ingest(script("We decided that the club pays for the gazebo.", owner=False, **CLUB))
    assert "in a group or a guest's chat)" in cortex.brief(as_of=SOON)
    outside, inside = (cortex.recall("who pays for our gazebo?", group=name, as_of=SOON).text for name in ("", "club"))
    assert ('verdict="weak_context"' in outside, 'said="in a group' in outside) == (True, True)
    assert ('verdict="use"' in inside, "said=" in inside) == (True, False)
    assert cortex.why("d1")["group"] == "club"


def test_a_groups_session_is_known_without_the_groups_name(cortex):
    cortex.ingest(script("We decided to let Tom go in February.", session="own"))
    cortex.ingest(script("We decided on a garden party for Tom.", start=5, **CLUB))
    for session, is_private in (("club", False), ("own", True), ("new", True)):
        told = cortex.recall("What did we decide about Tom?", session=session, as_of=SOON).text
        assert ("garden party" in told, "February" in told) == (True, is_private)


@pytest.mark.parametrize("since", ["reminders", "retention", "forget"])
def test_a_session_stays_a_groups_though_no_recent_prompt_says_so(workspace, since):
    with Cortex(workspace, config=Settings(retention={"days": 30} if since == "retention" else {})) as cortex:
        cortex.ingest(script("We decided on the Harz for the trip.", "> The Harz it is.", **CLUB))
        cortex.ingest(script("We decided to let Tom go in March.", "> Noted.", start=10, session="private"))
        if since == "forget":
            cortex.forget(session="club")
        if since != "retention":
            cortex.ingest(script(*(f"> Reminder {n}: training is at six." for n in range(9)), start=20, **CLUB))
        prompt = "What did we decide about Tom?"
        assert "let Tom go" in cortex.recall(prompt, session="new", as_of=SOON).text
        assert "Tom" not in cortex.recall(prompt, session="club", as_of=SOON).text
        assert "Tom" not in cortex.brief(host="openclaw", session="club", as_of=SOON)


@pytest.mark.parametrize("session", ["club", "agent:main:telegram:group:-1001"])
def test_a_groups_session_gets_what_was_said_there_or_remembered_for_it(cortex, session):
    cortex.ingest(script("We decided on the Harz for the trip.", session=session, chat="group"))
    for _ in range(2):
        assert cortex.remember("The guest network is called Drachenfels.", session=session)["id"] == "f1"
    cortex.rebuild()
    cortex.ingest(script("We decided to let Tom go in March.", start=10, session="private"))
    assert "let Tom go" in cortex.brief(host="openclaw", as_of=SOON)
    assert "Harz" in cortex.recall("What did we decide for the trip?", session=session, as_of=SOON).text
    assert "Drachenfels" in cortex.recall("What is the guest network called?", session=session).text
    assert cortex.recall("What is the guest network called?", session="private").text == ""
