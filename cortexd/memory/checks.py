"""Words that confirm or correct an item without saying it again.

Recall has the agent check what is stale, so "does staging still run on port 8443?" and "yes" must count.
"""

from cortexd.memory import matching
from cortexd.memory.turn import Turn
from cortexd.model.items import BY_ITS_PLACE, LASTING, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.values import VALUE, has_another, values_in
from cortexd.text.variation import variation

ASKED = "asked"
"""The label of the agent's question whether something still holds."""
_NAMED = 0.6
"""The share of an item's terms that such a question has."""
_BARE, _SHORT = 1, 3
"""In terms beside the values."""


def hear(turn: Turn) -> Sentence | None:
    """Returns the sentence that did so, of which nothing else is to be made."""
    if not turn.sentences or turn.event.owner is False or (answer := turn.sentences[0]).does(Act.QUESTION):
        return None
    is_bare, values = len(turn.lexicon.terms(VALUE.sub("", answer.text))) <= _BARE, values_in(answer.text)
    question = _question(turn)
    if question and (item := _asked_about(turn, question)):
        if answer.does(Act.ACCEPT) and not answer.does(Act.NEGATION, Act.CHANGE, Act.REVERSE):
            is_plain = is_bare and values <= values_in(item.text)
            return answer if is_plain and turn.update(item, by_agent=False) else None
        if answer.does(Act.REJECT) or (answer.does(Act.NEGATION) and answer.does(Act.REVERSE)):
            is_revalued = is_bare and item.kind is Kind.FACT and len(values) == 1 and _revalue(turn, item, *values)
            return answer if is_revalued or _deny(turn, item, question, answer) else None
    contrast = answer.signals.get(Act.REVERSE) or answer.signals.get(Act.NEGATION)
    return answer if is_bare and len(values) == 2 and contrast and _put_right(turn, answer, contrast.start) else None


def _question(turn: Turn) -> str:
    questions = [offer.text for offer in turn.dialogue.offers if not offer.age]
    return questions[0] if f"{Act.STANDS}:{ASKED}" in turn.dialogue.heard and len(questions) == 1 else ""


def _asked_about(turn: Turn, question: str) -> Item | None:
    lexicon, terms, values = turn.lexicon, turn.lexicon.terms(question), values_in(question)
    known = (item for kind in LASTING for item in turn.notes.sharing(kind, terms, turn.event.audience, 3))
    standing = (item for item in known if _may_change(turn, item) and values_in(item.text) <= values)
    alike = (item for item in standing if not variation(lexicon, item.text, question).is_denial)
    shares = [(matching.shared(lexicon, item.terms, terms) / len(item.terms), item) for item in alike]
    share, item = max(shares, key=lambda pair: pair[0], default=(0, None))
    return item if share >= _NAMED else None


def _deny(turn: Turn, item: Item, question: str, answer: Sentence) -> bool:
    """The question and its answer take the item's place. If that asked more, the no may be to the rest."""
    lexicon, is_last = turn.lexicon, answer is turn.sentences[-1]
    if len(answer.terms) > _SHORT or not is_last or not set(lexicon.terms(question)) <= set(lexicon.terms(item.text)):
        return False
    _replace(turn, item, f"{question[0].upper()}{question[1:]}? {answer.text}")
    return True


def _put_right(turn: Turn, sentence: Sentence, contrast: int) -> bool:
    """ "9443, not 8443" means the one fact that has the old value. A small number is too often shared by chance."""
    if not (old := VALUE.search(sentence.text, contrast)) or len(old[0]) < 3:
        return False
    [new] = values_in(sentence.text) - {old[0]} or {""}
    known = turn.notes.sharing(Kind.FACT, turn.lexicon.terms(old[0]), turn.event.audience)
    holders = [fact for fact in known if _may_change(turn, fact) and old[0] in values_in(fact.text)]
    return len(holders) == 1 and _revalue(turn, holders[0], new)


def _revalue(turn: Turn, fact: Item, value: str) -> bool:
    """Replaces it by the same words with the new value, if just one of its values is of that sort."""
    values = [match for match in VALUE.finditer(fact.text) if match[0] != value]
    rivals = [match for match in values if has_another({match[0]}, {value})]
    # A rent of 940 can become one of 1010.
    rivals = rivals or [match for match in values if match[0].isdigit() and value.isdigit()]
    if len(rivals) != 1 or value in values_in(fact.text):
        return False
    _replace(turn, fact, fact.text[: rivals[0].start()] + value + fact.text[rivals[0].end() :])
    return True


def _replace(turn: Turn, item: Item, text: str) -> None:
    kept = {name: getattr(item, name) for name in ("subject", "tags", "scope", "place", "hints")}
    kept |= {} if item.kind is Kind.DECISION else {"detail": item.detail, "context": item.context}
    new = turn.create(item.kind, 0, text, BY_ITS_PLACE, confidence=0.8, **kept)
    turn.update(item, status=Status.SUPERSEDED, superseded_by=new.id)


def _may_change(turn: Turn, item: Item) -> bool:
    is_here = item.place in ("", turn.event.cwd, turn.event.session)
    return item.status is Status.OPEN and is_here and not turn.is_older_than(item)
