"""The prompt outranks memory, and a prompt that agrees with it does not withhold it."""

import pytest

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
