"""The quick ways to run a pattern find what the slow way does."""

import re

import pytest
import regex

from cortexd.detect import detector, injection
from cortexd.detect.compiler import Prefilter
from cortexd.detect.expression import Expression, is_plain
from cortexd.detect.packs import GuardBook, load_books, load_packs
from cortexd.settings.schema import Patterns

EVERYTHING = Patterns(language="all")
SPECS = [spec for pack in load_packs(EVERYTHING) for spec in (*pack.pattern, *pack.veto)]
GUARD_SPECS = [spec for book in load_books(GuardBook, "guard", EVERYTHING) for spec in (*book.sign, *book.context)]


def examples(specs):
    return [text for spec in specs for text in (*spec.match, *spec.reject)]


def findings(found_by):
    signals = [
        found_by.analyse(text, role, thorough=True) for text in examples(SPECS) for role in ("user", "assistant")
    ]
    return signals + [found_by.scanner.scan(text, is_fetched=True) for text in examples(GUARD_SPECS)]


def test_both_engines_read_every_example_alike(monkeypatch):
    quick = findings(found_by := detector.Detector(EVERYTHING))
    for module in (detector, injection):
        monkeypatch.setattr(module, "is_plain", lambda text: False)
    assert findings(found_by) == quick


def test_the_rest_of_a_cue_rules_out_no_match(monkeypatch):
    quick, build = findings(detector.Detector(EVERYTHING)), Prefilter.__init__

    def by_words_alone(self, patterns, triggers_of):
        build(self, patterns, lambda pattern: {trigger._replace(letters="") for trigger in triggers_of(pattern)})

    monkeypatch.setattr(Prefilter, "__init__", by_words_alone)
    assert findings(detector.Detector(EVERYTHING)) == quick


@pytest.mark.parametrize(
    ("source", "trusted", "engine"),
    [(r"\bok\b", True, re), (r"(?<=^|is )ok", True, regex), (r"\p{Ll}k", True, regex), (r"\bok\b", False, regex)],
)
def test_the_standard_engine_gets_the_shipped_patterns_that_it_can_compile(source, trusted, engine):
    assert isinstance(Expression(source, trusted).search_plain("it is ok"), engine.Match)


@pytest.mark.parametrize("text", ["ok\u0301", "ok²", "ok\u200d", "ok\x1c"])
def test_a_text_that_the_engines_read_differently_is_not_plain(text):
    expression = Expression(r"ok\b(?!\s)", trusted=True)
    assert bool(expression.search(text)) != bool(expression.search_plain(text))
    assert not is_plain(text)


def test_umlauts_quotes_and_emoji_are_plain():
    assert is_plain("„größer“ … 完成 🎉")


def test_such_a_text_is_left_to_the_engine_that_the_packs_are_written_for():
    def acts(text):
        return detector.Detector(Patterns()).analyse(text, "user").acts

    assert "thanks" in acts("thanks")
    assert "thanks" not in acts("thanks\u0301")
