"""Facts from conversation, and what is read from the agent's notes."""

import pytest

from cortexd import Cortex
from cortexd.settings import Settings
from tests.processes import eventually
from tests.talk import script, text_of


def whats(entries):
    return [entry["what"] for entry in entries]


def test_a_fact_has_a_subject_tags_a_scope_and_a_confidence(cortex):
    cortex.ingest(
        script("Staging runs on port 8443.", cwd="/srv/api") + script("Die Verträge liegen im Tresor.", start=1)
    )
    found = [(fact["subject"], fact["tags"], fact["scope"], fact["confidence"]) for fact in cortex.facts()]
    assert found == [("Staging", ["place"], "project", 0.8), ("Verträge", ["place"], "agent", 0.6)]


@pytest.mark.parametrize(
    "line",
    [
        "Is staging on port 8443?",
        "If staging runs on port 80 we have a problem.",
        "> Staging runs on port 8443.",
        "The queue is at 4000 right now.",
        "```\nstaging runs on port 8443\n```",
    ],
)
def test_no_fact(cortex, line):
    cortex.ingest(script(line))
    assert cortex.facts() == []


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        ("Staging runs on port 8443.", "Staging runs on port 9443.", [1]),
        ("The staging API listens on 8443.", "Staging API is on 9443 now.", [1]),
        ("Our plumber is Gareth.", "Our plumber is Priti.", [1]),
        ("Das NAS hat die 192.168.1.5", "Das NAS ist jetzt 192.168.7.2", [1]),
        ("Staging runs on port 8443.", "As you know, staging runs on port 8443.", [0]),
        ("Staging runs on port 8443.", "Production runs on port 9443.", [0, 1]),
        ("Staging runs on port 8443.", "Staging runs on Debian 12 now.", [0, 1]),
        ("The mail server runs on port 2525.", "The mock server runs on port 4010 now.", [0, 1]),
        ("Noah is allergic to cashews.", "Noah is allergic to milk now.", [0, 1]),
    ],
)
def test_a_new_value_replaces_the_old(cortex, first, second, standing):
    cortex.ingest(script(first, session="a") + script(second, start=5, session="b"))
    assert whats(cortex.facts()) == [(first, second)[number] for number in standing]


DAILY = """# 2026-03-01

Spent the morning on nothing much.
- 09:30 The NAS is at 10.0.0.2
- [ ] The printer is at 10.0.0.3

## Decisions
- Invoices go out as PDF,
  never on paper

## Lessons learned
1. **Cron** has no PATH

## Open questions
- The router is at 10.0.0.1

<!-- cortexd:begin -->
We decided on Redis.
<!-- cortexd:end -->
```
We decided on Caddy.
```
"""


@pytest.fixture
def daily(workspace):
    (workspace / "memory").mkdir(parents=True)
    (workspace / "memory" / "2026-03-01.md").write_text(DAILY)
    return workspace / "memory" / "2026-03-01.md"


def test_notes_give_facts_decisions_and_lessons(daily, cortex, workspace):
    (workspace / "MEMORY.md").write_text(
        "# Mara\n\n- Likes \x1b[1mshort answers, token=abcd1234efgh5678\n", encoding="utf-16"
    )
    cortex.ingest(script("Hello."))
    for _ in range(2):
        assert whats(cortex.facts()) == ["The NAS is at 10.0.0.2", "Likes short answers, token=[redacted]"]
        assert [(d["what"], d["who"], d["date"]) for d in cortex.decisions()] == [
            ("Invoices go out as PDF, never on paper", "assistant", "2026-03-01")
        ]
        assert [(rule["what"], rule["kind"]) for rule in cortex.rules()] == [("Cron has no PATH", "lesson")]
        cortex.rebuild()
    assert cortex.why("f1")["sources"][0]["file"] == "memory/2026-03-01.md"
    assert cortex.recall("ping our NAS", as_of="2026-03-03").items[0]["verdict"] == "weak_context"


def test_nested_lists_short_entries_and_tables(cortex, workspace):
    workspace.mkdir()
    lists = "_Last updated: 2026-03-01_\n- **Allergies:**\n  - shellfish\n  - penicillin\n## Pets\n- Rex\n"
    (workspace / "MEMORY.md").write_text(
        lists + "## Hosts\n| Host | Address |\n|---|---|\n| pve-01 at home | 10.0.0.5 |\n"
    )
    assert sorted(whats(cortex.facts())) == [
        "Allergies: penicillin",
        "Allergies: shellfish",
        "Pets: Rex",
        "pve-01 at home, 10.0.0.5",
    ]


def test_notes_can_be_turned_off(daily, workspace):
    with Cortex(workspace, config=Settings(notes={"enabled": False})) as cortex:
        cortex.ingest(script("Hello."))
        assert cortex.facts() == []


def test_a_note_never_outranks_a_person(cortex, workspace):
    cortex.ingest(script("Staging runs on port 8443.", "We use MySQL for billing.", "Billing moves to Postgres."))
    (workspace / "MEMORY.md").write_text(
        "- Staging runs on port 9443.\n- We use MySQL for billing.\n- Decision: Use SQLite for billing\n"
    )
    assert whats(cortex.facts()) == ["Staging runs on port 8443.", "Staging runs on port 9443."]
    assert "Billing moves to Postgres." in whats(cortex.decisions())
    assert "MySQL" not in str(cortex.decisions())
    assert cortex.why("f2")["links"][0]["type"] == "contradicts"
    cortex.ingest([{"content": "Staging runs on port 7443."}])
    assert whats(cortex.facts()) == ["Staging runs on port 7443."]


def test_deleting_a_line_retires_its_item_and_moving_it_does_not(daily, cortex, workspace):
    def ids():
        return [fact["id"] for fact in cortex.facts()]

    cortex.ingest(script("Hello."))
    (workspace / "memory" / "archive").mkdir()
    daily = daily.rename(workspace / "memory" / "archive" / daily.name)
    assert ids() == ["f1"]
    daily.write_text(DAILY.replace("- 09:30 The NAS is at 10.0.0.2\n", ""))
    assert ids() == []
    (workspace / "MEMORY.md").write_text("* The **NAS** is at 10.0.0.2.\n")
    assert ids() == ["f1"]
    cortex.ingest([{"content": "The NAS is at 10.0.0.2"}])
    (workspace / "MEMORY.md").unlink()
    daily.unlink()
    for _ in range(2):
        assert (ids(), cortex.decisions(), cortex.rules()) == (["f1"], [], [])
        cortex.rebuild()


def test_the_daemon_follows_the_notes(daemons, workspace):
    daemons.start()
    (workspace / "MEMORY.md").write_text("## Lessons\n- Cron has no PATH\n")
    eventually(lambda: "Cron has no PATH" in text_of(workspace / "BOOTSTRAP.md"))
    (workspace / "MEMORY.md").write_text("## Lessons\n")
    eventually(lambda: "Cron has no PATH" in text_of(workspace / "BOOTSTRAP.md"), False)


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ("The default branch is develop.", "default branch"),
        ("The S3 bucket for uploads is acme-uploads-prod.", "S3 bucket for uploads"),
        ("The docs are at https://docs.acme.dev/v2/index.html?lang=en.", "docs"),
        ("Logs go to /var/log/acme/app.log.", "Logs"),
        ("We're on Node 22.", "Node"),
        ("Tests are run with make check.", "Tests"),
        ("Wir nutzen Python 3.12.", "Python"),
        ("Der Dev-Server hört auf localhost:5173.", "Dev-Server"),
        ("Auf dem Server läuft Debian 12.", "Server"),
    ],
)
def test_what_developers_say_of_their_setup_is_a_fact(cortex, line, subject):
    cortex.ingest(script(line, "> Understood."))
    assert [(fact["what"], fact["subject"]) for fact in cortex.facts()] == [(line, subject)]


def write_note(cortex, workspace, name, text):
    (workspace / name).parent.mkdir(parents=True, exist_ok=True)
    (workspace / name).write_text(text)
    return sorted(whats(cortex.facts()))


def test_a_heading_says_whose_fact_a_line_is(cortex, workspace):
    cortex.ingest(script("hi"))
    note = "# Memory\n## Atlas\n- The API runs on port 3000\n## Borealis\n- The API runs on port 4000\n"
    assert len(write_note(cortex, workspace, "MEMORY.md", note)) == 2
    first = cortex.recall("Which port does the Atlas API run on?").text.splitlines()[2]
    assert ('about="Atlas"' in first, "3000" in first) == (True, True)
    cortex.remember("The Borealis API runs on port 4001")
    assert sorted(whats(cortex.facts())) == ["The API runs on port 3000", "The Borealis API runs on port 4001"]


@pytest.mark.parametrize("words", ["{} reports to {}.", "Replication goes from {} to {}."])
def test_a_line_that_is_turned_round_says_what_it_says_now(cortex, workspace, words):
    cortex.ingest(script("hi"))
    write_note(cortex, workspace, "MEMORY.md", words.format("Mara", "Jonas"))
    assert write_note(cortex, workspace, "MEMORY.md", new := words.format("Jonas", "Mara") + "\n") == [new.strip()]


def test_a_deleted_line_replaces_nothing_until_it_is_back(cortex, workspace):
    cortex.ingest(script("hi"))
    ports = [f"Staging runs on port {port}." for port in (8443, 9000, 9001)]
    for day, port in enumerate(ports, 1):
        assert write_note(cortex, workspace, f"memory/2026-03-0{day}.md", port) == [port]
    assert write_note(cortex, workspace, "memory/2026-03-02.md", "") == ports[2:]
    assert write_note(cortex, workspace, "memory/2026-03-03.md", "") == ports[:1]
    assert write_note(cortex, workspace, "memory/2026-03-03.md", ports[2]) == ports[2:]


@pytest.mark.parametrize(
    ("name", "section"),
    [
        ("memory/2026-03-02.md", "- Staging runs on port {}\n"),
        ("MEMORY.md", "### Database\n- Port: {}\n"),
        ("MEMORY.md", "- Staging\n  - Port: {}\n"),
    ],
)
def test_one_projects_notes_replace_nothing_of_anothers(cortex, workspace, name, section):
    cortex.ingest(script("hi"))
    note = f"## Atlas\n{section.format(5432)}## Borealis\n{section.format(3306)}"
    write_note(cortex, workspace, name, note)
    owners = {
        fact["subject"].partition(":")[0]: fact["what"][-4:] for fact in cortex.facts() if fact["what"][-1].isdigit()
    }
    assert owners == {"Atlas": "5432", "Borealis": "3306"}


def test_two_projects_decisions_are_told_apart_by_name(cortex, workspace):
    cortex.ingest(script("hi"))
    section = "## {}\n### Decisions\n- Use {} for the cache\n"
    note = "# Memory\n" + section.format("Atlas", "Redis") + section.format("Borealis", "Valkey")
    write_note(cortex, workspace, "MEMORY.md", note)
    assert sorted(whats(cortex.decisions())) == ["Atlas: Use Redis for the cache", "Borealis: Use Valkey for the cache"]


@pytest.mark.parametrize(
    ("note", "facts"),
    [
        ("## Never do\n- Push to main directly", ["Never do: Push to main directly"]),
        ("## Never do\n- Never push to main directly", ["Never push to main directly"]),
        ("| Project | Staging | Prod |\n|---|---|---|\n| Atlas | 8443 | 443 |", ["Atlas, Staging: 8443, Prod: 443"]),
    ],
)
def test_a_line_keeps_the_meaning_that_its_heading_gives_it(cortex, workspace, note, facts):
    assert write_note(cortex, workspace, "MEMORY.md", note) == facts


def test_a_nested_entry_is_about_the_one_above_it(cortex, workspace):
    write_note(
        cortex, workspace, "MEMORY.md", "## Familie\n- Lena\n  - isst kein Fleisch\n- Max\n  - isst keinen Fisch"
    )
    assert 'about="Familie, Max">isst keinen Fisch' in cortex.recall("Was isst unser Max nicht?").text


def test_a_heading_keeps_no_new_value_from_replacing_an_edited_fact(cortex, workspace):
    write_note(cortex, workspace, "MEMORY.md", "# Home Lab\n- Staging runs on port 8443")
    cortex.edit("f1", priority="high")
    cortex.remember("Staging runs on port 9443.")
    assert whats(cortex.facts()) == ["Staging runs on port 9443."]


def test_what_was_being_done_is_no_owner(cortex, workspace):
    write_note(cortex, workspace, "memory/2026-03-01.md", "# Deploy work\n- Staging runs on port 8443")
    note = "# Afternoon debugging\n- Staging runs on port 9443"
    assert write_note(cortex, workspace, "memory/2026-03-02.md", note) == ["Staging runs on port 9443"]
