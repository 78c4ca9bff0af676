"""What holds, and what `forget` reaches, once messages have aged out."""

import time
from datetime import UTC, datetime

import pytest

from cortexd import Cortex
from cortexd.model import times
from tests.keeping.test_forgetting import KEEPING, traces, whats
from tests.processes import cortexd as command
from tests.talk import at, script

EXPORT = script("Please fix the invoice export, it crashes.", "> Looking into the invoice export.", session="work")
PRIVATE = script(
    "Back to the invoice export: it is for customer Dunkelmann.",
    "> The invoice export fails because Dunkelmann is insolvent and has a null account. Next: patch it.",
    session="private",
    start=60,
)


@pytest.fixture
def cortex(workspace):
    with Cortex(workspace, config=KEEPING) as opened:
        yield opened


def test_a_quiet_thread_keeps_no_stems_of_what_was_erased(cortex, workspace):
    said = ("Any news on the export?", "> The export fails on a null account. It belongs to Quokkaland Holdings.")
    cortex.ingest(EXPORT + script(*said, session="work", start=5))
    for _ in range(2):
        assert (len(cortex.threads(history=True)), traces(workspace, "quokka")) == (1, [])
        cortex.rebuild()


def test_a_session_goes_from_a_thread_that_began_elsewhere(cortex, workspace):
    cortex.ingest(EXPORT + PRIVATE)
    assert "insolvent" in str(cortex.forget(session="private", dry_run=True)["passages"])
    cortex.forget(session="private")
    assert (traces(workspace, "dunkelm"), traces(workspace, "insolv")) == ([], [])
    assert "invoice export" in cortex.why("t1")["text"]


def test_the_first_wording_of_an_edited_item_goes_too(cortex, workspace):
    cortex.ingest(EXPORT + script("The door code is 77412.", "> The door code is 77412.", session="work", start=5))
    cortex.edit("f1", "The door code is in the vault.")
    cortex.forget("f1")
    assert traces(workspace, "77412") == []


@pytest.mark.parametrize(("gone", "in_force"), [(["d3"], "d2"), (["d2"], "d3"), (["d2", "d3"], "d1")])
def test_what_a_forgotten_decision_replaced_is_in_force_again(cortex, gone, in_force):
    names = enumerate(("MySQL", "Postgres", "SQLite"))
    cortex.ingest([script(f"We decided on {name} for billing.", start=n, session=name)[0] for n, name in names])
    for item in gone:
        cortex.forget(item)
    assert [name for name, _ in whats(cortex.decisions())] == [in_force]


@pytest.mark.parametrize(
    ("said", "later", "prompt", "at_once"),
    [
        ("The upload limit is 100 MB.", "Make that 120.", "what is the upload limit?", True),
        ("The upload limit is 100 MB.", "Sorry, I meant 120 for uploads.", "what is the upload limit?", True),
        ("We decided on Hetzner for hosting.", "We don't use Hetzner any more.", "which hosting do we use?", True),
        ("We decided on Hetzner for hosting.", "We don't use Hetzner any more.", "which hosting do we use?", False),
    ],
)
def test_a_change_that_has_aged_out_leaves_a_caution(cortex, said, later, prompt, at_once):
    talk = script(said, "> OK.", later, "> OK.")
    for batch in [talk] if at_once else [talk[:2], talk[2:]]:
        cortex.ingest(batch)
    cortex.ingest([{"content": "hi", "timestamp": time.time(), "session": "new"}])
    for _ in range(2):
        [line] = [line for line in cortex.recall(prompt).text.splitlines() if said in line]
        assert "caution=" in line
        cortex.rebuild()
    cortex.reinstate(cortex.recall(prompt).items[0]["id"])
    assert "caution=" not in cortex.recall(prompt).text


def test_other_talk_leaves_none(cortex):
    cortex.ingest(script("The upload limit is 100 MB.", "> OK.", "The printer is on floor 3.", "> OK."))
    assert [item["verdict"] for item in cortex.recall("what is the upload limit?").items] == ["verify_first"]


def test_a_title_goes_with_the_fact_that_it_repeats(cortex, workspace):
    cortex.ingest(script("The door code is 77412. I'll send Anna the report by Friday."))
    assert "77412" in cortex.threads(history=True)[0]["title"]
    cortex.forget("f1")
    assert (traces(workspace, "77412"), len(cortex.commitments())) == ([], 1)


def test_a_promise_goes_with_the_session_that_reworded_it(cortex, workspace):
    later = script("I'll send Anna the report by Tuesday, after my chemo appointment.", session="private", start=9)
    cortex.ingest(script("I'll send Anna the report by Friday.", session="work") + later)
    assert traces(workspace, "chemo")
    cortex.forget(session="private")
    assert traces(workspace, "chemo") == []


@pytest.mark.parametrize("query", ["Quillon", "Quillon Labs", "Quillon on 2 March 2026"])
def test_a_prompt_that_waits_for_its_reply_to_age_is_not_searched(cortex, query):
    reply = {"role": "assistant", "content": "Good luck at Quillon.", "timestamp": datetime.now(UTC).isoformat()}
    cortex.ingest([*script("I am moving to Quillon Labs."), reply])
    assert [hit.text for hit in cortex.search(query, kinds=["message"])] == [reply["content"]]


def test_a_value_that_comes_back_into_force_is_as_old_as_it_was(cortex):
    for day, port in ((0, 8443), (90, 9443)):
        cortex.ingest(script(f"The staging server runs on port {port}.", "> OK.", start=day * 1440, session=str(day)))
    cortex.forget("f2")
    told = cortex.recall("which port does the staging server run on?", as_of=at(days=91))
    assert ('verdict="verify_first" date="2026-03-02"' in told.text, "8443" in told.text) == (True, True)


def test_the_doctor_names_a_message_from_a_clock_far_ahead_that_holds_retention_up(cortex, workspace, monkeypatch):
    start = times.now()
    for day, word in ((900, "wombat"), (-400, "quokka"), (0, "numbat")):
        monkeypatch.setattr(times, "now", lambda day=day: start + day * times.DAY)
        cortex.ingest([{"role": "assistant", "content": f"haha {word}", "session": word}])
    monkeypatch.setenv("CORTEXD_RETENTION__DAYS", "30")
    assert "cortexd forget m1" in command("doctor", "-w", workspace).stdout
    assert cortex.search("quokka")
    cortex.forget("m1")
    cortex.ingest([{"content": "hello"}])
    assert (cortex.search("quokka"), "retention" in command("doctor", "-w", workspace).stdout) == ([], False)
