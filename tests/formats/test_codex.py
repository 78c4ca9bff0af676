import pytest

from tests.talk import at, read, said

FORK = "019eef3d-0002-7000-8000-000000000000"


def line(kind, **payload):
    return {"timestamp": at(), "type": kind, "payload": payload}


def message(role, *texts, **more):
    content = [{"type": "input_text", "text": text} for text in texts]
    return line("response_item", type="message", role=role, content=content, **more)


def test_prose_is_read_once_and_without_injected_blocks():
    batch = read(
        line("session_meta", id="s", cwd="/p"),
        message("developer", "Rules"),
        message("user", "# AGENTS.md instructions for /p", "<environment_context></environment_context>"),
        message("user", "# Context from my IDE setup\ntabs\n## My request for Codex:\nRename it"),
        line("event_msg", type="user_message", message="Rename it"),
        message("assistant", "Looking.", phase="commentary"),
        message("assistant", "Renamed.", phase="final_answer"),
        line("event_msg", type="task_complete", last_agent_message="Renamed."),
        line("compacted", message="Summary"),
        message("user", "Another language model started to solve this problem and left this: the port is 80."),
    )
    found = [(e.text, e.narration, e.session, e.cwd) for e in batch.events if e.text]
    assert found == [("Rename it", False, "s", "/p"), ("Looking.", True, "s", "/p"), ("Renamed.", False, "s", "/p")]
    assert batch.events[-1].type == "before_compaction"


@pytest.mark.parametrize(
    ("output", "ok"),
    [
        ('{"output": "x", "metadata": {"exit_code": 2}}', False),
        ("Exit code: 0\nOutput:\nExit code: 1", True),
        ("Chunk ID: 1\nProcess exited with code 1", False),
        ("failed in sandbox", False),
        ("Plan updated", None),
    ],
)
def test_a_tools_outcome(output, ok):
    call = line("response_item", type="function_call", name="shell", call_id="c")
    batch = read(call, line("response_item", type="function_call_output", call_id="c", output=output))
    assert [(event.data["name"], event.data["ok"]) for event in batch.events] == [("shell", ok)]


def test_an_early_rollout_has_no_envelopes():
    header = {"id": "s", "timestamp": at(), "instructions": None}
    batch = read(header, {"record_type": "state"}, message("user", "Hi")["payload"], {"type": "reasoning"})
    assert (said(batch), batch.rejected, batch.events[-1].session) == ([("user", "Hi")], [], "s")


def test_a_fork_skips_its_parents_history():
    batch = read(
        line("session_meta", id=FORK, forked_from_id="parent"),
        line("session_meta", id="parent"),
        line("turn_context", turn_id=FORK.replace("0002", "0001")),
        message("user", "Old"),
        line("turn_context", turn_id=FORK.replace("0002", "0003")),
        message("user", "New"),
    )
    assert (said(batch), batch.events[-1].session) == ([("user", "New")], FORK)


def test_a_subagents_file_is_skipped():
    assert read(line("session_meta", id="s", thread_source="subagent"), message("user", "Explore")).events == []
