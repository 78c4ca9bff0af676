"""Words that confirm or correct an item without saying it again.

Recall has the agent check what is stale, so "does staging still run on port 8443?" and "yes" must count.
"""

from cortexd.memory import matching
from cortexd.memory.turn import Turn
from cortexd.model.items import BY_ITS_PLACE, LASTING, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.values import VALUE, has_another, values_in

ASKED = "asked"
"""The label of the agent's question whether something still holds."""
_NAMED = 0.6
"""The share of an item's terms that such a question has."""
_BARE = 1
"""In terms beside the values."""


def hear(turn: Turn) -> Sentence | None:
    """Returns the sentence that did so, of which nothing else is to be made."""
    if not turn.sentences or turn.event.owner is False or (answer := turn.sentences[0]).does(Act.QUESTION):
        return None
    lexicon, asked, values = turn.lexicon, _asked_about(turn), values_in(answer.text)
    is_bare = len(lexicon.terms(VALUE.sub("", answer.text))) <= _BARE
    if asked and answer.does(Act.ACCEPT) and not answer.does(Act.NEGATION, Act.CHANGE, Act.REVERSE):
        is_plain = is_bare and values <= values_in(asked.text)
        return answer if is_plain and turn.update(asked, by_agent=False) else None
    if is_bare and asked and asked.kind is Kind.FACT and answer.does(Act.REJECT) and len(values) == 1:
        return answer if _revalue(turn, asked, *values) else None
    if (
        is_bare
        and len(values) == 2
        and (contrast := answer.signals.get(Act.REVERSE) or answer.signals.get(Act.NEGATION))
    ):
        return answer if _put_right(turn, answer, contrast.start) else None
    return None


def _asked_about(turn: Turn) -> Item | None:
    questions = [offer.text for offer in turn.dialogue.offers if not offer.age]
    if f"{Act.STANDS}:{ASKED}" not in turn.dialogue.heard or len(questions) != 1:
        return None
    terms, values = turn.lexicon.terms(questions[0]), values_in(questions[0])
    known = (item for kind in LASTING for item in turn.notes.sharing(kind, terms, turn.event.audience, 3))
    standing = (item for item in known if _may_change(turn, item) and values_in(item.text) <= values)
    shares = [(matching.shared(turn.lexicon, item.terms, terms) / len(item.terms), item) for item in standing]
    share, item = max(shares, key=lambda pair: pair[0], default=(0, None))
    return item if share >= _NAMED else None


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
    rivals = [match for match in VALUE.finditer(fact.text) if has_another({match[0]}, {value})]
    if len(rivals) != 1:
        return False
    text = fact.text[: rivals[0].start()] + value + fact.text[rivals[0].end() :]
    kept = {name: getattr(fact, name) for name in ("detail", "subject", "context", "tags", "scope", "place", "hints")}
    new = turn.create(Kind.FACT, 0, text, BY_ITS_PLACE, confidence=0.8, **kept)
    turn.update(fact, status=Status.SUPERSEDED, superseded_by=new.id)
    return True


def _may_change(turn: Turn, item: Item) -> bool:
    is_here = item.place in ("", turn.event.cwd, turn.event.session)
    return item.status is Status.OPEN and is_here and not turn.is_older_than(item)
