"""Finds lists of steps that come up again and again, and that no runbook or skill covers."""

import re
from functools import lru_cache
from typing import NamedTuple

from cortexd.detect.detector import NOTE, Detector
from cortexd.model.items import MESSAGE
from cortexd.model.signals import Act
from cortexd.model.times import DAY, HOUR
from cortexd.store.derived import Derived
from cortexd.text.phrases import shorten
from cortexd.text.prose import FENCE
from cortexd.views.guides import Guide

_WITHIN, _APART = 60 * DAY, 6 * HOUR
_MESSAGES, _READ_CHARS = 300, 4000
_FEWEST_STEPS, _FEWEST_TERMS, _ALIKE = 3, 4, 0.6
_NUMBERED = re.compile(r"(?:^|(?<=\s))(\d{1,2})[.)] +(.+?)(?=\s+\d{1,2}[.)] |$)", re.M)


class Procedure(NamedTuple):
    id: str
    """The latest message that holds it."""
    steps: tuple[str, ...]
    times: int

    @property
    def told(self) -> str:
        return f"{shorten('; '.join(self.steps), 200)} ({self.times} times)"


class _Listed(NamedTuple):
    lead: str
    steps: tuple[str, ...]
    terms: frozenset[str]


def find_procedures(derived: Derived, detector: Detector, guides: list[Guide], as_of: int) -> list[Procedure]:
    """An agent often repeats a plan within the hour, so only occasions that lie apart count."""
    hints = ["3. ", "3) ", *(f"{word} " for word in sorted(detector.lexicon.sequence))]
    groups: list[tuple[int, _Listed, list[int]]] = []
    for seq, event in derived.journal.private(as_of - _WITHIN, _MESSAGES, holding=hints):
        if listed := _steps(detector, event.text[:_READ_CHARS]):
            times = next((times for _, first, times in groups if _is_alike(first.terms, listed.terms)), None)
            if times is None:
                groups.append((seq, listed, [event.at]))
            elif abs(times[-1] - event.at) > _APART:
                times.append(event.at)
    return [
        Procedure(f"{MESSAGE}{seq}", listed.steps, len(times))
        for seq, listed, times in groups
        if times[1:] and not any(_covers(guide, listed, detector) for guide in guides)
    ]


@lru_cache(maxsize=2 * _MESSAGES)
def _steps(detector: Detector, text: str) -> _Listed | None:
    """Options and findings are numbered too. Steps tell someone to do something."""
    text, lexicon = FENCE.sub(" ", text).replace("**", ""), detector.lexicon
    numbered = list(_NUMBERED.finditer(text))
    if [match[1] for match in numbered[:_FEWEST_STEPS]] == ["1", "2", "3"]:
        lead, steps = text[: numbered[0].start()][-200:], [match[2] for match in numbered]
    else:
        joint = rf"(?:[,;.] (?:\w{{3}} )?| \w{{3}} )(?:{'|'.join(sorted(lexicon.sequence)) or '(?!)'}) "
        lead, steps = "", max((re.split(joint, line, flags=re.I) for line in text.splitlines() or [""]), key=len)
    steps = [step.strip(" .,;") for step in steps]
    terms = frozenset(term for step in steps for term in lexicon.terms(step))
    if len(steps) < _FEWEST_STEPS or len(terms) < _FEWEST_TERMS:
        return None
    read = (detector.analyse(step, NOTE, only=frozenset([Act.STEP])).sentences for step in steps)
    orders = sum(any(sentence.does(Act.STEP) for sentence in sentences) for sentences in read)
    return _Listed(lead, tuple(steps), terms) if 2 * orders > len(steps) else None


def _is_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) >= _ALIKE * max(len(one), len(other))


def _covers(guide: Guide, listed: _Listed, detector: Detector) -> bool:
    is_written_down = len(listed.terms & guide.body) >= _ALIKE * len(listed.terms)
    return is_written_down or guide.is_about(detector.lexicon.terms(listed.lead))
