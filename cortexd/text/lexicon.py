"""The packs' knowledge of single words: which ones carry meaning, and their stems."""

import re
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

from cortexd.text.fold import Folder

_WORD = re.compile(r"[^\W_]+(?:'[a-z]{1,2}\b)?")
_CLAUSE_END = re.compile(r"[,;:!?]\s|\s[-–—]\s|\s\(|[.!?…]+$")
TITLE_WORDS = 8
TITLE_CHARS = 70


class Lexicon:
    def __init__(self, folder: Folder, stemmers: Iterable[str], stop: Iterable[str], vague: Iterable[str]) -> None:
        self._folder = folder
        self._stemmers = [Stemmer.Stemmer(name) for name in stemmers]
        self._stop = {folder.fold(word).replace("'", "") for word in stop}
        self._vague = {self._stem(folder.fold(word)) for word in vague}
        self._term = lru_cache(maxsize=50_000)(self._find_term)

    def is_stop_word(self, word: str) -> bool:
        return word.replace("'", "") in self._stop

    def terms(self, text: str) -> tuple[str, ...]:
        """The stems of the words that say what `text` is about, in order and once each."""
        found = dict.fromkeys(map(self._term, _WORD.findall(self._folder.fold(text))))
        found.pop("", None)
        return tuple(found)

    def title(self, phrase: str) -> str:
        """The start of `phrase` as a title, or "" if it names nothing, as "it" or "something" do."""
        words = _CLAUSE_END.split(phrase, maxsplit=1)[0].split()
        while words and not self.terms(words[0]):
            del words[0]
        del words[TITLE_WORDS:]
        while words and (len(" ".join(words)) > TITLE_CHARS or not self.terms(words[-1])):
            del words[-1]
        return " ".join(words)

    def _find_term(self, word: str) -> str:
        if self.is_stop_word(word) or not 1 < len(word) < 50:
            return ""
        stem = self._stem(word.partition("'")[0])
        return "" if stem in self._vague else stem

    def _stem(self, word: str) -> str:
        # A word's language is unknown, so every stemmer cuts until none can: then "Migrationen"
        # and "migrations" end alike.
        for _ in range(2):
            for stemmer in self._stemmers:
                stem = stemmer.stemWord(word)
                word = stem if len(stem) >= 3 else word
        return word
