"""Turns a pack's notation into regexes, and finds the words without which each cannot match.

`<<a|b c|*d>>` is a pattern's cue: plain phrases, where `*` stands for the rest of a word. Since the cue
is part of the regex, a prefilter built from it can never hide a match.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import regex

from cortexd.detect.expression import CUE_END, CUE_START, Expression
from cortexd.detect.packs import Book, PatternSpec, VetoSpec
from cortexd.model.errors import SettingsError
from cortexd.model.signals import Act
from cortexd.text.fold import Folder
from cortexd.text.word_cache import WordCache, word_by_word

T = TypeVar("T")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_CUE = re.compile(r"<<(.*?)>>", re.S)
_FRAGMENT = re.compile(r"(?<!\\[pP])\{([a-z_]+)\}")
_TRIGGER = re.compile(r"\*?\w+\*?|[^\w\s]")
_LINE_BREAK = re.compile(r"\s*\n\s*")


class Trigger(NamedTuple):
    """What a sentence must hold for one phrase of a cue to match."""

    word: str
    """The one that is likely to be rarest."""
    letters: str
    """The phrase's longest stretch without a `*`, less its apostrophes."""


@dataclass(frozen=True, slots=True)
class Pattern:
    id: str
    act: Act
    label: str
    speaker: str
    regex: Expression
    triggers: frozenset[Trigger]
    """A sentence needs one of them. Empty if the regex has no cue and must always run."""


@dataclass(frozen=True, slots=True)
class Veto:
    id: str
    acts: frozenset[Act]
    regex: Expression


class Compiler:
    def __init__(self, pack: Book, fragments: dict[str, str], folder: Folder, is_common: Callable[[str], bool]) -> None:
        self._pack, self._folder, self._is_common = pack, folder, is_common
        self._fragments = {"cue": f"{CUE_START}[^{CUE_END}]*{CUE_END}"} | fragments

    def patterns(self, spec: PatternSpec) -> list[Pattern]:
        name = f"{self._pack.code}.{spec.id}"
        return [Pattern(name, spec.act, spec.label, spec.speaker, *self.cued(source, spec.id)) for source in spec.regex]

    def veto(self, spec: VetoSpec) -> Veto:
        return Veto(f"{self._pack.code}.{spec.id}", frozenset(spec.acts), self.any_of(spec.regex, spec.id))

    def cued(self, source: str, name: str) -> tuple[Expression, frozenset[Trigger]]:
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

    def _trigger(self, phrase: str) -> Trigger:
        words: list[str] = _TRIGGER.findall(phrase)
        rarest = max(words, key=lambda word: (word[0].isalnum() and not self._is_common(word), len(word)))
        # A user's regex ignores case, and so matches more than its own letters.
        return Trigger(rarest, max(phrase.replace("'", "").split("*"), key=len) if self._pack.trusted else "")


class Prefilter(Generic[T]):
    """Picks the few patterns whose cue could be in a sentence, by looking its words up."""

    def __init__(self, patterns: list[T], triggers_of: Callable[[T], frozenset[Trigger]]) -> None:
        self._patterns = patterns
        self._always = [number for number, pattern in enumerate(patterns) if not triggers_of(pattern)]
        self._whole: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._partial: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for number, pattern in enumerate(patterns):
            for word, letters in triggers_of(pattern):
                (self._partial if "*" in word else self._whole)[word].append((letters, number))
        self._cores = [(shape.strip("*"), shape) for shape in self._partial]
        self._has_a_core = re.compile("|".join(re.escape(core) for core, _ in self._cores)).search
        self._triggered_in = WordCache(lambda word: tuple(chain(*map(self._triggered_by, _TOKEN.findall(word)))))

    def candidates(self, folded: str) -> list[T]:
        bare = folded.replace("'", "")
        numbers = {number for letters, number in word_by_word(self._triggered_in, folded) if letters in bare}
        numbers.update(self._always)
        return [self._patterns[number] for number in sorted(numbers)]

    def _triggered_by(self, word: str) -> Iterable[tuple[str, int]]:
        cores = self._cores if self._has_a_core(word) else ()
        fitting = [self._partial[shape] for core, shape in cores if core in word and fnmatchcase(word, shape)]
        return chain(self._whole.get(word, ()), *fitting)


def _phrase_regex(phrase: str) -> str:
    body = r"\w*".join(regex.escape(part, literal_spaces=True) for part in phrase.split("*"))
    starts, ends = (bool(re.match(r"[\w*]", edge)) for edge in (phrase[0], phrase[-1]))
    return r"\b" * starts + body + r"\b" * ends
