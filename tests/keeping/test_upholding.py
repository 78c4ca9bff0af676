"""A correction holds, whatever becomes of the item that it was made to."""

import pytest

from tests.memory.test_replacing import NEW_PORT, OLD_PORT, in_force, recalled, say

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
