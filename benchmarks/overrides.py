"""Scores what recall does with a memory that the prompt itself overrides. docs/quality.md has the method."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cases import by_person, print_tally, read_arguments

from cortexd import Cortex
from cortexd.turn.recall import Recall

FOLDER = Path(__file__).resolve().parent / "overrides"
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
AS_OF = START + timedelta(days=21)
OUTCOMES = ("offered", "with a caution", "withheld", "not found")


class Case(NamedTuple):
    verdict: str
    """Whether the prompt `overrides` the earlier statement, or that `stands`."""
    earlier: str
    reply: str
    prompt: str
    key: str
    """The words of the earlier message that carry its value."""

    def is_in(self, text: str) -> bool:
        return self.key.casefold() in text.casefold()


def messages(cases: list[Case]) -> Iterator[dict[str, str]]:
    for day, case in enumerate(cases):
        for minute, (role, text) in enumerate((("user", case.earlier), ("assistant", case.reply))):
            at = START + timedelta(days=day, minutes=minute)
            yield {"role": role, "session": f"s{day}", "timestamp": at.isoformat(), "content": text}


def outcome(case: Case, recall: Recall, cortex: Cortex) -> str:
    """The worst that befalls the statement, if it is overridden."""
    offered = {f'id="{item["id"]}"' for item in recall.items if case.is_in(item["text"])}
    if lines := [line for line in recall.text.splitlines() if any(name in line for name in offered)]:
        return "with a caution" if all(" caution=" in line for line in lines) else "offered"
    withheld = (one["id"] for one in recall.proof["candidates"] if one["verdict"] == "overridden")
    return "withheld" if any(case.is_in(cortex.why(name)["text"]) for name in withheld) else "not found"


def main() -> None:
    arguments = read_arguments(__doc__, FOLDER)
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CORTEXD_HOME=home, XDG_CONFIG_HOME=home, CORTEXD_TIMEZONE="UTC")
        for cases in (cases for path in arguments.files for _, cases in by_person(path, Case)):
            with tempfile.TemporaryDirectory() as folder, Cortex(folder) as cortex:
                cortex.ingest(messages(cases))
                for case in cases:
                    found = outcome(case, cortex.recall(case.prompt, as_of=AS_OF), cortex)
                    counts[case.verdict, found] += 1
                    if arguments.explain:
                        print(case.verdict, found, case.earlier, case.prompt, sep=" | ")
    print_tally(counts, ("overrides", "stands"), OUTCOMES)


if __name__ == "__main__":
    main()
