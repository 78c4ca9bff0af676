"""Finds the compounds that hold a word, and the words that a compound holds."""

from cortexd.detect.detector import Detector
from cortexd.store.index import Index

_SHORTEST_PART, _SHORTEST_LISTED = 4, 3
"""In letters of a stem. A shorter piece of a word is mostly chance, unless the packs list the rest as a word too."""
_LONGEST_LINK = 4
"""What stemming takes from a first part, as from "Hafen" in "Hafenstadt"."""
_LONGEST_COMPOUND = 30
_LOOKED_AT = 4
"""For each compound that is asked for."""


def compounds_of(stem: str, index: Index, most: int) -> list[str]:
    """The newest in which the word and the rest are both long."""
    found = index.compounds(stem, _SHORTEST_PART, _LOOKED_AT * most) if len(stem) >= _SHORTEST_PART else []
    return [word for word in found if _is_compound(word, stem)][:most]


def short_compounds_of(word: str, index: Index, detector: Detector, most: int) -> list[str]:
    """The newest that it forms with a word of the packs, such as "Haustür" and "Geburtstag"."""
    part, ending, is_listed = detector.lexicon.ending(word), detector.lexicon.ending, detector.tokenizer.is_listed
    # Three letters can stand for "Hafen", but not for "recall".
    if len(part) < (_SHORTEST_LISTED if len(word) <= _SHORTEST_PART + 1 else _SHORTEST_PART):
        return []

    def is_joined(other: str) -> bool:
        cuts = range(len(part), min(len(part) + _LONGEST_LINK, len(other) - _SHORTEST_LISTED) + 1)
        rests = [other[cut:] for cut in cuts if other.startswith(part) and ending(other[:cut]) == part]
        return any(map(is_listed, [*rests, *[other.removesuffix(part)] * other.endswith(part)]))

    return list(filter(is_joined, index.compounds(part, _SHORTEST_LISTED, _LOOKED_AT * most, at_an_end=True)))[:most]


def parts_of(stem: str, index: Index, detector: Detector) -> list[str]:
    """The words of a compound that were said apart: both, or else the longer one."""
    best: list[str] = []
    for cut in range(_SHORTEST_PART, min(len(stem), _LONGEST_COMPOUND) - _SHORTEST_PART + 1):
        pieces = [piece for piece in (stem[:cut], stem[cut:]) if detector.lexicon.terms(piece)]
        known = [piece for piece in pieces if _is_known(detector.lexicon.root(piece), index)]
        best = max(best, known, key=lambda parts: sum(map(len, parts)))
    return list(map(detector.lexicon.root, best)) if len(best) == 2 or sum(map(len, best)) > _SHORTEST_PART else []


def _is_known(token: str, index: Index) -> bool:
    return index.holds("message_words", token) or index.holds("item_words", token)


def _is_compound(word: str, stem: str) -> bool:
    """What is left must be long enough for a word. A short stem turns up in the middle of anything."""
    before, _, after = word.partition(stem)
    sizes = [len(rest) for rest in (before, after) if rest]
    return bool(sizes) and max(sizes) >= _SHORTEST_PART and (len(sizes) == 1 or len(stem) > _SHORTEST_PART + 1)
