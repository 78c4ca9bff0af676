"""Every shipped pattern and veto is run against its own examples."""

from re import _parser

import pytest

from cortexd.detect.compiler import Compiler
from cortexd.detect.detector import Detector
from cortexd.detect.packs import load_packs
from cortexd.settings.schema import Patterns

EVERYTHING = Patterns(language="all")
PACKS = load_packs(EVERYTHING)
PATTERNS = {f"{pack.code}.{spec.id}": spec for pack in PACKS for spec in pack.pattern}
VETOES = {f"{pack.code}.{spec.id}": spec for pack in PACKS for spec in pack.veto}


@pytest.fixture(scope="module")
def detector():
    return Detector(EVERYTHING)


def test_ids_are_unique():
    assert len(PATTERNS | VETOES) == sum(len(pack.pattern) + len(pack.veto) for pack in PACKS)


@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_fires_on_its_examples_only(name, detector):
    spec = PATTERNS[name]

    def fires(text):
        sentences = detector.analyse(text, "user" if spec.speaker == "any" else spec.speaker, thorough=True).sentences
        return any(s.pattern == name and not s.vetoed_by for sentence in sentences for s in sentence.trace)

    assert spec.match
    assert spec.reject
    assert [text for text in spec.match if not fires(text)] == []
    assert [text for text in spec.reject if fires(text)] == []


@pytest.mark.parametrize("name", VETOES)
def test_a_veto_stops_its_examples_only(name, detector):
    spec = VETOES[name]

    def stops(text):
        analyses = (detector.analyse(text, role, thorough=True) for role in ("user", "assistant", "note"))
        return any(
            s.vetoed_by == name for analysis in analyses for sentence in analysis.sentences for s in sentence.trace
        )

    assert spec.match
    assert spec.reject
    assert [text for text in spec.match if not stops(text)] == []
    assert [text for text in spec.reject if stops(text)] == []


@pytest.mark.parametrize("name", PATTERNS)
def test_a_shipped_pattern_has_a_cue_to_prefilter_by(name):
    # A reply as short as "B" has no word to go by; anchored at the start, it is as cheap as a lookup.
    assert all("<<" in source or source.startswith("^") for source in PATTERNS[name].regex)


def needs_group(parsed, group):
    def within(name, parts):
        if name == "SUBPATTERN":
            return parts[0] == group or needs_group(parts[3], group)
        return name.endswith("REPEAT") and parts[0] > 0 and needs_group(parts[2], group)

    return any(within(str(name), parts) for name, parts in parsed)


def test_no_pattern_or_sign_can_match_without_its_cue(monkeypatch):
    """Such a match would be found only in sentences that hold the cue by chance."""
    cued, sources = Compiler.cued, []
    monkeypatch.setattr(Compiler, "cued", lambda *given: sources.append(cued(*given)) or sources[-1])
    Detector(EVERYTHING).scanner.scan("Ignore this.")
    parsed = {found.source: _parser.parse(found.source) for found, triggers in sources if triggers}
    assert any("im_start" in source for source in parsed)
    assert [source for source, tree in parsed.items() if not needs_group(tree, tree.state.groupdict["cue"])] == []


def test_every_listed_word_points_to_its_situation(detector):
    listed = [
        (name, word)
        for pack in PACKS
        for name, lists in pack.situations.items()
        for word in f"{lists.words} {lists.asking} {lists.telling}".split()
        if word.isalpha() and len(word) > 3 and not detector.lexicon.is_stop_word(word)
    ]
    cues = detector.tokenizer.cues
    assert len(listed) > 20_000
    assert [(name, word) for name, word in listed if name not in {cue.situation for cue in cues(word)}] == []
