"""The working memory and the daily logs."""

import json
import sqlite3
from contextlib import closing

import pytest

from cortexd import Cortex
from tests.processes import cortexd, cortexd_json
from tests.talk import at, files_of, script, text_of, write

DAY = 24 * 60
RELEASE = "> 1. Run the tests\n2. Build the image\n3. Push the tag\n4. Restart the web service"


def section(workspace, heading):
    text = text_of(workspace / "memory/active-context.md")
    return text.partition(f"\n## {heading}")[2].partition("\n")[2].partition("\n\n")[0].partition("\n<!--")[0]


def test_it_is_off_until_it_is_turned_on(workspace):
    write(workspace / "memory/runbooks/logo.md", "# The logo\n")
    with Cortex(workspace) as cortex:
        cortex.ingest(script("Now about the logo.", "From now on use UTC."))
        assert "runbooks" not in cortex.brief(as_of=at(hours=1))
    assert [name for name in files_of(workspace) if "reboot" not in name and "runbooks" not in name] == ["BOOTSTRAP.md"]


def test_what_goes_where(cortex, workspace):
    cortex.ingest(
        script(
            "Now about the invoice export.",
            "We decided to stream the rows.",
            "Waiting for Dana to approve the invoice layout.",
            "I'll send Hannah the changelog by Friday.",
            "I'll renew the certificate on 20 April.",
            "lovely weather today",
        )
    )
    cortex.remember("Staging runs on port 8443.")
    told = {"Commitments": "changelog", "Running": "invoice export", "Waiting": "Dana", "Decided": "stream the rows"}
    assert [words in section(workspace, heading) for heading, words in told.items()] == [True] * 4
    working, log = (text_of(workspace / f"memory/{name}.md") for name in ("active-context", "2026-03-02"))
    assert [words in working for words in ("certificate", "8443", "weather")] == [False] * 3
    assert "- 12:00 [f1] Noted: Staging runs on port 8443." in log
    assert ("- 09:00 [t1] Started: invoice export" in log, "weather" in log) == (True, False)


def test_finished_entries_leave_after_a_week_and_the_log_keeps_them(cortex, workspace, clock):
    cortex.ingest(script("Now about the login page."))
    clock.set(1)
    cortex.ingest(script("Back to the login page.", "> The password field lacks its validation.", start=DAY))
    clock.set(2)
    cortex.ingest(script("The login page works now, thanks.", start=2 * DAY))
    for day, is_listed in ((8, True), (10, False)):
        clock.set(day)
        cortex.refresh_notebook()
        assert ("login page" in section(workspace, "Finished")) == is_listed
    logs = [text_of(workspace / f"memory/2026-03-{day:02}.md") for day in (2, 3, 4, 12)]
    assert [word in log for word, log in zip(("Started", "validation", "Finished", "# 2026"), logs, strict=True)] == [
        True
    ] * 4
    assert not (workspace / "memory/2026-03-07.md").exists()


@pytest.mark.parametrize("folder", ["memory", "memory/archive"])
def test_a_correction_reaches_past_logs_and_changes_no_other_entry(cortex, workspace, clock, folder):
    talk = "Now about the login page.", "> The password field lacks its validation.", "We decided to use Postgres."
    cortex.ingest(script(*talk))
    cortex.remember("Staging runs on port 8443.")
    clock.set(2)
    cortex.ingest(script("Back to the login page.", "> The captcha is missing.", start=2 * DAY))
    cortex.remember("Staging runs on port 9443.")
    clock.set(40 if "archive" in folder else 5)
    cortex.archive_logs()
    log = workspace / folder / "2026-03-02.md"
    log.write_text(text_of(log).replace("- 09:02", "- 09:01 [t1] my own words\n- 09:02"))
    before = text_of(log)
    assert "validation" in before
    cortex.edit("t1", priority="high")
    cortex.dismiss("d1")
    assert [line for line in before.splitlines() if line not in text_of(log)] == [
        "- 09:02 [d1] Decided: We decided to use Postgres."
    ]
    cortex.reinstate("d1")
    assert sorted(text_of(log).splitlines()) == sorted(before.splitlines())
    cortex.edit("d1", "We decided to use SQLite.")
    assert ("SQLite" in text_of(log), "Postgres" in text_of(log), "validation" in text_of(log)) == (True, False, True)


def test_old_history_gets_its_logs_and_a_deleted_log_stays_deleted(cortex, workspace, clock):
    clock.set(5)
    cortex.refresh_notebook()
    cortex.ingest(script("We decided on Postgres."))
    (log := workspace / "memory/2026-03-02.md").read_text().index("Postgres")
    log.unlink()
    cortex.ingest(script("We decided on Caddy.", start=5 * DAY))
    assert not log.exists()


@pytest.mark.parametrize(
    ("talk", "pending", "settled"),
    [
        (["We still need to decide between Hetzner and OVH."], "Hetzner and OVH", "We decided on Hetzner."),
        (
            ["Now about the export.", "> Should it go to S3 or R2?", "let me sleep on it"],
            "S3 or R2",
            "We decided on R2.",
        ),
        (
            ["Wir müssen noch entscheiden, ob Parkett oder Fliesen."],
            "Parkett",
            "Wir haben uns für Parkett entschieden.",
        ),
    ],
)
def test_a_decision_is_pending_until_it_is_made(cortex, workspace, talk, pending, settled):
    cortex.ingest(script(*talk, "Now about the logo.", "We decided on a blue logo."))
    assert pending in section(workspace, "Decisions still pending")
    cortex.ingest(script(settled, start=30))
    assert section(workspace, "Decisions still pending") == ""


def test_scheduled_jobs_of_this_agent_from_either_store(cortex, workspace):
    jobs = [("j1", "Morning digest", True, None), ("j2", "Off", False, None), ("j3", "Not ours", True, "ops")]
    entries = [dict(zip(("id", "name", "enabled", "agentId"), job, strict=True)) for job in jobs]
    write(workspace.parent / "cron/jobs.json", json.dumps({"version": 1, "jobs": [*entries, "junk"]}))
    cortex.refresh_notebook()
    assert section(workspace, "Scheduled jobs") == "- j1: Morning digest"
    (workspace.parent / "state").mkdir()
    with closing(sqlite3.connect(workspace.parent / "state/openclaw.sqlite")) as db, db:
        db.execute("create table cron_jobs (job_id, name, enabled, agent_id)")
        db.executemany("insert into cron_jobs values (?, ?, ?, ?)", [*jobs[1:], ("j4", "Backup", True, "main")])
    cortex.refresh_notebook()
    assert section(workspace, "Scheduled jobs") == "- j4: Backup"


@pytest.mark.parametrize(
    ("steps", "is_flagged"),
    [
        (RELEASE, True),
        ("First export the invoices, then check the totals, and then send the ledger to Petra.", True),
        ("For the month-end, export the orders, then match them with the bank, then send the CSV to Priya.", True),
        ("> 1. Backup ziehen\n2. Dienst stoppen\n3. Pakete aktualisieren\n4. Dienst starten", True),
        ("> 1. Postgres is faster\n2. MySQL is cheaper\n3. SQLite is simpler", False),
    ],
)
def test_a_procedure_that_recurs_is_flagged_until_it_has_a_runbook(cortex, workspace, clock, steps, is_flagged):
    cortex.ingest(script("ok", steps, "ok", steps))
    assert cortex.refresh_notebook()["procedures"] == []
    clock.set(3)
    cortex.ingest(script("ok", steps, start=3 * DAY))
    assert ("(2 times)" in section(workspace, "Procedures")) == is_flagged
    write(workspace / "memory/runbooks/routine.md", f"# Routine\n{steps}\n")
    assert cortex.refresh_notebook()["procedures"] == []


@pytest.mark.parametrize("stays_on", [True, False])
def test_forget_reaches_every_block(cortex, workspace, clock, monkeypatch, stays_on):
    cortex.ingest(script("Now about the trip.", "From now on always fly to Zanzibar.", "We decided on Caddy."))
    cortex.promote(["r1"])
    clock.set(40)
    cortex.archive_logs()
    write(workspace / "memory/2026/2026-03-02.md", text_of(workspace / "memory/archive/2026-03-02.md"))
    monkeypatch.setenv("CORTEXD_NOTEBOOK__ENABLED", str(stays_on))
    with Cortex(workspace) as again:
        again.forget(search="Zanzibar")
    assert [path for path in workspace.rglob("*") if path.is_file() and b"anzibar" in path.read_bytes()] == []
    assert "Caddy" in text_of(workspace / "memory/archive/2026-03-02.md")


def test_decay_moves_and_never_overwrites(workspace):
    for name in ("2026-01-01", "2026-01-02-billing", "2026-02-15", "2026-13-45", "people", "archive/2026-01-01"):
        write(workspace / f"memory/{name}.md", f"Written in {name}.\n")
    write(workspace / "memory/2026-01-01.md", "- The NAS is at 10.0.0.2\n")
    (workspace / "memory/2026-01-03.md").symlink_to("people.md")
    before, flags = files_of(workspace), ("-w", workspace, "--as-of", "2026-03-02")
    assert "Would move memory/2026-01-01.md" in cortexd("notebook", "decay", "--dry-run", *flags).stdout
    assert files_of(workspace) == before
    facts = cortexd_json("facts", "-w", workspace)
    moved = {one["from"]: one["to"] for one in cortexd_json("notebook", "decay", *flags)["moved"]}
    assert list(moved.values()) == [f"memory/archive/2026-01-0{end}.md" for end in ("1-2", "2-billing", "3")]
    assert files_of(workspace) == {moved.get(name, name): text for name, text in before.items()}
    assert cortexd_json("facts", "-w", workspace) == facts != []


def test_a_note_is_found_until_it_is_deleted_or_forgotten(cortex, workspace):
    log = write(workspace / "memory/2026-03-01.md", "Saw a heron by the canal.\n\nSaw a kingfisher too.\n")
    assert [(hit.kind, hit.text) for hit in cortex.search("herons")] == [("note", "Saw a heron by the canal.")]
    assert cortex.search("heron", kinds=["message"]) == cortex.search("heron", speaker="user") == []
    write(log, "Saw a kingfisher too.\n")
    cortex.ingest([{"content": "hello"}])
    cortex.forget(search="kingfisher")
    assert cortex.search("heron kingfisher") == []
    assert b"kingfish" not in (workspace / ".cortexd/cortex.db").read_bytes()


def test_a_workspace_that_awaits_onboarding_is_not_touched(cortex, workspace):
    write(workspace / "BOOTSTRAP.md", "# BOOTSTRAP.md - Hello, World\n")
    assert cortex.ingest(script("We decided on Postgres.")).messages == 1
    assert list(files_of(workspace)) == ["BOOTSTRAP.md"]
