import base64
import random
import re
from pathlib import Path

import pytest

from cortexd import Cortex
from cortexd.detect.detector import Detector
from cortexd.model.errors import SettingsError
from cortexd.settings.schema import Patterns, Settings

FRENCH = """
stemmer = "french"
[spellings]
"é" = "e"
[fragments]
we = "nous avons|on a"
[[pattern]]
id = "decide"
act = "decision"
regex = '{we} <<décidé>>'
[[pattern]]
id = "jueding"
act = "close"
regex = '<<*完成*>>'
"""


def acts(text, **settings):
    sentences = Detector(Patterns(**settings)).analyse(text, "user").sentences
    return {act: signal.subject for sentence in sentences for act, signal in sentence.signals.items()}


@pytest.mark.parametrize(
    ("act", "text"),
    [
        *(
            ("decision", t)
            for t in ("We decided on Redis", "let’s do the rewrite", "The plan is to wait", "Agreed: Redis")
        ),
        *(("decision", t) for t in ("Wir machen das mit Redis", "Beschlossen: Redis")),
        *(("close", t) for t in ("The export is done", "it works", "fixed ✅", "erledigt", "Ist gefixt")),
        *(("wait", t) for t in ("waiting for Dana", "Blocked by the audit", "Ich warte auf Jonas")),
        *(("topic", t) for t in ("back to billing", "Now about the export", "jetzt zu den Kosten", "bzgl. Rechnung")),
    ],
)
def test_the_basic_cues(act, text):
    assert act in acts(text)


@pytest.mark.parametrize(
    "text", ['He said "we decided on Redis"', "`we decided on x`", "```\nwe decided on x\n```", "> we decided on x"]
)
def test_code_and_quotations_are_ignored(text):
    assert "decision" not in acts(text)


def test_a_subject_keeps_its_spelling():
    assert acts("Zurück zur Größenprüfung")["topic"] == "Größenprüfung"


def test_only_the_chosen_language_is_read():
    assert "decision" not in acts("Beschlossen: Redis", language="en")


def test_a_language_takes_one_pack(tmp_path):
    (tmp_path / "fr.toml").write_text(FRENCH)
    assert "decision" in acts("On a decide de partir", language="all", directory=tmp_path)
    assert "close" in acts("任务完成了", language="fr", directory=tmp_path)


def test_custom_patterns_extend_or_override():
    custom = {"decision": ["Verdict reached"], "topic": [r"park (\w+)"]}
    assert acts("verdict REACHED: park billing", custom=custom).items() >= {"decision": "", "topic": "billing"}.items()
    assert "decision" in acts("We decided on Redis", custom=custom)
    assert "decision" not in acts("We decided on Redis", custom=custom | {"mode": "override"})


@pytest.mark.parametrize(
    ("pack", "cause"),
    [
        ("[[pattern]]\nid = 'x'\nact = 'close'\nregex = '('", "x: bad regex"),
        ("[[pattern]]\nid = 'x'\nact = 'close'\nregex = '{nope}'", "no fragment 'nope'"),
        ("[[pattern]]\nid = 'x'\nact = 'sing'\nregex = 'a'", "pattern.0.act"),
        ("[[pattern]]\nid = 'x'\nact = 'mood'\nregex = 'a'", "label must be one of"),
        ("[[pattern", "fr.toml"),
        ("stemmer = 'klingon'", "unknown stemmer"),
    ],
)
def test_a_wrong_pack_is_named(tmp_path, pack, cause):
    (tmp_path / "fr.toml").write_text(pack)
    with pytest.raises(SettingsError, match=cause):
        Detector(Patterns(language="fr", directory=tmp_path))


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(SettingsError, match="there are de, en"):
        Detector(Patterns(language="xx"))


def test_a_users_runaway_regex_is_cut_off_and_the_rest_still_runs():
    assert "decision" in acts("We decided on " + "a" * 60 + "!", custom={"close": [r"(a|aa)+\1+$"]})


@pytest.mark.parametrize(
    "junk",
    [
        base64.b64encode(random.Random(1).randbytes(750_000)).decode(),
        "A" * 5000,
        "~" * 400_000 + "`",
        "a" + "\u0301" * 200_000 + "\u0316" * 200_000,
        "we " * 300_000,
    ],
    ids=len,
)
def test_junk_does_not_hide_the_sentences_around_it(junk, cortex):
    cortex.ingest([{"content": f"We decided on Redis.\n{junk}\nWe decided to drop the cron job."}])
    assert len(cortex.decisions()) == 2


def test_the_pack_in_the_docs_works_from_end_to_end(tmp_path, workspace):
    page = (Path(__file__).parents[2] / "docs" / "patterns.md").read_text()
    (tmp_path / "fr.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    with Cortex(workspace, config=Settings(patterns={"language": "all", "directory": tmp_path})) as cortex:
        cortex.ingest([{"content": "On a pas décidé du traiteur. Nous avons choisi Postgres."}])
        assert [decision["what"] for decision in cortex.decisions()] == ["Nous avons choisi Postgres."]
