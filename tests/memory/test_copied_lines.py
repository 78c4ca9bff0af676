"""Lines of a daily note that are copied to MEMORY.md."""

import pytest

from tests.keeping.test_forgetting import traces
from tests.memory.test_facts import whats, write_note
from tests.talk import script

PLAIN, DAILY = "Quarterly invoices go to Brigitte first", "memory/2026-03-01.md"


@pytest.fixture(autouse=True)
def a_store(cortex):
    cortex.ingest(script("hi"))
    yield
    facts = cortex.facts(history=True)
    cortex.rebuild()
    assert cortex.facts(history=True) == facts


@pytest.mark.parametrize("at_once", [True, False])
def test_a_daily_line_becomes_a_fact_when_it_is_copied(cortex, workspace, at_once):
    (workspace / DAILY).write_text(f"- {PLAIN}\n")
    assert at_once or cortex.facts() == []
    assert write_note(cortex, workspace, "MEMORY.md", f"## Atlas\n- {PLAIN}\n") == [PLAIN]
    assert 'about="Atlas">Quarterly' in cortex.recall("who gets the quarterly invoices again?").text


def test_the_copy_alone_keeps_it_in_force_wherever_that_is_archived(cortex, workspace):
    write_note(cortex, workspace, DAILY, line := f"- {PLAIN}\n")
    write_note(cortex, workspace, "MEMORY.md", line)
    assert write_note(cortex, workspace, "MEMORY.md", "# Memory\n") == []
    assert write_note(cortex, workspace, "MEMORY.md", line) == [PLAIN]
    (workspace / "MEMORY.md").rename(workspace / "memory" / "old.md")
    assert [fact["id"] for fact in cortex.facts()] == ["f1"]


def test_a_copy_of_an_old_line_replaces_nothing_newer(cortex, workspace):
    write_note(cortex, workspace, DAILY, "## TODO\n- Staging runs on port 8443\n")
    write_note(cortex, workspace, "memory/2026-03-05.md", "- Staging runs on port 9443\n")
    assert write_note(cortex, workspace, "MEMORY.md", "- Staging runs on port 8443\n") == ["Staging runs on port 9443"]


def test_a_copy_neither_doubles_an_item_nor_undoes_its_correction(cortex, workspace):
    lines = "- Staging runs on port 8443\n- The wiki runs on port 8090\n"
    write_note(cortex, workspace, DAILY, f"## Atlas\n{lines}")
    cortex.edit("f2", "Docs are at Moritz")
    facts = write_note(cortex, workspace, "MEMORY.md", f"## Infrastructure\n{lines}")
    assert facts == ["Docs are at Moritz", "Staging runs on port 8443"]
    (workspace / DAILY).unlink()
    assert sorted(whats(cortex.facts())) == facts


@pytest.mark.parametrize("line", ["Ask Zolpiquaxine about invoices first", "The Zolpiquaxine host runs on port 8443"])
def test_a_line_and_its_copy_are_forgotten_together(cortex, workspace, line):
    write_note(cortex, workspace, DAILY, f"- {line}\n")
    write_note(cortex, workspace, "MEMORY.md", f"## Zolpiquaxines\n- {line}\n")
    cortex.edit("f1", "Other words altogether")
    cortex.forget("f1")
    write_note(cortex, workspace, "MEMORY.md", "# Memory\n")
    assert write_note(cortex, workspace, "MEMORY.md", f"## Health\n- {line}\n") == []
    assert traces(workspace / ".cortexd") == []


def test_a_copy_brings_no_forgotten_heading_back(cortex, workspace):
    write_note(cortex, workspace, DAILY, note := f"## Zolpiquaxine\n- {PLAIN}\n")
    cortex.forget(search="Zolpiquaxine")
    write_note(cortex, workspace, "MEMORY.md", note)
    assert traces(workspace / ".cortexd") == []


def test_search_lists_a_copied_line_once(cortex, workspace):
    for name in (DAILY, "MEMORY.md"):
        write_note(cortex, workspace, name, f"- {PLAIN}\n")
    assert [hit.id for hit in cortex.search("Brigitte", kinds="note")] == ["MEMORY.md"]
