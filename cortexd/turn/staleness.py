"""How long each sort of memory holds without a person's mention, and what counts as one."""

from cortexd.detect.detector import Detector
from cortexd.model.events import USER, Event
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act
from cortexd.model.times import DAY
from cortexd.store.index import SPEAKER, Filter
from cortexd.text.values import values_in
from cortexd.text.variation import variation
from cortexd.turn.revision import sentences_naming
from cortexd.workspace import Workspace

_FRESH_DAYS = {"fact": 45, "lesson": 45, "correction": 120, "preference": 180}
_READ, _CHARS_READ = 10, 2000
"""Of the latest messages that mention an item."""


def fresh_days(item: Item) -> int:
    """0 for what does not go stale."""
    return _FRESH_DAYS.get(item.detail if item.kind is Kind.RULE else item.kind, 0)


def is_stale(item: Item, as_of: int, group: str, workspace: Workspace) -> bool:
    since = as_of - fresh_days(item) * DAY
    if not fresh_days(item) or item.updated >= since:
        return False
    index, detector = workspace.index.within(group), workspace.detector()
    where = Filter(speaker=SPEAKER + USER, since=since)
    rarest = sorted(detector.tokenizer.telling(item.text), key=lambda token: (index.usual_count(token), token))
    found = (
        (workspace.derived.event(seq), words)
        for words in filter(None, _mentions(item, rarest[:2], detector))
        for seq in index.rows("message_words", zip(words), where, _READ)
    )
    first = workspace.derived.event(item.sources[0])
    return not any(_may_renew(said, first) and _upholds(said.text, item, words, detector) for said, words in found)


def _mentions(item: Item, rarest: list[str], detector: Detector) -> list[list[str]]:
    """Its two rarest words, or a fact's subject and its value. One word alone only names what a fact is about."""
    if item.kind is not Kind.FACT:
        return [rarest]
    tokens, lexicon = detector.tokenizer.tokens, detector.lexicon
    found = [rarest if rarest[1:] else [*rarest, *filter(lexicon.is_a_value, tokens(item.text))]]
    if item.subject and (values := values_in(item.text)):
        found.append(tokens(" ".join((*item.subject, *values))))
    return found


def _may_renew(said: Event, first: Event) -> bool:
    """The owner's word counts anywhere, and another's only for what others said in the same place."""
    is_the_owners = said.owner or (said.owner is None and not said.audience)
    return is_the_owners or (said.audience == first.audience and bool(said.audience or first.is_a_guests))


def _upholds(text: str, item: Item, tokens: list[str], detector: Detector) -> bool:
    """To ask whether it still holds, to doubt it, to give another value or to paste a log is no sign that it does."""
    lexicon, naming = detector.lexicon, sentences_naming(set(tokens), text[:_CHARS_READ], detector)
    return any(
        one.line >= 0
        and (not one.does(Act.QUESTION) or one.sort_of(Act.REQUEST) == "ask")
        and lexicon.doubts.isdisjoint(lexicon.words(one.text))
        and not (item.kind is Kind.FACT and variation(lexicon, item.text, one.text).has_other_value)
        for one in naming
    )
