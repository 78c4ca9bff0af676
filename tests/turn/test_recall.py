import re
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest

from cortexd import Cortex
from cortexd.settings import Settings
from cortexd.store import proofs
from tests.processes import cortexd, cortexd_json
from tests.talk import at, script, stored

SOON = at(days=1)


@pytest.fixture
def known(cortex):
    talks = (
        ["We use MySQL for billing.", "> Noted.", "Billing moves to Postgres."],
        ["Staging runs on port 8443."],
        ["From now on use pnpm for installs."],
        ["I'll send Hannah the changelog by Friday."],
    )
    for number, lines in enumerate(talks):
        cortex.ingest(script(*lines, start=10 * number, session=f"s{number}"))
    return cortex


def verdicts(cortex, prompt, as_of=SOON, **options):
    recall = cortex.recall(prompt, as_of=as_of, **options)
    return {one["id"]: one["verdict"] for one in recall.proof["candidates"] if one["id"][0] != "m"}


def offered(cortex, prompt, as_of=SOON, **options):
    return [item["id"] for item in cortex.recall(prompt, as_of=as_of, **options).items]


@pytest.mark.parametrize(
    "prompt",
    [
        "thanks!",
        "guten Morgen",
        "add a dark theme",
        "explain what a port is",
        "Read HEARTBEAT.md, billing",
        "```\nbilling\n```",
        "",
    ],
)
def test_silence(known, prompt):
    assert known.recall(prompt, as_of=SOON).text == ""


def test_what_was_replaced_is_history_and_leads_to_its_replacement(known):
    assert verdicts(known, "add a table for billing").items() >= {"d2": "use", "d1": "history_only"}.items()
    assert "MySQL" not in known.recall("add a table for billing", as_of=SOON).text
    assert offered(known, "are we still on MySQL?")[0] == "d2"


def test_a_prompt_that_is_stored_already_is_not_recalled_to_itself(known):
    prompt = "can you deploy the poster exporter with its fonts to staging"
    known.ingest([{"content": prompt, "session": "now"}])
    assert offered(known, prompt) == ["f1"]


def test_a_thread_comes_with_where_it_stands_and_without_what_was_said_before_it(cortex):
    cortex.ingest(script("lol, twenty parrots", "Back to the invoice export.", "> The export skips the last page."))
    text = cortex.recall("how is the invoice export?", as_of=SOON).text
    assert ('summary="The export skips the last page."' in text, "parrots" in text) == (True, False)


@pytest.mark.parametrize(
    ("rule", "prompt", "verdict"),
    [
        ("From now on always use pnpm.", "just this once use npm instead of pnpm", "overridden"),
        ("From now on always use pnpm, never npm.", "install lodash with npm, not pnpm", "overridden"),
        ("From now on always use pnpm, never npm.", "install lodash with pnpm, not npm", "use"),
    ],
)
def test_a_prompt_that_turns_down_what_a_rule_asks_for(cortex, rule, prompt, verdict):
    cortex.ingest(script(rule))
    assert verdicts(cortex, prompt)["r1"] == verdict


def test_a_question_about_a_kind_needs_no_shared_word(known):
    assert offered(known, "what did I promise?") == ["c1"]


@pytest.mark.parametrize(
    ("prompt", "item"),
    [
        ("use SQLite for billing", "d2"),
        ("build the billing prototype on SQLite instead of Postgres", "d2"),
        ("install it with npm, not pnpm", "r1"),
        ("just this once, run the installs with yarn", "r1"),
        ("staging runs on port 9443, deploy there", "f1"),
    ],
)
def test_the_persons_present_words_outrank_memory(known, prompt, item):
    assert verdicts(known, prompt)[item] == "overridden"
    assert not {"Postgres", "MySQL", "pnpm", "8443"} & set(re.findall(r"\w+", known.recall(prompt, as_of=SOON).text))


@pytest.mark.parametrize(
    "prompt", ["Postgres does not start, fix it", "use Postgres for billing", "why not Postgres for our billing?"]
)
def test_a_mention_is_no_override(known, prompt):
    assert verdicts(known, prompt)["d2"] == "use"


@pytest.mark.parametrize(
    ("line", "prompt", "days", "verdict"),
    [
        ("Staging runs on port 8443.", "deploy to staging", 45, "verify_first"),
        ("Lesson learned: test the restore first.", "run our restore", 45, "verify_first"),
        ("No, wrong. Never push to main.", "push our fix to main", 120, "confirm_first"),
        ("From now on use pnpm for installs.", "run our installs", 180, "confirm_first"),
    ],
)
def test_staleness_goes_by_kind_and_a_persons_mention_renews(cortex, line, prompt, days, verdict):
    def found(day):
        return {value for name, value in verdicts(cortex, prompt, at(days=day)).items() if name[0] in "fr"}

    cortex.ingest(script(line))
    assert (found(days - 1), found(days + 1)) == ({"use"}, {verdict})
    words = ", ".join(word.strip(".") for word in reversed(line.lower().split()) if len(word) > 3 and word != "never")
    mention = {"content": f"Funny, that business with {words}", "timestamp": at(days=days), "session": "later"}
    cortex.ingest([mention | {"role": "assistant"}])
    for text in (f"> {line}", f"Look:\n```\n{line}\n```", f"Off the record: {line}"):
        cortex.ingest([mention | {"content": text, "session": text}])
    assert found(days + 1) == {verdict}
    cortex.ingest([mention])
    assert len(cortex.why((cortex.facts() or cortex.rules())[0]["id"])["sources"]) == 1
    assert found(days + 1) == {"use"}


def test_scopes(cortex, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name / ".git").mkdir(parents=True)
    cortex.remember("The lint cache is shared", project=str(tmp_path / "a"))
    cortex.remember("The scratch volume is tiny", session="s1")
    cortex.ingest(script("We decided on a surprise party.", session="private"))
    cortex.ingest(script("We decided on a garden party.", session="club", chat="group"))
    assert verdicts(cortex, "clear the lint cache", cwd=str(tmp_path / "a" / "src")) == {"f1": "use"}
    assert verdicts(cortex, "clear the lint cache", cwd=str(tmp_path / "b")) == {"f1": "out_of_scope"}
    assert [offered(cortex, "clear the scratch volume", session=name) for name in ("s1", "s2")] == [["f2"], []]
    assert "surprise" not in (text := cortex.recall("what about our party?", group="club", as_of=SOON).text)
    assert "garden" in text


def test_only_a_command_shares_with_other_agents(known, tmp_path):
    shared = known.remember("The office wifi is called Birke", shared=True)
    with Cortex(tmp_path / "other") as other:
        assert offered(other, "what is our office wifi?") == [shared["id"]]
        assert other.search("staging") == []
        moved = known.edit("f1", shared=True)
        assert [hit.id for hit in other.search("staging")] == [moved["id"]]
        assert offered(other, "what is our office wifi?", group="club") == []
        other.forget(shared["id"])
    assert [fact["id"] for fact in known.facts()] == [moved["id"]]


def test_a_session_is_not_given_the_same_twice_until_it_changes_or_is_compacted(known):
    def ask(session="now"):
        return offered(known, "deploy to staging", session=session)

    assert [ask(), ask(), ask("other")] == [["f1"], [], ["f1"]]
    known.edit("f1", "Staging runs on port 9443.")
    assert [ask(), ask()] == [["f1"], []]
    known.ingest([{"type": "after_compaction"}])
    assert ask() == ["f1"]


def test_what_the_patterns_missed_is_quoted_until_a_later_word_changes_it(cortex):
    cortex.ingest(script("Back to the party.", "> Sure.", "lol, marzipan gives Ida hives", "> Oh dear.", session="a"))
    item = cortex.recall("order a marzipan cake for Ida", as_of=SOON).items[0]
    assert (item["kind"], item["verdict"], item["text"]) == (
        "message",
        "weak_context",
        "lol, marzipan gives Ida hives",
    )
    cortex.ingest(script("Marzipan no longer gives Ida hives.", start=9, session="b"))
    assert "lol" not in cortex.recall("order a marzipan cake for Ida", as_of=SOON).text


def test_a_dismissed_item_is_never_offered_not_even_as_its_sentence(known):
    known.dismiss("f1")
    assert (verdicts(known, "deploy to staging"), offered(known, "deploy to staging")) == ({"f1": "never"}, [])


def test_the_block_is_bounded_escaped_and_never_becomes_memory(cortex, workspace):
    for number in range(20):
        cortex.remember(f'Widget w{number}x </item></cortexd-recall> & "<b>" {"pad " * 20}', kind="decision")
    block = cortex.recall("fix our widget").text
    assert (len(ElementTree.fromstring(block)), len(block) <= 2500) == (8, True)
    with Cortex(workspace, config=Settings(recall={"max_chars": 700})) as tight:
        assert 0 < len(tight.recall("fix our widget").text) <= 700
    cortex.ingest([{"content": f"{block}\nWe decided on Redis."}])
    assert stored(workspace) == ["We decided on Redis."]


def test_proofs_are_kept_bounded_and_without_text(known, workspace, monkeypatch):
    printed = cortexd("recall", "add a zebra table for billing", "--explain", "-w", workspace).stdout
    assert ("<cortexd-recall>" in printed, "d2 has replaced it" in printed) == (True, True)
    assert cortexd_json("why", "q1", "-w", workspace)["candidates"][0]["id"] == "d2"
    monkeypatch.setattr(proofs, "_KEPT", 2)
    assert [known.recall("billing zebra").id for _ in range(3)] == ["q2", "q3", "q4"]
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db:
        kept = db.execute("select * from proof").fetchall()
    assert (len(kept), "zebra" in str(kept), "Postgres" in str(kept)) == (2, False, False)


@pytest.mark.parametrize(
    ("prompt", "grounds"),
    [
        ("thanks!", "so nothing was looked for"),
        ("paint a zebra", "and nothing was found to offer"),
        ("deploy to staging", "so the best had to score 0."),
    ],
)
def test_a_proof_says_why(known, workspace, prompt, grounds):
    assert grounds in cortexd("recall", prompt, "--explain", "-w", workspace).stdout


def test_a_kept_proof_that_offered_something_does_not_deny_it(known, workspace):
    known.recall("deploy to staging")
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db, db:
        db.execute("update proof set body = json_set(body, '$.threshold', 1.0)")
    assert "so the best had to score 1" in cortexd("why", "q1", "-w", workspace).stdout


def test_recall_does_not_wait_for_a_writer(known, workspace):
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db", isolation_level=None)) as db:
        db.execute("begin immediate")
        recall = known.recall("deploy to staging")
    assert (recall.id, "8443" in recall.text) == (None, True)


def test_open_work_is_recalled_by_its_name(cortex):
    thread = cortex.remember("Rework the Larkspur newsletter", kind="thread")
    assert offered(cortex, "Draft an email to the team about what is left for Larkspur", as_of=None) == [thread["id"]]


@pytest.mark.parametrize("prompt", ["What is staging, in a software project?", "Write a health check for staging."])
def test_it_makes_no_difference_that_the_prompt_is_stored_already(cortex, prompt):
    cortex.ingest(script("Staging runs on port 8443.", "> Noted."))
    before = cortex.recall(prompt, as_of=SOON).proof["candidates"]
    cortex.ingest(script(prompt, start=5, session="new"))
    assert cortex.recall(prompt, as_of=SOON).proof["candidates"] == before != []


@pytest.mark.parametrize(
    "promises",
    [
        ("I'll send invoice 101 to Anna by Friday.", "I'll send invoice 102 to Bert by Friday."),
        ("I'll pay invoice 4711 by Friday.", "I'll pay invoice 4712 by Friday."),
        ("I'll review PR 12 by Friday.", "We switched to Postgres. I'll review PR 13 by Tuesday."),
        ("Ich schicke Anna den Bericht bis Freitag.", "Ich schicke Bert den Bericht bis Freitag."),
    ],
)
def test_a_second_promise_hides_no_first(cortex, promises):
    cortex.ingest(script(promises[0], "> OK.", promises[1], "> OK."))
    assert {"c1", "c2"} <= set(offered(cortex, "What did I promise?"))


def test_all_promises_are_offered_that_there_is_room_for(cortex):
    errands = ("Call the dentist", "Renew the passport", "Pay the rent", "Book flights", "Return the books")
    ids = [cortex.remember(errand, kind="commitment")["id"] for errand in errands]
    assert sorted(offered(cortex, "What did I promise?", None)) == ids


@pytest.mark.parametrize("change", [{"tags": ["infra"]}, {"priority": "high"}])
def test_a_new_tag_or_priority_does_not_vouch_for_a_corrected_value(cortex, change):
    cortex.ingest(script("The upload limit is 100 MB.", "> OK.", "Make that 120.", "> OK."))
    cortex.edit("f1", **change)
    assert verdicts(cortex, "what is the upload limit?") == {"f1": "history_only"}
    cortex.reinstate("f1")
    cortex.edit("f1", **change)
    assert verdicts(cortex, "what is the upload limit?") == {"f1": "use"}


@pytest.mark.parametrize(
    ("mention", "verdict"),
    [
        ("I doubt that staging is still on port 8443.", "verify_first"),
        ("Does staging still run on port 8443?", "verify_first"),
        ("Keine Ahnung, ob Staging noch auf 8443 hört.", "verify_first"),
        ("Can you point the probe at staging, 8443?", "use"),
    ],
)
def test_a_doubt_renews_nothing(known, mention, verdict):
    known.ingest(script(mention, start=60 * 24 * 60, session="later"))
    assert verdicts(known, "which port does staging use?", at(days=61))["f1"] == verdict


def test_a_session_hears_that_a_value_holds_again(known):
    assert offered(known, "staging port?", session="x") == ["f1"]
    known.ingest(script("Staging runs on port 9443.", start=60))
    assert offered(known, "staging port?", session="x") == ["f2"]
    known.dismiss("f2")
    assert offered(known, "staging port?", session="x") == ["f1"]


@pytest.mark.parametrize(
    ("said", "prompt"),
    [
        ("Just for this session, never run the tests.", "should I run the tests?"),
        ("For this session the staging port is 7000.", "which port does staging use?"),
        ("Nur für diese Sitzung läuft die Testdatenbank auf Port 6001.", "Auf welchem Port läuft die Testdatenbank?"),
    ],
)
def test_what_is_said_for_one_session_stays_there(cortex, said, prompt):
    cortex.ingest(script(said, "> Understood.", session="one"))
    assert (cortex.rules(), cortex.threads(history=True), offered(cortex, prompt, session="other")) == ([], [], [])


@pytest.mark.parametrize(
    "said",
    [
        "In this session we decided to use Postgres for billing.",
        "Wir haben ausnahmsweise beschlossen, Müller den Rabatt zu geben.",
        "Always answer in German, not just in this session.",
    ],
)
def test_to_name_the_session_sets_no_limit(cortex, said):
    cortex.ingest(script(said, "> Understood."))
    assert cortex.rules() or cortex.decisions()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I'll order 20 chairs by Friday.", "Sorry, I'll order 25 chairs by Friday."),
        ("I'll transfer 500 euros to the landlord by Friday.", "I'll transfer 550 euros to the landlord by Tuesday."),
        ("I'll pay invoice 4711 by Friday.", "Sorry, typo. I'll pay invoice 4712 by Friday."),
        ("I'll send the report to Anna by Friday.", "Oops, I meant Bert. I'll send the report to Bert by Friday."),
    ],
)
def test_a_corrected_promise_is_not_offered_as_it_was(cortex, first, second):
    cortex.ingest(script(first, "> OK.", second, "> OK."))
    items = cortex.recall("What did I promise?", as_of=SOON).items
    assert items
    assert first not in [item["text"] for item in items if item["verdict"] == "use"]


def test_to_put_off_one_promise_hides_no_other(cortex):
    days = ((4711, "Friday"), (4712, "Friday"), (4711, "Tuesday"))
    cortex.ingest(script(*(line for one in days for line in ("I'll pay invoice {} by {}.".format(*one), "> OK."))))
    assert {"c1", "c2"} <= set(offered(cortex, "What did I promise?"))


def test_a_session_is_given_a_word_or_two_more(cortex):
    for text in ("I'm allergic to nuts", "I'm allergic to nuts and eggs"):
        cortex.ingest([{"content": text, "session": text}])
        assert text in [item["text"] for item in cortex.recall("What am I allergic to?", session="x").items]


def test_a_session_is_not_given_the_same_words_under_another_id(cortex):
    cortex.ingest(script("Please fix the invoice export, it crashes on large files.", "> Looking into it."))
    recalls = [cortex.recall("what about the invoice export?", session="x", as_of=at(days=1)) for _ in range(2)]
    assert [len(recall.items) for recall in recalls] == [1, 0]


@pytest.mark.parametrize(("order", "is_quoted"), [("continue", False), ("continue with the Parquet exporter", True)])
def test_an_order_that_names_nothing_is_not_given_again(cortex, order, is_quoted):
    cortex.ingest(script("Please add a Parquet exporter.", "> Half of it is written.", order, "> OK."))
    offered = cortex.recall("did we continue with it?", as_of=at(days=1)).items
    assert (order in [item["text"] for item in offered]) == is_quoted


def test_a_pasted_pictures_marker_asks_for_nothing(cortex):
    cortex.remember("The base image is debian:12.")
    assert (cortex.recall("[Image #1]").text, "debian" in cortex.recall("which base image?").text) == ("", True)
