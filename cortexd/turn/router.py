"""What a prompt is about, how hard it looks, and so which tier of model should take it. Pure.

The words are in patterns/route/. Each gives its intent a weight, more at the start of a prompt, where the request
stands: "remind me to mail Jo" is a task.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from cortexd.detect.packs import Book, RouteBook, load_books
from cortexd.model.errors import SettingsError
from cortexd.settings.schema import Settings
from cortexd.text.fold import Folder
from cortexd.text.phrases import head_and_tail
from cortexd.text.vocabulary import Vocabulary, words_of

GENERAL = "general"
_HARD, _FOLLOWS, _FILLER = "<hard>", "<follows>", "<filler>"
_STRONG, _PLAIN, _WEAK, _OWN = 3.0, 1.6, 0.7, 4.5
_AT_THE_START, _FADES_OVER = 0.6, 4
_DOUBT, _ENOUGH = 0.5, 1.15
_COMPLEX, _SIMPLE, _SURE = 0.7, 0.3, 0.8
_FOLLOW_UP_WORDS = 16
_HEAD_CHARS, _TAIL_CHARS = 1200, 400
_STEP = re.compile(r"[.!?;]\s+\S|\n\s*(?:[-*•]|\d+[.)])\s")
_TIMEOUT_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Route:
    intent: str
    confidence: float
    complexity: float
    tier: str
    model: str | None
    reasons: list[str]


class Router:
    def __init__(self, settings: Settings) -> None:
        """Raises SettingsError."""
        books, self._models = load_books(RouteBook, "route", settings.patterns), settings.router.models
        self._fold = Folder({letter: other for book in books for letter, other in book.spellings.items()}).fold
        intents = [(book, name, spec) for book in books for name, spec in book.intents.items()]
        self._tiers = {name: spec.tier for _, name, spec in intents if spec.tier}
        self._tiers |= {name: own.tier for name, own in settings.router.intents.items() if own.tier}
        self._lifts = {name: spec.lift for _, name, spec in intents if spec.lift != 1}
        self._shapes = [
            (name, label, _compiled(source, book))
            for book, name, spec in intents
            for label, source in spec.shapes.items()
        ]
        lists = [
            (words, (name, weight))
            for _, name, spec in intents
            for words, weight in ((spec.strong, _STRONG), (spec.plain, _PLAIN), (spec.weak, _WEAK))
        ]
        for book in books:
            lists += [(book.hard, (_HARD, 1)), (book.follow_up, (_FOLLOWS, 1)), (book.filler, (_FILLER, 1))]
        entries = [(phrase, meaning) for words, meaning in lists for phrase in self._fold(words).split()]
        entries += [
            (self._fold(phrase), (name, _OWN)) for name, own in settings.router.intents.items() for phrase in own.words
        ]
        self._vocabulary = Vocabulary(entries)
        self._read = lru_cache(maxsize=256)(self._read_alone)

    def route(self, text: str, earlier: Iterable[str] = ()) -> Route:
        """`earlier` are the session's prompts, newest first. They are read only for a follow-up."""
        found, is_follow_up = self._read(text)
        for before, follows_too in map(self._read, earlier if is_follow_up else ()):
            if not follows_too:
                return replace(before, reasons=[f"a short follow-up keeps its thread's tier, {before.tier}"])
        return replace(found, reasons=list(found.reasons))

    def is_follow_up(self, text: str) -> bool:
        return self._read(text)[1]

    def _read_alone(self, text: str) -> tuple[Route, bool]:
        """Also whether it is a follow-up."""
        read = head_and_tail(text, _HEAD_CHARS, _TAIL_CHARS)
        words = words_of(self._fold(read))
        cues = self._cues(read, words)
        hard, follows, fillers = (cues.pop(name, {}) for name in (_HARD, _FOLLOWS, _FILLER))
        scores = {name: self._lifts.get(name, 1) * sum(weights.values()) for name, weights in cues.items()}
        intent, best = max(scores.items(), key=lambda entry: entry[1], default=(GENERAL, 0))
        second = max((score for name, score in scores.items() if name != intent), default=0)
        if best < _ENOUGH:
            intent, confidence, reasons = GENERAL, 0.5, ["no words speak for an intent"]
        else:
            confidence = round(best / (best + max(second - _WEAK, 0) + _DOUBT), 2)
            reasons = [f"{intent}: {', '.join(sorted(cues[intent], key=lambda cue: -cues[intent][cue])[:5])}"]
        complexity = _complexity(text, len(words) * len(text) / max(len(read), 1), len(hard))
        tier, why = self._tier(intent, confidence, complexity)
        reasons += [*[f"it asks for reasoning: {', '.join(hard)}"] * bool(hard), why]
        # "Yes" names nothing, nor does "the second one". "Yes, and mail it to Jo" is a request of its own.
        is_new = best >= _STRONG
        unknown = len([word for word in words if not word.isdigit() and len(word) > 1]) - sum(
            len(phrase.split()) for phrase in fillers
        )
        is_follow_up = len(words) <= _FOLLOW_UP_WORDS and not is_new and bool(follows or unknown <= 0)
        return Route(intent, confidence, complexity, tier, getattr(self._models, tier) or None, reasons), is_follow_up

    def _cues(self, text: str, words: list[str]) -> dict[str, dict[str, float]]:
        """For each intent, the words that speak for it, and how strongly."""
        cues: dict[str, dict[str, float]] = defaultdict(dict)
        for place, said, meanings in self._vocabulary.find(words):
            lift = 1 + _AT_THE_START * math.exp(-place / _FADES_OVER)
            for name, weight in meanings:
                if name != _FOLLOWS or place < 2:
                    cues[name][said] = max(cues[name].get(said, 0), weight * lift)
        for name, label, shape in self._shapes:
            try:
                if shape.search(text, timeout=_TIMEOUT_SECONDS):
                    cues[name][label] = _PLAIN
            except TimeoutError:
                continue
        return cues

    def _tier(self, intent: str, confidence: float, complexity: float) -> tuple[str, str]:
        if tier := self._tiers.get(intent):
            return tier, f"{intent} goes to {tier}"
        if complexity > _COMPLEX:
            return "frontier", f"complexity is over {_COMPLEX}"
        if complexity < _SIMPLE and confidence > _SURE:
            return "fast", "it is simple, and its intent is clear"
        return "balanced", "it is not complex, and not both simple and clear"


def router_for(settings: Settings) -> Router:
    """Made once for these settings. A reload brings new ones, and so reads the words again."""
    for known, router in _made:
        if known is settings:
            return router
    _made[:] = [(settings, router := Router(settings))]
    return router


_made: list[tuple[Settings, Router]] = []


def _complexity(text: str, words: float, hard: int) -> float:
    """Length, steps, code and words such as "trade-offs" each add to it, and none alone reaches the top."""
    steps = len(_STEP.findall(text[: 10 * _HEAD_CHARS]))
    load = min(words / 90, 1.1) + 0.08 * min(steps, 6) + 0.3 * min(hard, 4) + 0.3 * ("```" in text)
    return round(1 - math.exp(-load), 2)


def _compiled(source: str, book: Book) -> regex.Pattern[str]:
    try:
        return regex.compile(source)
    except regex.error as error:
        raise SettingsError(f"{book.origin}: bad regex: {error}") from None
