"""A later statement that holds an earlier one's words, and yet says something else."""

import pytest

from tests.memory.test_replacing import in_force, say
from tests.talk import at, script

TESTS, PROMISE = "Always run the tests before you commit.", "I'll send Tom the report on Friday."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TESTS, "Always run the tests before you commit, except for hotfixes."),
        (TESTS, "Always run the tests and the linter before you commit."),
        ("Never push to main.", "Never force push to main."),
        ("Never deploy on Fridays without asking me.", "Never deploy on Fridays."),
        ("Always ask before deleting files.", "Always ask before deleting branches, not just files."),
        ("Always answer in English.", "Always answer him in German, not English."),
        ("Frag mich immer, bevor du Dateien löschst.", "Frag ab jetzt Tom, bevor du Dateien löschst."),
        ("We decided to sell the car.", "We decided to sell the other car."),
        ("My sister lives in Leeds.", "His sister lives in Leeds."),
    ],
)
def test_what_adds_to_an_item_stands_beside_it(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 4)
    assert in_force(cortex) == sorted((old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We decided to use Postgres for billing.", "We decided against Postgres for billing."),
        (
            "Wir haben uns für das Angebot von Huber entschieden.",
            "Wir haben uns gegen das Angebot von Huber entschieden.",
        ),
    ],
)
def test_a_reversal_without_a_not_replaces(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 4)
    assert in_force(cortex) == [new]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TESTS, "Going forward always run the tests before you commit."),
        (TESTS, "Always run the tests before you commit, the pipeline broke again."),
        ("Never add comments to the code.", "Stop adding comments to the code."),
        ("Always answer in German.", "From now on answer in German."),
        ("Pushe nie auf main.", "Pushe niemals auf main."),
    ],
)
def test_a_reminder_is_a_repeat(cortex, old, new):
    say(cortex, old, 1)
    say(cortex, new, 4)
    assert len(cortex.rules(history=True)) == 1


@pytest.mark.parametrize(
    ("old", "new", "both"),
    [
        (PROMISE, "I'll send Tom the report and the slides on Friday.", False),
        ("I'll book the hotel in Rome by Saturday.", "I'll cancel the hotel in Rome by Saturday.", True),
        ("I'll pay Sam 200 euros by Friday.", "I'll pay Sam another 200 euros by Friday.", True),
    ],
)
def test_a_promise_that_says_more_is_not_lost(cortex, old, new, both):
    say(cortex, old, 1)
    say(cortex, new, 2)
    assert [one["what"] for one in cortex.commitments()] == [old] * both + [new]


@pytest.mark.parametrize(
    ("new", "awaited"),
    [
        ("the quote from Globex", "the quote from Acme; the quote from Globex"),
        ("the quote and the samples from Acme", "the quote and the samples from Acme"),
        ("Acme's quote", "the quote from Acme"),
    ],
)
def test_a_wait_for_something_else_is_not_lost(cortex, new, awaited):
    cortex.ingest(script("We're waiting for the quote from Acme.", "> Okay."))
    cortex.ingest(script(f"We're waiting for {new}.", "> Okay.", start=24 * 60, session="later"))
    assert [thread["waiting_for"] for thread in cortex.threads(as_of=at(days=2))] == [awaited]


def test_a_request_to_stop_does_not_renew_the_rule(cortex):
    say(cortex, "Always copy Maria on invoices.", 1)
    say(cortex, "Stop copying Maria on invoices.", 4)
    assert len(cortex.why("r1")["sources"]) == 1
