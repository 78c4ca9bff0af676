"""One message on its way into memory, with everything that the rules need to see."""

from dataclasses import dataclass
from typing import Any

from cortexd.memory.dialogue import Dialogue
from cortexd.memory.notes import Notes
from cortexd.model.events import USER, Event
from cortexd.model.items import PRIORITIES, Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon

TEXT_CHARS = 240
_SOURCES_KEPT = 12
_LINKS_KEPT = 24


@dataclass(slots=True)
class Turn:
    seq: int
    event: Event
    dialogue: Dialogue
    notes: Notes
    lexicon: Lexicon

    @property
    def by_person(self) -> bool:
        return self.event.role == USER

    @property
    def focus(self) -> Item | None:
        thread = self.notes.get(self.dialogue.focus)
        return thread if thread and thread.audience == self.event.audience else None

    def create(self, kind: Kind, position: int, text: str, made_by: str, **fields: Any) -> Item:
        event, item_id = self.event, self.notes.archive.name(kind, self.seq, position)
        fields.setdefault("terms", self.lexicon.terms(text))
        item = Item(
            item_id,
            kind,
            text,
            event.at,
            event.at,
            event.speaker,
            made_by,
            (self.seq,),
            event.audience,
            **fields,
        )
        if thread := self.notes.get(item.thread):
            links = (*thread.links[-_LINKS_KEPT:], item.id)
            self.update(thread, links=links, priority=higher(thread.priority, item.priority))
        return self.notes.put(item)

    def update(self, item: Item, **fields: Any) -> Item:
        """Change the item as it now stands, and count this message among its sources."""
        item = self.notes.get(item.id) or item
        sources = item.sources
        if sources[-1] != self.seq:
            sources = (sources[0], *sources[1:][-_SOURCES_KEPT:], self.seq)
        return self.notes.put(item._replace(updated=max(item.updated, self.event.at), sources=sources, **fields))

    def is_older_than(self, item: Item) -> bool:
        """Whether this is old history arriving late. Within a session, its own order is what counts."""
        return self.event.at < item.updated and item.id != self.dialogue.focus


def impact(sentence: Sentence) -> str:
    signal = sentence.signals.get(Act.IMPACT)
    return signal.label if signal else "medium"


def higher(one: str, other: str) -> str:
    return max(one, other, key=PRIORITIES.index)
