"""Which situations a text is about: cooking, billing, writing to someone. The packs list the words of each."""

import re
from collections import defaultdict
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from cortexd.detect.associations import Associations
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
        associations = Associations(lexicon, packs)
        self._packs, self.evoked, self.is_listed = packs, associations.evoked, associations.is_listed
        self._cues_in = WordCache(lambda word: tuple(chain.from_iterable(map(self._of_word, self.chunks(word)))))
        self._cues_of_part = WordCache(self._of_part)

    def cues(self, text: str) -> dict[Cue, float]:
        """How much speaks for each: about 1 a word. Only the start of a long text is read."""
        found: dict[Cue, float] = defaultdict(float)
        for token_cues in dict(word_by_word(self._cues_in, text[:_CHARS_READ])).values():
            for cue, share in token_cues:
                found[cue] += share
        return found

    def _of_word(self, chunk: str) -> list[tuple[str, _Shares]]:
        """A stop word can ask, as "who" does. Otherwise its stem would be taken for another word's."""
        plain = self.plain(chunk)
        found = [(token, self._of_token(token, plain if plain.isalpha() else "")) for token in self.of_chunk(chunk)]
        if self._lexicon.is_stop_word(plain):
            found = [(token, [pair for pair in cues if pair[0].side is Side.ASKING]) for token, cues in found]
        return [(token, cues) for token, cues in found if cues]

    @cached_property
    def _shelves(self) -> tuple[list[Cue], dict[str, str]]:
        """The listed words by their first letters, each with its cue's number. To stem them all would be slow."""
        cues: list[Cue] = []
        shelves: dict[str, str] = defaultdict(str)
        for name, lists in (entry for pack in self._packs for entry in pack.situations.items()):
            for side in Side:
                for word in map(self.plain, getattr(lists, side).split()):
                    shelves[_shelf(word)] += f" {word} {len(cues)}"
                cues.append(Cue(name, side))
        return cues, dict(shelves)

    def _open(self, start: str) -> str:
        """A shelf as lines of a token, a spelling and a cue's number. As text, it takes little memory."""
        shelves = self._shelves[1]
        if (shelf := shelves.get(start, "")).startswith(" "):
            entries = shelf.split()
            listed = zip(entries[::2], entries[1::2], strict=True)
            lines = (f"\n{token} {word} {number}" for word, number in listed for token in self._last_token(word))
            shelves[start] = shelf = "".join(lines)
        return shelf

    def _last_token(self, word: str) -> tuple[str, ...]:
        return (self._lexicon.root(word),) if word.isascii() and word.isalpha() else self._split(word)[-1:]

    def _spellings(self, token: str, word: str) -> dict[str, list[Cue]]:
        found: dict[str, list[Cue]] = {}
        for start in dict.fromkeys((_shelf(token), _shelf(word))):
            for line in self._open(start).split(f"\n{token} ")[1:]:
                spelling, number = line.split(maxsplit=2)[:2]
                cues = found.setdefault(spelling, [])
                cues += {self._shelves[0][int(number)]}.difference(cues)
        return found

    def _of_part(self, part: str) -> tuple[Cue, ...]:
        if _shelf(part) not in self._shelves[1]:
            return ()
        return tuple(dict.fromkeys(chain(*self._spellings(self._lexicon.root(part), part).values())))

    def _look_up(self, token: str, word: str) -> list[Cue]:
        """A stem joins strangers: "port" and "portion", "show" and "shower". So the spelling is compared too."""
        if not (spellings := self._spellings(token, word)):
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
        if not token.isalpha() or len(token) > _LONGEST_COMPOUND or self._spellings(token, word):
            return []
        sizes = range(len(token) - _SHORTEST_PART, _SHORTEST_PART - 1, -1)
        starts, ends = [token[:size] for size in sizes], [token[-size:] for size in sizes]
        parts = [next(filter(None, map(self._cues_of_part.__getitem__, pieces)), ()) for pieces in (starts, ends)]
        return [(cue, _AS_A_PART * len(cues) ** -0.5) for cues in parts for cue in cues if cue.side is not Side.ASKING]


def _shelf(word: str) -> str:
    """No stem is shorter than this, but for a plural's."""
    return word[:_SHORTEST_PART].removesuffix("s")
