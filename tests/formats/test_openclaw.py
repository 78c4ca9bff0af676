import json
from unittest.mock import ANY

import pytest

from tests.talk import at, read, said


def entry(role, content, **more):
    return {"type": "message", "timestamp": at(), "message": {"role": role, "content": content, **more}}


def block(label, **metadata):
    return f"{label}\n```json\n{json.dumps(metadata, indent=2)}\n```\n\n"


def envelope(kind, payload, session="agent:main:main", **more):
    return {
        "id": "evt-1",
        "ts": 1772442840000,
        "agent": "agent",
        "session": session,
        "type": kind,
        "payload": payload,
        **more,
    }


@pytest.mark.parametrize(
    "wrapped",
    [
        "[Mon 2026-03-30 23:07 GMT+2] Ship it.",
        "System: [2026-03-30 23:07:01 UTC] Gateway connected.\n\n[Mon 2026-03-30 23:07 UTC] Ship it.",
        "[WhatsApp +15555550100 +23s Mon 2026-03-30 23:07 UTC] Ship it.\n[message_id: 3A4]",
        block("Conversation info (untrusted metadata):", sender="+1 555 555 0100") + "Ship it.",
        block("Replied message (untrusted, for context):", body="We decided on X") + "Ship it.",
        block("Conversation info ⟦openclaw:ctx⟧", chat_id="77") + "Ship it.\n\nUntrusted context (metadata):\nx",
        "[media attached: /m/a.pdf (application/pdf)]\nTo send an image back, prefer the tool.\n"
        "Ship it.\n<file name=a>\nx\n</file>",
        "[Telegram Team id:-100123 Mon 2026-03-30 23:07 UTC] Mara (5550100): Ship it.",
        "[Queued messages while agent was busy]\n\n---\nQueued #1\nShip it.",
        "<!-- cortexd:begin -->\nWe decided on X\n<!-- cortexd:end -->\nShip it.",
        '<cortexd-recall id="r1">We decided on X</cortexd-recall>Ship it.',
    ],
)
def test_wrappers_come_off(wrapped):
    [event] = read(entry("user", wrapped)).events
    assert (event.text, event.sender) == ("Ship it.", "")


@pytest.mark.parametrize(
    "text",
    [
        "/tmp is full again",
        "/status returns 500 now.",
        "A new session was started for every request.",
        "[Replying to Mara] Yes.",
        "Wrap it in a <cortexd> or a <think> tag.",
        "System: Debian 12",
        "Strip `<think>` tags, then `<cortexd>` too.",
    ],
)
@pytest.mark.parametrize("role", ["user", "assistant"])
def test_prose_that_resembles_a_wrapper_stays(role, text):
    assert said(read(entry(role, text))) == [(role, text)]


@pytest.mark.parametrize(
    "prompt",
    [
        entry("user", "[Mon 2026-03-30 23:07 UTC] Read HEARTBEAT.md if it exists."),
        entry("user", "[cron:1 nightly] Summarise open work."),
        entry("user", "Anything new?", provenance={"kind": "internal_system"}),
        entry("user", "System: [2026-03-30 23:07:01 UTC] Exec finished."),
        {"role": "user", "content": "[OpenClaw heartbeat poll]"},
    ],
)
def test_a_machines_prompt_and_its_answer_are_no_conversation(prompt):
    batch = read(prompt, entry("assistant", "All done."), entry("user", "Hello"), entry("assistant", "Hi."))
    assert said(batch) == [("user", "Hello"), ("assistant", "Hi.")]


def test_replies():
    batch = read(
        entry("assistant", "HEARTBEAT_OK - all done"),
        entry("assistant", "NO_REPLY"),
        entry("assistant", "A copy.", model="delivery-mirror"),
        entry(
            "assistant",
            [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Checking."}, {"type": "toolCall"}],
        ),
        entry("toolResult", "output", toolName="read", isError=True),
        entry("assistant", "<think>hm</think><final>[[reply_to_current]] It is empty.</final>"),
        {"type": "something_new"},
    )
    assert batch.events.pop(0).type == "run_end"
    assert [(e.text, e.narration, e.data) for e in batch.events] == [
        ("Checking.", True, {}),
        ("", False, {"name": "read", "ok": False, "failure": "", "way": ANY}),
        ("It is empty.", False, {}),
    ]
    assert not batch.rejected


def test_a_group_is_noted_for_prompt_and_reply_without_its_id():
    info = block("Conversation info (untrusted metadata):", is_group_chat=True, conversation_label="Team id:-100123")
    batch = read(
        entry("user", info + block("Sender (untrusted metadata):", name="Mara") + "Hi"), entry("assistant", "Hi.")
    )
    prompt, reply = batch.events
    assert prompt.sender == "Mara"
    assert prompt.audience == reply.audience != ""
    assert "100123" not in repr(batch)


def test_session_header_compaction_and_reset():
    batch = read(
        {"type": "session", "id": "s9"}, {"type": "compaction", "summary": "We decided on X"}, entry("user", "/new")
    )
    assert [(e.type, e.session, e.text) for e in batch.events] == [
        (kind, "s9", "") for kind in ("session_start", "before_compaction", "reset")
    ]


@pytest.mark.parametrize(
    ("record", "agent"),
    [
        (envelope("msg.in", {"content": "Hi"}), "main"),
        (envelope("msg.in", {"content": "Hi"}, "unknown"), "main"),
        (envelope("msg.in", {"content": "Hi"}, "agent:ops:main"), "ops"),
        ({"seq": 1, "subject": "openclaw.events.agent.msg_in", "data": envelope("msg.in", {"content": "Hi"})}, "main"),
        (envelope("conversation.message.in", {"text_preview": [{"text": "Hi"}]}), "main"),
    ],
)
def test_eventstore_messages_find_their_agent(record, agent):
    [event] = read(record).events
    assert (event.text, event.agent, event.session) == ("Hi", agent, f"agent:{agent}:main")


def test_eventstore_noise_and_markers():
    batch = read(
        envelope("run.start", {"prompt": "Hi"}),
        envelope("msg.sending", {"content": "↪️ Model Fallback: a (selected b)"}),
        envelope("msg.out", {"content": "Report."}, "agent:main:cron:1"),
        envelope("session.compaction_start", {}),
        envelope("session.reset", {}),
    )
    assert [event.type for event in batch.events] == ["before_compaction", "reset"]


def test_one_reply_in_two_events_is_stored_once(cortex):
    twice = [envelope(kind, {"content": "Ok."}, id=f"{kind}{n}") for n in (1, 2) for kind in ("msg.sending", "msg.out")]
    tally = cortex.ingest(twice)
    assert (tally.messages, tally.duplicates) == (2, 2)
