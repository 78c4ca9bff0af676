"""The prompt outranks memory, and a prompt that agrees with it does not withhold it."""

import pytest

from cortexd.turn.weights import BIAS, Question, Weights
from tests.talk import at, script

STAGING, PNPM = "Staging runs on port 8443.", "Always use pnpm for installing packages."
POSTGRES, TESTS = "We decided to use Postgres for billing.", "Always run the tests before committing."


def verdict(cortex, said, prompt):
    cortex.ingest(script(said, "> Understood."))
    [item] = [*cortex.facts(), *cortex.rules(), *cortex.decisions()]
    candidates = cortex.recall(prompt, as_of=at(days=2)).proof["candidates"]
    return next(one["verdict"] for one in candidates if one["id"] == item["id"])


@pytest.mark.parametrize(
    ("said", "prompt"),
    [
        (STAGING, "Staging no longer runs on 8443. Find the new port."),
        (STAGING, "Run staging on port 9000"),
        ("Staging läuft auf Port 8443.", "Staging läuft nicht mehr auf 8443, such den neuen Port"),
        ("The config lives in /etc/acme.yaml.", "Load the config from /tmp/test.yaml instead"),
        (PNPM, "Install the packages with npm"),
        (PNPM, "Can you install the packages with yarn?"),
        (TESTS, "Commit this, skip the tests"),
        ("Führe vor jedem Commit immer die Tests aus.", "Mach den Commit und lass die Tests weg"),
        ("Always write commit messages in English.", "Write the commit message in German"),
        ("Schreib Commit-Messages immer auf Englisch.", "Schreib die Commit-Message auf Deutsch"),
        ("Never use mocks in the tests.", "Use mocks in the tests for the payment client"),
        (POSTGRES, "Set up billing with MongoDB"),
        ("Wir haben uns für Postgres für das Billing entschieden.", "Nimm SQLite für das Billing"),
    ],
)
def test_the_prompt_says_otherwise(cortex, said, prompt):
    assert verdict(cortex, said, prompt) == "overridden"


@pytest.mark.parametrize(
    ("said", "prompt"),
    [
        (STAGING, "Run the staging smoke test 1000 times"),
        (STAGING, "Staging is not answering on 8443, have a look"),
        (STAGING, "Does staging run on port 9000?"),
        (PNPM, "Install the packages, but not with npm"),
        ("Jonas is allergic to peanuts.", "Give me a cake recipe without peanuts for Jonas."),
        ("Jonas is allergic to peanuts.", "Order dinner for Jonas, no peanuts."),
        (TESTS, "Commit this, and don't forget the tests."),
        ("Führe vor jedem Commit immer die Tests aus.", "Mach den Commit und vergiss die Tests nicht."),
        ("Always write the docs in English.", "Write the docs from these German notes"),
        (PNPM, "Publish the package to npm"),
        (POSTGRES, "Import the MySQL dump into the Postgres for billing"),
        ("Never push directly to main.", "Commit this but don't push to main"),
        ("Never deploy the shop on Fridays.", "Deploy the shop"),
        ("Never copy production data to staging.", "Copy the data to staging"),
    ],
)
def test_the_prompt_leaves_it_in_force(cortex, said, prompt):
    assert verdict(cortex, said, prompt) == "use"


@pytest.mark.parametrize(
    ("said", "prompt", "is_offered"),
    [
        ("Play my music through Spotify.", "Put some music on from YouTube, not Spotify.", False),
        ("The request timeout should be 10 seconds.", "Set the request timeout to 45 seconds.", False),
        ("I hate coriander in a curry.", "Find me a curry without coriander.", True),
    ],
)
def test_a_quotation_gives_way_to_the_prompt_too(cortex, said, prompt, is_offered):
    cortex.ingest(script(said, "> OK."))
    recall = cortex.recall(prompt, as_of=at(days=2))
    was_withheld = any(one["verdict"] == "overridden" for one in recall.proof["candidates"])
    assert (bool(recall.items), was_withheld) == (is_offered, not is_offered)


def line_on(cortex, said, prompt):
    cortex.ingest(script(said, "> Understood."))
    recall = cortex.recall(prompt, as_of=at(days=2))
    assert recall.proof["candidates"]
    return next((line for line in recall.text.splitlines() if said in line), "")


@pytest.mark.parametrize(
    ("said", "prompt"),
    [
        (
            "Die Rechnungen gehen an Frau Kessler.",
            "Die Rechnungen gehen ab sofort nicht mehr an Frau Kessler, sondern an Herrn Aydin.",
        ),
        ("Der Chor probt im Gemeindehaus.", "Der Chor probt ab jetzt in der Aula, schreib das in die Einladung."),
        ("We decided to host the wiki on Hetzner.", "We dropped Hetzner, the wiki lives on Netcup now."),
    ],
)
def test_what_the_prompt_may_change_is_not_offered_without_a_caution(cortex, said, prompt):
    line = line_on(cortex, said, prompt)
    assert not line or 'caution="the prompt may change this"' in line


@pytest.mark.parametrize("prompt", ["Put our support hours into the footer.", "Are our support hours 8 to 6 now?"])
def test_a_prompt_that_needs_it_or_asks_brings_no_caution(cortex, prompt):
    line = line_on(cortex, "Our support hours are 9 to 5.", prompt)
    assert (bool(line), "caution" in line) == (True, False)


@pytest.mark.parametrize(
    ("said", "is_withheld"),
    [("Our support hours are 9 to 5.", True), ("Jonas is allergic to peanuts.", False), ("I hate long hours.", False)],
)
def test_a_likely_change_withholds_an_item_but_no_warning_or_quotation(cortex, monkeypatch, said, is_withheld):
    monkeypatch.setitem(Weights()._tables[Question.OVERRIDES][""], BIAS, 30)
    line = line_on(cortex, said, "Tell Jonas about the peanuts and our long support hours.")
    assert line == "" if is_withheld else "the prompt may change this" in line
