import json
import stat

import pytest

from tests.talk import at, files_of, json_file, script, stored, text_of

TALK = [{"content": "Back to the invoice export. We decided to stream it."}]
THREAD = {
    "id": "6f1c1b0e-1111-4222-8333-444455556666",
    "title": "auth migration",
    "status": "open",
    "priority": "high",
    "summary": "Half of the services are moved",
    "decisions": ["keep the old tokens for a week"],
    "waiting_for": "the security review",
    "mood": "tense",
    "last_activity": "2026-03-02T09:00:00.000Z",
    "created": "2026-03-01T09:00:00.000Z",
}
DECISION = {
    "id": "d1",
    "what": "Use short-lived tokens",
    "date": "2026-03-01",
    "why": "Leaks matter less",
    "impact": "high",
    "who": "mara",
    "extracted_at": "2026-03-01T10:00:00.000Z",
}
COMMITMENT = {
    "id": "p-1",
    "what": "rotate the keys",
    "who": "agent",
    "status": "overdue",
    "created": "2026-03-01T10:00:00.000Z",
    "source_message": "I will rotate the keys later",
}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def test_nothing_is_written_when_nothing_changed(cortex, workspace):
    cortex.ingest(script("We decided on Redis."))
    paths = [workspace / name for name in files_of(workspace)]
    before = [path.stat().st_ino for path in paths], [path.stat().st_mtime_ns for path in paths]
    cortex.ingest(script("We decided on Redis."))
    assert ([path.stat().st_ino for path in paths], [path.stat().st_mtime_ns for path in paths]) == before


@pytest.mark.parametrize("name", ["BOOTSTRAP.md", "memory/reboot/narrative.md", "memory/reboot/threads.json"])
def test_a_users_file_is_left_with_one_warning(cortex, workspace, name, caplog):
    put(workspace / name, "My own notes.\n")
    cortex.ingest(TALK)
    cortex.ingest(TALK)
    assert text_of(workspace / name) == "My own notes.\n"
    assert [name in message for message in caplog.messages] == [True]
    assert json_file(workspace, "decisions")["decisions"]


def test_so_is_one_that_the_user_wrote_over_ours(cortex, workspace):
    cortex.ingest(TALK)
    put(workspace / "BOOTSTRAP.md", "# Context Briefing\nMy own notes.\n")
    cortex.ingest(TALK)
    assert text_of(workspace / "BOOTSTRAP.md") == "# Context Briefing\nMy own notes.\n"


def test_a_plugin_file_that_cannot_be_imported_is_not_replaced(cortex, workspace, caplog):
    put(workspace / "memory/reboot/threads.json", '{"threads": [{"title": "x"},]}')
    cortex.ingest(TALK)
    assert text_of(workspace / "memory/reboot/threads.json").endswith(",]}")
    assert "threads.json" in caplog.text


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:9], lambda data: data[:90], lambda data: b"\0\xff" * 50]
)
def test_damaged_files_are_written_again(cortex, workspace, damage):
    cortex.ingest(script("We decided on Redis."))
    files = files_of(workspace)
    for name in files:
        put(workspace / name, damage((workspace / name).read_bytes()))
    cortex.rebuild()
    assert files_of(workspace) == files


def test_a_link_and_a_mode_are_kept(cortex, workspace, tmp_path):
    cortex.ingest(script("Hello."))
    (workspace / "BOOTSTRAP.md").rename(tmp_path / "real.md")
    (workspace / "BOOTSTRAP.md").symlink_to(tmp_path / "real.md")
    (tmp_path / "real.md").chmod(0o600)
    cortex.ingest(TALK)
    assert "invoice export" in text_of(tmp_path / "real.md")
    assert stat.S_IMODE((tmp_path / "real.md").stat().st_mode) == 0o600


def test_onboarding_is_not_cancelled(cortex, workspace, caplog):
    put(workspace / "BOOTSTRAP.md", "# BOOTSTRAP.md - Hello, World\n")
    cortex.ingest(TALK)
    assert sorted(path.name for path in workspace.iterdir()) == [".cortexd", "BOOTSTRAP.md"]
    assert "onboarding" in caplog.text
    (workspace / "BOOTSTRAP.md").unlink()
    cortex.ingest([{"content": "Hello"}])
    assert "invoice export" in text_of(workspace / "BOOTSTRAP.md")


def test_the_plugins_files_are_imported_whole_and_survive_rebuild(cortex, workspace):
    put(
        workspace / "memory/reboot/threads.json",
        json.dumps({"version": 2, "threads": [THREAD, "junk"], "session_mood": "tense"}),
    )
    put(
        workspace / "memory/reboot/decisions.json",
        json.dumps({"version": 1, "decisions": [DECISION]}).encode("utf-8-sig"),
    )
    put(workspace / "memory/reboot/commitments.json", json.dumps({"version": 1, "commitments": [COMMITMENT]}))
    put(workspace / "BOOTSTRAP.md", "# Context Briefing\nold")
    cortex.ingest([{"content": "We decided to rent a van.", "timestamp": at(hours=1)}])
    cortex.rebuild()
    assert THREAD | {"confidence": 1.0} in json_file(workspace, "threads")["threads"]
    [promise] = json_file(workspace, "commitments")["commitments"]
    assert promise.items() >= COMMITMENT.items()
    imported, new = json_file(workspace, "decisions")["decisions"]
    assert imported.items() >= DECISION.items()
    assert new["id"] == "d2"
    assert text_of(workspace / "BOOTSTRAP.md").startswith("<!-- cortexd")
    assert "the security review" in cortex.brief(as_of=at(hours=2))


def test_our_own_briefing_never_becomes_memory(cortex, workspace):
    cortex.ingest(TALK)
    brief = cortex.brief()
    cortex.ingest([{"content": brief}, {"content": brief + "We decided on Redis."}])
    assert stored(workspace)[1:] == ["We decided on Redis."]
