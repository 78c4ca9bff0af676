"""A decision, a rule or a fact can be changed, repeated and corrected, however much has been noted since."""

import sqlite3
from contextlib import closing
from itertools import islice, product

import pytest

from cortexd import Cortex
from cortexd.memory import notes
from cortexd.settings import Settings
from tests.talk import at, in_gateway, script, write

DAY = 24 * 60
PORT, NEW_PORT = "Staging runs on port 8443.", "Staging runs on port 9443."
NAMES = ["".join(parts) for parts in product(*[["ba", "de", "ki", "lo", "mu", "ra", "so", "tu", "vi", "zo"]] * 3, "x")]


@pytest.fixture
def small_reach(monkeypatch):
    monkeypatch.setattr(notes, "WITHIN_REACH", 3)


def say(cortex, text, day, **shared):
    cortex.ingest(script(text, "> Noted.", start=day * DAY, session=f"day {day}", **shared))


def let_time_pass(cortex, count=4):
    """So many of each kind are noted on the second day."""
    forms = "The {} server runs on port 1024.", "We decided to use {0} for {0}el.", "From now on, always use {0}ol."
    said = (form.format(name) for form in forms for name in islice(NAMES, count))
    cortex.ingest(script(text, start=2 * DAY + n, session=f"filler {n}")[0] for n, text in enumerate(said))


def in_force(cortex):
    texts = (one["what"] for one in (*cortex.facts(), *cortex.rules(), *cortex.decisions()))
    return sorted(text for text in texts if not any(name in text for name in NAMES))


def terms_listed(workspace, table="older_term"):
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db:
        return db.execute(f"select * from {table}").fetchall()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PORT, NEW_PORT),
        (PORT, PORT),
        ("We use MySQL for billing.", "Billing moves to Postgres."),
        ("Always squash commits before merging.", "Never squash commits before merging."),
        ("From now on the deploy host is alpha.example.org.", "The deploy host is beta.example.org."),
        ("Die Miete beträgt 900 Euro.", "Die Miete beträgt jetzt 950 Euro."),
    ],
)
def test_the_newer_word_holds(small_reach, cortex, workspace, old, new):
    say(cortex, old, 1)
    noted = {one["id"] for one in (*cortex.facts(), *cortex.rules(), *cortex.decisions())}
    let_time_pass(cortex)
    assert noted & {item_id for *_, item_id in terms_listed(workspace)} == noted != set()
    say(cortex, new, 90)
    for _ in range(2):
        assert in_force(cortex) == [new]
        cortex.rebuild()


def test_a_twin_of_another_kind_falls_with_it(small_reach, cortex):
    say(cortex, "Die Müllabfuhr kommt ab jetzt jeden Donnerstag.", 1)
    assert len(in_force(cortex)) == 2
    let_time_pass(cortex)
    say(cortex, new := "Die Müllabfuhr kommt jeden Freitag.", 90)
    assert in_force(cortex) == [new]


def test_remember_replaces_what_is_old(small_reach, cortex):
    say(cortex, PORT, 1)
    let_time_pass(cortex)
    cortex.remember(NEW_PORT)
    assert in_force(cortex) == [NEW_PORT]
    assert "8443" not in cortex.recall("Which port does staging run on?").text


def test_a_note_does_not_revive_what_was_dismissed_long_ago(small_reach, cortex, workspace):
    say(cortex, PORT, 1)
    cortex.dismiss("f1")
    let_time_pass(cortex)
    write(workspace / "MEMORY.md", f"- {PORT}\n")
    assert in_force(cortex) == []


def test_a_group_changes_nothing_that_was_said_in_private(small_reach, cortex):
    say(cortex, PORT, 1)
    let_time_pass(cortex)
    cortex.ingest(in_gateway("agent:main:telegram:group:7", script(NEW_PORT, start=90 * DAY)))
    assert in_force(cortex) == [PORT, NEW_PORT]


def test_it_holds_across_retention_and_forget_leaves_no_term(small_reach, workspace):
    with Cortex(workspace, config=Settings(retention={"days": 30})) as cortex:
        say(cortex, PORT, 1)
        say(cortex, "The quokka runs on port 7001.", 1)
        let_time_pass(cortex)
        for table in ("older_term", "checkpoint_older_term"):
            assert "quokka" in [term for _, term, *_ in terms_listed(workspace, table)]
        cortex.forget(search="quokka")
        assert b"quokka" not in b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
        say(cortex, NEW_PORT, 90)
        for _ in range(2):
            assert in_force(cortex) == [NEW_PORT]
            cortex.rebuild()


def test_a_store_of_format_5_gets_the_terms_that_it_would_have_listed(workspace):
    with Cortex(workspace) as cortex:
        say(cortex, PORT, 1)
        let_time_pass(cortex, notes.WITHIN_REACH + 5)
    listed = terms_listed(workspace)
    assert {kind for kind, *_ in listed} == {"decision", "rule", "fact"}
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db")) as db:
        db.executescript("drop table older_term; drop table checkpoint_older_term; drop index journal_edits_at;")
        db.execute("pragma user_version = 5")
    with Cortex(workspace) as cortex:
        assert "8443" in cortex.recall("Which port does staging run on?", as_of=at(days=5)).text
        assert terms_listed(workspace) == listed
        say(cortex, NEW_PORT, 90)
        assert in_force(cortex) == [NEW_PORT]
