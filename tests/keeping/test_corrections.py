from itertools import permutations

import pytest

from cortexd import Cortex, CortexError
from cortexd.settings import Settings
from tests.processes import cortexd, cortexd_json, eventually
from tests.talk import append, at, script, text_of, write

NOTHING = dict.fromkeys(("decision", "topic", "close", "wait"), "never said")
BLIND = Settings(patterns={"language": "de", "custom": {"mode": "override", **NOTHING}}, timezone="UTC")


def memory(cortex):
    lists = cortex.threads, cortex.decisions, cortex.commitments, cortex.rules, cortex.facts
    return [found(history=True) for found in lists]


@pytest.fixture
def known(cortex):
    cortex.ingest(script("Back to the invoice export.", "We use MySQL for billing.", "Billing moves to Postgres."))
    cortex.ingest(script("Back to the login page.", "We are waiting for the logo from Jonas.", start=9, session="b"))
    cortex.ingest(script("I'll send the report by Friday.", start=19, session="c"))
    yield cortex
    live = memory(cortex)
    cortex.rebuild()
    assert memory(cortex) == live


def ids(entries):
    return [entry["id"] for entry in entries]


def test_why(known, workspace):
    known.edit("d2", "Billing runs on Postgres 17")
    found = cortexd_json("why", "d2", "-w", workspace)
    assert (found["detector"], [source["text"] for source in found["sources"]]) == (
        "en.this-for-that",
        ["Billing moves to Postgres."],
    )
    assert [entry["what"].split(";")[0] for entry in found["history"]][1:] == [
        "replaced d1",
        "by command: edit of text",
    ]
    assert {link["id"]: link["type"] for link in found["links"]} == {"d1": "supersedes", "t1": "same_thread"}
    assert "replaced by d2" in cortexd("why", "d1", "-w", workspace).stdout
    assert "Billing moves" in cortexd("why", "m2", "-w", workspace).stdout


def test_remember(known, workspace):
    fact = cortexd_json(
        "remember", "Staging runs on port 8443, token=abcd1234efgh5678", "--tag", "ops", "-w", workspace
    )
    assert (fact["text"], fact["detail"], fact["tags"]) == (
        "Staging runs on port 8443, token=[redacted]",
        "Staging",
        ["ops"],
    )
    assert known.remember("The NAS is at 10.0.0.2")["id"] == known.remember("the NAS is at 10.0.0.2.")["id"]
    known.remember("The NAS is at 10.0.0.9")
    assert [fact["what"][-8:] for fact in known.facts()[1:]] == ["10.0.0.9"]
    known.remember("Answer in German", kind="rule")
    assert "Answer in German" in text_of(workspace / "BOOTSTRAP.md")


def test_conversation_does_not_change_what_was_set_by_hand(known):
    known.edit("t2", "Sign-in screen", detail="Half done", priority="low")
    known.edit("c1", due="2026-04-01")
    known.ingest(
        script("The login page is urgent, production is down!", "> The login page lacks a form.", start=30, session="b")
    )
    known.ingest(script("I'll send the report by Thursday.", start=40, session="c"))
    [thread] = [thread for thread in known.threads() if thread["id"] == "t2"]
    assert (thread["title"], thread["summary"], thread["priority"]) == ("Sign-in screen", "Half done", "low")
    assert known.commitments()[0]["due"] == "2026-04-01"


def test_an_edit_between_a_prompt_and_its_reply_stays(known):
    known.edit("c1", "Send the quarterly report")
    known.ingest(script("> Noted.", start=20, session="c"))
    assert [entry["what"] for entry in known.commitments()] == ["Send the quarterly report"]


def test_close_and_reopen(known):
    assert known.close("t2")["status"] == known.close("c1")["status"] == "closed"
    assert (known.commitments(), "Jonas" in known.brief(as_of=at(hours=1))) == ([], False)
    known.ingest(script("Back to the login page.", start=50, session="old history"))
    assert known.why("t2")["status"] == "closed"
    assert known.reopen("t2")["status"] == "open"


def test_a_merged_id_is_an_alias_and_its_session_goes_on_in_the_other(known):
    assert known.merge("t2", "t1")["id"] == known.why("t2")["id"] == "t1"
    [thread] = known.threads()
    assert (thread["id"], thread["waiting_for"]) == ("t1", "the logo from Jonas")
    known.ingest(script("ok that is done", start=30, session="b"))
    assert known.why("t1")["status"] == "closed"


def test_dismiss_and_reinstate(known):
    known.dismiss("d2")
    assert (ids(known.decisions(history=True)), known.search("postgres", kinds=["decision"])) == (["d1"], [])
    known.reinstate("d2")
    assert ids(known.decisions()) == ["d2"]
    known.reinstate("d1")
    assert ids(known.decisions()) == ["d1", "d2"]
    assert known.why("d1")["links"][0]["type"] == "contradicts"
    known.dismiss("t2")
    known.ingest(script("> The login page is done.", "The login page is still broken.", start=30, session="b"))
    assert "t2" not in ids(known.threads(history=True))


def test_corrections_survive_patterns_that_find_nothing(known, workspace):
    known.edit("d2", "Billing runs on Postgres 17")
    known.dismiss("d1")
    known.close("t1")
    fact = known.remember("Staging runs on port 8443")
    with Cortex(workspace, config=BLIND) as blind:
        blind.rebuild()
        assert [(entry["id"], entry["what"]) for entry in blind.decisions(history=True)] == [
            ("d2", "Billing runs on Postgres 17")
        ]
        assert (blind.why("t1")["status"], ids(blind.facts())) == ("closed", [fact["id"]])
    known.rebuild()


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        (lambda c: c.close("t9"), "no item 't9'"),
        (lambda c: c.close("g9"), "no item 'g9'"),
        (lambda c: c.why("m99"), "no message"),
        (lambda c: c.close("d2"), "d2 is a decision"),
        (lambda c: c.reinstate("t1"), "t1 is open"),
        (lambda c: c.merge("t1", "t1"), "one item already"),
        (lambda c: c.merge("t1", "d2"), "one kind"),
        (lambda c: c.edit("t1", " "), "empty"),
        (lambda c: c.edit("t1", priority="top"), "must be one of"),
        (lambda c: c.edit("c1", due="soon"), "not a day"),
        (lambda c: c.remember("word " * 99), "split it up"),
        (lambda c: c.remember("x", kind="wish"), "must be one of"),
        (lambda c: c.remember("x", session="a", shared=True), "one scope"),
    ],
)
def test_a_wrong_correction_names_its_cause_and_changes_nothing(known, correction, cause):
    before = memory(known)
    with pytest.raises(CortexError, match=cause):
        correction(known)
    assert memory(known) == before


def test_corrections_during_a_live_stream(daemons, tmp_path, workspace, cortex):
    chat = tmp_path / "chat.jsonl"
    append(chat, "Back to the invoice export.", "We decided on Redis.")
    daemon = daemons.start("--watch", chat)
    eventually(lambda: ids(cortex.decisions()), ["d1"])
    append(chat, *({"content": f"Filler number {number}.", "session": "other"} for number in range(1500)))
    cortexd("edit", "t1", "Export of invoices", "-w", workspace)
    cortexd("dismiss", "d1", "-w", workspace)
    append(chat, "The invoice export is done.")
    eventually(
        lambda: [(t["title"], t["status"]) for t in cortex.threads() if t["id"] == "t1"],
        [("Export of invoices", "closed")],
    )
    daemon.stop()
    assert "Redis" not in text_of(workspace / "BOOTSTRAP.md")


def test_a_correction_lasts_in_a_workspace_that_had_only_notes(cortex, workspace):
    workspace.mkdir()
    with pytest.raises(CortexError, match="no item"):
        cortex.dismiss("f1")
    (workspace / "MEMORY.md").write_text("- Staging runs on port 8443.\n")
    assert (len(cortex.facts()), (workspace / ".cortexd").exists()) == (1, False)
    cortex.edit("f1", "Staging runs on port 9443.")
    assert [fact["what"] for fact in cortex.facts()] == ["Staging runs on port 9443."]


@pytest.mark.parametrize("order", list(permutations(("f1", "f2", "f3"))))
@pytest.mark.parametrize("back", list(permutations(("f1", "f2", "f3"))))
def test_of_a_chain_of_replacements_the_last_that_is_not_dismissed_holds(cortex, order, back):
    standing = {cortex.remember(f"Staging runs on port {port}")["id"] for port in (8443, 9443, 7443)}
    for name in (*order, *back):
        (cortex.dismiss if name in standing else cortex.reinstate)(name)
        standing ^= {name}
        assert [fact["id"] for fact in cortex.facts()] == sorted(standing)[-1:]


def test_remember_says_what_it_replaces(workspace):
    printed = [cortexd("remember", f"Staging runs on port {port}.", "-w", workspace).stdout for port in (8443, 9443)]
    assert [text.splitlines()[1:] for text in printed] == [[], ["It replaces f1: Staging runs on port 8443."]]


def test_what_one_sentence_gave_twice_is_edited_together_and_dismissed_apart(cortex, workspace):
    cortex.ingest(script("We decided to always use pnpm from now on."))
    cortex.edit("d1", reworded := "We always use yarn.")
    for _ in range(2):
        assert [one["what"] for one in (*cortex.decisions(), *cortex.rules())] == [reworded] * 2
        cortex.rebuild()
    assert "The rule r1 has the same words" in cortexd("dismiss", "d1", "-w", workspace).stdout
    assert "same words" not in cortexd("dismiss", "r1", "-w", workspace).stdout


def test_an_edit_leaves_no_old_value_in_a_subject(cortex):
    assert "8" in cortex.remember("Dinner is at Ramiro at 8 pm.")["detail"]
    assert "8" not in cortex.edit("f1", "Dinner is at Ramiro at 9 pm.")["detail"]


def test_a_message_is_not_edited(cortex):
    cortex.ingest(script("hello"))
    with pytest.raises(CortexError, match="m1 is a message"):
        cortex.edit("m1", "goodbye")


def test_the_last_messages_say_what_has_been_corrected_since(cortex):
    rule, fact = "From now on always use pnpm", "The staging server runs on port 8443"
    cortex.ingest(script(f"{rule}.", "> Will do.", f"{fact}.", "> Got it.", session="old"))
    cortex.dismiss("r1")
    for port in (9443, 7443):
        cortex.edit("f1", f"The staging server runs on port {port}.")
    for text in (cortex.brief(host="claude-code", session="new", as_of=at(minutes=9)), cortex.snapshot()):
        assert f"{rule} (since dismissed as a rule)." in text
        assert f"{fact} (since corrected, see [f1])." in text
    cortex.reinstate("r1")
    assert "dismissed" not in cortex.snapshot()


def test_a_merge_keeps_the_wider_scope_and_the_higher_authority(cortex, workspace):
    write(workspace / "MEMORY.md", "- Our vet: Lang, with the Linz practice\n")
    [noted] = cortex.facts()
    said = cortex.remember("The animal doctor is in Linz.")
    assert cortex.merge(said["id"], noted["id"])["authority"] == "person"
    passing = cortex.remember("Lang sees the dog.", session="today")
    assert cortex.merge(noted["id"], passing["id"])["scope"] == "agent"
