"""Turns a lesson from a failure into a policy: on which occasion, do what, because of what."""

from typing import NamedTuple

from cortexd.detect.detector import NOTE, Detector
from cortexd.model.events import USER, EventType
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import HOUR
from cortexd.store.derived import Derived
from cortexd.text.phrases import shorten

_TURNS_BEFORE = 2
_FAILURE_CHARS = 200


class Gate(NamedTuple):
    trigger: str
    action: str
    failure: str
    """"" if none is on record."""


def read_gate(rule: Item, derived: Derived, detector: Detector) -> Gate:
    """The caller holds a transaction."""
    own, failure = detector.analyse(rule.text, NOTE).sentences, ""
    telling = [s for s in own if s.does(Act.RULE) or not s.does(Act.MISHAP)] or own
    action = " ".join(map(_without_label, telling)) or rule.text
    for sentence in own:
        reason = sentence.signals.get(Act.REASON)
        if reason and (mishap := sentence.signals.get(Act.MISHAP)) and mishap.start > reason.start:
            failure, action = reason.subject, action.replace(sentence.text[reason.start :], "")
        elif sentence not in telling:
            failure = _without_label(sentence)
    failure = failure or _failure_near(rule, derived, detector)
    if not failure and any(sentence.does(Act.MISHAP) for sentence in own):
        failure = action
    occasions = (s.signals.get(Act.OCCASION) for s in detector.analyse(action, NOTE).sentences)
    trigger = next((signal.subject for signal in occasions if signal), "")
    if not trigger:
        thread = _thread_near(rule, derived)
        trigger = f"work like “{thread.text}”" if thread else "any task that this bears on"
    return Gate(trigger, action.strip(" ,;.!-–—"), shorten(failure, _FAILURE_CHARS).rstrip(".!"))


def _without_label(sentence: Sentence) -> str:
    """ "Lesson learned:" says nothing."""
    label, colon, rest = sentence.text.partition(": ")
    signal = sentence.signals.get(Act.FILED) or sentence.signals.get(Act.RULE)
    return rest if colon and signal and signal.start < len(label) and len(label.split()) < 4 else sentence.text


def _failure_near(rule: Item, derived: Derived, detector: Detector) -> str:
    """In its message or the turns before. It shares a word with the rule, or is plainly what the rule came of."""
    seq = rule.sources[0]
    event = derived.event(seq)
    near = [place for place, at in derived.journal.around(seq, _TURNS_BEFORE) if place < seq and event.at - at < HOUR]
    is_an_aside = any(sentence.does(Act.SHIFT) for sentence in detector.analyse(rule.text, NOTE).sentences)
    for said in (event, *map(derived.event, near[::-1] if event.type is EventType.MESSAGE else ())):
        for sentence in detector.analyse(said.text, NOTE).sentences:
            went_wrong = sentence.does(Act.MISHAP) or (said.role == USER and sentence.does(Act.FAULT))
            is_its_cause = sentence.does(Act.MISHAP) and (said is event or rule.detail == "lesson") and not is_an_aside
            is_tied = is_its_cause or not set(rule.terms).isdisjoint(sentence.terms)
            is_apart = sentence.text not in rule.text and said.audience == rule.audience
            if went_wrong and is_tied and is_apart and not sentence.does(Act.QUESTION):
                return sentence.text
    return ""


def _thread_near(rule: Item, derived: Derived) -> Item | None:
    if derived.event(rule.sources[0]).type is not EventType.MESSAGE:
        return None
    made = (item for seq, _ in derived.journal.around(rule.sources[0], _TURNS_BEFORE) for item in derived.made_at(seq))
    threads = (item for item in made if item.kind is Kind.THREAD and item.status in ("open", "closed"))
    return next((item for item in threads if item.created <= rule.created and item.audience == rule.audience), None)
