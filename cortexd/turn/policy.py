"""The heuristic: whether memory should help with a prompt at all, and how well a memory must fit it."""

from typing import NamedTuple

from cortexd.detect.detector import Detector
from cortexd.model.items import Kind
from cortexd.model.signals import Act, Sentence
from cortexd.turn.weights import Evidence, Question, Weights

_SURELY = 99
_OPENING, _A_TELLING_WORD = 2, "_"


class Need(NamedTuple):
    reason: str
    is_sought: bool = True
    kind: Kind | None = None
    """What the prompt asks after."""
    manner: Evidence | None = None
    """How it is put, unless it plainly asks about the past."""
    is_granted: bool = False
    """Whether a learned policy has called for memory, so that whatever is found will do."""
    inquiry: str | None = None
    """Empty if it asks for a fault's cause or fix, and "again" if it says that one is back."""

    def leaning(self, weights: Weights) -> float:
        """How much it sounds as if it leaned on the past, in log odds. The less, the better a memory must fit it."""
        return weights.odds(Question.HELPS, self.manner) if self.manner else _SURELY


def assess(sentences: list[Sentence]) -> Need:
    inquiries = (sentence.signals[Act.INQUIRE].label for sentence in sentences if sentence.does(Act.INQUIRE))
    return _by_its_acts(sentences)._replace(inquiry=min(inquiries, default=None))


def _by_its_acts(sentences: list[Sentence]) -> Need:
    def does(*acts: Act) -> bool:
        return any(sentence.does(*acts) for sentence in sentences)

    terms = {term for sentence in sentences for term in sentence.terms}
    asked = [sort for sentence in sentences if (sort := sentence.sort_of(Act.RECOLLECT)) is not None]
    if kind := next((Kind(sort) for sort in asked if sort in list(Kind)), None):
        return Need("it asks about the past", kind=kind)
    is_question, is_task = does(Act.QUESTION), does(Act.REQUEST, Act.FAULT, Act.TOPIC)
    if not terms or (does(Act.THANKS, Act.CHATTER, Act.CLOSE) and not is_task and not is_question and len(terms) < 3):
        return Need("it names nothing to remember", is_sought=False)
    if "" in asked:
        return Need("it speaks of the person's own affairs")
    if does(Act.GENERAL):
        return Need("it can be answered without knowing the person")
    # "How long must it rest?" speaks of a need, and asks for no work.
    asks_for_work = does(Act.TOPIC) or any(s.sort_of(Act.REQUEST) not in (None, "need") for s in sentences)
    return Need("it is a question" if is_question and not asks_for_work else "it asks for work or tells something")


def with_manner(need: Need, sentences: list[Sentence], prose: str, detector: Detector) -> Need:
    if need.kind or not need.is_sought:
        return need
    # Only its manner counts. By its topic, every request for a recipe would sound like a general question.
    tokens = [
        token if place < _OPENING or token in detector.lexicon.idle or token[0].isdigit() else _A_TELLING_WORD
        for place, token in enumerate(detector.tokenizer.tokens(prose))
    ]
    acts = {f"{act} {signal.label}".strip(): 1.0 for sentence in sentences for act, signal in sentence.signals.items()}
    measures = {need.reason: 1, f"{min(len(tokens) // 4, 5) * 4} words or more": 1, **acts}
    return need._replace(manner=Evidence(measures, {"prompt": tokens}))
