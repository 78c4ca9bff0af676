"""Every shipped pattern and veto is run against its own examples."""

import pytest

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
        analyses = (detector.analyse(text, role, thorough=True) for role in ("user", "assistant"))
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
