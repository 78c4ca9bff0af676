"""The agent's notes as they are edited, and in the Markdown that agents write."""

import pytest

from cortexd import Cortex
from tests.keeping.test_forgetting import traces
from tests.memory.test_facts import whats, write_note
from tests.talk import script, write


@pytest.fixture(autouse=True)
def a_store(cortex):
    cortex.ingest(script("hi"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("The deploy script lives in /opt/tools/deploy.sh", "The deploy script lives in /srv/bin/deploy.sh"),
        ("Production SSH access: Anna, Tom, Jörg", "Production SSH access: Anna, Tom"),
        ("Anna leads the billing team in Berlin with Tom", "Anna leads the billing team in Munich with Paul"),
        ("Node version must be >= 20", "Node version must be < 20"),
        ("Backups enabled on pve-01: ✅", "Backups enabled on pve-01: ❌"),
        ("Die Truhe steht auf 18 Grad", "Die Truhe steht auf -18 Grad"),
        ("The office clock is UTC+2", "The office clock is UTC-2"),
        ("The hosting budget is $500", "The hosting budget is €500"),
        ("Atlas is written in C++", "Atlas is written in C#"),
    ],
)
def test_an_edited_line_says_what_it_says_now(cortex, workspace, before, after):
    for line in (before, after, before, after):
        assert write_note(cortex, workspace, "MEMORY.md", f"- {line}\n" + "\n" * (line == after)) == [line]
    cortex.rebuild()
    assert whats(cortex.facts()) == [after]


def test_other_markup_makes_no_other_item(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "- Node must be >= 20 - always\n")
    write_note(cortex, workspace, "MEMORY.md", "1. **Node** must be `>= 20` → always ✅\n")
    assert [fact["id"] for fact in cortex.facts()] == ["f1"]


@pytest.mark.parametrize("item", ["f1", "f2"])
def test_a_forgotten_line_stays_forgotten_in_either_spelling(cortex, workspace, item):
    write_note(cortex, workspace, "MEMORY.md", "- The overdraft limit is $500\n")
    write_note(cortex, workspace, "MEMORY.md", note := "- The overdraft limit is €500\n\n")
    cortex.forget(item)
    assert write_note(cortex, workspace, "MEMORY.md", f"# Money\n{note}") == []


def test_one_persons_line_is_not_taken_for_anothers(cortex, workspace):
    anna, tom = "## Anna\n- Is allergic to peanuts and shellfish\n", "## Tom\n- Is allergic to peanuts.\n"
    assert len(write_note(cortex, workspace, "MEMORY.md", anna + tom)) == 2
    write_note(cortex, workspace, "MEMORY.md", tom)
    assert [fact["subject"].partition(":")[0] for fact in cortex.facts()] == ["Tom"]


@pytest.mark.parametrize("one_by_one", [True, False])
def test_a_later_day_can_return_to_an_earlier_value(cortex, workspace, one_by_one):
    (workspace / "memory").mkdir(exist_ok=True)
    for day, port in ((1, 8443), (2, 9443), (3, 8443)):
        (workspace / "memory" / f"2026-03-0{day}.md").write_text(f"- Staging runs on port {port}\n")
        if one_by_one:
            assert whats(cortex.facts()) == [f"Staging runs on port {port}"]
    for _ in range(2):
        assert whats(cortex.facts()) == ["Staging runs on port 8443"]
        cortex.rebuild()


def test_a_later_day_can_return_to_a_decision_in_other_words(cortex, workspace):
    for day, line in enumerate(("use Postgres for billing", "use MySQL for billing", "billing goes back to Postgres")):
        write_note(cortex, workspace, f"memory/2026-03-0{day + 1}.md", f"- Decision: {line}\n")
    assert whats(cortex.decisions()) == ["Decision: use Postgres for billing"]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("memory/archive/2026-03-01.md", "Staging runs on port 8443"),
        ("memory/archive/2026-03-02.md", "Staging runs on port 8443"),
        ("memory/2026-03-03.md", "Staging runs on port 8443\n- Staging runs on port 9443"),
        ("memory/2026-03-03.md", "\n## Outdated\n- Staging runs on port 8443"),
        ("MEMORY.md", "Staging runs on port 8443"),
        ("memory/2026-03-03.md", "Staging was on port 8443 before"),
    ],
)
def test_a_copy_or_a_look_back_returns_to_nothing(cortex, workspace, name, line):
    write_note(cortex, workspace, "memory/2026-03-01.md", "- Staging runs on port 8443\n")
    write_note(cortex, workspace, "memory/2026-03-02.md", "- Staging runs on port 9443\n")
    assert write_note(cortex, workspace, name, f"- {line}\n") == ["Staging runs on port 9443"]


def test_a_later_day_takes_nothing_back_from_a_person(cortex, workspace):
    write_note(cortex, workspace, "memory/2026-03-01.md", "- Staging runs on port 8443\n")
    cortex.ingest(script("Staging runs on port 9443.", start=5))
    assert write_note(cortex, workspace, "memory/2026-03-05.md", "- Staging runs on port 8443\n") == [
        "Staging runs on port 9443."
    ]


@pytest.mark.parametrize(
    ("note", "facts"),
    [
        ("- Wrap code in ``` for Discord\n- Atlas uses Rust\n", ["Atlas uses Rust", "Wrap code in ``` for Discord"]),
        ("- ```sh\n  rm -r build cache\n  ```\n- Atlas uses Rust\n", ["Atlas uses Rust"]),
        ("1. ```sh\n   tar cf `date +%F` .\n   ```\n- Atlas uses Rust\n", ["Atlas uses Rust"]),
        ("- ~~Staging runs on the old box~~ (removed in March, no longer exists at all)\n", []),
        ("| ~~pve-01~~ | database server |\n", []),
        ("Mara hates green olives\n---\n", ["Mara hates green olives"]),
        ("```\nrm -r build cache\n```\n- Atlas uses Rust\n", ["Atlas uses Rust"]),
        ("- ~~Anna~~ Tom owns the billing service\n", ["Tom owns the billing service"]),
        ("- Staging runs on port ~~8443~~ 9443\n", ["Staging runs on port 9443"]),
        ("- ~~Anna owns the billing service~~ until spring\n", []),
        ("***Important***: the NAS is at 10.0.0.9\n\n***\n", ["Important: the NAS is at 10.0.0.9"]),
        ("## Lessons\n\nProjects\n--------\n- Atlas is written in Rust\n", ["Atlas is written in Rust"]),
        ("The NAS is at 10.0.0.9.\n---\n", ["The NAS is at 10.0.0.9."]),
        ("| Service | Password |\n|---|---|\n| grafana | Zx9qLm22pp |\n", ["grafana, [redacted]"]),
    ],
)
def test_markdown(cortex, workspace, note, facts):
    assert write_note(cortex, workspace, "MEMORY.md", note) == facts


def test_a_short_lesson_is_one(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "## Lessons learned\n- Always use pnpm.\n- (nothing yet)\n")
    assert whats(cortex.rules()) == ["Always use pnpm."]


@pytest.mark.parametrize("action", ["forget", "dismiss"])
def test_a_row_that_was_stored_before_tables_were_redacted_does_not_come_back(cortex, workspace, monkeypatch, action):
    table = "| Service | User | Password |\n|---|---|---|\n| Fertility clinic | jbrandt | Pq81zzTr45a |\n"
    with monkeypatch.context() as earlier:
        earlier.setattr("cortexd.formats.notes.in_tables", str)
        assert "Pq81zzTr45a" in write_note(cortex, workspace, "MEMORY.md", table)[0]
    getattr(cortex, action)("f1")
    assert write_note(cortex, workspace, "MEMORY.md", f"{table}\n") == []


def test_a_word_that_is_struck_out_later_goes(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "- SSH access: Anna Tom Jörg\n")
    assert write_note(cortex, workspace, "MEMORY.md", "- SSH access: Anna ~~Tom~~ Jörg\n") == ["SSH access: Anna Jörg"]


def test_an_archived_note_brings_no_forgotten_heading_back(cortex, workspace):
    note = "## Zolpiquaxine\n- The clinic portal runs on port 8443\n"
    write_note(cortex, workspace, "memory/2026-03-01.md", note)
    cortex.forget(search="Zolpiquaxine")
    write_note(cortex, workspace, "memory/archive/2026-03-01.md", note)
    assert traces(workspace / ".cortexd") == []


@pytest.mark.parametrize("heading", ["Decisions", "Lessons learned", "Key facts"])
@pytest.mark.parametrize("line", ["None", "_None so far._", "TBD", "Nothing to report", "No new decisions today"])
def test_a_section_that_is_left_empty_makes_no_item(cortex, workspace, heading, line):
    write_note(cortex, workspace, "memory/2026-03-02.md", f"## {heading}\n- {line}\n\n## Log\n- {heading}: {line}\n")
    write_note(cortex, workspace, "MEMORY.md", "- Allergies: none\n")
    assert (whats(cortex.facts()), cortex.decisions(), cortex.rules()) == (["Allergies: none"], [], [])


def test_a_new_heading_brings_back_nothing_that_was_replaced_or_edited(cortex, workspace):
    lines = "- Staging runs on port 8443.\n- The NAS is at 10.0.0.2.\n- The wiki runs on port 8090.\n"
    write_note(cortex, workspace, "MEMORY.md", f"## Atlas\n{lines}")
    cortex.remember("Staging now runs on port 9443.")
    cortex.edit("f2", "The NAS is at 10.0.0.3.")
    before = sorted(whats(cortex.facts()))
    assert len(before) == 3
    assert write_note(cortex, workspace, "MEMORY.md", f"## Borealis\n{lines}") == before
    (workspace / "MEMORY.md").rename(workspace / "memory" / "archived.md")
    assert sorted(whats(cortex.facts())) == before


def test_a_line_that_is_put_back_after_its_heir_has_gone_is_in_force(cortex, workspace):
    def note(day, port):
        return write_note(
            cortex, workspace, f"memory/2026-03-0{day}.md", f"- Staging runs on port {port}.\n" * bool(port)
        )

    for day, port in ((1, 8443), (2, 9443), (3, 7443), (2, 0), (3, 0)):
        note(day, port)
    assert note(2, 9443) == ["Staging runs on port 9443."]
    assert note(3, 7443) == ["Staging runs on port 7443."]


def test_a_dismissal_does_not_bring_back_a_line_that_is_gone(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "- Staging runs on port 8443.\n")
    newer = cortex.remember("Staging runs on port 9443.")
    write_note(cortex, workspace, "MEMORY.md", "")
    cortex.dismiss(newer["id"])
    assert cortex.facts() == []
    assert write_note(cortex, workspace, "MEMORY.md", "- Staging runs on port 8443.\n") == [
        "Staging runs on port 8443."
    ]


def test_forget_names_the_file_that_holds_the_line_now(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "- The vault host is yak.example.com.\n")
    (workspace / "MEMORY.md").rename(workspace / "memory" / "infra.md")
    named = [entry for entry in cortex.forget("f1")["out_of_reach"] if entry.startswith("your own")]
    assert named == ["your own memory/infra.md"]


def test_forget_works_where_there_are_only_notes(tmp_path):
    write(tmp_path / "notes" / "MEMORY.md", "- The vault host is yak.example.com.\n")
    with Cortex(tmp_path / "notes") as cortex:
        cortex.forget("f1")
        assert cortex.facts() == []


def test_to_reinstate_undoes_that_dismissal_too(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "- Staging runs on port 8443.\n")
    newer = cortex.remember("Staging runs on port 9443.")
    write_note(cortex, workspace, "MEMORY.md", "")
    cortex.dismiss(newer["id"])
    cortex.reinstate(newer["id"])
    assert write_note(cortex, workspace, "MEMORY.md", "- Staging runs on port 8443.\n") == [newer["text"]]
