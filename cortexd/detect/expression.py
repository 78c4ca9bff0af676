"""A pack's regex, and the engine that runs it.

Packs are written for `regex`. The standard `re` matches twice as fast and compiles three times as fast, but lacks
some of the syntax, and draws the bounds of words otherwise around a few characters. So it gets the shipped patterns
that it can compile, on the sentences without such a character.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import regex

from cortexd.text.word_cache import WordCache

Match = re.Match[str] | regex.Match[str]
Search = Callable[..., Match | None]
CUE_START, CUE_END = "⟦", "⟧"
_TIMEOUT_SECONDS = 0.05
_UNUSUAL = re.compile(r"[^ -~]")
_CLASSES = [(re.compile(name), regex.compile(name)) for name in (r"\w", r"\d", r"\s")]
_READ_ALIKE = WordCache(lambda char: all(bool(one.match(char)) == bool(other.match(char)) for one, other in _CLASSES))


@dataclass(frozen=True)
class Expression:
    """Compiled when it is first needed: most patterns never are in a short run."""

    source: str
    trusted: bool

    @cached_property
    def needs_a_cue(self) -> bool:
        return CUE_START in self.source

    @cached_property
    def search(self) -> Search:
        if self.trusted:
            return regex.compile(self.source).search
        return partial(regex.compile(self.source, regex.IGNORECASE).search, timeout=_TIMEOUT_SECONDS)

    @cached_property
    def search_plain(self) -> Search:
        """The same as `search`, for a text that `is_plain`."""
        try:
            return re.compile(self.source).search if self.trusted else self.search
        except re.error:
            return self.search


def is_plain(text: str) -> bool:
    return (text.isascii() and text.isprintable()) or all(map(_READ_ALIKE.__getitem__, _UNUSUAL.findall(text)))


def cue_span(match: Match) -> tuple[int, int]:
    return match.span("cue" if "cue" in match.re.groupindex and match["cue"] else 0)


def with_cue_marked(match: Match) -> str:
    """The sentence as a veto reads it."""
    text, (start, end) = match.string, cue_span(match)
    return f"{text[:start]}{CUE_START}{text[start:end]}{CUE_END}{text[end:]}"
