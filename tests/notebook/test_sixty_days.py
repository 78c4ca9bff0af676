from datetime import timedelta

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.notebook.schedule import Schedule
from cortexd.settings import Settings
from tests.talk import START, files_of, script, text_of, write

CORRECTION = "No, never send invoices as Word files, always as PDF."
LESSON = "Cron has no PATH, so the backup failed. Always use absolute paths in crontabs."
WORK = (
    "kitchen tiles",
    "tax return",
    "garden fence",
    "holiday flights",
    "office chairs",
    "choir poster",
    "boiler service",
)


def everything(cortex):
    lists = (cortex.threads, cortex.decisions, cortex.commitments, cortex.rules, cortex.facts)
    return [entry["id"] for listed in lists for entry in listed(history=True)]


def test_a_correction_from_day_1_is_in_memory_and_in_the_briefing_on_day_60(workspace, home, clock):
    settings = Settings(timezone="UTC", notebook={"enabled": True, "auto_promote": True})
    mine = write(workspace / "MEMORY.md", "# Memory\n\n- The cat is called Pixel\n").read_text()
    write(workspace / "memory/2026-03-02.md", f"## Lessons\n- {LESSON}\n\n## Other\nSaw a heron on the way in.\n")
    with Roster(home, settings, workspace) as roster, Cortex(workspace, config=settings) as cortex:
        schedule = Schedule(roster)
        for day in range(60):
            clock.set(day)
            talk = [f"Now about the {WORK[day % 7]}.", f"> Step {day} is under way."]
            talk += [CORRECTION, "> Understood."] if day == 0 else []
            cortex.ingest(script(*talk, start=day * 24 * 60, session=f"s{day}"))
            schedule.tend([workspace], clock.now)
        assert schedule.warnings() == []
        logs = [f"{START + timedelta(days=day):%F}.md" for day in range(60)]
        assert sorted(path.name for path in workspace.glob("memory/archive/*")) == logs[:29]
        assert sorted(path.name for path in workspace.glob("memory/2*")) == logs[29:]
        assert CORRECTION in text_of(workspace / "memory/archive/2026-03-02.md")
        lasting = text_of(workspace / "MEMORY.md")
        assert (lasting.startswith(mine), CORRECTION in lasting, "absolute paths" in lasting) == (True, True, True)
        for briefing in (
            text_of(workspace / "BOOTSTRAP.md"),
            cortex.brief(host="openclaw"),
            cortex.brief(compact=True),
        ):
            assert CORRECTION in briefing
        assert [hit.id for hit in cortex.search("heron")] == ["memory/archive/2026-03-02.md"]
        assert (len(cortex.rules()), len(cortex.facts()), len(cortex.decisions())) == (2, 1, 0)


def test_nothing_that_cortexd_wrote_is_read_back(cortex, workspace):
    talk = script(
        "Now about the migration.",
        "It wiped the orders table. Lesson learned: always take a backup before a migration.",
        "We decided to use Postgres for billing.",
        "Staging runs on port 8443.",
        "I'll send Hannah the changelog by Friday.",
    )
    cortex.ingest(talk)
    cortex.promote(["r1", "d1", "f1"])
    known, written = everything(cortex), files_of(workspace)
    cortex.rebuild()
    for name in ("MEMORY.md", "memory/2026-03-02.md", "memory/active-context.md"):
        assert cortex.ingest([{"role": "assistant", "content": written[name].partition("\n")[2]}]).messages == 0
    # An agent that tidies a file up may drop the marks, or one of them.
    for name, marks in (("MEMORY.md", "<!--"), ("memory/2026-03-02.md", "cortexd:end")):
        write(workspace / name, "".join(line for line in written[name].splitlines(True) if marks not in line))
    assert everything(cortex) == known
    assert [len(cortex.why(name)["sources"]) for name in ("r1", "d1", "f1")] == [1, 1, 1]
    assert cortex.search("backup Postgres staging", kinds=["note"]) == []
