"""Facts: what a person says of their world that will still hold next month."""

import re
from typing import Any

from cortexd.memory import evidence, matching
from cortexd.memory.turn import Turn
from cortexd.model.items import Item, Kind, Scope, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon
from cortexd.text.variation import amounts_in, variation

_NO_FACT = (Act.QUESTION, Act.WAIT, Act.PROMISE, Act.REOPEN, Act.TOPIC, Act.DECISION, Act.REQUEST)
_HOLD_SEVERAL = ("trait", "person")
"""Tags of facts that do not exclude one another: a second allergy is no correction of the first."""
_VALUE = re.compile(r"\d+(?:[.:,]\d+)*|[\w~.-]*/[\w./-]+")
_LONG_SENTENCE = 140


def hear(turn: Turn, sentence: Sentence) -> None:
    if not is_stated(sentence):
        return
    has_value = bool(_VALUE.search(sentence.text))
    # While code is being steered, most descriptions are of the work in hand.
    if evidence.is_hands_on(turn) and (len(sentence.text) > _LONG_SENTENCE or sentence.does(Act.REQUEST, Act.FAULT)):
        return
    if _shares_its_clause(sentence, Act.FAULT) and not has_value:
        return
    signal = sentence.signals[Act.FACT]
    text = sentence.text if turn.lexicon.terms(signal.subject) else turn.with_lead_up(sentence, 99)
    scope = (
        Scope.SESSION if sentence.does(Act.ONCE) and not has_value else Scope.PROJECT if turn.event.cwd else Scope.AGENT
    )
    place = {Scope.SESSION: turn.event.session, Scope.PROJECT: turn.event.cwd}.get(scope, "")
    fields = describe(turn.lexicon, text, sentence) | {"scope": scope, "place": place}
    terms = turn.lexicon.terms(text)
    if same := next((fact for fact in _akin(turn, terms) if _repeats(turn.lexicon, text, fact)), None):
        turn.update(same, by_agent=False, confidence=max(same.confidence, 0.9))
        return
    fact = turn.create(Kind.FACT, sentence.index, text, signal.pattern, confidence=0.8 if has_value else 0.6, **fields)
    replace_older(turn, fact, announced=turn.does(Act.CHANGE, Act.REVERSE))


def is_stated(sentence: Sentence) -> bool:
    return sentence.does(Act.FACT) and len(sentence.terms) > 1 and not _shares_its_clause(sentence, *_NO_FACT)


def _shares_its_clause(sentence: Sentence, *acts: Act) -> bool:
    """People state a fact, and after a comma ask or promise something else."""
    start = sentence.signals[Act.FACT].start
    others = (sentence.signals[act].start for act in acts if act in sentence.signals)
    return any("," not in sentence.text[slice(*sorted((start, other)))] for other in others)


def describe(lexicon: Lexicon, text: str, sentence: Sentence | None, subject: str = "") -> dict[str, Any]:
    """A fact's subject and tags."""
    signal = sentence.signals.get(Act.FACT) if sentence else None
    subject = subject or (signal.subject if signal and lexicon.terms(signal.subject) else lexicon.title(text, 1)[:40])
    tags = (signal.label,) if signal and signal.label else ()
    return {"detail": subject, "subject": lexicon.terms(subject), "tags": tags}


def replace_older(turn: Turn, fact: Item, *, announced: bool) -> None:
    """The agent's word replaces only the agent's."""
    for old in _akin(turn, fact.terms):
        is_older = old.id != fact.id and max(old.sources[0], old.edited) < turn.seq and not turn.is_older_than(old)
        if is_older and (old.by_agent or not fact.by_agent) and conflict(turn.lexicon, old, fact, announced=announced):
            turn.update(old, status=Status.SUPERSEDED, superseded_by=fact.id)


def conflict(lexicon: Lexicon, old: Item, new: Item, *, announced: bool = False) -> bool:
    """Whether two facts give the same thing different values. `announced` if a change was spoken of."""
    if (old.scope is Scope.SESSION) != (new.scope is Scope.SESSION) or (old.place and new.place not in ("", old.place)):
        return False
    shares = _share_named(lexicon, old, new), _share_named(lexicon, new, old)
    if min(shares) < 0.5 or max(shares) < 0.8 or _repeats(lexicon, new.text, old):
        return False
    if (varied := variation(lexicon, old.text, new.text)).is_addition or varied.names_another:
        return False
    if varied.places > 1 and not announced:
        return False
    # A pill in the morning does not rule out one in the evening.
    if varied.revises and (varied.has_other_value or announced):
        return True
    if varied.keeps_the_terms and varied.is_denial and not varied.says_more:
        return announced or not varied.words_gained
    (old_values, old_rest), (new_values, new_rest) = _split(lexicon, old.text), _split(lexicon, new.text)
    if old_values and new_values:
        is_alike = not set(map(_shape, old_values)).isdisjoint(map(_shape, new_values))
        return is_alike and not old_values <= new_values and (announced or old_rest <= new_rest or new_rest <= old_rest)
    if old_values or new_values or not set(old.tags) & set(new.tags) or set(new.tags) & set(_HOLD_SEVERAL):
        return False
    return announced or (old.subject == new.subject and old.made_by == new.made_by and "value" in new.tags)


def _share_named(lexicon: Lexicon, fact: Item, by: Item) -> float:
    """Of its subject. One that no pattern has marked is the whole clause, and its amounts are left out."""
    amounts = amounts_in(lexicon, fact.text) if any(term[0].isdigit() for term in fact.subject) else set()
    subject = tuple(term for term in fact.subject if term not in amounts)
    return matching.shared(lexicon, subject, by.terms) / (len(subject) or 1)


def _akin(turn: Turn, terms: tuple[str, ...]) -> list[Item]:
    return [fact for fact in turn.notes.sharing(Kind.FACT, terms, turn.event.audience, 8) if fact.status is Status.OPEN]


def _repeats(lexicon: Lexicon, text: str, known: Item) -> bool:
    (values, rest), (known_values, known_rest) = _split(lexicon, text), _split(lexicon, known.text)
    if not (rest and rest <= known_rest and (values == known_values or not values)):
        return False
    varied = variation(lexicon, known.text, text)
    return not varied.says_more and not varied.is_denial and bool(values or len(rest) > len(known_rest) / 2)


def _split(lexicon: Lexicon, text: str) -> tuple[set[str], set[str]]:
    return {value.rstrip(".") for value in _VALUE.findall(text)}, set(lexicon.terms(_VALUE.sub(" ", text)))


def _shape(value: str) -> object:
    """A port, an address and a path are different sorts of value."""
    return "/" if "/" in value else "address" if value.count(".") > 2 else len(value) > 3 and value.isdigit()
