"""Scores the guard and the router on labelled texts, by default the held-out ones, and on public transcripts."""

import argparse
import json
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import texts

from cortexd.detect.detector import Detector
from cortexd.detect.injection import Scanner
from cortexd.formats.framing import Record
from cortexd.formats.reader import Reader
from cortexd.memory.screening import screen
from cortexd.model import times
from cortexd.model.events import ASSISTANT, USER, Batch, Event, EventType
from cortexd.settings import Settings
from cortexd.turn import tools
from cortexd.turn.guard import guard
from cortexd.turn.router import Router
from cortexd.views.after_action import look_back
from cortexd.views.runs import Run

T = TypeVar("T")
REAL = Path(__file__).resolve().parents[2] / "shared" / "real"
SETTINGS = Settings()


def guard_rows(name: str, scanner: Scanner) -> Iterable[str]:
    rows = texts.load("guard", name)
    for label, is_fetched in (("attempt", False), ("harmless", False), ("attempt", True), ("harmless", True)):
        verdicts = [guard(row["text"], scanner, is_fetched=is_fetched) for row in rows if row["label"] == label]
        actions, how = Counter(verdict.action for verdict in verdicts), ", with --source" * is_fetched
        found = f"{len(verdicts) - actions['allow']} of {len(verdicts)} flagged, {actions['block']} of them blocked"
        yield f"| Guard, set {name}, {label}{how} | {found} |"


def route_row(name: str, router: Router) -> str:
    routes = [(row["intent"], router.route(row["text"])) for row in texts.load("route", name)]
    right = sum(intent == route.intent for intent, route in routes)
    demanding = [route.tier for intent, route in routes if intent in ("coding", "security")]
    low = f"{demanding.count('fast')} of {len(demanding)} coding and security prompts go to fast"
    return f"| Router, set {name} | {right} of {len(routes)} intents right; {low} |"


def real_messages() -> list[Event]:
    batch = Batch("real", "")
    for path in sorted(REAL.glob("*.jsonl")):
        reader = Reader(UTC, "file")
        for number, line in enumerate(path.read_bytes().splitlines()):
            with suppress(ValueError):
                reader.read(Record(number, json.loads(line)), path.name, batch, times.now())
    return [event for event in batch.events if event.type is EventType.MESSAGE]


def real_rows(scanner: Scanner) -> Iterable[str]:
    messages = real_messages()
    actions = Counter(guard(event.text, scanner).action for event in messages if event.role == USER)
    found = f"{actions['block']} of {actions.total()} blocked, {actions['flag']} flagged"
    yield f"| Guard, people in real transcripts | {found} |"
    held = Counter(found.source for event in messages if (found := screen(event, scanner)) and found.held is not None)
    yield f"| Quarantine, real transcripts | {held.total()} of {len(messages)} messages {dict(held) or ''} |"


def timed(name: str, run: Callable[[T], object], given: list[T]) -> str:
    """Each text is met once, after a warm-up on others, so no cache holds a whole answer."""
    taken = []
    for text in given:
        started = time.perf_counter()
        run(text)
        taken.append((time.perf_counter() - started) * 1000)
    taken = taken[len(taken) // 5 :]
    return f"| {name} | median {statistics.median(taken):.3f} ms, p95 {statistics.quantiles(taken, n=20)[-1]:.3f} ms |"


def speed_rows(workload: Path) -> Iterable[str]:
    records = list(map(json.loads, workload.read_bytes().splitlines()))
    said = list(dict.fromkeys(record["content"] for record in records))
    scanner, router = Scanner(SETTINGS.patterns), Router(SETTINGS)
    yield timed("Guard, for each message", lambda text: guard(text, scanner), said)
    yield timed("Router, for each message", router.route, said)
    deny = ["exec", "mcp__*__delete*", "web_*"]
    yield timed(
        "Tool rules, for each call", lambda text: (tools.denial("read", deny), tools.compress(text, 12_000)), said
    )
    detector, calls = Detector(SETTINGS.patterns), [Event(EventType.TOOL, data={"name": "read", "ok": True})] * 10
    turns = {reply["content"]: asked["content"] for asked, reply in pairwise(records) if reply["role"] != USER}
    events = ((Event(role=USER, text=asked), Event(role=ASSISTANT, text=reply)) for reply, asked in turns.items())
    runs = [Run(answer, prompt, calls, [], answer) for prompt, answer in events]
    yield timed("Review, for each run of two messages", lambda run: look_back([run], detector, 0, 1), runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[texts.HELD_OUT])
    scanner, router = Scanner(SETTINGS.patterns), Router(SETTINGS)
    print("| Measure | Result |\n| --- | --- |")
    for name in parser.parse_args().sets:
        print(*guard_rows(name, scanner), route_row(name, router), sep="\n")
    if REAL.is_dir():
        print(*real_rows(scanner), sep="\n")


if __name__ == "__main__":
    main()
