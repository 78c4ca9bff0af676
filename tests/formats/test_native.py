import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexd.formats import native
from tests.talk import NOW, at, read, said


@pytest.mark.parametrize(
    ("record", "role"),
    [
        ({"content": "hi"}, "user"),
        ({"ROLE": "Assistant", "Text": "hi"}, "assistant"),
        ({"type": "message_sent", "message": "hi"}, "assistant"),
        ({"type": "message_received", "from": "mara", "content": ["hi"]}, "user"),
        ({"type": "user", "session_id": "s", "content": [{"type": "text", "text": "hi"}, {"type": "image"}]}, "user"),
        ({"type": "human", "session_id": "s", "content": "hi"}, "user"),
        ({"content": "hi", "messages": []}, "user"),
        ({"content": "\x1b[32mhi\x1b[0m\0"}, "user"),
        ({"from": "assistant", "content": "hi"}, "assistant"),
    ],
)
def test_ways_to_write_a_message(record, role):
    assert said(read(record)) == [(role, "hi")]


def test_an_event_survives_writing_and_reading():
    record = {"type": "message", "role": "user", "sender": "mara", "content": "hi", "id": "m1", "session": "s1"}
    record |= {"agent": "ops", "chat": "group", "channel": "irc", "cwd": "/srv", "owner": False}
    record |= {"timestamp": "2026-03-02T09:14:00.000Z"}
    assert native.write(read(record).events[0]) == record


def test_plain_chat_keeps_prose_and_the_names_of_tools():
    batch = read(
        {"role": "system", "content": "You are helpful."},
        {"role": "assistant", "content": "Let me look.", "tool_calls": [{"id": "c", "function": {"name": "grep"}}]},
        {"role": "tool", "tool_call_id": "c", "content": "output"},
        {"role": "assistant", "content": None},
    )
    assert [(e.text, e.narration, e.data.get("name")) for e in batch.events] == [
        ("Let me look.", True, None),
        ("", False, "grep"),
    ]
    assert (batch.skipped, batch.rejected) == (3, [])


def test_a_request_log_repeats_its_history_under_the_same_ids():
    turns = [
        {"role": "user", "content": "ok"},
        {"role": "assistant", "content": "Fine."},
        {"role": "user", "content": "ok"},
    ]
    events = read({"messages": turns[:1]}, {"messages": turns}).events
    assert events[0].id == events[1].id
    assert len({(event.session, event.id) for event in events}) == 3


def nested(depth):
    return [nested(depth - 1)] if depth else "x"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"title": "x"}, "no content"),
        ({"type": "banana"}, "type is unknown"),
        ({"role": "narrator", "content": "x"}, "role must be"),
        ({"content": {"a": 1}}, "content must be"),
        ({"content": "x", "chat": "public"}, "chat must be"),
        ({"content": "x", "extra": nested(100)}, "nested more than 100"),
        ({"type": "import", "content": "x"}, "type is unknown"),
        ("text", "not a JSON object"),
    ],
)
def test_a_bad_record_is_named_with_its_cause(record, cause):
    batch = read(record, {"content": "next", "extra": nested(99)})
    assert [problem.place for problem in batch.rejected] == ["line 1"]
    assert cause in batch.rejected[0].cause
    assert said(batch) == [("user", "next")]


def test_missing_and_future_times():
    records = {"content": "a", "timestamp": at()}, {"content": "b"}, {"content": "c", "timestamp": "2199-01-01"}
    first, *rest = (event.at for event in read(*records).events)
    assert rest == [NOW, NOW]
    assert [event.at for event in read(*records, history=True).events] == [first, first, NOW]


def test_an_unreadable_time_costs_a_warning_and_not_the_message():
    batch = read({"content": "a", "timestamp": "01/02/2026"})
    assert said(batch) == [("user", "a")]
    assert "timestamp" in batch.warnings[0].cause


KEYS = "type role content message payload id uuid session sessionId sessionKey timestamp messages text data event name"
WORDS = "user assistant message tool tool_result text msg.in response_item session_meta session queue-operation \ud800"
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS.split()), ANY_JSON), max_size=6))
def test_any_record_is_read_or_refused_and_what_is_read_can_be_stored(records):
    batch = read(*records)
    for event in batch.events:
        assert "\ud800" not in event.text + event.session + event.sender + event.id + event.agent + event.host_id
    assert batch.recognised + len(batch.rejected) >= sum(not isinstance(r.get("messages"), list) for r in records)


def test_a_record_of_any_format_can_name_its_agent():
    assert read({"agent": "ops", "message": {"role": "user", "content": "hi"}}).events[0].agent == "ops"
