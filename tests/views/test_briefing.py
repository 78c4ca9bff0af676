import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexd import Cortex
from cortexd.settings import Settings
from cortexd.views.escape import markdown
from tests.processes import cortexd
from tests.talk import append, at, json_file, script, text_of

TALK = script(
    "Back to the login page.",
    "It works.",
    "Now about the database migration.",
    "We decided to move the tables in stages.",
    "Waiting for Dana to approve the window.",
    "Now about the logo.",
    "ugh, annoying",
)


def test_the_sections_in_order_with_nothing_said_twice(cortex, workspace):
    (workspace / "memory").mkdir(parents=True)
    (workspace / "memory" / "2026-03-02.md").write_text("# 2026-03-02\n## 08:30 Stand-up\ntext\n```\n# code\n```\n")
    cortex.ingest([*TALK, {"type": "before_compaction", "timestamp": at(minutes=8)}])
    brief = cortex.brief(as_of=at(minutes=10))
    assert re.findall(r"^## (\w+ ?\w*)", brief, re.M) == [
        "Handoff",
        "State",
        "Hot snapshot",
        "Open threads",
        "Recent decisions",
        "Completed in",
        "Timeline",
    ]
    for fact in ("2026-03-02 09:08 UTC", "morning", "Last mood: frustrated", "Stand-up"):
        assert fact in brief
    assert brief.count("in stages") == brief.count("approve the window") == 1
    assert brief.index("] database migration") < brief.index("- [t3] logo")
    assert "code" not in brief


def test_time_changes_the_briefing_in_coarse_steps(cortex):
    cortex.ingest([*TALK, {"type": "session_end", "timestamp": at(minutes=8)}])
    assert "Hot snapshot" in cortex.brief(as_of=at(minutes=67))
    assert "Hot snapshot" not in cortex.brief(as_of=at(minutes=68))
    assert cortex.brief(as_of=at(minutes=101)) == cortex.brief(as_of=at(minutes=119))
    assert "about 3 days ago" in cortex.brief(as_of=at(days=3))
    late = cortex.brief(as_of=at(days=15))
    assert "2 dormant" in late
    assert "logo" not in late
    assert "in stages" not in late


def test_the_time_of_day_is_the_users(workspace):
    with Cortex(workspace, config=Settings(timezone="Asia/Tokyo")) as cortex:
        assert "evening" in cortex.brief(as_of=at())


@pytest.mark.parametrize("budget", [200, 330, 400, 460])
def test_over_budget_whole_entries_go_least_important_first(cortex, workspace, budget):
    cortex.ingest(TALK)
    whole = cortex.brief(as_of=at(minutes=10))
    with Cortex(workspace, config=Settings(timezone="UTC", boot_context={"max_chars": budget})) as small:
        brief = small.brief(as_of=at(minutes=10))
    assert len(brief) <= budget
    [dropped] = re.findall(r"(\d+) entr\w+ left out", brief)
    entries, kept = (re.findall(r"^- .*(?:\n  .*)*", text, re.M) for text in (whole, brief))
    assert set(kept) <= set(entries)
    assert int(dropped) == len(entries) - len(kept)
    assert "login page" not in brief
    assert "logo" not in brief or "database migration" in brief


def test_the_narrative_covers_24_hours(tmp_path, workspace):
    (workspace / "memory").mkdir(parents=True)
    (workspace / "memory" / "2026-03-01.md").write_bytes(
        "## 07:00 Too early\r\n## 21:00 Später Anruf\r\n".encode("utf-16")
    )
    append(
        tmp_path / "chat.jsonl", *script("Back to the old printer.", "We decided to rent a van.", start=-1500), *TALK
    )
    cortexd("replay", "chat.jsonl", "-w", workspace)
    parts = dict(re.findall(r"## (\w+)\n(.*?)(?=\n\n|\n<!)", text_of(workspace / "memory/reboot/narrative.md"), re.S))
    assert "login page" in parts["Completed"]
    assert "database migration" in parts["Open"]
    assert "in stages" in parts["Decided"]
    assert parts["Timeline"] == "- 2026-03-01: 21:00 Später Anruf"
    assert not re.search("printer|van", str(parts))


@pytest.mark.parametrize("marker", ["before_compaction", "reset", "session_end"])
def test_the_snapshot_holds_its_sessions_last_messages(cortex, workspace, marker):
    cortex.ingest(script(*(f"Line {n}." for n in range(20)), session="a") + script("Elsewhere.", start=20, session="b"))
    assert not (workspace / "memory/reboot/hot-snapshot.md").exists()
    cortex.ingest(
        [{"type": marker, "session": "a", "timestamp": at(minutes=21)}, *script("After.", start=22, session="a")]
    )
    assert re.findall(r"user: (.*)", text_of(workspace / "memory/reboot/hot-snapshot.md")) == [
        f"Line {n}." for n in range(5, 20)
    ]


def test_caps_limit_the_files_and_not_the_store(tmp_path, cortex, workspace):
    (tmp_path / "c.toml").write_text("[thread_tracker]\nmax_threads = 1\n[decision_tracker]\nmax_decisions = 1\n")
    append(tmp_path / "chat.jsonl", *TALK, *script("We decided to rent a van.", start=9))
    cortexd("replay", "chat.jsonl", "-w", workspace, "--config", "c.toml")
    assert [t["title"] for t in json_file(workspace, "threads")["threads"]] == ["database migration"]
    assert [d["what"] for d in json_file(workspace, "decisions")["decisions"]] == ["We decided to rent a van."]
    assert (len(cortex.threads(history=True)), len(cortex.threads(as_of=at(days=8))), len(cortex.decisions())) == (
        3,
        2,
        2,
    )


@given(
    st.lists(st.sampled_from(["\n", "# ", "<!-- cortexd:end -->", "<b>", "![a](b)", "\x1b[2J", "```", "x", "\u2028"]))
)
def test_text_stays_text(pieces):
    assert not re.search(r"[\n\x1b\u2028]|<[!b]|\]\(|```", markdown("".join(pieces)))


def test_the_snapshot_points_to_an_entry_only_in_place_of_a_whole_sentence(cortex):
    talk = "Now about the loan.", "Fine. We decided on the fixed rate.", "We're waiting for the survey from the bank."
    cortex.ingest([*script(*talk), {"type": "before_compaction", "timestamp": at(minutes=4)}])
    brief = cortex.brief(as_of=at(minutes=5))
    assert ("user: Fine. (see [d1])" in brief, "waiting for [" in brief) == (True, False)
