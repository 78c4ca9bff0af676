"""Turns a pack's notation into regexes, and finds the words without which each cannot match.

`<<a|b c|*d>>` is a pattern's cue: plain phrases, where `*` stands for the rest of a word. Since the cue
is part of the regex, a prefilter built from it can never hide a match.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import regex

from cortexd.detect.packs import Pack, PatternSpec, VetoSpec
from cortexd.model.errors import SettingsError
from cortexd.model.signals import Act
from cortexd.text.fold import Folder

TOKEN = re.compile(r"\w+|[^\w\s]")
CUE_START, CUE_END = "⟦", "⟧"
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
    def __init__(self, pack: Pack, fragments: dict[str, str], folder: Folder, is_common: Callable[[str], bool]) -> None:
        self._pack, self._folder, self._is_common = pack, folder, is_common
        self._fragments = {"cue": f"{CUE_START}[^{CUE_END}]*{CUE_END}"} | fragments

    def patterns(self, spec: PatternSpec) -> list[Pattern]:
        found = []
        for source in spec.regex:
            before, *rest = _CUE.split(self._expand(source, spec.id), maxsplit=1)
            phrases = [p.strip(" ") for p in re.sub(r"\(\?:|\)", "", rest[0]).lower().split("|")] if rest else []
            if not all(phrase.strip("*") for phrase in phrases):
                raise SettingsError(f"{self._pack.origin}: {spec.id}: a cue holds an empty phrase")
            cue = "|".join(map(_phrase_regex, sorted(phrases, key=len, reverse=True)))
            compiled = self._compile(f"{before}(?P<cue>{cue}){rest[1]}" if rest else before, spec.id)
            triggers = frozenset(self._trigger(p.replace("'", gap)) for p in phrases for gap in ("'", ""))
            name = f"{self._pack.code}.{spec.id}"
            found.append(Pattern(name, spec.act, spec.label, spec.speaker, compiled, triggers))
        return found

    def veto(self, spec: VetoSpec) -> Veto:
        source = "|".join(f"(?:{self._expand(source, spec.id)})" for source in spec.regex)
        name = f"{self._pack.code}.{spec.id}"
        return Veto(name, frozenset(spec.acts), self._compile(source, spec.id))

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


def _phrase_regex(phrase: str) -> str:
    body = r"\w*".join(regex.escape(part, literal_spaces=True) for part in phrase.split("*"))
    starts, ends = (bool(re.match(r"[\w*]", edge)) for edge in (phrase[0], phrase[-1]))
    return r"\b" * starts + body + r"\b" * ends
