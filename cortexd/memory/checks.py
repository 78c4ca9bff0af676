"""Words that confirm or correct an item without saying it again.

Recall has the agent check what is stale, so "does staging still run on port 8443?" and "yes" must count.
"""

from cortexd.memory import matching, repeats, slips
from cortexd.memory.turn import Turn
from cortexd.model.items import LASTING, Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.values import VALUE, values_in
from cortexd.text.variation import variation

ASKED = "asked"
"""The label of the agent's question whether something still holds."""
_NAMED = 0.6
"""The share of an item's terms that such a question has."""
_BARE, _SHORT = 1, 3
"""In terms."""


def hear(turn: Turn) -> Sentence | None:
    """Returns the sentence that did so, of which nothing else is to be made."""
    if not turn.sentences or turn.event.owner is False or (answer := turn.sentences[0]).does(Act.QUESTION):
        return None
    question = _question(turn)
    item = _asked_about(turn, question) if question else None
    if item is None:
        return slips.hear(turn)
    return answer if _answers(turn, answer, question, item) else None


def _answers(turn: Turn, answer: Sentence, question: str, item: Item) -> bool:
    lexicon, values = turn.lexicon, values_in(answer.text)
    is_known = values <= values_in(item.text) and len(set(answer.terms).difference(item.terms)) <= _BARE
    affirms = answer.does(Act.ACCEPT) and not answer.does(Act.NEGATION)
    if affirms or answer.sort_of(Act.STANDS) in ("confirmed", "refused"):
        renewed = {"by_agent": False, "due": repeats.end_after(turn, answer.text, item)}
        return is_known and not answer.does(Act.CHANGE, Act.REVERSE) and bool(turn.update(item, **renewed))
    # "No clue" is no answer. And if the question asked more, as "still down?" does, the no may be to that.
    opening, own = lexicon.words(answer.text.partition(",")[0]), lexicon.words(item.text)
    is_a_no = answer.does(Act.REJECT) if len(opening) == 1 else answer.does(Act.NEGATION) and answer.does(Act.REVERSE)
    asks_no_more = set(lexicon.terms(question)) <= set(lexicon.terms(item.text))
    if not (is_a_no and asks_no_more and ((last := lexicon.words(question)[-1]) in own or lexicon.terms(last))):
        return False
    rest = set(lexicon.words(VALUE.sub("", answer.text))[1:]).difference(own, lexicon.pointers)
    if item.kind is Kind.FACT and len(values) == 1 and not rest and slips.revalue(turn, item, *values):
        return True
    if is_short := len(answer.terms) <= _SHORT and answer is turn.sentences[-1]:
        slips.replace(turn, item, f"{question[0].upper()}{question[1:]}? {answer.text}")
    return is_short


def _question(turn: Turn) -> str:
    questions = [offer.text for offer in turn.dialogue.offers if not offer.age]
    return questions[0] if f"{Act.STANDS}:{ASKED}" in turn.dialogue.heard and len(questions) == 1 else ""


def _asked_about(turn: Turn, question: str) -> Item | None:
    lexicon, terms, values = turn.lexicon, turn.lexicon.terms(question), values_in(question)
    known = (item for kind in LASTING for item in turn.notes.sharing(kind, terms, turn.event.audience, 3))
    standing = (item for item in known if slips.may_change(turn, item) and values_in(item.text) <= values)
    alike = (item for item in standing if not variation(lexicon, item.text, question).is_denial)
    shares = [(matching.shared(lexicon, item.terms, terms) / len(item.terms), item) for item in alike]
    share, item = max(shares, key=lambda pair: pair[0], default=(0, None))
    return item if share >= _NAMED else None
