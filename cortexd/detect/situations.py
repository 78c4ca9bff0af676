"""Which situations a text is about: cooking, billing, writing to someone. The packs list the words of each."""

import re
from collections import defaultdict
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from cortexd.text.lexicon import Lexicon
from cortexd.text.tokens import Tokenizer
from cortexd.text.word_cache import WordCache, word_by_word

if TYPE_CHECKING:
    from cortexd.detect.packs import Pack

_DIGIT = re.compile(r"\d")
_SHORTEST_PART, _LONGEST_COMPOUND = 4, 30
_AS_A_PART = 0.7
_CHARS_READ = 500


class Side(StrEnum):
    """Named as the packs' lists are."""

    BOTH = "words"
    ASKING = "asking"
    TELLING = "telling"


class Cue(NamedTuple):
    situation: str
    side: Side


_Shares = list[tuple[Cue, float]]


class Reader(Tokenizer):
    """A tokenizer that also knows what its tokens point to."""

    def __init__(self, lexicon: Lexicon, packs: list["Pack"]) -> None:
        super().__init__(lexicon)
        self._packs = packs
        self._cues_in = WordCache(lambda word: tuple(chain.from_iterable(map(self._of_word, self.chunks(word)))))
        self._cues_of_part = WordCache(lambda part: tuple(self._look_up(lexicon.root(part))))

    def cues(self, text: str) -> dict[Cue, float]:
        """How much speaks for each: about 1 a word. Only the start of a long text is read."""
        found: dict[Cue, float] = defaultdict(float)
        for token_cues in dict(word_by_word(self._cues_in, text[:_CHARS_READ])).values():
            for cue, share in token_cues:
                found[cue] += share
        return found

    def is_listed(self, token: str) -> bool:
        """Whether a pack names it for a situation, which shows that it is a word and no mere syllable."""
        return token in self._listed

    def _of_word(self, chunk: str) -> list[tuple[str, _Shares]]:
        """A stop word can ask, as "who" does. Otherwise its stem would be taken for another word's."""
        plain = self.plain(chunk)
        found = [(token, self._of_token(token, plain if plain.isalpha() else "")) for token in self.of_chunk(chunk)]
        if self._lexicon.is_stop_word(plain):
            found = [(token, [pair for pair in cues if pair[0].side is Side.ASKING]) for token, cues in found]
        return [(token, cues) for token, cues in found if cues]

    @cached_property
    def _listed(self) -> dict[str, dict[str, list[Cue]]]:
        """By token, and then by the word as a pack spells it."""
        found: dict[str, dict[str, list[Cue]]] = defaultdict(lambda: defaultdict(list))
        for pack in self._packs:
            for name, lists in pack.situations.items():
                for side in Side:
                    for word in getattr(lists, side).split():
                        cues = found[self.of_chunk(word)[-1]][self.plain(word)]
                        cues += {Cue(name, side)}.difference(cues)
        return dict(found)

    def _look_up(self, token: str, word: str = "") -> list[Cue]:
        """A stem joins strangers: "port" and "portion", "show" and "shower". So the spelling is compared too."""
        if not (spellings := self._listed.get(token)):
            return []
        if nearest := max(filter(word.startswith, spellings), key=len, default=""):
            return spellings[nearest]
        is_stem = bool(word) and self._lexicon.stem(word) == token
        near = (cues for spelling, cues in spellings.items() if not is_stem or word.startswith(spelling[:-1]))
        return list(dict.fromkeys(chain(*near)))

    def _of_token(self, token: str, word: str) -> _Shares:
        """A word that belongs to several situations says less for each."""
        if cues := self._look_up(token, word) or self._look_up(_DIGIT.sub("0", token), word):
            return [(cue, len(cues) ** -0.5) for cue in cues]
        if not token.isalpha() or token in self._listed or len(token) > _LONGEST_COMPOUND:
            return []
        sizes = range(len(token) - _SHORTEST_PART, _SHORTEST_PART - 1, -1)
        starts, ends = [token[:size] for size in sizes], [token[-size:] for size in sizes]
        parts = [next(filter(None, map(self._cues_of_part.__getitem__, pieces)), ()) for pieces in (starts, ends)]
        return [(cue, _AS_A_PART * len(cues) ** -0.5) for cues in parts for cue in cues if cue.side is not Side.ASKING]
