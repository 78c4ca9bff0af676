"""Counts the use of the model. All processes and agents of a home share the counts, and so the daily budget."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from filelock import FileLock

from cortexd import disk

COUNTS = ("calls", "prompt_tokens", "completion_tokens", "failures", "findings", "dropped", "skipped", "set_aside")


def read_usage(home: Path, day: str) -> dict[str, dict[str, int]]:
    """`today` and `total`."""
    try:
        saved: Any = json.loads((home / "llm-usage.json").read_bytes())
        periods = {"today": saved["today"] if saved["day"] == day else {}, "total": saved["total"]}
        return {period: {name: int(found.get(name, 0)) for name in COUNTS} for period, found in periods.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {period: dict.fromkeys(COUNTS, 0) for period in ("today", "total")}


def add_usage(home: Path, day: str, budget: int | None, **counts: int) -> bool:
    """False, with nothing added, if the calls would exceed the day's budget. Raises OSError."""
    disk.make_private(home)
    with FileLock(home / "llm-usage.lock", timeout=10):
        usage = read_usage(home, day)
        if budget and counts.get("calls") and usage["today"]["calls"] + counts["calls"] > budget:
            return False
        added = {period: Counter(found) + Counter(counts) for period, found in usage.items()}
        disk.replace(home / "llm-usage.json", json.dumps({"day": day, **added}).encode(), 0o600)
    return True
