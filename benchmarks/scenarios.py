"""Loads labelled conversations, runs them through memory, and compares the notes with the labels.

docs/quality.md describes the files and the method.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

from cortexd.detect.detector import Detector
from cortexd.formats.framing import Record
from cortexd.formats.reader import Reader
from cortexd.memory.memory import Memory
from cortexd.memory.scorer import Scorer
from cortexd.model import times
from cortexd.model.events import Batch
from cortexd.model.items import Item, Kind, Status
from cortexd.settings import Settings
from cortexd.store.database import Database
from cortexd.store.derived import Derived

FOLDER = Path(__file__).resolve().parent / "conversations"
LISTS = {f"{kind}s": kind for kind in Kind}
KINDS = ("threads", "status", "decisions", "waits", "commitments", "rules")
SETTINGS = Settings(timezone="UTC")
DETECTOR = Detector(SETTINGS.patterns)
Label = dict[str, Any]


@dataclass
class Scenario:
    path: Path
    language: str
    messages: list[dict[str, Any]]
    expect: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.path.parent.name}/{self.path.stem}"


def load(sets: Iterable[str]) -> list[Scenario]:
    """A set is a folder's name under conversations/, or a path."""
    paths = [path for name in sets for path in sorted((FOLDER / name).glob("*.json"))]
    documents = ((path, json.loads(path.read_bytes())) for path in paths)
    return [Scenario(p, d["language"], d["messages"], d["expect"]) for p, d in documents]


def remember(messages: Iterable[dict[str, Any]], scorer: Scorer | None = None) -> Derived:
    connection = Database(None).connection
    derived, reader, batch, now = Derived(connection), Reader(UTC, "file"), Batch("scenario", ""), times.now()
    for message in messages:
        reader.read(Record(0, message), "", batch, now, history=True)
    memory = Memory(derived, derived.overview(), DETECTOR, SETTINGS, scorer)
    for seq, event in derived.journal.append(batch, batch.events):
        memory.apply(seq, event)
    derived.save(memory)
    return derived


def notes(derived: Derived) -> dict[str, list[Item]]:
    """What the files would show as standing."""
    found = {name: derived.active(kind, Status.OPEN) for name, kind in LISTS.items()}
    found["threads"] += derived.active(Kind.THREAD, Status.CLOSED, derived.overview().last_event_at - 7 * times.DAY)
    return found


def fits(label: Label, text: str) -> bool:
    return all(any(word.casefold() in text.casefold() for word in group) for group in label["about"])


def compare(scenario: Scenario, derived: Derived) -> Iterator[tuple[str, str, str]]:
    """Kind, outcome (hit, miss or false) and detail for each label and each note."""
    for name, found in notes(derived).items():
        wanted = [label for label in scenario.expect.get(name, []) if not label.get("superseded")]
        owner = _pair_up(wanted, found)
        partner = {index: found[place] for place, index in owner.items()}
        yield from ((name, "false", item.text) for place, item in enumerate(found) if place not in owner)
        for index, label in enumerate(wanted):
            if label.get("optional"):
                continue
            item, about = partner.get(index), " & ".join("|".join(group) for group in label["about"])
            yield name, "hit" if item else "miss", about
            if name == "threads":
                right = item is not None and item.status == label["status"]
                yield "status", "hit" if right else "miss", f"{about}: {label['status']}"
                if item and not right:
                    yield "status", "false", f"{item.text}: {item.status}"
    if moods := scenario.expect.get("mood"):
        mood = derived.overview().mood
        yield "mood", "hit" if mood in moods else "miss", f"{mood}, not {moods}"


def measure(counts: Counter[tuple[str, str]], kinds: Iterable[str] = KINDS) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    hit, miss, false = (sum(counts[kind, outcome] for kind in kinds) for outcome in ("hit", "miss", "false"))
    return hit / max(hit + false, 1), hit / max(hit + miss, 1), 2 * hit / max(2 * hit + miss + false, 1)


def _pair_up(wanted: list[Label], found: list[Item]) -> dict[int, int]:
    """A largest one-to-one matching, from a note's place to a label's. Required labels choose first."""
    owner: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        for spot, item in enumerate(found):
            if spot not in tried and fits(wanted[index], item.text):
                tried.add(spot)
                if spot not in owner or place(owner[spot], tried):
                    owner[spot] = index
                    return True
        return False

    for index in sorted(range(len(wanted)), key=lambda index: bool(wanted[index].get("optional"))):
        place(index, set())
    return owner
