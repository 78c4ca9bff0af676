"""Reads from the conversation what became of a recall.

Only words that the memory adds to the prompt count: the reply would have used the prompt's own anyway.
"""

from itertools import dropwhile, takewhile
from typing import NamedTuple

from cortexd.detect.detector import PROMPT, Detector
from cortexd.model.events import ASSISTANT, USER, Event, EventType
from cortexd.model.frames import GROUP, Frame, Label
from cortexd.model.items import MESSAGE, Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.model.times import HOUR
from cortexd.store.derived import Derived, as_item
from cortexd.turn.overriding import overrides
from cortexd.workspace import Workspace

SETTLED_AFTER = HOUR
_EVENTS_READ, _READ_CHARS = 400, 4000
_DOUBTING = (Act.DISPUTE, Act.REJECT, Act.REVERSE, Act.NEGATION, Act.DROP, Act.CHANGE, Act.FAULT, Act.REOPEN)
_BARE, _CLOCK_SLACK = 2, 1000
_TAKEN_UP, _REPEATED = 0.5, 0.6


class Exchange(NamedTuple):
    prompt: str
    replies: list[str]
    tools: list[Event]
    reaction: Event | None
    """The owner's next message."""
    memories: list[Item]


def read_exchange(frame: Frame, derived: Derived) -> Exchange:
    """The prompt may have been stored before the recall, or after it."""
    events = derived.journal.in_session(frame.session, frame.position, _EVENTS_READ) if frame.session else []
    # So may the end of the turn before.
    events = list(dropwhile(lambda e: e.role != USER and _CLOCK_SLACK < frame.at - e.at < SETTLED_AFTER, events))
    asked = list(takewhile(lambda event: event.role == USER, events)) or [
        event for event in derived.journal.last_messages(frame.session, frame.position + 1, 1) if event.role == USER
    ]
    rest = list(dropwhile(lambda event: event.role == USER, events))
    run = list(takewhile(lambda event: event.role != USER, rest))
    reaction = next((event for event in rest[len(run) :][:1] if event.owner is not False), None)
    return Exchange(
        " ".join(event.text[:_READ_CHARS] for event in asked),
        [event.text[:_READ_CHARS] for event in run if event.role == ASSISTANT],
        [event for event in run if event.type is EventType.TOOL],
        reaction,
        list(filter(None, (_memory(name, derived) for name in frame.evidence))),
    )


def harvest(frame: Frame, store: Workspace, now: int) -> Label:
    """PENDING while the person may yet answer. The caller holds a transaction."""
    if GROUP in frame.case.risks:
        return Label.UNCLEAR
    exchange, detector = read_exchange(frame, store.derived), store.detector()
    if exchange.reaction is None and frame.session and 0 <= now - frame.at < SETTLED_AFTER:
        return Label.PENDING
    if not exchange.prompt or not exchange.replies:
        return Label.UNCLEAR if frame.offered else Label.UNMISSED
    terms = detector.lexicon.terms
    said = detector.analyse(exchange.reaction.text[:_READ_CHARS], PROMPT).sentences if exchange.reaction else []
    added = {item: set(terms(item.text)).difference(terms(exchange.prompt)) for item in exchange.memories}
    replied = {term for reply in exchange.replies for term in terms(reply)}
    if not frame.offered:
        # What the agent said by itself, it did not lack.
        is_missed = any(_repeats(said, item, own - replied, detector) for item, own in added.items())
        return Label.MISSED if is_missed else Label.UNMISSED
    used = [item for item, own in added.items() if own and len(own & replied) >= _TAKEN_UP * len(own)]
    if any(_rejects(sentence, item, added[item], detector) for item in used for sentence in said):
        return Label.HARMFUL
    outcomes = {tool.data.get("name"): tool.data.get("ok") for tool in exchange.tools}
    # An objection can take many forms, so anything like one is reason not to call it help.
    is_in_doubt = False in outcomes.values() or any(sentence.does(*_DOUBTING) for sentence in said)
    return Label.HELPFUL if used and not is_in_doubt else Label.UNCLEAR


def _repeats(said: list[Sentence], item: Item, own: set[str], detector: Detector) -> bool:
    stating = [s for s in said if not s.text.endswith("?") and not overrides(s, item, detector)]
    return bool(own) and len(own.intersection(term for s in stating for term in s.terms)) >= _REPEATED * len(own)


def _rejects(sentence: Sentence, item: Item, own: set[str], detector: Detector) -> bool:
    """It names the memory; or it opens the message, and names next to nothing else."""
    is_about_it = not own.isdisjoint(sentence.terms)
    if sentence.does(Act.DISPUTE):
        return is_about_it or (sentence.index < 2 and len(set(sentence.terms) - set(item.terms)) <= _BARE)
    return item.kind is Kind.FACT and sentence.does(Act.FACT) and overrides(sentence, item, detector)


def _memory(name: str, derived: Derived) -> Item | None:
    """None for a global item, which is in another store."""
    if (item := derived.item(name)) or not (place := name.removeprefix(MESSAGE)).isdigit():
        return item
    event = derived.event(int(place))
    return as_item(int(place), event, event.text[:_READ_CHARS])
