"""What one session has on its mind."""

from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

from cortexd.model.items import Item


class Offer(NamedTuple):
    """Something on the table, which a reply can accept or pick."""

    label: str
    """Its number or letter, if it has one."""
    text: str
    sort: str
    """recommendation, question, option; or listed, if it merely stood in a list or a table."""
    age: int = 0
    """Replies since it was made."""


@dataclass(slots=True)
class Before:
    """How things stood before a message, kept for as long as the next one could change its meaning."""

    seq: int
    dialogue: "Dialogue"
    items: list[Item]
    later: list[int] = field(default_factory=list)
    """The model's findings since. They are taken back with the message, and then applied again."""


@dataclass(slots=True)
class Dialogue:
    """Its values are replaced, never changed in place, so that a shallow copy can restore it."""

    recent: list[str] = field(default_factory=list)
    """The session's threads. The first is the one under discussion."""
    left_behind: str = ""
    """The thread on which the session before this one ended."""
    turns_on_it: int = 0
    offers: list[Offer] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)
    """What the assistant's last reply did."""
    heard_terms: list[str] = field(default_factory=list)
    decided: bool = False
    """Whether the person's last turn settled something."""
    narrations: int = 0
    """How often the assistant has gone on speaking without a word from the person."""
    attempt: str = ""
    """The step that was announced last."""
    question: str = ""
    """One that `asker` has had no answer to."""
    asker: str = ""
    is_wary: bool = False
    """Whether a prompt since the reply before is in quarantine."""
    moods: dict[str, float] = field(default_factory=dict)
    last_role: str = ""
    last_at: int = 0
    exchange: list[int] = field(default_factory=list)
    """The positions of the person's last message, and of the latest replies to it."""
    before: Before | None = None
    """Stays last, for `copy`."""

    @property
    def focus(self) -> str:
        return self.recent[0] if self.recent else ""

    def copy(self) -> "Dialogue":
        return Dialogue(*_all_but_before(self))

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        if before := self.before:
            items = [item.to_json() for item in before.items]
            fields["before"] = [before.seq, before.dialogue.to_json(), items, *before.later]
        return fields

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Dialogue":
        dialogue = replace(cls(**fields), offers=[Offer(*offer) for offer in fields.get("offers", ())])
        if fields.get("before"):
            seq, earlier, items, *later = fields["before"]
            dialogue.before = Before(seq, cls.from_json(earlier), list(map(Item.from_json, items)), later)
        return dialogue


_all_but_before = attrgetter(*list(Dialogue.__dataclass_fields__)[:-1])
