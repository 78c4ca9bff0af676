import pytest

from tests.processes import cortexd_json
from tests.talk import append, at, script, stored


def test_an_id_is_unique_within_its_session(cortex):
    message = {"id": "m1", "content": "Hello", "session": "a"}
    tally = cortex.ingest([message, message, message | {"session": "b"}])
    assert (tally.messages, tally.duplicates) == (2, 1)


def test_with_neither_id_nor_time_an_event_is_new(cortex):
    assert [cortex.ingest([{"content": "ok"}] * 2).messages for _ in range(2)] == [2, 2]


def test_with_a_time_it_is_known_again(cortex):
    assert [cortex.ingest([{"content": "ok", "timestamp": at()}] * n).messages for n in (2, 2, 3)] == [2, 0, 1]


def test_ok_three_times_is_three_messages_however_often_it_is_read(tmp_path, workspace):
    append(tmp_path / "chat.jsonl", "ok", "ok", "ok")
    assert [cortexd_json("replay", "chat.jsonl", "-w", workspace)["messages"] for _ in range(2)] == [3, 0]
    (tmp_path / "chat.jsonl").rename(tmp_path / "renamed.jsonl")
    append(tmp_path / "renamed.jsonl", "ok")
    assert cortexd_json("replay", "renamed.jsonl", "-w", workspace)["messages"] == 1


def test_a_turn_over_two_routes_is_paired_one_to_one(cortex, tmp_path, workspace):
    cortex.ingest(script("ok", "ok", session="gateway"))
    late = [{"content": "ok", "timestamp": at(seconds=seconds)} for seconds in (3, 63, 70, 600)]
    append(tmp_path / "chat.jsonl", *late)
    assert [cortexd_json("replay", "chat.jsonl", "-w", workspace)["messages"] for _ in range(2)] == [2, 0]


def test_the_hosts_id_pairs_turns_however_far_apart(cortex):
    key = "77ee1b34-0000-4000-8000-000000000000"
    envelope = {
        "ts": at(),
        "session": "agent:main:main",
        "type": "msg.in",
        "payload": {"content": "Hi", "metadata": {"messageId": key}},
    }
    entry = {
        "type": "message",
        "timestamp": at(hours=1),
        "message": {"role": "user", "content": "Hi", "idempotencyKey": f"{key}:user"},
    }
    assert cortex.ingest([envelope, entry]).messages == 1


def test_a_copied_transcript_adds_nothing_but_a_parallel_one_does(tmp_path, workspace):
    append(tmp_path / "a.jsonl", *script("yes"))
    append(tmp_path / "copy.jsonl", *script("yes"))
    append(tmp_path / "parallel.jsonl", {"content": "yes", "timestamp": at(seconds=5)})
    cortexd_json("replay", "a.jsonl", "copy.jsonl", "parallel.jsonl", "-w", workspace)
    assert stored(workspace) == ["yes", "yes"]


@pytest.mark.parametrize("prompt_comes_first_by", ["library", "file"])
def test_a_reply_stays_with_its_prompt_whichever_route_is_faster(cortex, tmp_path, workspace, prompt_comes_first_by):
    def by_file(*messages):
        append(tmp_path / "chat.jsonl", *messages)
        cortexd_json("replay", "chat.jsonl", "-w", workspace)

    def by_library(*messages):
        cortex.ingest(message | {"session": "gateway"} for message in messages)

    first, second = (by_file, by_library) if prompt_comes_first_by == "file" else (by_library, by_file)
    talk = script(
        "Off the record: I have an interview at Xylotherm on Monday.",
        "> I'll prepare your Xylotherm notes by tomorrow.",
        "Please write to the landlord.",
        "> I'll send the letter to the landlord by Friday.",
    )
    first(talk[0])
    second(*talk[:3])
    first(*talk[1:])
    second(talk[3])
    for _ in range(2):
        assert [one["what"] for one in cortex.commitments()] == ["I'll send the letter to the landlord by Friday."]
        assert cortex.rebuild() == 4
    assert len(cortex.forget("m1")["passages"]) == 2


def test_a_reply_does_not_follow_its_prompt_to_another_audience(cortex, tmp_path, workspace):
    cortex.ingest(script("yes, please go on with it", session="club", chat="group"))
    append(
        tmp_path / "chat.jsonl", *script("yes, please go on with it", "> Your salary is due today.", session="private")
    )
    cortexd_json("replay", "chat.jsonl", "-w", workspace)
    assert [hit.session for hit in cortex.search("salary", kinds="message")] == ["private"]


def test_a_reply_does_not_follow_a_short_prompt_that_another_conversation_had_too(cortex, tmp_path, workspace):
    cortex.ingest(script("yes", session="work"))
    append(tmp_path / "chat.jsonl", *script("yes", "> Your test is positive.", session="health"))
    cortexd_json("replay", "chat.jsonl", "-w", workspace)
    assert [hit.session for hit in cortex.search("positive", kinds="message")] == ["health"]
