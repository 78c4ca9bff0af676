"""What the headings and entries above a line of the notes add to it: whose it is, and whether it is forbidden."""

from cortexd.detect.detector import NOTE, Detector
from cortexd.memory.turn import Turn
from cortexd.model.events import Event
from cortexd.model.items import IMPORTED, TEXT_CHARS, Item
from cortexd.model.signals import Act
from cortexd.text.phrases import shorten

_LONGEST_NAME, _NAMES = 4, 3
"""In words; and how many count, from the nearest up."""


def owner(event: Event, detector: Detector) -> str:
    """Those that are names, such as "Atlas, Database". One that files the line or dates it says nothing of that.

    An imported entry has its subject in the place of a heading.
    """
    lexicon, own = detector.lexicon, set(detector.lexicon.terms(event.text))
    if event.data.get("by") == IMPORTED:
        return _named_by_its_subject(event, detector)
    # A daily note's longer headings mostly tell what was being done.
    longest = _LONGEST_NAME if event.data.get("lasting") else 1
    above = (detector.analyse(line, NOTE) for line in event.data.get("heading", "").splitlines())
    titles = (title for line in above for title in line.sentences if title.text.count(" ") < longest)
    names = [title for title in titles if not own.issuperset(title.terms) and not title.does(Act.FILED, Act.NEGATION)]
    names = [title for title in names if not any(map(lexicon.is_a_value, title.terms))]
    return ", ".join(title.text.rstrip(":").replace(": ", " ") for title in reversed(names[:_NAMES]))


def _named_by_its_subject(entry: Event, detector: Detector) -> str:
    """Mostly that is a topic. It is an owner if it is a name, and the content is about nothing of its own."""
    (name, colon, _), terms = str(entry.data.get("subject", "")).partition(": "), detector.lexicon.terms
    if colon or entry.text.startswith(f"{name}: "):
        return name
    signals = (sentence.signals.get(Act.FACT) for sentence in detector.analyse(entry.text, NOTE).sentences)
    has_its_own = set(terms(name)) <= set(terms(entry.text)) or any(one and terms(one.subject) for one in signals)
    return name if name[:1].isupper() and not has_its_own else ""


def differ(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Given the terms of two lines' owners."""
    return not set(one) <= set(other) and not set(other) <= set(one)


def with_prohibition(event: Event, detector: Detector) -> str:
    """Under "Never do", the line "push to main" means its opposite."""
    lexicon, above = detector.lexicon, (line.strip(" :*") for line in event.data.get("heading", "").splitlines())
    forbidding = (line for line in above if line.count(" ") <= _LONGEST_NAME and lexicon.denies(line))
    lead = "" if lexicon.denies(event.text) else next(forbidding, "")
    return f"{lead}: {event.text}" if lead else event.text


def tell_apart(turn: Turn, *items: Item) -> bool:
    """Whether two items that seem at odds have different owners. Each is then given its owner's name."""
    owners = [owner(turn.notes.archive.event(item.sources[0]), turn.detector) for item in items]
    if not differ(*map(turn.lexicon.terms, owners)):
        return False
    for item, name in zip(map(turn.current, items), owners, strict=True):
        if not item.text.startswith(name):
            turn.notes.put(item._replace(text=shorten(f"{name}: {item.text}", TEXT_CHARS)))
    return True
