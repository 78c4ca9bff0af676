from unittest.mock import ANY

import pytest

from tests.talk import at, read, said


def entry(kind, content, **more):
    return {"type": kind, "sessionId": "s", "cwd": "/p", "timestamp": at(), "message": {"content": content}, **more}


def result(content, **more):
    return entry("user", [{"type": "tool_result", "tool_use_id": "c1", "content": content, **more}])


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "sessionId": "s", "content": content}


@pytest.mark.parametrize(
    "record",
    [
        entry("user", "Expanded skill", isMeta=True),
        entry("user", "Search the code", isSidechain=True),
        entry("user", "We decided on X", isCompactSummary=True),
        entry("user", "Do these steps", planContent="steps"),
        entry("user", "<command-name>/model</command-name><command-args>opus</command-args>"),
        entry("user", "<bash-stdout>ok</bash-stdout>"),
        entry("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        result("We decided on X"),
        queue("enqueue", "<task-notification>done</task-notification>"),
        {"type": "assistant", "message": {"model": "<synthetic>", "content": "No response requested."}},
        {"type": "permission-mode", "sessionId": "s"},
    ],
)
def test_what_no_one_said_is_skipped(record):
    batch = read(record)
    assert (said(batch), batch.skipped, batch.rejected) == ([], 1, [])


@pytest.mark.parametrize(
    "records",
    [
        [entry("user", "<system-reminder>x</system-reminder>keep the old flag<ide_selection>y</ide_selection>")],
        [entry("user", "<command-name>/compact</command-name><command-args>keep the old flag</command-args>")],
        [result("The user doesn't want to proceed. To tell you how to proceed, the user said:\nkeep the old flag")],
        [queue("enqueue", "keep the old flag"), queue("remove")],
        [queue("enqueue", "keep the old flag"), queue("dequeue"), entry("user", "keep the old flag")],
        [
            queue("enqueue", "keep the old flag"),
            queue("remove"),
            {
                "type": "attachment",
                "sessionId": "s",
                "attachment": {"type": "queued_command", "prompt": "keep the old flag"},
            },
        ],
    ],
)
def test_a_persons_words_are_found_once_wherever_they_are(records):
    assert said(read(entry("user", "Go."), *records)) == [("user", "Go."), ("user", "keep the old flag")]


def test_a_first_prompt_that_was_queued_has_its_project():
    [event] = read(queue("enqueue", "Go."), queue("dequeue"), entry("user", "Go.")).events
    assert (event.text, event.cwd) == ("Go.", "/p")


def test_words_typed_again_after_the_queue_count_again():
    assert len(said(read(entry("user", "Go."), queue("enqueue", "yes"), queue("remove"), entry("user", "yes")))) == 3


def test_answers_come_with_their_questions():
    batch = read(
        result('User has answered your questions: "Which store?"="Redis", "Tests?"="No". You can now continue.')
    )
    assert [text for _, text in said(batch)] == ["Which store?", "Redis", "Tests?", "No"]


def test_text_before_a_tool_call_is_marked_and_the_outcome_kept():
    batch = read(
        entry("assistant", [{"type": "text", "text": "Let me look."}]),
        entry("assistant", [{"type": "tool_use", "id": "c1", "name": "Bash", "input": {}}]),
        result("boom", is_error=True),
        {"type": "system", "subtype": "compact_boundary", "sessionId": "s"},
    )
    assert [event.type for event in batch.events] == ["message", "narration", "tool", "before_compaction"]
    assert batch.events[2].data == {"name": "Bash", "ok": False, "failure": "", "way": ANY}


def test_a_fork_adds_only_what_is_new(cortex):
    first = entry("user", "Hello", uuid="1" * 36)
    cortex.ingest([first])
    assert cortex.ingest([first | {"sessionId": "fork"}, entry("user", "More", uuid="2" * 36)]).messages == 1
