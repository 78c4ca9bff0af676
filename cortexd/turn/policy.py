"""The heuristic: whether memory should help with a prompt at all, and how well a memory must fit it."""

from typing import NamedTuple

from cortexd.model.items import Kind
from cortexd.model.signals import Act, Sentence


class Need(NamedTuple):
    reason: str
    floor: float | None
    """The relevance that the best memory must reach. None if none is wanted."""
    kind: Kind | None = None
    """What the prompt asks after."""
    trust: float = 0.5
    """How much of what the embeddings gave counts towards the floor."""
    leaning: float = 0
    """Likewise for a shared situation."""
    is_granted: bool = False
    """Whether a learned policy has called for memory, so that whatever is found will do."""


def assess(sentences: list[Sentence]) -> Need:
    def does(*acts: Act) -> bool:
        return any(sentence.does(*acts) for sentence in sentences)

    terms = {term for sentence in sentences for term in sentence.terms}
    asked = [sort for sentence in sentences if (sort := sentence.sort_of(Act.RECOLLECT)) is not None]
    if kind := next((Kind(sort) for sort in asked if sort in list(Kind)), None):
        return Need("it asks about the past", 0.4, kind)
    is_question, is_task = does(Act.QUESTION), does(Act.REQUEST, Act.FAULT, Act.TOPIC)
    if not terms or (does(Act.THANKS, Act.CHATTER, Act.CLOSE) and not is_task and not is_question and len(terms) < 3):
        return Need("it names nothing to remember", None)
    # In a long prompt some word is shared by chance.
    length = max(len(terms) - 8, 0) ** 0.5 * 0.4
    if "" in asked:
        return Need("it speaks of the person's own affairs", 0.6 + length, trust=1, leaning=1)
    if does(Act.GENERAL):
        return Need("it can be answered without knowing the person", 1.8 + length, trust=0)
    # "How long must it rest?" speaks of a need, and asks for no work.
    asks_for_work = does(Act.TOPIC) or any(s.sort_of(Act.REQUEST) not in (None, "need") for s in sentences)
    if is_question and not asks_for_work:
        floor = min(1.15, 0.6 * len(terms)) + length
        return Need("it is a question", floor, trust=0.5 * bool(asked), leaning=bool(asked))
    return Need("it asks for work or tells something", 0.7 + length, leaning=1 if is_task else 0.5)
