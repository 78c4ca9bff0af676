"""Conversations that say outright what they do."""

import pytest

from tests.talk import at, json_file, script


def threads(cortex):
    return {thread["title"]: thread for thread in cortex.threads(history=True)}


def test_a_decision_is_its_sentence(cortex):
    cortex.ingest(script("Long day. We decided to use Redis because it is deployed already. Coffee?", sender="mara"))
    [decision] = cortex.decisions()
    assert decision["what"] == "We decided to use Redis because it is deployed already."
    assert (decision["why"], decision["who"], decision["date"]) == ("it is deployed already", "mara", "2026-03-02")


def test_what_names_no_thread_goes_to_the_one_under_discussion(cortex):
    cortex.ingest(
        script(
            "Back to the invoice export.", "Now about the login page.", "We decided on passkeys.", "Waiting for Dana."
        )
    )
    login, export = threads(cortex)["login page"], threads(cortex)["invoice export"]
    assert (login["decisions"], login["waiting_for"]) == (["We decided on passkeys."], "Dana")
    assert (export["decisions"], export["waiting_for"]) == ([], None)
    cortex.ingest(script("It works.", start=9))
    assert [(t["status"], t["waiting_for"]) for t in map(threads(cortex).get, ("login page", "invoice export"))] == [
        ("closed", None),
        ("open", None),
    ]


def test_a_closure_that_names_a_thread_leaves_the_current_one_alone(cortex):
    cortex.ingest(script("Back to the invoice export.", "Now about the login page.", "The invoice export is done."))
    assert {title: t["status"] for title, t in threads(cortex).items()} == {
        "invoice export": "closed",
        "login page": "open",
    }


def test_each_session_has_its_own_thread_under_discussion(cortex):
    cortex.ingest(script("Back to the invoice export.", session="a") + script("Jetzt zum Umzug.", start=1, session="b"))
    cortex.ingest(script("erledigt", start=2, session="a"))
    assert {title: t["status"] for title, t in threads(cortex).items()} == {"invoice export": "closed", "Umzug": "open"}


@pytest.mark.parametrize(
    "text", ["Back to it.", "Now about something", "back to that thing", "Jetzt zu dem Ding", "back to work"]
)
def test_a_title_must_name_something(cortex, text):
    cortex.ingest(script(text))
    assert threads(cortex) == {}


def test_a_wait_with_no_thread_opens_one(cortex):
    cortex.ingest(script("I am waiting for the audit report."))
    assert [t["waiting_for"] for t in threads(cortex).values()] == ["the audit report"]


@pytest.mark.parametrize(
    "word", ["migration", "deploy", "production", "security", "architecture", "budget", "Datenbankmigration"]
)
def test_weighty_words_raise_priority_and_impact(cortex, word):
    cortex.ingest(
        script("Now about the logo.", f"Now about the {word} review.", f"We decided to split the {word} in two.")
    )
    assert [t["priority"] for t in cortex.threads(history=True)] == ["medium", "high"][::-1]
    assert cortex.decisions()[0]["impact"] == "high"


@pytest.mark.parametrize(
    ("text", "mood"),
    [
        ("ugh, this is so annoying", "frustrated"),
        ("Genial, ich freu mich!", "excited"),
        ("Careful, I'm worried about this", "tense"),
        ("merged and deployed, good progress", "productive"),
        ("What if we tried a queue?", "exploratory"),
        ("The file has ten lines.", "neutral"),
    ],
)
def test_mood_belongs_to_the_session_and_its_thread(cortex, workspace, text, mood):
    cortex.ingest({"content": line} for line in ("Back to the logo.", "Now about the export.", text))
    assert json_file(workspace, "threads")["session_mood"] == threads(cortex)["export"]["mood"] == mood
    assert threads(cortex)["logo"]["mood"] == "neutral"


def test_a_repeated_decision_is_one(cortex):
    cortex.ingest(
        script(
            "We decided on Redis for the cache.", "> Agreed: Redis for the cache.", "We decided on Redis for the cache."
        )
    )
    assert len(cortex.decisions()) == 1


def test_old_history_does_not_reopen_or_close_what_is_newer(cortex):
    cortex.ingest(
        script("Back to the invoice export.", "It works.", "Now about the login page.", start=600, session="new")
    )
    cortex.ingest(script("Back to the invoice export.", "The login page is done.", session="old"))
    assert {title: t["status"] for title, t in threads(cortex).items()} == {
        "invoice export": "closed",
        "login page": "open",
    }


def test_a_group_does_not_touch_private_threads(cortex):
    cortex.ingest(script("Back to the invoice export.") + script("The invoice export is done.", start=1, chat="group"))
    assert threads(cortex)["invoice export"]["status"] == "open"


@pytest.mark.parametrize("together", [True, False])
def test_a_reply_that_proves_to_be_narration_is_taken_back(cortex, together):
    def entry(kind, block):
        return {"type": kind, "sessionId": "s", "timestamp": at(), "message": {"content": [block]}}

    talk = [
        entry("user", {"type": "text", "text": "Back to the invoice export."}),
        entry("assistant", {"type": "text", "text": "We are waiting for the linter."}),
    ]
    call = [entry("assistant", {"type": "tool_use", "id": "c", "name": "Bash"})]
    if not together:
        cortex.ingest(talk)
        assert threads(cortex)["invoice export"]["waiting_for"] == "the linter"
    cortex.ingest(talk + call if together else call)
    assert threads(cortex)["invoice export"]["waiting_for"] is None
    assert "linter" not in cortex.snapshot()
