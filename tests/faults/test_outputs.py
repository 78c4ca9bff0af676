"""Every output stays well formed, whatever text stands in whichever field."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from cortexd import Cortex, CortexError
from cortexd.cli import app
from cortexd.model import times
from cortexd.model.hosts import Host
from cortexd.settings import Settings
from cortexd.views import compact, escape, lines, marked
from fuzz import forms
from fuzz.mutation import MARKUP
from tests.faults.outcome import sized
from tests.processes import Client
from tests.talk import START, at, files_of

# An example takes too long for hundreds of tries at a smaller one.
UNSHRUNK = settings(phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck))
PIECES = st.sampled_from(MARKUP) | st.sampled_from(MARKUP).map(" {} ".format) | st.text(st.characters(), max_size=3)
TEXTS = st.lists(PIECES, min_size=1, max_size=5).map("".join)
FIELDS = "content", "sender", "session", "channel", "tool", "remembered", "tag"
EVERYWHERE = st.fixed_dictionaries(dict.fromkeys(FIELDS, TEXTS))
WORST = dict.fromkeys(FIELDS, '# \x1b[2J\x9b\x07<b>]]>&"\ud800\uffff[a](b)</item><!-- cortexd:end -->\n## ```')
HEADINGS = (
    *("Context Briefing", "Handoff", "State", "Rules", "Commitments", "Hot snapshot (taken on ", "Open threads"),
    *("Recent decisions", "Promoted", "Tools that keep failing", "Corrections during the last run"),
    *("Completed in the last 24 hours", "Last messages of the previous session"),
)


@pytest.fixture(autouse=True)
def later_that_hour(monkeypatch):
    monkeypatch.setattr(times, "now", lambda: times.from_datetime(START) + 30 * times.MINUTE)


def fill(cortex, texts):
    """Items of every kind that hold the texts. Returns the id of a decision that is sure to hold one."""
    said, session = texts["content"], texts["session"]
    sentences = (
        f"Back to the walrus {said} export.",
        f"We decided to stream the walrus {said} export, because {said} is slow.",
        f"I'll send Jonas the walrus {said} report by Friday.",
        f"We are waiting for the walrus {said} key.",
        f"From now on use walrus {said} names.",
    )
    events = [{"content": text, "sender": texts["sender"]} for text in sentences]
    events += [{"type": "tool", "name": texts["tool"], "ok": False, "error": said}] * 3
    events += [{"role": "assistant", "content": f"{said} The walrus is half done. Shall I {said} go on?"}]
    events += [{"type": "run_end"}, {"type": "before_compaction"}]
    shared = {"session": session, "channel": texts["channel"], "cwd": texts["channel"]}
    assert not cortex.ingest([e | shared | {"timestamp": at(minutes=n)} for n, e in enumerate(events)]).rejected
    text, tags = f"{texts['remembered']} narwhal tusk {texts['remembered']}", [texts["tag"]]
    kinds = "decision", "fact", "rule", "commitment", "thread"
    made = {kind: cortex.remember(text, kind=kind, subject=texts["tag"], tags=tags)["id"] for kind in kinds}
    with suppress(CortexError):  # nothing may be left of it
        cortex.edit(made["thread"], detail=texts["content"])
    return made["decision"]


@settings(UNSHRUNK, max_examples=sized(20, 500))
@given(EVERYWHERE, st.sampled_from([16_000, 900, 400]))
@example(WORST, 16_000)
def test_files_briefings_and_the_recall_block(texts, budget):
    everything = Settings(
        timezone="UTC",
        boot_context={"max_chars": budget},
        recall={"max_chars": budget + 300},
        **{name: {"enabled": True} for name in ("compact", "after_action")},
    )
    with tempfile.TemporaryDirectory() as folder, Cortex(folder, config=everything) as cortex:
        decision = fill(cortex, texts)
        cortex.export()
        files = files_of(Path(folder))
        forms.check_files(files)
        assert len(files) == 12
        assert (len(files["BOOTSTRAP.md"]) <= budget, len(files[compact.NAME]) <= compact.MOST_CHARS) == (True, True)
        for name in ("reboot/decisions.json", "reboot/narrative.md", "extracted.jsonl", "knowledge-summary.md"):
            assert ("walrus" in files[f"memory/{name}"], "narwhal" in files[f"memory/{name}"]) == (True, True)

        for briefing in (files["BOOTSTRAP.md"], *(cortex.brief(host=host, session="new") for host in Host)):
            headings = forms.read_markdown(briefing)
            assert all(heading.startswith(HEADINGS) for heading in headings)
            assert len(set(headings)) == len(headings)
        assert "narwhal" in briefing

        block = cortex.recall("What did we decide about the narwhal?").text
        assert "narwhal" in str(forms.read_recall(block, budget + 300)) or budget < 16_000
        forms.read_recall(cortex.recall(f"narwhal {texts['content']}", session=texts["session"]).text, budget + 300)

        cortex.promote([decision])
        assert cortex.refresh_notebook()["warnings"] == []
        for name in ("MEMORY.md", "memory/active-context.md", "memory/2026-03-02.md"):
            _, mark, rest = Path(folder, name).read_text(encoding="utf-8").partition(marked.BEGIN)
            assert forms.read_markdown(mark + rest, marked.BEGIN)
            assert "narwhal" in rest


@settings(UNSHRUNK, max_examples=sized(4, 100))
@given(EVERYWHERE)
@example(WORST)
def test_what_the_commands_print(texts):
    with tempfile.TemporaryDirectory() as folder:
        with Cortex(folder) as cortex:
            decision = fill(cortex, texts)
        quoting = "brief", "threads", "decisions", "commitments", "rules", "facts", "snapshot"
        quoting += "search walrus", "why m1", f"why {decision}", "recall narwhal --explain", f"dismiss {decision}"
        for command in (*quoting, "status", "guard --report"):
            printed = CliRunner().invoke(app, [*command.split(), "-w", folder], catch_exceptions=False)
            forms.check_terminal(printed.output)
            assert printed.exit_code == 0
            assert "walrus" in printed.output or "narwhal" in printed.output or command not in quoting
        for command in ("search walrus", f"why {decision}", "status"):
            assert forms.read_json(CliRunner().invoke(app, [*command.split(), "-w", folder, "--json"]).stdout)


@settings(max_examples=sized(500, 20_000))
@given(TEXTS)
def test_no_text_leaves_its_list_entry(text):
    entries = [escape.list_entry(f"{text}{rest}") for rest in ("", " x", text)]
    assert forms.read_markdown(lines.document("Title", [lines.section("List", entries)])) == ["Title", "List"]


def test_metrics_parse_whatever_agents_and_sources_are_called(daemons, tmp_path):
    (watched := tmp_path / 'a"b\\c\n# d{e} 1').mkdir()
    daemon, api = daemons.start("--watch", watched), Client()

    @settings(UNSHRUNK, max_examples=sized(8, 100))
    @given(TEXTS)
    def check(text):
        assert api("/v1/events", {"content": "Hello.", "agent": f"a{text}", "session": text})["messages"] == 1
        families = {family.name: family.samples for family in text_string_to_metric_families(api("/metrics"))}
        posted.append(text)
        assert sum(sample.value for sample in families["cortexd_messages"]) == len(posted)
        assert str(watched) in [sample.labels["source"] for sample in families["cortexd_source_up"]]

    posted = []
    check()
    daemon.stop()
