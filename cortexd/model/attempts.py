"""What is kept of an attempt to plant an instruction. None of it is the attempt's text."""

from typing import NamedTuple

QUARANTINED = "[quarantined]"
"""Stands for text that is held back."""
Spans = tuple[tuple[int, int], ...]
WHOLE: Spans = ()
REPLY = "reply"
"""The source of what is held only because the prompt before it is. It is no attempt, and is not counted."""
SPEAKER = "speaker"
"""Likewise, of what is held because whoever said it asked that it not be remembered."""


class Attempt(NamedTuple):
    at: int
    source: str
    pattern: str
    confidence: str
    action: str
    held: Spans | None = None
    """What is in quarantine: nothing, these stretches of the event's text, or the WHOLE event."""
