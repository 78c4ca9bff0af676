"""Turns the cases in changes/ into histories such as those in prompts/."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from cases import by_person

FOLDER = Path(__file__).resolve().parent / "changes"
_MATTERS_IN_A_SESSION = 3

Exchange = tuple[str, str]


class Case(NamedTuple):
    verdict: str
    """Whether the earlier statement has `changed` or `stands`."""
    gap: str
    """Whether the later message is the person's `next`, or comes `later`."""
    earlier: str
    earlier_reply: str
    later: str
    later_reply: str
    prompt: str
    key: str
    """The words of the earlier message that carry its value."""

    def labelled(self) -> dict[str, Any]:
        old, new = [[self.key]], [[self.later]]
        return {"prompt": self.prompt} | (
            {"needs": old} if self.verdict == "stands" else {"needs": new, "superseded": old}
        )


def histories(path: Path) -> Iterator[dict[str, Any]]:
    for person, cases in by_person(path, Case):
        messages = list(_messages(_matters(cases, random.Random(person))))
        yield {"messages": messages, "prompts": [case.labelled() for case in cases], "facts": []}


def _matters(cases: list[Case], dice: random.Random) -> list[list[Exchange]]:
    """Mixed, so that a message's place does not give away whether it is a later one."""
    placed: list[tuple[float, list[Exchange]]] = []
    for number, case in enumerate(cases):
        first, second = (case.earlier, case.earlier_reply), (case.later, case.later_reply)
        if case.gap == "next":
            placed.append((number, [first, second]))
        else:
            placed += [(number, [first]), (number + dice.uniform(_MATTERS_IN_A_SESSION, len(cases)), [second])]
    return [matter for _, matter in sorted(placed)]


def _messages(matters: list[list[Exchange]]) -> Iterator[dict[str, str]]:
    at = datetime(2026, 1, 5, 9, tzinfo=UTC)
    for number, matter in enumerate(matters):
        session, place = divmod(number, _MATTERS_IN_A_SESSION)
        at += timedelta(days=2 * (not place))
        for exchange in matter:
            for role, text in zip(("user", "assistant"), exchange, strict=True):
                at += timedelta(minutes=1)
                yield {"role": role, "session": f"s{session}", "timestamp": at.isoformat(), "content": text}
