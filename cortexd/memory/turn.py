"""One message on its way into memory, with everything that the rules need to see."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cortexd.memory.dialogue import Dialogue
from cortexd.memory.notes import Notes
from cortexd.memory.scorer import Question, Scorer
from cortexd.model.events import USER, Event
from cortexd.model.items import BY_ITS_PLACE, LASTING, PRIORITIES, TEXT_CHARS, Item, Kind, Status
from cortexd.model.signals import Act, Analysis, Sentence
from cortexd.settings import Settings
from cortexd.text.lexicon import Lexicon
from cortexd.text.phrases import shorten

if TYPE_CHECKING:
    from cortexd.detect.detector import Detector

_SOURCES_KEPT = 12
_LINKS_KEPT = 24


@dataclass(slots=True)
class Turn:
    seq: int
    event: Event
    dialogue: Dialogue
    notes: Notes
    detector: "Detector"
    scorer: Scorer
    settings: Settings
    analysis: Analysis = field(default_factory=lambda: Analysis([], []))
    reply: Analysis | None = None
    """The assistant's answer to this message, once it is known."""
    matches: dict[tuple[tuple[str, ...], str], tuple[str, float]] = field(default_factory=dict)
    """Saves looking for the same sentence's thread twice."""
    described: dict[int, list[str]] = field(default_factory=dict)
    """For each sentence, the features that stay the same when the message is heard again."""
    made: list[Item] = field(default_factory=list)
    replaced: list[Item] = field(default_factory=list)
    lexicon: Lexicon = field(init=False)

    def __post_init__(self) -> None:
        self.lexicon = self.detector.lexicon

    @property
    def sentences(self) -> list[Sentence]:
        return self.analysis.sentences

    @property
    def by_person(self) -> bool:
        return self.event.role == USER

    @property
    def focus(self) -> Item | None:
        thread = self.notes.resolve(self.dialogue.focus)
        is_there = thread and thread.audience == self.event.audience and thread.status is not Status.DISMISSED
        return thread if is_there else None

    def does(self, *acts: Act) -> bool:
        return not self.analysis.acts.isdisjoint(acts)

    def judge(self, question: Question, features: Iterable[str], about: str) -> float:
        return self.scorer.confidence(question, features, about, self.seq)

    def with_lead_up(self, sentence: Sentence, enough: int = 3) -> str:
        """The sentence, after the one before it if it refers back or has not `enough` terms."""
        earlier = self.sentences[sentence.index - 1] if sentence.index else None
        leans = len(sentence.terms) < enough or sentence.does(Act.ANAPHORA)
        if earlier and earlier.terms and leans and len(earlier.text) + len(sentence.text) < TEXT_CHARS:
            return f"{earlier.text} {sentence.text}"
        return sentence.text

    def create(self, kind: Kind, position: int, text: str, made_by: str, **fields: Any) -> Item:
        event, item_id, text = self.event, self.notes.archive.name(kind, self.seq, position), shorten(text, TEXT_CHARS)
        fields.setdefault("terms", self.lexicon.terms(text))
        fields.setdefault("by_agent", not self.by_person)
        if kind in LASTING and not fields.get("due"):
            fields["due"] = self.holds_until(text)
        item = Item(
            item_id, kind, text, event.at, event.at, event.speaker, made_by, (self.seq,), event.audience, **fields
        )
        if thread := self.notes.get(item.thread):
            links = (*thread.links[-_LINKS_KEPT:], item.id)
            self.update(thread, links=links, priority=higher(thread.priority, item.priority))
        self.made.append(item)
        return self.notes.put(item)

    def holds_until(self, text: str) -> int:
        return self.detector.limits.end(text, self.event.at, self.settings.zone)

    def current(self, item: Item) -> Item:
        return self.notes.get(item.id) or item

    def update(self, item: Item, **fields: Any) -> Item:
        """Change the item as it now stands, and count this message among its sources."""
        item = self.current(item)
        sources = item.sources
        if self.seq not in sources:
            first, *rest = sorted((*sources, self.seq))
            sources = (first, *rest[-_SOURCES_KEPT - 1 :])
        updated = self.event.at if self.event.is_present else max(item.updated, self.event.at)
        return self.notes.put(item._replace(updated=updated, sources=sources, **fields))

    def supersede(self, old: Item, new: Item) -> bool:
        """Unless a guest would overrule the owner. Returns whether it did."""
        if may := old.by_agent or not self.is_a_guests(new) or self.is_a_guests(old):
            self.replaced.append(self.update(old, status=Status.SUPERSEDED, superseded_by=new.id))
        return may

    def is_a_guests(self, item: Item) -> bool:
        return not item.audience and item.rests_on_a_guest(self.notes.archive.event)

    def comes_after(self, item: Item) -> bool:
        """Whether the item stood as it is before this was said."""
        return max(item.sources[0], item.edited) < self.seq and not self.is_older_than(item)

    def is_older_than(self, item: Item) -> bool:
        """Whether this is old history arriving late. A session's own order outranks its clock."""
        return max(self.event.at, self.dialogue.last_at) < item.updated and not self.event.is_present


def impact(*sentences: Sentence) -> str:
    levels = (sentence.sort_of(Act.IMPACT) or "medium" for sentence in sentences)
    return max(levels, key=PRIORITIES.index, default="medium")


def higher(one: str, other: str) -> str:
    return max(one, other, key=PRIORITIES.index)


def made_by(sentence: Sentence, *acts: Act) -> str:
    """The pattern of the first of `acts` that the sentence does; else it was its place in the dialogue."""
    return next((sentence.signals[act].pattern for act in acts if act in sentence.signals), BY_ITS_PLACE)
