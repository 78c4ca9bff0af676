"""Decisions that a person has left open. They are read from the last two weeks' messages, and are no items."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cortexd.detect.detector import NOTE, Detector
from cortexd.memory import matching
from cortexd.model.events import USER, Event
from cortexd.model.items import MESSAGE, TEXT_CHARS, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.store.derived import Derived
from cortexd.text.phrases import shorten
from cortexd.views.state import DORMANT_AFTER

_MESSAGES, _DECISIONS, _READ_CHARS = 1000, 300, 1500
_OF_THE_CUE = 2


class Pending(NamedTuple):
    id: str
    """The message's."""
    text: str
    at: int


def find_pending(derived: Derived, detector: Detector, as_of: int) -> list[Pending]:
    """Newest first. The caller holds a transaction."""
    since, found = as_of - DORMANT_AFTER, list[Pending]()
    decided = derived.active(Kind.DECISION, Status.OPEN, since, _DECISIONS)
    threads = [item for status in (Status.OPEN, Status.CLOSED) for item in derived.active(Kind.THREAD, status, since)]
    seen: list[tuple[str, ...]] = []
    for seq, event in derived.journal.private(since, _MESSAGES, role=USER):
        for text, terms in _left_open(seq, event, derived, detector):
            thread = next((thread for thread in threads if seq in thread.sources), None)
            later = (item for item in decided if item.sources[-1] > seq)
            is_settled = (thread and thread.status is Status.CLOSED) or any(
                _settles(item, terms, thread, detector) for item in later
            )
            is_repeated = any(2 * matching.shared(detector.lexicon, terms, other) > len(terms) for other in seen)
            if terms and not is_settled and not is_repeated:
                found.append(Pending(f"{MESSAGE}{seq}", shorten(text, 2 * TEXT_CHARS), event.at))
            seen.append(terms)
    return found


def _left_open(seq: int, event: Event, derived: Derived, detector: Detector) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The wording and the terms. "Let me sleep on it" is about what was said just before."""
    sentences = _undecided(detector, event.text[:_READ_CHARS])
    for sentence in (sentence for sentence in sentences if sentence.does(Act.UNDECIDED)):
        cue = detector.lexicon.terms(sentence.signals[Act.UNDECIDED].matched)[:_OF_THE_CUE]
        text = sentence.text
        if len(set(sentence.terms).difference(cue)) < 2:
            before = [other.text for other in sentences[: sentence.index] if len(other.terms) > 1]
            text = f"{(before or _asked(seq, derived, detector) or [''])[-1]} {text}".strip()
        yield text, tuple(term for term in detector.lexicon.terms(text) if term not in cue)


def _asked(seq: int, derived: Derived, detector: Detector) -> list[str]:
    earlier = [derived.event(place) for place, _ in derived.journal.around(seq, 1) if place < seq]
    said = [s for event in earlier for s in detector.analyse(event.text, event.role).sentences if len(s.terms) > 1]
    return [s.text for s in [s for s in said if s.does(Act.PROPOSE) or s.text.endswith("?")] or said]


def _settles(decision: Item, terms: tuple[str, ...], thread: Item | None, detector: Detector) -> bool:
    shared = matching.shared(detector.lexicon, terms, decision.terms)
    return shared >= (0.5 if thread and decision.thread == thread.id else min(2, len(terms) / 3))


@lru_cache(maxsize=2 * _MESSAGES)
def _undecided(detector: Detector, text: str) -> list[Sentence]:
    """Each refresh reads mostly the same messages."""
    sentences = detector.analyse(text, NOTE, only=frozenset([Act.UNDECIDED])).sentences
    return sentences if any(sentence.does(Act.UNDECIDED) for sentence in sentences) else []
