"""Turns a pack's notation into regexes, and finds the words without which each cannot match.

`<<a|b c|*d>>` is a pattern's cue: plain phrases, where `*` stands for the rest of a word. Since the cue
is part of the regex, a prefilter built from it can never hide a match.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache, partial
from typing import Generic, TypeVar

import regex

from cortexd.detect.packs import Book, PatternSpec, VetoSpec
from cortexd.model.errors import SettingsError
from cortexd.model.signals import Act
from cortexd.text.fold import Folder

T = TypeVar("T")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_CUE_START, _CUE_END = "⟦", "⟧"
_CUE = re.compile(r"<<(.*?)>>", re.S)
_FRAGMENT = re.compile(r"(?<!\\[pP])\{([a-z_]+)\}")
_TRIGGER = re.compile(r"\*?\w+\*?|[^\w\s]")
_LINE_BREAK = re.compile(r"\s*\n\s*")
_TIMEOUT_SECONDS = 0.05


@dataclass(frozen=True)
class Expression:
    """Compiled when it is first needed: most patterns never are in a short run."""

    source: str
    trusted: bool

    @cached_property
    def needs_a_cue(self) -> bool:
        return _CUE_START in self.source

    @cached_property
    def search(self) -> Callable[..., regex.Match[str] | None]:
        if self.trusted:
            return regex.compile(self.source).search
        return partial(regex.compile(self.source, regex.IGNORECASE).search, timeout=_TIMEOUT_SECONDS)


@dataclass(frozen=True, slots=True)
class Pattern:
    id: str
    act: Act
    label: str
    speaker: str
    regex: Expression
    triggers: frozenset[str]
    """Words of which a sentence needs one. Empty if the regex has no cue and must always run."""


@dataclass(frozen=True, slots=True)
class Veto:
    id: str
    acts: frozenset[Act]
    regex: Expression


class Compiler:
    def __init__(self, pack: Book, fragments: dict[str, str], folder: Folder, is_common: Callable[[str], bool]) -> None:
        self._pack, self._folder, self._is_common = pack, folder, is_common
        self._fragments = {"cue": f"{_CUE_START}[^{_CUE_END}]*{_CUE_END}"} | fragments

    def patterns(self, spec: PatternSpec) -> list[Pattern]:
        name = f"{self._pack.code}.{spec.id}"
        return [Pattern(name, spec.act, spec.label, spec.speaker, *self.cued(source, spec.id)) for source in spec.regex]

    def veto(self, spec: VetoSpec) -> Veto:
        return Veto(f"{self._pack.code}.{spec.id}", frozenset(spec.acts), self.any_of(spec.regex, spec.id))

    def cued(self, source: str, name: str) -> tuple[Expression, frozenset[str]]:
        """The regex, and its triggers."""
        before, *rest = _CUE.split(self._expand(source, name), maxsplit=1)
        phrases = [p.strip(" ") for p in re.sub(r"\(\?:|\)", "", rest[0]).lower().split("|")] if rest else []
        if not all(phrase.strip("*") for phrase in phrases):
            raise SettingsError(f"{self._pack.origin}: {name}: a cue holds an empty phrase")
        cue = "|".join(map(_phrase_regex, sorted(phrases, key=len, reverse=True)))
        compiled = self._compile(f"{before}(?P<cue>{cue}){rest[1]}" if rest else before, name)
        return compiled, frozenset(self._trigger(p.replace("'", gap)) for p in phrases for gap in ("'", ""))

    def any_of(self, sources: Iterable[str], name: str) -> Expression:
        return self._compile("|".join(f"(?:{self._expand(source, name)})" for source in sources), name)

    def _expand(self, source: str, name: str) -> str:
        for _ in range(10):
            if not _FRAGMENT.search(source):
                return self._folder.respell(_LINE_BREAK.sub("", source))
            try:
                source = _FRAGMENT.sub(lambda m: f"(?:{self._fragments[m[1]]})", source)
            except KeyError as missing:
                raise SettingsError(f"{self._pack.origin}: {name}: there is no fragment {missing}") from None
        raise SettingsError(f"{self._pack.origin}: {name}: a fragment contains itself")

    def _compile(self, source: str, name: str) -> Expression:
        # People leave apostrophes out.
        expression = Expression(re.sub(r"(?<=[a-z)])'(?=[a-z(])", "'?", source), self._pack.trusted)
        try:
            if not expression.trusted:
                expression.search("")
        except regex.error as error:
            raise SettingsError(f"{self._pack.origin}: {name}: bad regex: {error}") from None
        return expression

    def _trigger(self, phrase: str) -> str:
        """The word of a phrase that is likely to be rarest."""
        words: list[str] = _TRIGGER.findall(phrase)
        return max(words, key=lambda word: (word[0].isalnum() and not self._is_common(word), len(word)))


class Prefilter(Generic[T]):
    """Picks the few patterns whose cue could be in a sentence, by looking its words up."""

    def __init__(self, patterns: list[T], triggers_of: Callable[[T], frozenset[str]]) -> None:
        self._patterns = patterns
        self._always = [number for number, pattern in enumerate(patterns) if not triggers_of(pattern)]
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._partial: list[tuple[str, str, int]] = []
        for number, pattern in enumerate(patterns):
            for trigger in triggers_of(pattern):
                if "*" in trigger:
                    self._partial.append((trigger.strip("*"), trigger, number))
                else:
                    self._whole[trigger].append(number)
        self._lookup = lru_cache(maxsize=50_000)(self._triggered_by)

    def candidates(self, folded: str) -> list[T]:
        numbers = set(self._always).union(*map(self._lookup, _TOKEN.findall(folded)))
        return [self._patterns[number] for number in sorted(numbers)]

    def _triggered_by(self, word: str) -> tuple[int, ...]:
        partial = (number for core, shape, number in self._partial if core in word and fnmatchcase(word, shape))
        return (*self._whole.get(word, ()), *partial)


def cue_span(match: regex.Match[str]) -> tuple[int, int]:
    return match.span("cue" if "cue" in match.re.groupindex and match["cue"] else 0)


def with_cue_marked(match: regex.Match[str]) -> str:
    """The sentence as a veto reads it."""
    text, (start, end) = match.string, cue_span(match)
    return f"{text[:start]}{_CUE_START}{text[start:end]}{_CUE_END}{text[end:]}"


def _phrase_regex(phrase: str) -> str:
    body = r"\w*".join(regex.escape(part, literal_spaces=True) for part in phrase.split("*"))
    starts, ends = (bool(re.match(r"[\w*]", edge)) for edge in (phrase[0], phrase[-1]))
    return r"\b" * starts + body + r"\b" * ends
