"""What a model proposed. The journal holds these fields by name, so none may be renamed."""

from dataclasses import dataclass, replace
from enum import StrEnum


class Sort(StrEnum):
    """In the order in which one message's findings are applied."""

    THREAD = "thread"
    DECISION = "decision"
    WAIT = "wait"
    COMMITMENT = "commitment"
    RULE = "rule"
    FACT = "fact"
    CLOSURE = "closure"
    MOOD = "mood"


STATEMENTS = (Sort.DECISION, Sort.RULE, Sort.FACT)


@dataclass(frozen=True, slots=True)
class Finding:
    sort: Sort
    seq: int
    """The message that it rests on."""
    quote: str
    text: str = ""
    """A statement without one is noted in the words of the quoted sentence."""
    detail: str = ""
    """A thread's summary, a decision's reason, or a fact's subject."""
    target: str = ""
    """The id of the thread it belongs to, or of the item that it replaces or closes."""
    label: str = ""
    """A thread's status, a decision's impact, a rule's kind, a commitment's day, or the mood."""
    who: str = ""
    hints: str = ""

    def replacing(self, item_id: str, kind: str) -> "Finding":
        """Only like replaces like, and models do not tell the kinds of statement apart as the patterns do."""
        alike = self if self.sort == kind else replace(self, sort=Sort(kind), detail="", label="", who="")
        return replace(alike, target=item_id)
