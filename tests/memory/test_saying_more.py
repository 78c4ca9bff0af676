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
        ("Always use npm for installs.", "But please just always use npm for installs!"),
        ("Always add tests for new code.", "Stop forgetting to add tests for new code."),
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
        ("the estimate from Acme, still", "the quote from Acme"),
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


def test_a_change_replaces_a_rule_and_its_fuller_reminder(cortex):
    say(cortex, "Always use npm for installs.", 1)
    say(cortex, "Always use npm for local installs.", 2)
    say(cortex, changed := "From now on use pnpm instead of npm for installs.", 3)
    assert in_force(cortex) == [changed]


@pytest.mark.parametrize(
    ("report", "is_open"), [("I called the bank.", False), ("I paid the insurance premium.", True)]
)
def test_fuller_words_do_not_change_what_keeps_a_promise(cortex, report, is_open):
    say(cortex, "I'll call the bank on Friday.", 1)
    say(cortex, "I'll call the bank on Friday once I have paid the insurance premium.", 2)
    say(cortex, report, 3)
    assert bool(cortex.commitments()) == is_open


def test_a_narrower_ban_outlasts_the_lifting_of_a_wider(cortex):
    say(cortex, "Never push to main.", 1)
    say(cortex, narrower := "Never force push to main.", 2)
    say(cortex, lifted := "From now on always push to main.", 3)
    assert in_force(cortex) == [lifted, narrower]


def test_to_be_waiting_still_decides_nothing(cortex):
    for day, word in enumerate(("", "immer noch ")):
        said = f"Wir warten {word}auf das Angebot vom Dachdecker."
        cortex.ingest(script(said, "> Okay.", start=day * 1440, session=str(day)))
    assert cortex.decisions() == []
