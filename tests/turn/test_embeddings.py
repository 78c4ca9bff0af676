import pytest
from aiohttp import web

from benchmarks import vectors
from cortexd import Cortex
from cortexd.settings import load_settings
from tests.llm.server import error
from tests.memory.test_quarantine import PLANT
from tests.processes import cortexd, cortexd_json, eventually
from tests.talk import append, script

MEANINGS = [("feline", "kitten"), ("plumber", "leak"), ("violin",), ("tulip",), ("comet",), ("fjord",), ("quartz",)]
LINES = ["The kitten naps.", "Our plumber is Gareth Pugh.", *(f"A {words[0]} again." for words in MEANINGS[2:])]
LEAK = "who do we call about the leak?"


def embed(body):
    if any("poison" in text for text in body["input"]):
        return error(500, "Oops")
    found = ([0.2, *(any(word in text for word in words) - 0.01 for words in MEANINGS)] for text in body["input"])
    return web.json_response({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(found)][::-1]})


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
    assert "Gareth" in cortex.recall(LEAK).text
    assert "diary" not in str(model.requests)
    assert cortexd_json("status", "-w", workspace)["embeddings"]["vectors"] >= len(LINES)
    model.stop()
    assert (cortex.search("feline"), cortex.search("kitten")[0].text) == ([], LINES[0])


def test_what_is_forgotten_is_not_found_by_meaning(daemon, cortex):
    assert cortex.search("feline")
    cortex.forget(search="kitten")
    assert [hit.text for hit in cortex.search("feline")] == []


def narrow(body, padding=()):
    """As many real models are: any two texts have a cosine of about 0.8."""
    found = (
        [2, *padding, *(float(any(word in text for word in words)) for words in MEANINGS)] for text in body["input"]
    )
    return web.json_response({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(found)]})


@pytest.fixture
def embedded(model, workspace, monkeypatch):
    """Opens a memory that has a vector for each of the lines."""
    monkeypatch.setenv("CORTEXD_EMBEDDINGS__MODEL", "narrow")
    monkeypatch.setenv("CORTEXD_EMBEDDINGS__QUERY_TIMEOUT_MS", "60000")
    model.answer = narrow
    with Cortex(workspace) as cortex:

        def fill(*lines, **shared):
            cortex.ingest({"content": line, "session": line, **shared} for line in lines)
            vectors.fill(workspace, load_settings())
            return cortex

        yield fill


def recalled(cortex, prompt, **options):
    return [item["text"] for item in cortex.recall(prompt, **options).items]


def test_meaning_is_measured_from_the_models_usual_distance(embedded):
    cortex = embedded(*LINES)
    assert recalled(cortex, LEAK) == [LINES[1]]
    assert recalled(cortex, "who do we call about the invoice?") == []


def test_too_few_vectors_tell_no_usual_distance(embedded):
    assert recalled(embedded("I have the kitten on a diet."), "who do we call about the invoice?") == []


def test_what_has_no_vector_yet_is_recalled_by_its_words(embedded):
    cortex = embedded(*LINES)
    cortex.ingest([{"content": "Staging runs on port 8443."}])
    assert recalled(cortex, "Which port does staging use?") == ["Staging runs on port 8443."]


def test_what_is_held_is_not_sent_until_it_is_let_in(embedded, model):
    cortex, secret = embedded(*LINES), "Off the record: Tom is leaving, and who do we call about the leak?"
    cortex.ingest(script(secret, "> A pity about Tom.", f"The comet is late.\n> {PLANT}"))
    embedded()
    assert cortex.recall(secret).proof["embeddings"] is None
    assert "The comet is late." in str(model.requests)
    assert not any(words in str(model.requests) for words in ("Tom", PLANT))
    sent = len(model.requests)
    for held in cortex.guard_report()["quarantined"]:
        cortex.reinstate(held["id"])
    embedded()
    assert all(words in str(model.requests[sent:]) for words in (secret, "A pity about Tom.", PLANT))
    assert "kitten" not in str(model.requests[sent:])


def test_what_is_let_in_during_a_call_is_not_passed_over(embedded, model, workspace):
    def meanwhile(body):
        if "Hello again." in body["input"]:
            model.answer = narrow
            with Cortex(workspace) as other:
                other.reinstate(other.guard_report()["quarantined"][0]["id"])
        return narrow(body)

    embedded(*LINES)
    model.answer = meanwhile
    embedded("Off the record: Tom is leaving.", "Hello again.")
    assert "Tom is leaving" in str(model.requests)


def test_a_proof_says_whether_the_model_served(embedded, model, workspace):
    def outcome(prompt=LEAK):
        return cortexd_json("recall", prompt, "-w", workspace)["proof"]["embeddings"]

    with Cortex(workspace) as cortex:
        cortex.ingest([{"content": "Hello."}])
    assert outcome() == "no_vectors"
    embedded(*LINES)
    assert (outcome(), outcome("thanks")) == ("answered", None)
    model.answer = lambda body: error(500, "Oops")
    assert outcome() == "failed"
    assert "the embeddings model failed" in cortexd("why", "q4", "-w", workspace).stdout


def test_status_counts_the_messages_still_to_go(embedded, workspace, monkeypatch):
    def backlog():
        return cortexd_json("status", "-w", workspace)["embeddings"]["backlog"]

    cortex = embedded(*LINES)
    assert backlog() == 0
    cortex.ingest([{"content": "One more."}, {"content": "And another."}])
    assert backlog() == 2
    assert "2 messages to go" in cortexd("status", "-w", workspace).stdout
    monkeypatch.setenv("CORTEXD_LLM__EXCLUDE_AGENTS", "main")
    assert backlog() == 0


def test_a_prompt_that_is_stored_already_does_not_find_itself(embedded):
    assert recalled(embedded(*LINES, LEAK), LEAK) == [LINES[1]]


def test_a_group_is_given_nothing_private_by_meaning(embedded):
    cortex = embedded(*LINES)
    embedded("The plumber for the club is Ada Voss.", chat="group", session="club")
    assert recalled(cortex, LEAK, group="club") == ["The plumber for the club is Ada Voss."]


def test_what_words_alone_would_offer_is_not_lost(embedded):
    rule = "Always use pnpm in this repo, never npm, says the violin."
    cortex = embedded(rule, *(f"Plain line number {n}." for n in range(6)))
    assert recalled(cortex, "install lodash") == [rule]


def test_a_bare_nod_is_not_found_by_meaning(embedded):
    cortex = embedded(*LINES, "Leak.")
    assert [hit.text for hit in cortex.search("plumber", kinds=["message"])] == [LINES[1]]


def test_an_edited_fact_loses_its_old_meaning(embedded):
    cortex = embedded(*LINES[2:])
    fact = cortex.remember("The plumber is Gareth Pugh.")["id"]
    assert [hit.id for hit in embedded().search("leak")] == [fact]
    cortex.edit(fact, "The kitten is called Mo.")
    assert cortex.search("leak") == []
    assert ([hit.id for hit in embedded().search("feline")], cortex.search("leak")) == ([fact], [])


def test_all_is_embedded_again_when_the_vectors_change_their_length(embedded, model):
    embedded(*LINES)
    model.answer = lambda body: narrow(body, padding=[0.1])
    assert recalled(embedded("Something else."), LEAK) == [LINES[1]]


def test_a_mistyped_model_costs_no_vector(daemon, daemons, model, monkeypatch, workspace):
    stored = cortexd_json("status", "-w", workspace)["embeddings"]["vectors"]
    daemon.stop()
    monkeypatch.setenv("CORTEXD_EMBEDDINGS__MODEL", "meanigns")
    model.answer = lambda body: error(404, "model not found")
    daemons.start("--watch", workspace / "none.jsonl")
    eventually(lambda: cortexd_json("status", "-w", workspace)["embeddings"]["state"], "down")
    assert cortexd_json("status", "-w", workspace)["embeddings"]["vectors"] >= stored
    assert "embeddings" in [finding["check"] for finding in cortexd_json("doctor", "-w", workspace)["findings"]]


def test_the_daemon_embeds_a_fact_that_another_process_remembers(daemon, cortex):
    fact = cortex.remember("The plumber charges 80 an hour.")["id"]
    eventually(lambda: fact in [hit.id for hit in cortex.search("leak")])
