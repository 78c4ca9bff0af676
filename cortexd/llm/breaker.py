"""When the server may be called again."""

import random

from cortexd.llm.failure import Blame, CallError

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 300
_OPENS_AFTER = 4


class Breaker:
    """After a failure one call at a time goes out, at growing intervals, until one succeeds. Times are seconds."""

    def __init__(self) -> None:
        self.failures, self.retry_at, self.is_open = 0, 0.0, False

    def succeed(self) -> None:
        self.failures, self.is_open = 0, False

    def fail(self, error: CallError, now: float, failures_at_start: int) -> None:
        self.failures = max(self.failures, failures_at_start + 1)  # calls that fail side by side count once
        is_hopeless = error.blame is Blame.SETUP
        pause = _LONGEST_PAUSE if is_hopeless else min(_FIRST_PAUSE * 2 ** min(self.failures - 1, 20), _LONGEST_PAUSE)
        self.retry_at = max(self.retry_at, now + error.retry_after + pause * random.uniform(0.5, 1))
        self.is_open = self.is_open or is_hopeless or self.failures >= _OPENS_AFTER
