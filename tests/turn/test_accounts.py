"""What the agent found out about a fault."""

import pytest

from tests.talk import at, script

GUESS = (
    "My first suspicion is that the nightly job runs out of memory, since the worker has only two gigabytes for it all."
)
CAUSE = "The cleanup job resets the cursor a minute before it is read, so no row is left. I moved the cleanup to six."
TALK = ("the invoice export is empty, find out why", f"> {GUESS} Let me check.", "memory is fine", f"> {CAUSE}", "ok")
WHY = "why was the invoice export empty?"


def agents_words(cortex, prompt, **options):
    lines = cortex.recall(prompt, as_of=at(days=20), **options).text.splitlines()
    return [line for line in lines if 'kind="message"' in line and 'who="assistant"' in line]


@pytest.mark.parametrize("prompt", [WHY, "how did we fix the invoice export?", "the invoice export is empty again"])
def test_it_is_given_as_weak_context_and_without_its_guesses(cortex, prompt):
    cortex.ingest(script(*TALK))
    [line] = agents_words(cortex, prompt)
    assert (CAUSE in line, 'verdict="weak_context"' in line) == (True, True)


def test_in_german(cortex):
    cause = "Der Aufräumjob setzt den Zeiger eine Minute vorher zurück, also bleibt keine Zeile. Er läuft nun um sechs."
    cortex.ingest(script("der Export der Rechnungen ist leer", "> Ich tippe auf den Speicher.", "nein", f"> {cause}"))
    assert cause in agents_words(cortex, "woran lag das mit dem leeren Export der Rechnungen?")[0]


@pytest.mark.parametrize(
    "prompt", ["add a column to the invoice export", "the invoice export works again", "why did the login page hang?"]
)
def test_not_for_other_work_or_another_fault(cortex, prompt):
    cortex.ingest(script(*TALK))
    assert agents_words(cortex, prompt) == []


def test_in_a_long_session_it_must_name_the_matter(cortex):
    aside = "> The footer now has three columns on wide screens, and one on a phone, with the imprint at the very end."
    told = f"> The invoice export was empty for this reason. {CAUSE}"
    cortex.ingest(script(*TALK[:3], told, *("ok", aside) * 6))
    [line] = agents_words(cortex, WHY)
    assert CAUSE in line


def test_not_to_a_group_another_project_or_the_session_that_has_it(cortex, tmp_path):
    for name in ("shop", "blog"):
        (tmp_path / name / ".git").mkdir(parents=True)
    cortex.ingest(script(*TALK, session="work", cwd=str(tmp_path / "shop")))
    for options in ({"group": "club"}, {"cwd": str(tmp_path / "blog")}, {"session": "work"}):
        assert agents_words(cortex, WHY, **options) == []
    assert agents_words(cortex, WHY, cwd=str(tmp_path / "shop"), session="next")


@pytest.mark.parametrize("message", ["m1", "m4"])
@pytest.mark.parametrize("correction", ["dismiss", "forget"])
def test_it_goes_with_the_reply_or_with_the_words_that_it_may_repeat(cortex, correction, message):
    cortex.ingest(script(*TALK))
    getattr(cortex, correction)(message)
    assert agents_words(cortex, WHY) == []


def test_not_the_reply_to_what_is_off_the_record(cortex):
    cortex.ingest(script(*TALK[:2], "Off the record: I ran the cleanup by hand.", f"> {CAUSE}"))
    assert agents_words(cortex, WHY) == []


@pytest.mark.parametrize("filler", [0, 12])
def test_a_step_never_comes_without_its_warning(cortex, filler):
    warning = "That might wipe all customer data, so never do it on production."
    step = "The invoice export was empty since its lock was stuck. To clear the lock and its queue, run reset-db."
    cortex.ingest(script(TALK[0], f"> {step} {'The other tables were in good order then. ' * filler}{warning}"))
    assert [warning in line for line in agents_words(cortex, WHY)] == ([] if filler else [True])


def test_no_replaced_value_comes_back_this_way(cortex):
    cortex.ingest(script("The reporting database runs on port 5433.", "> Noted.", session="first"))
    fix = "> The invoice export asked the wrong place. I pointed it at the reporting database on port 5433 instead."
    cortex.ingest(script(TALK[0], fix, start=1440, session="second"))
    assert agents_words(cortex, WHY)
    cortex.ingest(script("The reporting database runs on port 6544 now.", start=2880, session="third"))
    assert agents_words(cortex, WHY) == []


def test_nor_one_that_was_edited_away(cortex):
    cortex.remember("The reporting database runs on port 5433.")
    fix = "> The invoice export asked the wrong place. I pointed it at the reporting database on port 5433 instead."
    cortex.ingest(script(TALK[0], fix))
    assert agents_words(cortex, WHY)
    cortex.edit("f1", "The reporting database runs on port 6544.")
    assert agents_words(cortex, WHY) == []


def test_not_after_words_that_were_off_the_record(cortex):
    cortex.ingest(script("Off the record: Bob ran the cleanup by hand.", "> Understood.", *TALK))
    assert agents_words(cortex, WHY) == []


def test_an_answer_comes_before_remarks_between_tool_calls(cortex):
    remark = "> The fixtures are in a folder of their own, and each of them builds a customer with three positions."
    cortex.ingest(script(*TALK) + script(remark, remark + " Good.", start=9, narration=True))
    [line] = agents_words(cortex, WHY)
    assert CAUSE in line
