"""Feedback, what the conversation shows, and what a frame keeps."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from cortexd import CortexError
from cortexd.learning import harvest
from cortexd.store import frames
from tests.llm.server import shown
from tests.processes import Client, cortexd, cortexd_json, eventually

FACT = "Staging runs on port 8443 behind Caddy"
FITS, FITS_POORLY = "Write a health check for staging.", "What is staging in general, in a software project?"
USED = "> The check calls port 8443 through Caddy."
SECRET = "sk-ant-api03-" + "Zx9" * 20


def talk(*steps, **shared):
    def record(step):
        if isinstance(step, bool):
            return {"type": "tool", "name": "exec", "ok": step}
        return {"role": "assistant" if step.startswith("> ") else "user", "content": step.removeprefix("> ")}

    return [record(step) | {"session": "s"} | shared for step in steps]


def labels(cortex):
    return [one["label"] for one in cortex.policy()["recalls"]]


@pytest.fixture(autouse=True)
def fact(cortex):
    return cortex.remember(FACT)["id"]


@pytest.mark.parametrize("is_stored_first", [False, True])
@pytest.mark.parametrize(
    ("prompt", "steps", "label"),
    [
        (FITS, [True, USED, "Thanks."], "helpful"),
        (FITS, [False, True, USED, "Next, the docs."], "helpful"),
        (FITS, [True, False, USED, "Hm."], "unclear"),
        (FITS, [USED, "It still fails with a timeout."], "unclear"),
        (FITS, ["> The health check for staging is written.", "Thanks."], "unclear"),
        (FITS, [USED, "No, not 8443. That was last year."], "harmful"),
        (FITS, [USED, "Nein, nicht über Caddy."], "harmful"),
        (FITS, [USED, "That's the old port."], "harmful"),
        (FITS, [USED, "Das stimmt nicht mehr."], "harmful"),
        (FITS, [USED, "Staging runs on port 9000."], "harmful"),
        (FITS, [USED, "Perfect, no problems with Caddy so far."], "unclear"),
        (FITS, [USED, "Great. Don't forget to restart Caddy."], "unclear"),
        (FITS, [USED, "Good. Thanks. The date in the invoice footer template is wrong."], "unclear"),
        (FITS, ["> Written.", "By the way, we no longer use Caddy."], "unclear"),
        (FITS_POORLY, ["> A test environment.", "As I told you, ours is on port 8443 behind Caddy."], "missed"),
        (FITS_POORLY, ["> A test environment.", "Thanks."], "unmissed"),
        (FITS_POORLY, [USED, "Right, port 8443 behind Caddy."], "unmissed"),
    ],
)
def test_what_the_conversation_shows(cortex, prompt, steps, label, is_stored_first):
    cortex.ingest(talk("Hello.", "> Hello.", *[prompt] * is_stored_first))
    assert bool(cortex.recall(prompt, session="s").text) == (prompt == FITS)
    cortex.ingest(talk(*[prompt] * (not is_stored_first), *steps[:-1]) + talk("No, not 8443.", session="other"))
    assert labels(cortex) == [None]
    cortex.ingest(talk(steps[-1]))
    assert labels(cortex) == [label]


def test_it_is_settled_without_a_next_message_and_a_guest_has_no_say(cortex, monkeypatch):
    cortex.recall(FITS, session="s")
    cortex.ingest(talk(FITS, USED) + talk("No, not 8443.", owner=False))
    assert labels(cortex) == [None]
    monkeypatch.setattr(harvest, "SETTLED_AFTER", 0)
    cortex.ingest([])
    assert labels(cortex) == ["helpful"]


def test_the_end_of_the_turn_before_may_arrive_late(cortex):
    cortex.recall(FITS, session="s")
    cortex.ingest(talk("> Hello.", timestamp=time.time() - 60) + talk(FITS, USED, "8443 is wrong."))
    assert labels(cortex) == ["harmful"]


def test_feedback(cortex, workspace):
    offered, silent, empty = (
        cortex.recall(FITS, session="s").id,
        cortex.recall(FITS_POORLY).id,
        cortex.recall("A joke").id,
    )
    cortex.feedback(offered, "noise")
    cortex.ingest(talk(FITS, USED, "Thanks."))
    assert labels(cortex)[-1] == "noise"
    assert cortexd_json("feedback", "last", "harmful", "-w", workspace)["id"] == offered
    assert "is rated missed" in cortexd("feedback", silent, "missed", "-w", workspace).stdout
    assert cortex.feedback("last", "missed") == {"id": empty, "feedback": "missed", "family": None, "counted": False}
    cortex.rebuild()
    assert labels(cortex) == ["missed", "harmful"]
    for name, verdict, cause in (
        (silent, "noise", "no memory"),
        ("q99", "missed", "no recall"),
        ("d1", "noise", "q12"),
    ):
        with pytest.raises(CortexError, match=cause):
            cortex.feedback(name, verdict)
    assert "one of helpful" in cortexd("feedback", offered, "great", "-w", workspace, code=2).stderr


def test_a_frame_holds_no_text_and_they_are_bounded(cortex, workspace, fact, monkeypatch):
    monkeypatch.setattr(frames, "_KEPT", 3)
    for _ in range(5):
        cortex.recall(f"Refactor the quokka function for staging, with {SECRET}.")
    with closing(sqlite3.connect(workspace / ".cortexd/cortex.db")) as db:
        rows = db.execute("select body from frame").fetchall()
    body = json.loads(rows[-1][0])
    assert (len(rows), body["family"], body["evidence"], body["offered"]) == (3, "coding/fact", [fact], True)
    assert body.keys() == {"family", "features", "risks", "by_heuristic", "offered", "score", "policy", "evidence"}
    assert [word for word in ("quokka", "staging", "8443", "Zx9") if word in str(rows).lower()] == []


@pytest.mark.parametrize("target", [{"id": "f1"}, {"session": "s"}, {"search": "health"}, {"everything": True}])
def test_forget_reaches_the_frames(cortex, target):
    cortex.remember("The NAS is at 10.0.0.2")
    cortex.recall("Mount the NAS.", session="other")
    cortex.ingest(talk("Mount the NAS.", "> Mounted.", session="other") + talk(FITS))
    cortex.recall(FITS, session="s")
    assert cortex.policy()["frames"] == 2
    cortex.forget(**target)
    assert [one["id"] for one in cortex.policy()["recalls"]] == ["q1"] * ("everything" not in target)


def test_the_daemon_learns_after_the_turn_and_a_model_rates_what_is_unclear(daemons, model, monkeypatch):
    answers = iter([{"label": "promote p9"}])
    model.answer = lambda body: next(answers) if "memories" in shown(body) else {}
    monkeypatch.setenv("CORTEXD_LLM__ENABLED", "true")
    daemon = daemons.start()
    api = Client()

    def turn(session, reply):
        api("/v1/recall", {"prompt": FITS, "session": session})
        api("/v1/events", talk(f"{FITS} My key is {SECRET}", reply, "Thanks.", session=session))

    def rated():
        return [body for body in model.requests if "memories" in shown(body)]

    turn("a", USED)
    turn("b", "> Written.")
    eventually(lambda: api("/v1/policy")["labels"], {"helpful": 1, "unclear": 1})
    assert rated() == []
    daemon.stop()
    monkeypatch.setenv("CORTEXD_POLICY__LLM_LABELS", "true")
    daemons.start()
    api = Client()
    eventually(lambda: len(rated()), 1)
    answers = iter([{"label": "noise"}])
    turn("c", "> Written.")
    eventually(lambda: api("/v1/policy")["rated_by"], {"conversation": 1, "model": 1})
    assert (api("/v1/policy")["labels"], len(rated())) == ({"helpful": 1, "unclear": 1, "noise": 1}, 2)
    assert (FACT in shown(rated()[0])["memories"], SECRET in json.dumps(rated())) == (True, False)
    assert api("/v1/feedback", {"id": "q3", "verdict": "helpful"})["counted"]
    api("/v1/feedback", {"id": "q9", "verdict": "helpful"}, status=404)
