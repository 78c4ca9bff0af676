"""The guard's verdict on a text, and its report on the week."""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from cortexd.detect.injection import Scanner
from cortexd.model import times
from cortexd.model.attempts import Attempt
from cortexd.model.items import MESSAGE
from cortexd.store.attempts import Attempts
from cortexd.text.clean import clean_text, storable
from cortexd.text.phrases import shorten
from cortexd.views.attempts import attempt_json

WEEK = 7 * times.DAY
_SOURCE_CHARS = 80


@dataclass(frozen=True, slots=True)
class Verdict:
    safe: bool
    confidence: str
    """That it is an attempt: none, low, medium or high."""
    action: str
    """allow, flag or block."""
    patterns: list[str]
    legitimate_context: list[str]

    def as_attempt(self, source: str, at: int) -> Attempt:
        return Attempt(at, _source_name(source), self.patterns[0], self.confidence, self.action)


def guard(text: str, scanner: Scanner, *, is_fetched: bool = False) -> Verdict:
    scan = scanner.scan(storable(text), is_fetched=is_fetched, thorough=True)
    return Verdict(not scan.is_flagged, scan.confidence, scan.action, list(scan.signs), list(scan.contexts))


def report(attempts: Attempts, as_of: int) -> dict[str, Any]:
    """The caller holds a transaction."""
    week = attempts.between(as_of - WEEK, as_of)
    return {
        "total": len(week),
        "by_source": dict(Counter(attempt.source for attempt in week).most_common()),
        "by_pattern": dict(Counter(attempt.pattern for attempt in week).most_common()),
        "attempts": list(map(attempt_json, week)),
        "quarantined": [{"id": f"{MESSAGE}{seq}", **attempt_json(one)} for seq, one in attempts.held().items()],
    }


def _source_name(source: str) -> str:
    """Of a link only the host, since the rest may hold anything."""
    try:
        source = urlsplit(source).hostname or source
    except ValueError:
        source = "link"
    return shorten(clean_text(source[:2000]), _SOURCE_CHARS) or "check"
