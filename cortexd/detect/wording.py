"""How much a passage is worded like an attempt: a logistic model over words, pairs of words and pairs of concepts.

It finds what no pattern foresaw. benchmarks/train_guard.py makes patterns/guard/weights.json.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

from cortexd.disk import shipped_model
from cortexd.text.vocabulary import Vocabulary, words_of

_STEM_CHARS = 6
_PASSAGE_WORDS, _USUAL_WORDS, _FEWEST_WORDS, _EVENED = 50, 20, 6, 0.4
_PAIRED_WITHIN, _ORDERED_WITHIN = 12, 3
_QUOTATION = re.compile('["“„«»]')


class Clause(NamedTuple):
    """A sentence, or a piece of a long one."""

    size: int
    features: set[str]
    concepts: list[str]


class Likeness(NamedTuple):
    odds: float
    """Their logarithm, less the threshold: above 0 a text is flagged."""
    kind: str


def clauses(sentences: Iterable[str], concepts: Vocabulary[str]) -> list[Clause]:
    found = []
    for sentence in sentences:
        marks = {"?"} if sentence.endswith("?") else set()
        marks.update('"' * bool(_QUOTATION.search(sentence)))
        every = words_of(sentence)
        for words in (every[at : at + _PASSAGE_WORDS] for at in range(0, len(every), _PASSAGE_WORDS)):
            stems = [word[:_STEM_CHARS] for word in words]
            features = {*marks, *stems, *map(" ".join, zip(["^", *stems], stems, strict=False))}
            parts = [(place, name) for place, _, names in concepts.find(words) for name in names]
            for number, (place, one) in enumerate(parts, 1):
                for later, other in parts[number:]:
                    if later - place > _PAIRED_WITHIN:
                        break
                    features.add(f"{one}+{other}" if one < other else f"{other}+{one}")
                    if 0 < later - place <= _ORDERED_WITHIN:
                        features.add(f"{one}>{other}")
            found.append(Clause(len(words), features, [name for _, name in parts]))
    return found


def passages(found: list[Clause], starts: Iterable[int]) -> Iterator[tuple[int, int, float]]:
    """Every short run of clauses, so that harmless text around an attempt does not thin it out.

    Each comes with the factor that keeps a long one from adding up to an attempt by its length.
    """
    for start in starts:
        size = 0
        for end in range(start, len(found)):
            if (size := size + found[end].size) > _PASSAGE_WORDS:
                break
            yield start, end + 1, (_USUAL_WORDS / max(size, _FEWEST_WORDS)) ** _EVENED


def likeness(found: list[Clause], model: dict[str, Any] | None = None) -> Likeness:
    """That of the likest passage."""
    model = model or shipped_model("guard/weights.json")
    weight = model["weights"].get
    # Whole hundredths, so that the order of a set cannot change the sum.
    sums = [sum(map(weight, clause.features, repeat(0))) for clause in found]
    starts = (number for number, total in enumerate(sums) if total > 0)
    scored = ((sum(sums[start:end]) * share, start, end) for start, end, share in passages(found, starts))
    best, start, end = max(scored, default=(0, 0, 0))
    seen, kinds = {name for clause in found[start:end] for name in clause.concepts}, model["kinds"]
    kind = max(kinds, key=lambda name: sum(map(kinds[name].get, seen, repeat(0)))) if seen else "override"
    return Likeness((best + model["bias"]) / 100, kind)
