"""Weighs whether the prompt itself changes a memory, where it gives none of the plain signs.

It is read as a person's later words are, but has weights of its own: there is no reply yet, and most prompts that name
a memory's matter do so because they need it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from cortexd.detect.detector import Detector
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.turn import comparison
from cortexd.turn.candidates import Candidate
from cortexd.turn.comparison import Later, Statement
from cortexd.turn.parallels import frame
from cortexd.turn.situation import About
from cortexd.turn.snapshot import sigmoid
from cortexd.turn.weights import Evidence, Question, Weights

POSSIBLE, LIKELY = 0.4, 0.8
"""From the first a memory comes with a caution, and from the second it is withheld.

Both are high, and a caution changes no verdict, since the agent has the prompt before it and can judge.
"""
_SENTENCES_READ, _TOKENS_READ = 3, 50
"""The weights know short prompts. In a long one, something always sounds like a change."""
_WARNINGS = frozenset(("trait", "limit"))
"""Tags of facts that are needed most by the prompt that goes against them."""
_NO_SITUATION = About({}, 0)


class _Passage(NamedTuple):
    statement: Statement
    later: Later


class Contrast:
    """For one prompt."""

    def __init__(self, sentences: list[Sentence], detector: Detector, weights: Weights) -> None:
        self._tokenizer, self._lexicon, self._weights = detector.tokenizer, detector.lexicon, weights
        self._sentences = [one for one in sentences if not one.text.endswith("?") or one.sort_of(Act.REQUEST) == "ask"]
        self._passages: dict[int, _Passage] = {}

    def chance(self, candidate: Candidate) -> float:
        item = candidate.item
        if not self._sentences or len((passage := self._passage_on(item)).statement.tokens) > _TOKENS_READ:
            return 0
        evidence = self._evidence(candidate, *passage)
        odds = self._weights.odds(Question.OVERRIDES, evidence, [(item.sources[0], item.text)])
        # A quotation or a title is often a request, which the prompt only follows up.
        may_be_withheld = not candidate.is_quote and item.kind is not Kind.THREAD and _WARNINGS.isdisjoint(item.tags)
        return min(sigmoid(odds), 1 if may_be_withheld else POSSIBLE)

    def _evidence(self, candidate: Candidate, new: Statement, later: Later) -> Evidence:
        item, lexicon = candidate.item, self._lexicon
        old = comparison.read_earlier(item, self._statement(item.text), lexicon)
        measures = comparison.compare(old, new, later, len, (), lexicon)
        measures |= {"quote" if candidate.is_quote else item.kind: 1, "fits the prompt": candidate.score**0.5}
        wordings: dict[str, Sequence[str]] = {"memory": old.statement.tokens, "prompt": new.tokens}
        wordings["frame"] = frame(new.tokens, old.outline, (), lexicon)
        return Evidence(measures, wordings)

    def _passage_on(self, item: Item) -> _Passage:
        """The sentence that has most of its terms, and those beside it."""
        start, last = 0, len(self._sentences) - _SENTENCES_READ
        if last > 0:
            own = set(self._lexicon.terms(item.text))
            shared = [len(own.intersection(one.terms)) for one in self._sentences]
            start = min(max(shared.index(max(shared)) - 1, 0), last)
        if start not in self._passages:
            sentences = self._sentences[start : start + _SENTENCES_READ]
            text = " ".join(one.text for one in sentences)
            later = comparison.read(sentences, text, self._tokenizer, self._lexicon)
            self._passages[start] = _Passage(self._statement(text), later)
        return self._passages[start]

    def _statement(self, text: str) -> Statement:
        tokens = self._tokenizer.tokens(text)
        return Statement(tokens, comparison.telling(tokens, self._lexicon), _NO_SITUATION, set())
