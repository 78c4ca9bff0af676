import json

import pytest

from cortexd import Cortex, CortexError
from cortexd.settings import Settings
from tests.processes import cortexd, cortexd_json
from tests.talk import append, script

ENTRY = "type content subject confidence date source"


@pytest.fixture
def known(cortex):
    talk = (
        "Back to the invoice export.",
        "We use MySQL for billing.",
        "Billing moves to Postgres.",
        "We decided to stream.",
    )
    cortex.ingest(
        script(*talk, "From now on use UTC.", "Lesson learned: test the restore.", "I'll send the report by Friday.")
    )
    cortex.remember("The garden hose is green and long")
    cortex.remember("The green garden gate squeaks", tags=["home"])
    return cortex


def graph(workspace):
    return json.loads((workspace / "memory" / "knowledge-graph.json").read_text())


def test_the_graph_links_both_ways(known, workspace):
    assert len(cortexd_json("export", "-w", workspace)["files"]) == 3
    found = graph(workspace)
    nodes, links = (
        {node["id"]: node for node in found["nodes"]},
        {(e["source"], e["target"]): e["type"] for e in found["links"]},
    )
    assert {frozenset(node) for node in nodes.values()} == {
        frozenset(f"{ENTRY} id keywords tags valid_from valid_to links doubted_by".split())
    }
    assert (
        {(b, a) for a, b in links} == links.keys() == {(n["id"], other) for n in nodes.values() for other in n["links"]}
    )
    assert [links[pair] for pair in (("d2", "d1"), ("d1", "d2"), ("d2", "d3"), ("f1", "f2"))] == [
        "supersedes",
        "superseded_by",
        "same_thread",
        "similar",
    ]
    assert (nodes["d1"]["valid_to"], nodes["d2"]["valid_to"]) == (nodes["d2"]["valid_from"], None)
    assert "MySQL" not in (workspace / "memory" / "knowledge-summary.md").read_text()
    with Cortex(workspace, config=Settings(graph={"similarity_threshold": 0.9})) as strict:
        strict.export()
    assert "similar" not in [link["type"] for link in graph(workspace)["links"]]


def test_an_export_is_imported_once_and_adds_nothing_at_home(known, workspace, tmp_path):
    path = known.export()[0]
    entries = [json.loads(line) for line in path.read_text().splitlines()]
    assert {entry["type"] for entry in entries} == {"decision", "preference", "learning", "commitment", "fact"}
    assert [cortexd_json("replay", path, "-w", tmp_path / "new")["messages"] for _ in range(2)] == [len(entries), 0]
    with Cortex(tmp_path / "new") as new:
        new.rebuild()
        again = [json.loads(line) for line in new.export()[0].read_text().splitlines()]
    assert sorted((e["type"], e["content"], e["date"]) for e in again) == sorted(
        (e["type"], e["content"], e["date"]) for e in entries
    )
    assert [(e["who"], e["due"]) for e in again if e["type"] == "commitment"] == [("user", "2026-03-06")]
    cortexd("replay", path, "-w", workspace)
    assert len(known.export()[0].read_text().splitlines()) == len(entries)


def test_another_tools_extract_is_imported_and_never_overwritten(cortex, workspace):
    path = workspace / "memory" / "extracted.jsonl"
    fact = {
        "type": "fact",
        "content": "Ida has password=hunter2hunter2",
        "subject": "Ida",
        "confidence": "85",
        "date": "2025-01-02",
    }
    append(path, fact, {"type": "fact"}, {"type": "learning", "content": "Cron has no PATH", "confidence": None})
    done = cortexd_json("replay", path, "-w", workspace)
    assert (done["messages"], done["rejected"]) == (2, 1)
    [found] = cortex.facts()
    assert (found["what"], found["confidence"], found["created"][:10]) == (
        "Ida has password=[redacted]",
        0.85,
        "2025-01-02",
    )
    with pytest.raises(CortexError, match="left as it is"):
        cortex.export()
    assert "hunter2" in path.read_text()


def test_an_export_keeps_whose_each_entry_is(cortex, workspace, tmp_path):
    def in_force(memory):
        return sorted((entry["what"], entry.get("scope")) for entry in (*memory.facts(), *memory.decisions()))

    for sender in ("anna", "tom"):
        cortex.ingest(script("I am allergic to peanuts.", sender=sender, session=sender))
    for port in (3000, 4000):
        cortex.remember(f"The dev server runs on port {port}", project=tmp_path / str(port))
    section = "## {}\n- Decision: use {} for the database\n- Birthday: {}\n"
    (workspace / "MEMORY.md").write_text(
        section.format("Atlas", "Postgres", "3 March") + section.format("Hermes", "MySQL", "9 July")
    )
    assert len(known := in_force(cortex)) == 8
    cortexd("replay", cortex.export()[0], "-w", tmp_path / "new")
    assert "assistant, Hermes)" in (workspace / "memory" / "knowledge-summary.md").read_text()
    with Cortex(tmp_path / "new") as new:
        assert in_force(new) == known
        assert 'about="Atlas">Birthday: 3 March' in new.recall("when is the birthday of Atlas?").text


def test_an_entrys_subject_tells_it_apart_and_stays_forgotten(cortex, workspace, tmp_path):
    allergies = [{"type": "fact", "content": "Is allergic to peanuts", "subject": name} for name in ("Anna", "Tom")]
    append(tmp_path / "x.jsonl", *allergies, {"type": "decision", "content": "Use Postgres", "subject": "billing"})
    assert [cortexd_json("replay", "x.jsonl", "-w", workspace)["messages"] for _ in range(2)] == [3, 0]
    assert [[hit.id for hit in cortex.search(word)] for word in ("Anna", "Tom", "billing")] == [["f1"], ["f2"], ["d1"]]
    assert json.loads(cortex.export()[0].read_text().splitlines()[-1])["subject"] == "billing"
    cortex.forget(search="Anna")
    assert cortexd_json("replay", "x.jsonl", "-w", workspace)["messages"] == 0
    assert [hit.id for hit in cortex.search("Tom")] == ["f2"]


def test_a_topic_is_no_owner(cortex, workspace, tmp_path):
    entry = {"type": "fact", "content": "Staging runs on port 8080.", "date": "2026-01-02", "project": "atlas"}
    append(tmp_path / "x.jsonl", *(entry | {"subject": topic} for topic in ("Infrastructure", "Servers")))
    cortexd("replay", "x.jsonl", "-w", workspace)
    assert [(fact["what"], fact["scope"]) for fact in cortex.facts()] == [(entry["content"], "agent")]
    cortex.ingest(script(new := "Staging runs on port 9090 now."))
    assert [fact["what"] for fact in cortex.facts()] == [new]


def test_an_entry_with_no_type_is_no_persons_word(cortex, workspace, tmp_path):
    cortex.ingest(script("Staging runs on port 8443."))
    append(tmp_path / "x.jsonl", {"content": "Staging runs on port 7443.", "subject": "staging", "confidence": 0.6})
    cortexd("replay", "x.jsonl", "-w", workspace)
    assert [(cortex.why(name)["status"], cortex.why(name)["authority"]) for name in ("f1", "f2")] == [
        ("open", "person"),
        ("open", "agent"),
    ]


def test_an_export_and_why_name_the_words_that_have_probably_changed_an_item(cortex, workspace):
    cortex.ingest(script("Our plumber is Gareth Pugh.", "> Noted.", "My dentist is Dr. Okafor.", "> Noted."))
    cortex.ingest(script("We switched plumbers, Ada Lind comes instead of Gareth.", start=9000, session="b"))

    def doubts():
        entries = map(json.loads, cortex.export()[0].read_text().splitlines())
        return {entry["content"]: entry["doubted_by"] for entry in entries if entry["doubted_by"]}

    assert doubts() == {"Our plumber is Gareth Pugh.": "m5"}
    assert [node["id"] for node in graph(workspace)["nodes"] if node["doubted_by"]] == ["f1"]
    assert (workspace / "memory" / "knowledge-summary.md").read_text().count("m5 may have changed it") == 1
    assert "may have been changed by: m5" in cortexd("why", "f1", "-w", workspace).stdout
    cortex.edit("f1", "Our plumber is Gareth Pugh again.")
    assert doubts() == {}


def test_an_export_keeps_which_group_said_it(cortex, tmp_path):
    own, theirs = "The deploy host is mine.example.org.", "The deploy host is club.example.org."
    cortex.ingest(script(own) + script(theirs, start=5, session="club", chat="group"))
    extract = cortex.export()[0]
    with Cortex(tmp_path / "new") as new:
        for memory, folder in ((new, "new"), (cortex, "workspace")):
            cortexd("replay", extract, "-w", tmp_path / folder)
            assert sorted(fact["what"] for fact in memory.facts()) == [theirs, own]
            assert [item["text"] for item in memory.recall("What is the deploy host?", group="club").items] == [theirs]


def test_another_tools_group_is_no_chat(cortex, workspace, tmp_path):
    append(tmp_path / "x.jsonl", {"type": "fact", "content": "Staging runs on port 8080.", "group": "ops"})
    cortexd("replay", tmp_path / "x.jsonl", "-w", workspace)
    assert cortex.recall("Which port does staging use?", group="ops").items == []


def test_an_import_keeps_the_fuller_of_two_entries(cortex, tmp_path):
    texts = ["Anna is allergic to peanuts", "Anna is allergic to peanuts and shellfish"]
    for text in texts:
        cortex.remember(text)
    with Cortex(tmp_path / "other") as other:
        other.ingest(map(json.loads, cortex.export()[0].read_text().splitlines()))
        assert [fact["what"] for fact in other.facts()] == texts
