"""What a memory's words call to mind: "Stripe" bears on a refund, and "warfarin" on a painkiller."""

import re
import zlib
from collections import defaultdict
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from cortexd.text.lexicon import Lexicon
from cortexd.text.word_cache import WordCache

if TYPE_CHECKING:
    from cortexd.detect.packs import Pack

_LINE = re.compile(r"(\w+):(.*)")
_HEAD = re.compile(r" (\w+):")
_CHARS_READ = 300
_SHELF_CHARS = 3
"""A word's forms mostly agree in so many letters."""


def label_of(root: str) -> str:
    """For the index. Not the word itself, which nobody may have said, or which `forget` was told to remove."""
    return f"+{zlib.crc32(root.encode()) >> 8:06x}"


class Associations:
    def __init__(self, lexicon: Lexicon, packs: list["Pack"]) -> None:
        self._lexicon, self._packs = lexicon, packs
        # One string for each word, since a tuple of labels would take several times the memory.
        self._evoked_in = WordCache(lambda word: " ".join(chain(*map(self._of_word, lexicon.words(word)))), 3000)
        self._endings: dict[str, str] = {}

    def evoked(self, text: str) -> list[str]:
        """Labels, each once. Only the start of a long text is read."""
        return list(dict.fromkeys(" ".join(map(self._evoked_in.__getitem__, text[:_CHARS_READ].split())).split()))

    def is_listed(self, piece: str) -> bool:
        """Whether a piece of a compound's stem is a word that the packs know."""
        ending = self._lexicon.ending(piece)
        # A stem can lose the third letter, as "tür" does.
        if (start := ending[:2]) not in self._endings:
            shelves = (shelf for letters, shelf in self._shelves.items() if letters.startswith(start))
            self._endings[start] = f" {' '.join(map(self._lexicon.ending, _HEAD.findall(''.join(shelves))))} "
        is_known = f" {ending} " in self._endings[start] or ending in self._lexicon.everyday
        return is_known and len(ending) >= _SHELF_CHARS

    @cached_property
    def _shelves(self) -> dict[str, str]:
        """The packs' lines by their first letters. As text, they take little memory."""
        shelves: dict[str, str] = defaultdict(str)
        for pack in self._packs:
            for line in _LINE.finditer(pack.associations):
                head = self._lexicon.fold(line[1])
                shelves[head[:_SHELF_CHARS]] += f" {head}:{line[2]}\n"
        return dict(shelves)

    def _open(self, start: str) -> str:
        """A shelf with the root before each line. To stem them all at once would be slow."""
        if (shelf := self._shelves.get(start, "")).startswith(" "):
            lines = (f"\n{self._lexicon.root(line.partition(':')[0].strip())}{line}" for line in shelf.splitlines())
            self._shelves[start] = shelf = "".join(lines)
        return shelf

    def _of_word(self, word: str) -> list[str]:
        """A stem joins strangers, such as "port" and "portion", so the nearest spelling goes first."""
        word = word.partition("'")[0]
        if (root := self._lexicon.root(word)) in self._lexicon.idle:
            return []
        listed: dict[str, list[str]] = defaultdict(list)
        for rest in self._open(word[:_SHELF_CHARS]).split(f"\n{root} ")[1:]:
            head, _, words = rest.partition("\n")[0].partition(":")
            listed[head] += self._lexicon.words(words)
        nearest = max(filter(word.startswith, listed), key=len, default="")
        roots = map(self._lexicon.root, listed[nearest] if nearest else chain(*listed.values()))
        return [label_of(root) for root in roots if root not in self._lexicon.idle]
