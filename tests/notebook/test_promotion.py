import pytest

from cortexd import Cortex, CortexError
from tests.processes import cortexd
from tests.talk import append, script, text_of, write

AUTH = "We decided to move production auth to Keycloak."


def candidates(cortex):
    return [one["reason"] for one in cortex.promote()["candidates"]]


def lasting(workspace):
    return [line for line in text_of(workspace / "MEMORY.md").splitlines() if line.startswith("- [")]


@pytest.mark.parametrize(
    ("talk", "reasons"),
    [
        (["From now on use pnpm."], ["standing"]),
        (["Ab jetzt immer in Sie-Form schreiben."], ["standing"]),
        (["don't add comments everywhere"], []),
        (["don't add comments everywhere", "> Removed.", "don't add comments everywhere"], ["repeated"]),
        (["No, don't use npm, use pnpm.", "> Got it, pnpm from now on."], ["confirmed"]),
        ([AUTH], []),
        ([AUTH, "> ok", AUTH], ["repeated"]),
        (["We decided on a blue logo.", "> ok", "We decided on a blue logo."], []),
    ],
)
def test_what_becomes_a_candidate(cortex, workspace, talk, reasons):
    cortex.ingest(script(*talk))
    assert (candidates(cortex), (workspace / "MEMORY.md").exists()) == (reasons, False)


def test_what_the_file_says_is_skipped_but_not_its_opposite(cortex, workspace):
    write(workspace / "MEMORY.md", "- Use pnpm for installs\n- Deploy on Fridays\n")
    cortex.ingest(script("From now on use pnpm for installs.", "From now on never deploy on Fridays."))
    found = cortex.promote(["r1", "r2"])
    assert [[one["id"] for one in found[name]] for name in ("skipped", "changed", "candidates")] == [["r1"], ["r2"], []]
    assert (len(lasting(workspace)), cortex.promote(["r2"])["changed"]) == (1, [])


def test_a_superseded_entry_is_replaced_and_a_dismissed_one_goes(cortex, workspace):
    cortex.ingest(script("We use MySQL for billing.", "> Noted."))
    cortex.promote(["d1"])
    cortex.ingest(script("Billing moves to Postgres.", start=5))
    assert lasting(workspace) == ["- [d2] Billing moves to Postgres. (2026-03-02, user)"]
    cortex.rebuild()
    cortex.dismiss("d2")
    assert "MySQL" in str(lasting(workspace))
    cortex.dismiss("d1")
    assert lasting(workspace) == []


@pytest.mark.parametrize(
    ("talk", "trigger", "action", "failure"),
    [
        (
            ["The migration wiped the orders table! Lesson learned: always take a backup before running a migration."],
            "before running a migration",
            "always take a backup before running a migration",
            "The migration wiped the orders table",
        ),
        (
            ["The deploy took down the shop.", "> I rolled it back.", "From now on never deploy on Fridays."],
            "on Fridays",
            "From now on never deploy on Fridays",
            "The deploy took down the shop",
        ),
        (
            ["From now on run the linter before you push, because the last push broke the build."],
            "before you push",
            "From now on run the linter before you push",
            "the last push broke the build",
        ),
        (
            ["Das Update hat alles überschrieben. Lehre daraus: vor jedem Update die Konfiguration sichern."],
            "vor jedem Update",
            "vor jedem Update die Konfiguration sichern",
            "Das Update hat alles überschrieben",
        ),
    ],
)
def test_a_lesson_from_a_failure_is_a_gating_policy(cortex, workspace, talk, trigger, action, failure):
    cortex.ingest(script(*talk))
    cortex.promote(["r1"])
    assert f"GP-1. Trigger: {trigger}. Action: {action}. Failure: {failure}. (" in lasting(workspace)[0]


@pytest.mark.parametrize(
    "talk",
    [
        ["The printer crashed.", "> I restarted it.", "From now on answer in German."],
        ["The printer is broken again, ugh. By the way, always answer in German."],
        ["No, that's wrong, the VAT is 7%.", "> Sorry.", "Lesson learned: the supplier API returns cents."],
    ],
)
def test_a_failure_in_another_matter_makes_no_policy(cortex, workspace, talk):
    cortex.ingest(script(*talk))
    cortex.promote([cortex.rules()[-1]["id"]])
    assert ["GP-" in line for line in lasting(workspace)] == [False]


def test_automatic_promotion_keeps_numbers_and_what_was_taken_out(workspace, turned_on, clock, monkeypatch):
    monkeypatch.setenv("CORTEXD_NOTEBOOK__AUTO_PROMOTE", "true")
    lessons = ("## Lessons", "- The restore failed. Always test restores.", "- The disk ran out. Always prune images.")
    log = write(workspace / "memory/2026-03-01.md", "\n".join(lessons))
    with Cortex(workspace) as cortex:
        assert cortex.refresh_notebook()["promoted"] == ["r1", "r2"]
        cortex.promote(["r1"], undo=True)
        log.unlink()
        cortex.rebuild()
        assert [line[:11] for line in lasting(workspace)] == ["- [r2] GP-2"]
        assert "by a setting: promote" in str(cortex.why("r2")["history"])


def test_what_cannot_be_promoted_is_refused_whole(cortex, workspace):
    cortex.ingest(script("Now about the logo.", "From now on use UTC."))
    cortex.ingest(script("From now on post no links.", start=5, chat="group", session="club"))
    assert len(candidates(cortex)) == 1
    for name, cause in (("t1", "it is a thread"), ("r2", "in a group"), ("r9", "no item")):
        with pytest.raises(CortexError, match=cause):
            cortex.promote(["r1", name])
    assert (lasting(workspace), len(candidates(cortex))) == ([], 1)


def test_the_command_works_with_the_notebook_off(workspace, tmp_path):
    append(tmp_path / "chat.jsonl", "From now on use UTC.")
    cortexd("replay", "chat.jsonl", "-w", workspace)
    assert "r1 (rule, standing): From now on use UTC." in cortexd("notebook", "promote", "-w", workspace).stdout
    assert "Promoted r1" in cortexd("notebook", "promote", "--all", "-w", workspace).stdout
    assert (len(lasting(workspace)), (workspace / "memory/active-context.md").exists()) == (1, False)


@pytest.mark.parametrize(
    ("theirs", "rule"),
    [
        ("Use tabs, not spaces, in the theme files.", "Always use spaces, not tabs, in the theme files."),
        ("Send invoices to Priya, never to Marco.", "Always send invoices to Marco, never to Priya."),
        ("Send the report on Mondays.", "From now on send the report on Fridays."),
    ],
)
def test_the_same_words_in_another_sense_are_not_said_already(cortex, workspace, theirs, rule):
    write(workspace / "MEMORY.md", f"- {theirs}\n")
    cortex.ingest(script(rule))
    assert len(candidates(cortex)) == 1


def test_an_entry_that_is_wrapped_or_loses_its_marks_is_not_doubled(cortex, workspace):
    cortex.ingest(script("The deploy took down the shop. From now on never deploy on Fridays."))
    cortex.promote(["r1"])
    before = text_of(path := workspace / "MEMORY.md")
    write(path, before.replace(" Action", "\n  Action"))
    cortex.refresh_notebook()
    assert text_of(path) == before
    write(path, bare := "".join(line for line in before.splitlines(True) if "<!--" not in line))
    cortex.refresh_notebook()
    assert text_of(path) == bare
    assert "your own MEMORY.md" in cortex.forget("r1")["out_of_reach"]


def test_a_promoted_decision_stays_in_the_briefing_and_leaves_the_packet_on_forget(workspace, clock, monkeypatch):
    monkeypatch.setenv("CORTEXD_PACKET__FILES", "MEMORY.md")
    with Cortex(workspace) as cortex:
        cortex.ingest(script("We decided on Zanzibar."))
        cortex.promote(["d1"])
        clock.set(60)
        assert cortex.brief().count("Zanzibar") == 1
        cortex.forget("d1")
    assert [path for path in workspace.rglob("*") if path.is_file() and b"anzibar" in path.read_bytes()] == []
