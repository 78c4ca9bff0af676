import pytest
from aiohttp import web

from cortexd import Cortex
from tests.llm.server import error
from tests.processes import cortexd_json, eventually
from tests.talk import append

MEANINGS = [("feline", "kitten"), ("plumber", "leak"), ("violin",), ("tulip",), ("comet",), ("fjord",), ("quartz",)]
LINES = ["The kitten naps.", "Our plumber is Gareth Pugh.", *(f"A {words[0]} again." for words in MEANINGS[2:])]


def embed(body):
    if any("poison" in text for text in body["input"]):
        return error(500, "Oops")
    vectors = ([0.2, *(any(word in text for word in words) - 0.01 for words in MEANINGS)] for text in body["input"])
    return web.json_response({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)][::-1]})


@pytest.fixture
def daemon(model, daemons, monkeypatch, tmp_path):
    monkeypatch.setenv("CORTEXD_EMBEDDINGS__MODEL", "meanings")
    monkeypatch.setenv("CORTEXD_EMBEDDINGS__QUERY_TIMEOUT_MS", "60000")
    monkeypatch.setenv("CORTEXD_LLM__EXCLUDE_AGENTS", "diary")
    model.answer = embed
    lines = ["Some poison.", *LINES]
    append(
        tmp_path / "chat.jsonl",
        {"content": "Dear diary", "agent": "diary"},
        *({"content": line, "session": line} for line in lines),
    )
    started = daemons.start("--watch", tmp_path / "chat.jsonl")
    with Cortex(tmp_path / "workspace") as cortex:
        eventually(
            lambda: (
                bool(cortex.search("quartz")) and "quartz" in str(model.requests[-1:]) and bool(cortex.search("feline"))
            )
        )
    return started


def test_meaning_is_fused_in_and_keywords_serve_when_the_model_is_down(daemon, model, cortex, workspace):
    assert [hit.text for hit in cortex.search("feline", kinds=["message"])] == [LINES[0]]
    assert cortex.search("feline", speaker="assistant") == []
    assert "Gareth" in cortex.recall("who do we call about the leak?").text
    assert "diary" not in str(model.requests)
    assert cortexd_json("status", "-w", workspace)["embeddings"]["vectors"] >= len(LINES)
    model.stop()
    assert (cortex.search("feline"), cortex.search("kitten")[0].text) == ([], LINES[0])


def test_what_is_forgotten_is_not_found_by_meaning(daemon, cortex):
    assert cortex.search("feline")
    cortex.forget(search="kitten")
    assert [hit.text for hit in cortex.search("feline")] == []
