"""Lays a later sentence beside a memory, to see where the two differ.

"Pickle gets 180 grams" is changed by "Pickle gets 260 grams", but not by "Moss gets 260 grams". Each is reduced to its
shape: runs of shared words (S), of other values (V) and of other words (w). These are SVS and SVS, or wSVS and wSVS.
"""

import math
from collections.abc import Container, Iterable
from itertools import groupby
from typing import NamedTuple

from cortexd.store.index import SPEAKER
from cortexd.text.lexicon import Lexicon

_SHARED, _VALUE, _WORD = "SVw"
_SAME_VALUE, _SHARED_AND_ASKED, _ASKED = "=AP"
_MANY = 2


class Outline(NamedTuple):
    """A text without its idle words."""

    tokens: list[str]
    words: set[str]
    values: set[str]
    idle: set[str]
    """Those that were left out."""
    is_a_denial: bool


def outline(tokens: list[str], lexicon: Lexicon) -> Outline:
    kept = [token for token in tokens if token not in lexicon.idle]
    values = set(filter(lexicon.is_a_value, kept))
    return Outline(
        kept, set(kept) - values, values, set(tokens).difference(kept), not lexicon.denials.isdisjoint(tokens)
    )


def parallels(old: Outline, sentences: Iterable[Outline], asked: Container[str]) -> dict[str, float]:
    """Measures on the sentence that is most like the memory. They count for more, the more alike the two are."""
    new = max(sentences, key=lambda sentence: _likeness(old, sentence), default=None)
    if new is None or not (likeness := _likeness(old, new)):
        return {}
    before, after = _shape(old, new), _shape(new, old)
    gone, added = old.words - new.words, new.words - old.words
    names = [
        f"starts {before[0]} {after[0]}",
        f"other words {min(len(gone), _MANY)} {min(len(added), _MANY)}"
        f", other values {int(_VALUE in before)} {int(_VALUE in after)}",
    ]
    # The prompt names what the memory is about. It does not name what it asks to be told.
    naming = ", asked for" * any(word in asked for word in gone)
    places = len(before) - before.count(_SHARED)
    if before == after:
        names.append(f"parallel but for {'one place' if places < _MANY else 'several places'}{naming}")
    if old.is_a_denial and new.is_a_denial:
        # What someone must not eat adds up.
        names.append("both deny" + ", with other values" * (_VALUE in after))
    measures = dict.fromkeys(names, likeness**0.75)
    is_same_frame = old.idle == new.idle and before.replace(_VALUE, _WORD) == after.replace(_VALUE, _WORD)
    if is_same_frame and places == 1 and len(old.idle) + len(old.words & new.words) > _MANY and not old.is_a_denial:
        measures[f"restated{naming}"] = 2
    return measures


def frame(tokens: list[str], old: Outline, asked: Container[str], lexicon: Lexicon) -> list[str]:
    """Later words with marks for all but the idle ones, so that "Pickle is on 260 now" reads as "Moss is on 90 now"."""

    def mark(token: str) -> str:
        if token in lexicon.idle or token[0] == SPEAKER:
            return token
        if lexicon.is_a_value(token):
            return _SAME_VALUE if token in old.values else _VALUE
        if token in old.words:
            return _SHARED_AND_ASKED if token in asked else _SHARED
        return _ASKED if token in asked else _WORD

    return [marked for marked, _ in groupby(map(mark, tokens))]


def _likeness(one: Outline, other: Outline) -> float:
    shared = len(one.words & other.words) + len(one.values & other.values)
    return shared and shared / math.sqrt((len(one.words) + len(one.values)) * (len(other.words) + len(other.values)))


def _shape(text: Outline, other: Outline) -> str:
    marks = (
        _SHARED if token in other.words or token in other.values else _VALUE if token in text.values else _WORD
        for token in text.tokens
    )
    return "".join(mark for mark, _ in groupby(marks))
