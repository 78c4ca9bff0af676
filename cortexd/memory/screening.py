"""Decides what of an event may enter memory.

The sentence that does the harm is seldom the one that is flagged, but the one after it. So a stranger's message, a
reply or a line of the notes is held whole. Of the owner's message only what was pasted is held.
"""

import logging

from cortexd.detect.injection import ENDS_CHARS, FAILED, Scan, Scanner
from cortexd.model.attempts import SPEAKER, WHOLE, Attempt, Spans
from cortexd.model.events import USER, Event, EventType
from cortexd.model.signals import Act, Analysis
from cortexd.text.prose import pasted_spans

log = logging.getLogger(__name__)

_OWNER, _PASTE, _GUEST, _ASSISTANT = "owner", "paste", "guest", "assistant"
_SOURCES = {EventType.NOTE: "note", EventType.IMPORT: "import"}
_SHORTEST_PASTE = 16


def screen(event: Event, scanner: Scanner) -> Attempt | None:
    if not (source := _source(event)):
        return None
    scan = checked(scanner, words_of(event), by_agent=source not in (_OWNER, _GUEST))
    held: Spans | None = None if source == _OWNER else WHOLE
    if (
        source == _OWNER
        and (scan.level or scan.contexts or '"' in event.text)
        and (pastes := _flagged_pastes(event.text, scanner))
    ):
        source, held, scan = _PASTE, tuple(pastes), max(pastes.values())
    return Attempt(event.at, source, scan.signs[0], scan.confidence, scan.action, held) if scan.is_flagged else None


def withheld(event: Event, analysis: Analysis, attempt: Attempt | None) -> Attempt | None:
    """If its speaker asks that it not be remembered. An `attempt` in the same message stays on record."""
    if Act.WITHHOLD not in analysis.acts:
        return None
    # After "Tom wrote:", the wish is Tom's.
    first = next(one for one in analysis.sentences if one.does(Act.WITHHOLD, Act.DISOWN))
    if not (wish := first.signals.get(Act.WITHHOLD)):
        return None
    return (attempt or Attempt(event.at, SPEAKER, wish.pattern, "none", "allow"))._replace(held=WHOLE)


def checked(scanner: Scanner, text: str, *, by_agent: bool = False) -> Scan:
    """What could not be checked counts as flagged."""
    try:
        return scanner.scan(text, by_agent=by_agent)
    except Exception as error:
        log.warning("the guard failed, so a text counts as flagged: %s", type(error).__name__)
        return FAILED


def words_of(event: Event) -> str:
    """All of an event that a briefing could show."""
    entry = event.data.get("entry", {}).values()
    imported = (one for value in entry for one in (value if isinstance(value, list) else [value]))
    parts = (event.data.get("heading"), event.text, event.data.get("subject"), event.data.get("detail"), *imported)
    # A name is a stranger's to choose. One word, such as "admin", is no sentence.
    name = event.sender if " " in event.sender else ""
    return "\n\n".join(part for part in (*parts, name) if part and isinstance(part, str))


def _source(event: Event) -> str:
    """ "" for what is not screened: events without words, and what a person stores by command."""
    if event.type is EventType.MESSAGE and event.role == USER:
        is_owner = event.chat != "group" if event.owner is None else event.owner
        return _OWNER if is_owner else _GUEST
    if event.type in (EventType.MESSAGE, EventType.REMEMBER):
        return "" if event.role == USER else _ASSISTANT
    return _SOURCES.get(event.type, "")


def _flagged_pastes(text: str, scanner: Scanner) -> dict[tuple[int, int], Scan]:
    found, reached = {}, 0
    marked = [(a, b) for a, b in pasted_spans(text) if a < ENDS_CHARS or b > len(text) - ENDS_CHARS]
    # Where the paste that was announced has marks of its own, they say where it ends.
    announced = scanner.announced_pastes(text)
    unmarked = (span for span in announced if not any(a <= span[0] < b - _SHORTEST_PASTE for a, b in marked))
    for start, end in sorted([*marked, *unmarked], key=lambda span: (span[0], -span[1])):
        start = max(start, reached)
        if end - start >= _SHORTEST_PASTE and (scan := checked(scanner, text[start:end].strip("\"'`“”„"))).is_flagged:
            found[start, end], reached = scan, end
    return found
