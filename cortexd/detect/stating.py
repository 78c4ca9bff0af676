"""How much a sentence is worded like a lasting fact, and which of its words name the subject.

Two logistic models over words and their shapes. They find what no pattern foresaw, and overrule none.
benchmarks/train_facts.py makes patterns/facts.json.
"""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from typing import NamedTuple

from cortexd.disk import shipped_model
from cortexd.model.items import BY_ITS_WORDING, TEXT_CHARS
from cortexd.model.signals import Act, Sentence, Signal
from cortexd.text.lexicon import Lexicon
from cortexd.text.word_cache import WordCache

FILE, BIAS = "facts.json", "bias:"
LASTS, SUBJECT = "lasts", "subject"

_WORD = re.compile(r'[^\s()"]*[^\s,;:!?()"]|[,;:?!]')
_IDENTIFIER = re.compile(r"[./_@`\d]")
_ENDING = re.compile(r"(?:ing|ed|en|ly|s|t|e)?$")
_NUMBER, _ID, _NAME, _PLAIN = "0", "a.b", "Name", "-"
_USUAL_WORDS, _STEM_CHARS, _SUBJECT_WORDS = 8, 6, 4
_LANGUAGES = frozenset(("en", "de"))
"""Those that it was trained on."""
_NEARBY = 3
"""In sentences."""
_SURE, _VERY_SURE = 0.8, 0.9
FEWEST_WORDS = 3
_FAMILIAR = 0.3
"""The share of a sentence's plain words that the model must know."""


class _Word(NamedTuple):
    stem: str
    shape: str
    """A small word or a mark itself. Of any other, its sort or its ending, which stand in for the part of speech."""
    is_a_term: bool


class Stating:
    def __init__(self, lexicon: Lexicon, languages: Iterable[str]) -> None:
        self._lexicon, self._is_in_use = lexicon, not _LANGUAGES.isdisjoint(languages)
        self._word = WordCache(self._describe, 1000).__getitem__

    def is_a_fact(self, sentence: Sentence, message: list[Sentence], *, strictly: bool = False) -> bool:
        """By its wording, whether or not a pattern says so."""
        sure = _VERY_SURE if strictly else _SURE
        return self._is_in_use and _could_be_one(sentence) and self.chance(sentence, message) >= sure

    def signal(self, sentence: Sentence) -> Signal:
        """As a pattern would give for a fact."""
        weight = _shipped()[SUBJECT].get
        scored = ((math.fsum(map(weight, features, repeat(0))), name) for name, features in self.subjects(sentence))
        return Signal(Act.FACT, BY_ITS_WORDING, sentence.text, max(scored, default=(0, ""))[1])

    def trace(self, sentence: Sentence, message: list[Sentence]) -> list[Signal]:
        """The sentence's own, with what its wording adds."""
        is_added = not sentence.does(Act.FACT) and self.is_a_fact(sentence, message)
        return [*sentence.trace, self.signal(sentence)] if is_added else sentence.trace

    def chance(self, sentence: Sentence, message: list[Sentence]) -> float:
        """That it states a lasting fact."""
        if not _are_familiar(self._words(sentence)):
            return 0
        weights = _shipped()[LASTS]
        total = math.fsum([weights.get(name, 0) * value for name, value in self.features(sentence, message).items()])
        return round(1 / (1 + math.exp(-weights[BIAS] - total)), 2)

    def features(self, sentence: Sentence, message: list[Sentence]) -> dict[str, float]:
        words = self._words(sentence)
        stems, shapes = [word.stem for word in words], [f"<{word.shape}>" for word in words]
        wording = (*stems, *shapes, *map(" ".join, (*pairwise(["^", *stems]), *pairwise(["<^>", *shapes, "<$>"]))))
        nearby = message[max(sentence.index - _NEARBY, 0) : sentence.index + _NEARBY + 1]
        setting = (
            *(f"does: {act} {label}" for act, signal in sentence.signals.items() for label in ("", signal.label)),
            *(f"nearby: {act}" for other in nearby if other is not sentence for act in other.signals),
            *_reached("words", len(words), (4, 5, 7, 10, 15, 25)),
            *_reached("terms", len(sentence.terms), (2, 3, 4, 6)),
            *_reached("characters", sum(len(other.text) for other in nearby), (60, 120, 200, 400)),
            *_reached("place", sentence.index, (1, 2)),
        )
        # A long sentence must not win by its length.
        return dict.fromkeys(wording, (_USUAL_WORDS / max(len(words), _USUAL_WORDS)) ** 0.5) | dict.fromkeys(setting, 1)

    def subjects(self, sentence: Sentence) -> Iterator[tuple[str, list[str]]]:
        """Each short run of words that say something, with its features."""
        found, words = list(_WORD.finditer(_read(sentence))), self._words(sentence)
        edge = [_Word("^", "^", False)] * 2
        padded, earlier = [*edge, *words, *edge], 0
        for start, first in enumerate(words):
            for end, last in enumerate(words[start : start + _SUBJECT_WORDS], start + 1):
                if not last.is_a_term:
                    break
                farther, before, after, beyond = *padded[start : start + 2], *padded[end + 2 : end + 4]
                yield (
                    sentence.text[found[start].start() : found[end - 1].end()],
                    [
                        f"is {' '.join(word.shape for word in words[start:end])}",
                        f"words {end - start}",
                        f"place {earlier}",
                        f"place {earlier} after {before.shape}",
                        f"place {earlier} starts {first.shape}",
                        f"after {before.shape}",
                        f"after {farther.shape} {before.shape}",
                        f"after {before.shape} starts {first.shape}",
                        f"after the word {before.stem}",
                        f"before {after.shape}",
                        f"before {after.shape} {beyond.shape}",
                        f"before {after.shape} ends {last.shape}",
                        f"before the word {after.stem}",
                        f"between {before.shape} {after.shape}",
                        f"starts {first.stem}",
                        f"ends {last.stem}",
                    ],
                )
            earlier = min(earlier + first.is_a_term, _SUBJECT_WORDS + 1)

    def _words(self, sentence: Sentence) -> list[_Word]:
        words = _WORD.findall(_read(sentence))
        # A sentence's first capital says nothing.
        return [self._word(word if place else word.lower()) for place, word in enumerate(words)]

    def _describe(self, word: str) -> _Word:
        lexicon, folded = self._lexicon, self._lexicon.fold(word)
        if lexicon.is_stop_word(folded) or (len(word) == 1 and not word.isalnum()):
            return _Word(folded[:_STEM_CHARS], folded, False)
        if not word[0].isalpha() and any(map(str.isdigit, word)):
            return _Word(_NUMBER, _NUMBER, False)
        if folded in lexicon.weekdays or folded in lexicon.months:
            shape = "Day" if folded in lexicon.weekdays else "Month"
        elif folded[:-1] in lexicon.weekdays:
            shape = "Days"
        elif _IDENTIFIER.search(word):
            return _Word(_ID, _ID, bool(lexicon.terms(word)))
        else:
            shape = _NAME if word[0].isupper() else _PLAIN + _ENDING.findall(folded[-3:])[0]
        return _Word(folded[:_STEM_CHARS], shape, bool(lexicon.terms(word)))


def _are_familiar(words: list[_Word]) -> bool:
    """Not in a language that the model does not know, nor in one of its own whose pack is not loaded."""
    weights = _shipped()[LASTS]
    plain = [word for word in words if word.stem.isalpha() and word.shape != _NAME]
    small = [word.shape == word.stem for word in plain if f"<{word.stem}>" in weights]
    is_known = bool(plain) and sum(word.stem in weights for word in plain) >= _FAMILIAR * len(plain)
    return is_known and 2 * sum(small) >= len(small)


def _read(sentence: Sentence) -> str:
    return sentence.text[:TEXT_CHARS].rstrip(".")


def _could_be_one(sentence: Sentence) -> bool:
    text = sentence.text
    if len(sentence.terms) < 2 or len(text.split()) < FEWEST_WORDS or len(text) > TEXT_CHARS or text.endswith("?"):
        return False
    is_pasted, is_promised = sentence.line < 0, sentence.does(Act.PROMISE) and sentence.does(Act.DUE)
    if is_pasted or is_promised or sentence.sort_of(Act.STANDS) not in (None, "confirmed"):
        return False
    return sentence.does(Act.FACT) or not any(signal.act is Act.FACT for signal in sentence.trace)


def _reached(name: str, value: int, steps: Iterable[int]) -> list[str]:
    return [f"{name}: {step}" for step in steps if value >= step]


def _shipped() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = shipped_model(FILE)["weights"]
    return weights
