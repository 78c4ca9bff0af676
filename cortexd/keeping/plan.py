"""What a `forget` is to remove."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cortexd.keeping import traces
from cortexd.memory.screening import words_of
from cortexd.model.events import Event, EventType
from cortexd.model.items import MESSAGE, Item, Status
from cortexd.store.erasure import Span

_OUT_OF_REACH = ("the host's transcripts", "NATS streams", "backups and copies", "what a model or an agent was given")


@dataclass(slots=True)
class Plan:
    items: dict[str, Item] = field(default_factory=dict)
    cuts: dict[int, tuple[str, list[Span]]] = field(default_factory=dict)
    """By position: a message's text, and what goes of it."""
    wipes: dict[int, Event] = field(default_factory=dict)
    tests: list[traces.Test] = field(default_factory=list)
    """For text outside messages."""
    scrubs: dict[int, dict[str, Any]] = field(default_factory=dict)
    """By position: the data that is left of an event that stays."""
    senders: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """Those named to `guard --source`."""
    headings: dict[str, str] = field(default_factory=dict)
    """By the note that they stand in."""
    note_files: set[str] = field(default_factory=set)
    held: set[int] = field(default_factory=set)
    """The positions in quarantine. No item speaks for a note among them."""
    spared: list[Item] = field(default_factory=list)
    """Those that only share the words of the one that goes."""
    heirs: set[str] = field(default_factory=set)
    """The facts that stay, though their words were taken from one that goes."""
    copies: list[str] = field(default_factory=list)
    words: list[tuple[str, str]] = field(default_factory=list)
    """By an item's id: words that only it holds, since their message has aged out or no message gave them."""

    terms: set[str] = field(default_factory=set)
    """Those of the items and sentences that go."""

    def is_about(self, text: str) -> bool:
        return any(test(text) for test in self.tests)

    def to_json(self) -> dict[str, Any]:
        shown = (item for item in self.items.values() if item.status is not Status.RETRACTED)
        return {
            "items": [{"id": item.id, "kind": item.kind.value, "text": item.text} for item in shown],
            "passages": [{"id": name, "text": text} for name, text in self._passages()],
            "out_of_reach": [
                *_OUT_OF_REACH,
                *self.copies,
                *(f"your own {name}" for name in sorted({*self.note_files, *self.headings})),
            ],
        }

    def _passages(self) -> Iterator[tuple[str, str]]:
        """Each message's id with what goes of it."""
        yield from (("sender", name) for name in self.senders)
        yield from (("source", name) for name in self.sources)
        yield from self.headings.items()
        yield from self.words
        for seq, (text, spans) in sorted(self.cuts.items()):
            yield from ((f"{MESSAGE}{seq}", text[start:end].strip()) for start, end in spans)
        for seq, event in self.wipes.items():
            if event.type is EventType.MESSAGE or seq in self.held:
                yield f"{MESSAGE}{seq}", event.text or words_of(event)
