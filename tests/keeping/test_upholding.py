"""A correction holds, whatever becomes of the item that it was made to."""

import pytest

from tests.keeping.test_forgetting import traces
from tests.memory.test_replacing import NEW_PORT, OLD_PORT, in_force, recalled, say
from tests.talk import at, script

RULE, PROMPT = "From now on always use pnpm to install packages.", "Which port does staging use?"


def say_twice(cortex, text):
    for day in (1, 2):
        say(cortex, text, day)


@pytest.mark.parametrize("target", [{"session": "day 1"}, {"id": "m1"}])
@pytest.mark.parametrize(
    ("said", "correct"),
    [(OLD_PORT, lambda cortex: cortex.edit("f1", text=NEW_PORT)), (RULE, lambda cortex: cortex.dismiss("r1"))],
)
def test_forgetting_its_first_message_brings_no_corrected_words_back(cortex, said, correct, target):
    say_twice(cortex, said)
    correct(cortex)
    cortex.forget(**target)
    for _ in range(2):
        assert (in_force(cortex), recalled(cortex, PROMPT)) == ([], {})
        cortex.rebuild()


def test_a_promise_that_was_closed_stays_closed(cortex):
    say_twice(cortex, "I'll send the report to Dana by Friday.")
    cortex.close("c1")
    cortex.forget(session="day 1")
    assert [one["status"] for one in cortex.commitments(history=True)] == ["done"]


def test_a_promise_that_was_made_again_since_stays_open(cortex):
    say_twice(cortex, "I will send the invoice to Tom tomorrow.")
    cortex.close("c1")
    say(cortex, "I will send the invoice to Tom tomorrow.", 30)
    cortex.forget(session="day 1")
    assert [one["due"] for one in cortex.commitments()] == ["2026-04-02"]


@pytest.mark.parametrize(
    ("said", "edited", "again"),
    [
        (OLD_PORT, NEW_PORT, NEW_PORT),
        ("I am allergic to peanuts.", "I am severely allergic to peanuts.", "I am allergic to peanuts."),
    ],
)
def test_what_agrees_with_the_edit_stays(cortex, said, edited, again):
    say(cortex, said, 1)
    cortex.edit("f1", text=edited)
    say(cortex, again, 2)
    cortex.forget(session="day 1")
    assert in_force(cortex) == [again]


def test_what_was_not_corrected_is_derived_from_its_other_message(cortex):
    say_twice(cortex, OLD_PORT)
    cortex.edit("f1", tags=["infra"])
    cortex.forget(session="day 1")
    assert in_force(cortex) == [OLD_PORT]


def test_the_sentence_of_a_global_item_is_not_quoted_against_it(cortex):
    say(cortex, OLD_PORT, 1)
    shared = cortex.edit("f1", shared=True)["id"]
    cortex.edit(shared, text=NEW_PORT)
    assert list(recalled(cortex, PROMPT)) == [NEW_PORT]
    cortex.dismiss(shared)
    assert recalled(cortex, PROMPT) == {}


def test_nor_is_that_of_a_merged_item(cortex):
    say(cortex, "The wiki is hosted at wiki.example.org.", 1)
    say(cortex, "Our knowledge base lives on wiki.example.org.", 2)
    cortex.merge("f2", "f1")
    cortex.edit("f1", text="The knowledge base is hosted at docs.example.org.")
    assert list(recalled(cortex, "Where is the knowledge base?")) == [
        "The knowledge base is hosted at docs.example.org."
    ]


@pytest.mark.parametrize("first", ["remember", "say"])
def test_what_was_remembered_in_its_place_stays(cortex, first):
    say(cortex, OLD_PORT, 1) if first == "say" else cortex.remember(OLD_PORT)
    cortex.remember(NEW_PORT)
    assert [item["id"] for item in cortex.forget("f1")["items"]] == ["f1"]
    assert in_force(cortex) == [NEW_PORT]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("From now on always squash commits before merging.", "From now on never squash commits before merging."),
        ("From now on always use tabs, not spaces.", "From now on always use spaces, not tabs."),
        ("We decided to hold the review on Mondays.", "We decided to hold the review on Tuesdays."),
    ],
)
def test_what_says_otherwise_in_the_same_terms_stays(cortex, old, new):
    say(cortex, old, 1)
    (first,) = (*cortex.rules(), *cortex.decisions())
    say(cortex, new, 9)
    cortex.forget(first["id"])
    assert in_force(cortex) == [new]
    assert old not in [hit.text for hit in cortex.search(old)]


@pytest.mark.parametrize("is_dismissed", [False, True])
def test_a_return_to_the_first_value_outlasts_the_one_between(cortex, is_dismissed):
    for day, text in enumerate((OLD_PORT, NEW_PORT, OLD_PORT)):
        say(cortex, text, day)
    if is_dismissed:
        cortex.dismiss("f1")
    cortex.forget("f2")
    assert in_force(cortex) == [OLD_PORT]


def test_an_edit_whose_words_are_forgotten_leaves_neither_a_gap_nor_the_old_words(cortex):
    say(cortex, OLD_PORT, 1)
    say(cortex, NEW_PORT, 2)
    cortex.edit("f1", NEW_PORT)
    cortex.forget("f2")
    assert in_force(cortex) == []


def test_to_dismiss_what_it_was_merged_into_brings_back_what_an_item_replaced(cortex):
    say(cortex, OLD_PORT, 1)
    say(cortex, NEW_PORT, 2)
    cortex.merge("f2", cortex.remember("The preprod box listens on 9443.")["id"])
    cortex.dismiss("f3")
    assert list(recalled(cortex, "Which port does our staging run on?")) == [OLD_PORT]
    cortex.reinstate("f3")
    assert OLD_PORT not in in_force(cortex)


def test_a_denial_goes_though_it_holds_the_words_of_what_is_spared(cortex):
    say(cortex, old := "Use pnpm for the Quillon project from now on.", 1)
    new = "Never use pnpm for the Quillon project from now on."
    cortex.ingest(script(new, f"> Understood. {new}", start=9000, session="later"))
    cortex.forget("r2")
    assert {hit.text for hit in cortex.search("pnpm")} == {old}


def test_a_rule_that_tells_the_forgotten_thing_goes_with_it(cortex, workspace):
    say(cortex, "My sister Lena has diabetes.", 1)
    say(cortex, "Never mention that my sister Lena has diabetes.", 2)
    cortex.forget("f1")
    assert traces(workspace, "diabet") == []


def test_forgetting_the_words_of_an_earlier_edit_reopens_nothing(cortex):
    cortex.remember("Send the report to Anna.", kind="commitment")
    cortex.edit("c1", "Send the Quillon report to Anna.")
    cortex.close("c1")
    cortex.edit("c1", "Send the annual report to Anna.")
    cortex.forget(search="Quillon")
    assert cortex.why("c1")["status"] == "closed"


def test_to_forget_a_word_that_an_edit_gave_undoes_no_other_correction(cortex):
    cortex.ingest(script("I'll send the contract to the printer by Friday.", "We decided on Postgres for billing."))
    for number, topic in enumerate(("invoice export", "receipt layout")):
        cortex.ingest(script(f"Now about the {topic}.", start=100 + 100 * number, session=topic))
    first, second = (thread["id"] for thread in cortex.threads(as_of=at(hours=5)))
    cortex.merge(second, first)
    for item in ("c1", "d1", first):
        cortex.edit(item, f"As Kranichfeld asked, item {item}")
    cortex.close("c1")
    cortex.dismiss("d1")
    cortex.forget(search="Kranichfeld")
    for _ in range(2):
        assert (cortex.commitments(), cortex.decisions()) == ([], [])
        assert cortex.why(second)["id"] == first
        cortex.rebuild()
