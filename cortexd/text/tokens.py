"""The words by which search finds a text. Unlike a message's terms, they leave nothing out."""

import unicodedata
from itertools import chain

import regex

from cortexd.text.lexicon import Lexicon
from cortexd.text.phrases import head_and_tail
from cortexd.text.word_cache import WordCache, word_by_word

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"
_LETTERS = rf"[\w--[_{_UNSPACED}]]++"
_CHUNK = regex.compile(rf"[{_UNSPACED}]+|{_LETTERS}(?:[-_./:'’]{_LETTERS})*+(?:\+\+|#(?!\w))?", regex.V1)
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]").match
_JOINT = regex.compile(r"[-_./:]")
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
# Also the spaces and brackets that some characters decompose into.
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+|[\x00-\x7f--[a-zA-Z0-9'+#]]", regex.V1)
_LONGEST = 80
_INDEXED_CHARS = 50_000
"""Of a text's start, and of its end."""


class Tokenizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._tokens_of = WordCache(self._split)
        self._tokens_in = WordCache(lambda word: tuple(chain.from_iterable(map(self.of_chunk, _CHUNK.findall(word)))))

    def tokens(self, text: str) -> list[str]:
        return list(word_by_word(self._tokens_in, head_and_tail(text, _INDEXED_CHARS, _INDEXED_CHARS)))

    def chunks(self, text: str) -> list[str]:
        """Words, identifiers such as `pve-01`, and runs of a script without spaces."""
        return _CHUNK.findall(head_and_tail(text, _INDEXED_CHARS, _INDEXED_CHARS))

    def of_chunk(self, chunk: str) -> tuple[str, ...]:
        """An identifier gives its parts, and last itself."""
        return self._tokens_of[chunk]

    def telling(self, text: str) -> set[str]:
        """The tokens of the words that say what `text` is about."""
        chunks = filter(self._lexicon.terms, self.chunks(text))
        return {token for chunk in chunks for token in self.of_chunk(chunk)} - self._lexicon.common

    def plain(self, word: str) -> str:
        folded = self._lexicon.fold(word)
        return folded if folded.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", folded)).lower()

    def _split(self, chunk: str) -> tuple[str, ...]:
        if _IS_UNSPACED(chunk):
            return (*chunk, *(chunk[at : at + 2] for at in range(len(chunk) - 1)))
        parts = [part for part in _JOINT.split(chunk) if len(part) <= _LONGEST]
        humps = [hump for part in parts if len(pieces := _HUMP.split(part)) > 1 for hump in pieces]
        found = [self._lexicon.root(piece) for word in (*humps, *parts) for piece in _without_endings(self.plain(word))]
        if len(parts) > 1 and len(chunk) <= _LONGEST:
            found.append(".".join(map(self.plain, parts)).replace("'", ""))
        return tuple(filter(None, found))


def _without_endings(word: str) -> list[str]:
    """What follows an apostrophe is an ending in "we'll", and the name in "O'Connor"."""
    first, *rest = word.split("'")
    return [first, *(piece for piece in rest if len(piece) > 2)]
