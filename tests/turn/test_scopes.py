"""A session's fact beside a lasting one, and what renews a memory."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.talk import at, script

PORT, WHICH = "The staging server runs on port 8443.", "which port does the staging server run on?"


def verdicts(cortex, prompt, **options):
    return {one["text"]: one["verdict"] for one in cortex.recall(prompt, **options).items}


def test_a_sessions_value_stands_in_for_the_lasting_one_there_alone(cortex):
    cortex.remember(PORT)
    cortex.remember(other := PORT.replace("8443", "9000"), session="trial")
    assert verdicts(cortex, WHICH, session="trial") == {other: "use"}
    assert verdicts(cortex, WHICH, session="another") == {PORT: "use"}


def test_a_sessions_fact_on_another_thing_hides_nothing(cortex):
    cortex.remember(PORT)
    cortex.remember("The staging database runs on port 5433.", session="trial")
    assert PORT in verdicts(cortex, WHICH, session="trial")


@pytest.mark.parametrize(
    ("said", "verdict"), [(PORT, "use"), ("Port 8443 on the staging server is wrong.", "verify_first")]
)
def test_a_global_fact_is_renewed_when_it_is_said_to_this_agent(cortex, monkeypatch, said, verdict):
    cortex.remember(PORT, shared=True)
    later = datetime.now(UTC) + timedelta(days=100)
    assert verdicts(cortex, WHICH, as_of=later) == {PORT: "verify_first"}
    monkeypatch.setattr("cortexd.model.times.now", lambda: int(later.timestamp() * 1000))
    cortex.ingest([{"content": said}])
    assert verdicts(cortex, WHICH)[PORT] == verdict


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ("The standup was boring.", "verify_first"),
        ("The standup is on Wednesdays at 9.", "verify_first"),
        ("Prepare my notes for the standup on Monday.", "use"),
    ],
)
def test_it_takes_more_than_the_matters_name_to_renew_a_fact(cortex, later, verdict):
    cortex.ingest(script(said := "The standup has moved to Monday.", "> OK."))
    cortex.ingest(script(later, "> OK.", start=100 * 1440, session="later"))
    assert verdicts(cortex, "when is the standup?", as_of=at(days=101))[said] == verdict


def test_a_merged_item_is_found_by_the_words_that_it_had(cortex):
    cortex.ingest(script(PORT, "> OK."))
    cortex.merge("f1", cortex.remember(merged := "Staging listens at 8443")["id"])
    assert list(verdicts(cortex, "staging server port?")) == [merged]


def test_what_already_held_in_the_past_still_holds(cortex):
    cortex.ingest(script(PORT, "> OK.", "The staging server already ran on port 8443 back in 2024."))
    assert PORT in verdicts(cortex, WHICH)


def test_no_invisible_copy_of_a_text_reaches_the_block(cortex):
    cortex.remember(f"{PORT} \U000e0041\U000e0042")
    assert (told := cortex.recall(WHICH).text).isascii()
    assert PORT in told
