import json
import shutil
import time

import pytest

from cortexd import Cortex, CortexError
from cortexd.files import Files
from cortexd.settings import Settings
from tests.llm.server import texts
from tests.processes import cortexd, cortexd_json, eventually
from tests.talk import append, at, script, stored, text_of

TALK = [
    "Back to the clinic paperwork.",
    "Morning. We decided on **Zolpiquaxine**   for the `insomnia`. We decided on yoga for the back.",
    "> Zolpiquaxine it is. I have put the dose in:\n```\nzolpiquaxine: 10\n```\nThe forms are next.",
    "I'll call the clinic by Friday. Tell them about Zolpiquaxine for the insomnia.",
]
KEEPING = Settings(retention={"days": 30}, timezone="UTC")


def traces(folder, word="zolpiquax"):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes().lower()]


def whats(entries):
    return [(entry["id"], entry["what"]) for entry in entries]


@pytest.fixture
def chat(tmp_path):
    append(tmp_path / "chat.jsonl", *script(*TALK))
    return tmp_path / "chat.jsonl"


@pytest.mark.parametrize("target", [["d1"], ["--search", "zolpiquaxine"]])
def test_an_item_and_its_sentences_leave_no_trace_and_the_rest_stays(chat, workspace, cortex, home, target):
    cortexd("replay", chat, "-w", workspace)
    cortex.edit("d1", detail="Zolpiquaxine is mild")
    cortex.snapshot()
    cortex.export()
    cortex.recall("more zolpiquaxine for our insomnia", session="s")
    assert {"hot-snapshot.md", "extracted.jsonl", "commitments.json"} <= set(traces(workspace))
    assert "transcripts" in cortexd("forget", *target, "--yes", "-w", workspace).stdout
    assert traces(workspace) + traces(home) == []
    assert whats(cortex.decisions()) == [("d2", "We decided on yoga for the back.")]
    assert stored(workspace)[1] == "Morning. […] We decided on yoga for the back."
    assert ("yoga" in text_of(workspace / "memory" / "extracted.jsonl"), len(cortex.commitments())) == (True, 1)
    with pytest.raises(CortexError, match="d1 was forgotten"):
        cortex.why("d1")


@pytest.mark.parametrize("fields", [("timestamp",), ("id",), ()])
def test_reading_the_transcript_or_a_copy_again_brings_nothing_back(tmp_path, workspace, cortex, fields):
    records = [record | {"id": f"x{number}"} for number, record in enumerate(script(*TALK))]
    append(tmp_path / "a.jsonl", *({key: r[key] for key in ("role", "content", *fields)} for r in records))
    cortexd("replay", "a.jsonl", "-w", workspace)
    cortex.forget("d1")
    shutil.copy(tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    cortexd("replay", "a.jsonl", "b.jsonl", "-w", workspace)
    cortex.rebuild()
    assert traces(workspace) == []


@pytest.mark.parametrize(
    ("text", "routed", "written"),
    [
        ("We decided on Zolpiquaxine for the insomnia.", {"timestamp": at()}, {"timestamp": at(seconds=1)}),
        ("Zolpiquaxine77", None, {}),
        ("4711", None, {}),
    ],
)
def test_a_copy_brings_back_neither_a_turn_of_two_routes_nor_a_code(tmp_path, workspace, cortex, text, routed, written):
    cortex.ingest([{"content": text} | routed] if routed else [])
    for name in ("chat.jsonl", "copy.jsonl"):
        append(tmp_path / name, {"content": text} | written)
    cortexd_json("replay", "chat.jsonl", "-w", workspace)
    cortex.forget("m1")
    assert cortexd_json("replay", "copy.jsonl", "-w", workspace)["messages"] == 0


def test_what_is_said_again_after_forget_is_new(cortex):
    cortex.ingest([{"content": "We decided on Zolpiquaxine."}])
    cortex.forget("d1")
    time.sleep(0.002)
    cortex.ingest([{"content": "We decided on Zolpiquaxine."}])
    assert whats(cortex.decisions()) == [("d2", "We decided on Zolpiquaxine.")]


def test_it_shows_what_goes_and_asks(chat, workspace, cortex):
    cortexd("replay", chat, "-w", workspace)
    preview = cortexd_json("forget", "d1", "--dry-run", "-w", workspace)
    assert ([item["id"] for item in preview["items"]], {p["id"] for p in preview["passages"]}) == (
        ["d1"],
        {"m2", "m3", "m4"},
    )
    for answer in ("", "n\n"):
        assert "Zolpiquaxine it is." in cortexd("forget", "d1", "-w", workspace, stdin=answer, code=1).stdout
    cortexd("forget", "--agent", "main", "--yes", "-w", workspace, code=2)
    assert len(cortex.decisions()) == 2
    cortexd("forget", "d1", "-w", workspace, stdin="y\n")
    assert len(cortex.decisions()) == 1


def test_an_accepted_proposal_goes_with_its_yes(cortex, workspace):
    cortex.ingest(
        script("can you fix my sleep schedule", "> Shall I order Zolpiquaxine from the pharmacy?", "yes, do that")
    )
    [decision] = cortex.decisions()
    cortex.forget(decision["id"])
    assert (traces(workspace), cortex.decisions(history=True)) == ([], [])


def test_a_session_a_message_and_an_agent(cortex, workspace, home):
    private = script(*TALK, session="zolpiquaxine-talk", sender="Zolpiquaxine Fan")
    cortex.ingest(private)
    cortex.edit("t1", "Zolpiquaxine forms")
    cortex.ingest(script("We decided on Redis.", "We decided on Caddy.", start=99, session="work"))
    cortex.ingest(script("We decided on Zolpiquaxine.", agent="other"))
    cortex.forget(session="zolpiquaxine-talk")
    cortex.forget(cortex.search("caddy", kinds=["message"])[0].id)
    assert (cortex.ingest(private).messages, traces(workspace), traces(workspace, "caddy")) == (0, [], [])
    assert [entry["what"] for entry in cortex.decisions()] == ["We decided on Redis."]
    assert traces(home)
    cortexd("forget", "--everything", "--agent", "other", "--yes")
    assert (traces(home), cortexd_json("status", "--agent", "other")["messages"]) == ([], 0)


def test_imports_notes_and_what_was_remembered(workspace):
    (workspace / "memory" / "reboot").mkdir(parents=True)
    threads = [{"id": "a", "title": "Clinic", "decisions": ["Take Zolpiquaxine"]}, {"id": "b", "title": "Zolpiquaxine"}]
    (workspace / "memory" / "reboot" / "threads.json").write_text(json.dumps({"threads": threads}, indent=2))
    (workspace / "MEMORY.md").write_text("# Health\n- Zolpiquaxine helps with sleep\n- Yoga loosens the spine\n")
    with Cortex(workspace) as cortex:
        cortex.remember("Zolpiquaxine costs 12 euros")
        assert "your own MEMORY.md" in cortex.forget(search="Zolpiquaxine")["out_of_reach"]
        (workspace / "MEMORY.md").write_text("- Yoga loosens the spine\n- Zolpiquaxine helps with sleep\n")
        assert [fact["what"] for fact in cortex.facts()] == ["Yoga loosens the spine"]
        assert ([thread["id"] for thread in cortex.threads()], traces(workspace)) == (["a"], ["MEMORY.md"])


def test_findings_go_and_an_answer_under_way_brings_nothing_back(model, daemons, chat, workspace, cortex, monkeypatch):
    fact = {"message": 2, "quote": "for the insomnia", "what": "Takes Zolpiquaxine at night"}
    model.answer = lambda body: {
        "facts": [fact],
        "threads": [{"quote": "clinic paperwork", "id": "t1", "summary": "Zolpiquaxine forms"}],
    }
    assert cortexd_json("replay", "--llm", chat, "-w", workspace)["llm"]["findings"] > 1

    def forget_meanwhile(body):
        if "Zolpiquaxine" in str(texts(body)):
            cortexd("forget", "--search", "zolpiquaxine", "--yes", "-w", workspace)
        return {"facts": [{"quote": "Zolpiquaxine tastes bitter", "what": "Zolpiquaxine tastes bitter"}]}

    model.answer, model.requests = forget_meanwhile, []
    monkeypatch.setenv("CORTEXD_LLM__ENABLED", "true")
    monkeypatch.setenv("CORTEXD_LLM__BATCH_SIZE", "1")
    daemon = daemons.start("--watch", chat)
    append(chat, "Zolpiquaxine tastes bitter. Tea tastes sweet.")
    eventually(lambda: len(model.requests), 2)
    eventually(lambda: cortexd_json("status", "-w", workspace)["llm"]["backlog"], 0)
    assert traces(workspace) == []
    append(chat, "We decided on Redis.")
    eventually(lambda: "Redis" in text_of(workspace / "BOOTSTRAP.md"))
    daemon.stop()
    assert traces(workspace) == []


def test_a_forget_that_was_cut_short_is_finished_by_the_daemon(cortex, workspace, daemons, monkeypatch):
    cortex.ingest(script(*TALK))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Files, "render", lambda *_: 1 / 0)
        cortex.forget("d1")
    assert traces(workspace)
    daemons.start()
    eventually(lambda: traces(workspace), [])


def memory(cortex):
    return [found(history=True) for found in (cortex.threads, cortex.decisions, cortex.commitments, cortex.rules)]


@pytest.mark.parametrize("step", [2, 1000])
def test_retention_ages_out_the_text_and_keeps_the_items(cortex, workspace, monkeypatch, step):
    monkeypatch.setattr("cortexd.aging.STEP", step)
    old = script("> A quokka story, nothing to note.", *TALK)
    cortex.ingest(old)
    cortex.snapshot()
    cortex.edit("t1", "Clinic forms")
    cortex.ingest([{"content": "We decided on Redis.", "timestamp": time.time() - 86_400, "session": "new"}])
    before = memory(cortex)
    with Cortex(workspace, config=KEEPING) as keeping:
        assert keeping.ingest(old).messages == 0
        assert (stored(workspace), traces(workspace, "quokka")) == (["We decided on Redis."], [])
        assert memory(keeping) == before
        keeping.rebuild()
        assert memory(keeping) == before
        assert [hit.id for hit in keeping.search("yoga")] == ["d2"]
        assert keeping.why("d2")["sources"][0]["date"][:10] == at()[:10]
        keeping.forget(search="zolpiquaxine")
        assert (traces(workspace), [entry["id"] for entry in keeping.decisions()]) == ([], ["d2", "d3"])


def test_the_daemon_ages_out(chat, workspace, daemons, monkeypatch):
    cortexd("replay", chat, "-w", workspace)
    monkeypatch.setenv("CORTEXD_RETENTION__DAYS", "30")
    daemons.start()
    eventually(lambda: stored(workspace), [])
    assert len(cortexd_json("decisions", "-w", workspace)) == 2


def test_a_merged_item_goes_with_the_session_that_worded_it(cortex, workspace):
    cortex.ingest(
        script("We decided on Redis.", session="a") + script("We decided on Zolpiquaxine.", start=9, session="b")
    )
    cortex.merge("d1", "d2")
    cortex.forget(session="b")
    assert (traces(workspace), whats(cortex.decisions())) == ([], [("d1", "We decided on Redis.")])


def test_what_is_left_of_a_message_makes_and_costs_no_item(cortex):
    cortex.ingest(
        script("The door code is 4711-quux. The office wifi is called Falcon.", "> Noted, I'll remember that.")
    )
    before = [
        entry for found in (*memory(cortex), cortex.facts()) for entry in found if "Falcon" not in entry.get("what", "")
    ]
    cortex.forget(search="Falcon")
    for _ in range(2):
        after = [entry for found in (*memory(cortex), cortex.facts()) for entry in found]
        assert [entry["id"] for entry in after] == [entry["id"] for entry in before] != []
        cortex.rebuild()


def test_a_search_takes_whole_words_senders_and_headings(cortex, workspace):
    cortex.ingest(
        script("I trust the backup.", "Rust's compiler is slow.", sender="Mara") + script("Hi.", sender="Rust Cohle")
    )
    (workspace / "memory" / "2026-03-01.md").write_text("## Call with Rust\n- The NAS is at 10.0.0.2\n")
    assert "your own memory/2026-03-01.md" in cortex.forget(search="Rust")["out_of_reach"]
    assert (stored(workspace), traces(workspace, "cohle")) == (["I trust the backup.", "[…]", "Hi."], [])
    assert (traces(workspace, "with rust"), len(cortex.facts())) == (["2026-03-01.md"], 1)


def test_an_exact_search_leaves_other_forms_of_its_words(cortex, workspace):
    cortex.ingest(script("Bill is out on Friday.", "We decided to move billing to Stripe.", "That is BILL's laptop."))
    cortex.remember("Billing runs on port 8443.", shared=True)
    assert len(cortex.forget(search="Bill", dry_run=True)["passages"]) == 3
    gone = cortexd_json("forget", "--search", "Bill", "--exact", "--yes", "-w", workspace)
    assert [one["text"] for one in gone["passages"]] == ["Bill is out on Friday.", "That is BILL's laptop."]
    assert not any("global" in place for place in gone["out_of_reach"])
    assert [one["what"] for one in cortex.decisions()] == ["We decided to move billing to Stripe."]
    with pytest.raises(CortexError, match="exact goes with search"):
        cortex.forget("d1", exact=True)


def test_a_global_item_goes_with_the_sentence_that_it_came_from(cortex, workspace, home):
    cortex.ingest(script("Back to the clinic.", "Zolpiquaxine costs 12 euros."))
    shared = cortex.edit("f1", shared=True)["id"]
    assert shared in cortex.forget(search="zolpiquaxine", dry_run=True)["out_of_reach"][-1]
    cortex.forget(shared)
    assert traces(workspace) + traces(home) == []


@pytest.mark.parametrize(
    ("old", "new", "item", "word"),
    [
        ("We decided to use Postgres for billing.", "Billing moves to MySQL.", "d1", "postgres"),
        ("Grafana runs on host zolpi.lan.", "Grafana runs on host board.lan now.", "f1", "zolpi"),
    ],
)
def test_what_has_replaced_an_item_outlasts_it(cortex, workspace, old, new, item, word):
    cortex.ingest([*script(old, "> Okay.", session="a"), *script(new, "> Okay.", start=9, session="b")])
    assert [gone["id"] for gone in cortex.forget(item)["items"]] == [item]
    assert [kept["what"] for kept in (*cortex.decisions(), *cortex.facts())] == [new]
    assert traces(workspace, word) == []


def test_facts_that_are_worded_like_a_forgotten_one_stay(cortex, workspace):
    said = "Zolpi runs on port 8443. Production runs on port 443. Grafana runs on port 3000."
    cortex.ingest(script(said, "> Noted the port of zolpi. Grafana runs on port 3000, as you say."))
    cortex.forget("f1")
    assert {fact["what"] for fact in cortex.facts()} == {"Production runs on port 443.", "Grafana runs on port 3000."}
    assert (stored(workspace)[1], traces(workspace, "zolpi")) == ("[…] Grafana runs on port 3000, as you say.", [])


def test_an_item_that_was_given_other_words_keeps_them(cortex, workspace):
    cortex.ingest(script("Ugh, zolpiquax fell over. Never deploy on Fridays."))
    cortex.edit("r1", "Never deploy on Fridays or weekends.")
    cortex.forget(search="zolpiquax")
    cortex.rebuild()
    assert (whats(cortex.rules()), traces(workspace)) == ([("r1", "Never deploy on Fridays or weekends.")], [])


def test_a_session_takes_the_facts_with_it_that_were_remembered_for_it(cortex, workspace):
    cortex.remember("The zolpiquax port is 5005", session="one")
    cortex.remember("The debug port is 6006", session="two")
    cortex.forget(session="one")
    assert ([fact["what"] for fact in cortex.facts()], traces(workspace)) == (["The debug port is 6006"], [])


def test_a_tag_is_shown_before_it_goes(cortex):
    cortex.remember("Staging runs on port 8443.", tags=["wombat"])
    assert cortex.forget(search="wombat", dry_run=True)["passages"] == [{"id": "f1", "text": "wombat"}]


def test_an_abbreviated_street_does_not_end_what_is_forgotten(cortex, workspace):
    cortex.ingest(script("Dr. Zorblax wohnt in der Hauptstr. 5 in Kiel."))
    cortex.forget(search="Zorblax")
    assert traces(workspace, "kiel") == []


@pytest.mark.parametrize(
    ("gone", "kept"),
    [
        ("Anna is allergic to peanuts.", "Anna's son is allergic to peanuts."),
        ("Tom reports to Anna.", "Anna reports to Tom."),
        ("Der Schlüssel liegt im Keller.", "Der Schlüssel für das Auto liegt im Keller."),
    ],
)
def test_a_fact_that_only_has_the_same_words_stays_and_is_named(cortex, gone, kept):
    cortex.ingest(script(gone, "> Okay.", kept, "> Okay."))
    assert "f2, which" in str(cortex.forget("f1")["out_of_reach"])
    assert whats(cortex.facts()) == [("f2", kept)]


def test_a_value_that_stays_elsewhere_is_named(cortex):
    cortex.ingest(script("The door code is 47119.", session="a"))
    assert "47119" not in str(cortex.forget("f1", dry_run=True)["out_of_reach"])
    cortex.ingest(script("How do I get in again?", "> It's 47119.", start=9, session="b"))
    assert "other messages that hold 47119" in str(cortex.forget("f1")["out_of_reach"])


@pytest.mark.parametrize("target", [{"id": "f1"}, {"session": "a"}])
def test_a_global_copy_is_named(cortex, target):
    cortex.ingest(script("The door code is 47119.", session="a"))
    shared = cortex.remember("The door code is 47119", shared=True)["id"]
    assert f"the global item {shared}, which goes by its id" in cortex.forget(**target)["out_of_reach"]


def test_a_sentence_that_has_both_it_and_a_look_alike_goes(cortex):
    gone, kept = "Anna is allergic to peanuts", "Anna's son is allergic to peanuts"
    cortex.ingest(script(f"{gone}.", "> Okay.", f"{kept}.", f"> Noted: {gone}, and {kept}."))
    cortex.forget("f1")
    assert not [hit for hit in cortex.search("Anna peanuts") if gone in hit.text]
    assert whats(cortex.facts()) == [("f2", f"{kept}.")]


@pytest.mark.parametrize("talk", [["> Is the door code still 47119?", "No, 91820."], ["Sorry, 91820, not 47119."]])
@pytest.mark.parametrize("target", [{"id": "f1"}, {"search": "47119"}])
def test_a_bare_correction_outlasts_the_value_that_it_corrected(cortex, workspace, talk, target):
    cortex.ingest([*script("The door code is 47119.", "> Okay."), *script(*talk, start=9, session="b")])
    cortex.forget(**target)
    cortex.rebuild()
    assert (whats(cortex.facts()), traces(workspace, "47119")) == ([("f2", "The door code is 91820.")], [])


def test_a_session_takes_nothing_that_was_remembered_for_good(cortex):
    cortex.remember("The NAS runs on port 5000", session="b")
    kept = cortex.remember("The NAS runs on port 5000 behind the proxy")
    cortex.forget(session="b")
    assert [fact["id"] for fact in cortex.facts()] == [kept["id"]]


def test_a_word_that_only_an_earlier_edit_holds_is_found(cortex, workspace):
    cortex.remember("The vault is in the cellar")
    for text in ("The vault code is zolpiquax", "The vault code is on paper"):
        cortex.edit("f1", text)
    assert {"id": "f1", "text": "The vault code is zolpiquax"} in cortex.forget(search="zolpiquax")["passages"]
    assert (whats(cortex.facts()), traces(workspace)) == ([("f1", "The vault code is on paper")], [])


def test_a_bare_correction_is_listed_when_it_goes_with_the_session_that_gave_its_words(cortex, workspace):
    cortex.ingest(script("The zolpiquax code is 47119.", "> Okay.", session="a"))
    cortex.ingest(script("Sorry, 91820, not 47119.", start=9, session="b"))
    assert [item["id"] for item in cortex.forget(session="a")["items"]] == ["f1", "f2"]
    assert traces(workspace) == []


def test_it_names_the_paste_that_stays_in_an_items_message(cortex):
    cortex.ingest(script("Please fix the import, it crashes on this row.\n```\nDunkelmann;1961;gout\n```", "> On it."))
    assert "the other lines of its message, which `forget m1` reaches" in cortex.forget("t1")["out_of_reach"]
    assert cortex.search("Dunkelmann")
    cortex.forget("m1")
    assert not cortex.search("Dunkelmann")


def test_feedback_on_the_last_recall_does_not_fall_to_the_one_before_it(cortex):
    for text in ("The staging server runs on port 8443.", "The vault host is zorblax.internal."):
        cortex.remember(text)
    assert all(cortex.recall(prompt).text for prompt in ("staging server port?", "what is the vault host?"))
    cortex.forget("f2")
    with pytest.raises(CortexError, match="q2 cannot be rated"):
        cortex.feedback("last", "harmful")
