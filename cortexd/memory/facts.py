"""Facts: what a person says of their world that will still hold next month."""

from dataclasses import replace
from typing import Any

from cortexd.memory import clauses, evidence, headings, matching, repeats
from cortexd.memory.turn import Turn
from cortexd.model.items import BY_ITS_WORDING, Item, Kind, Scope, Status
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon
from cortexd.text.measures import gives_another_value
from cortexd.text.parts import left_untouched
from cortexd.text.values import VALUE, values_in
from cortexd.text.variation import amounts_in, variation

ONLY_THIS_SESSION = "only this session"
FOR_THE_SESSION = ("session", ONLY_THIS_SESSION)
"""The labels of words that tie something to the session at hand, and that expressly limit it to that."""
_NO_FACT = (Act.QUESTION, Act.WAIT, Act.PROMISE, Act.REOPEN, Act.TOPIC, Act.DECISION, Act.REQUEST)
_HOLD_SEVERAL = ("trait", "person")
"""Tags of facts that do not exclude one another: a second allergy is no correction of the first."""
_LONG_SENTENCE = 140
_NEXT_CLAUSE = 10_000
"""Sets the anchor of a sentence's second fact apart from those of all sentences."""


def hear(turn: Turn, sentence: Sentence, *, is_spoken_for: bool) -> None:
    """If it `is_spoken_for` as a decision or a rule, only a pattern can make it a fact as well."""
    # While code is being steered, most descriptions are of the work in hand.
    if evidence.is_hands_on(turn) and (len(sentence.text) > _LONG_SENTENCE or sentence.does(Act.REQUEST, Act.FAULT)):
        return
    if not is_stated(sentence):
        if not is_spoken_for and is_worded_as_one(turn, sentence):
            signals = sentence.signals | {Act.FACT: turn.detector.stating.signal(sentence)}
            _record(turn, sentence, replace(sentence, signals=signals), sentence.index)
    elif not _shares_its_clause(sentence, Act.FAULT) or values_in(sentence.text):
        for number, clause in enumerate(clauses.facts_in(sentence, turn.detector)):
            _record(turn, sentence, clause, sentence.index + number * _NEXT_CLAUSE)


def is_worded_as_one(turn: Turn, sentence: Sentence) -> bool:
    """Nothing after "translate this:" is. Where such a text ends is not known, so a pattern's fact still counts."""
    if turn.does(Act.DISOWN) and any(one.does(Act.DISOWN) for one in turn.sentences[: sentence.index + 1]):
        return False
    return turn.detector.stating.is_a_fact(sentence, turn.sentences, strictly=evidence.is_hands_on(turn))


def _record(turn: Turn, sentence: Sentence, clause: Sentence, position: int) -> None:
    lexicon, signal, has_value = turn.lexicon, clause.signals[Act.FACT], bool(values_in(clause.text))
    text = clause.text if lexicon.terms(signal.subject) else turn.with_lead_up(clause, 99)
    is_for_now = sentence.does(Act.ONCE) and not has_value
    is_passing = sentence.sort_of(Act.ONCE) in FOR_THE_SESSION or (is_for_now and not turn.holds_until(text))
    scope = Scope.SESSION if is_passing else Scope.PROJECT if turn.event.cwd else Scope.AGENT
    place = {Scope.SESSION: turn.event.session, Scope.PROJECT: turn.event.cwd}.get(scope, "")
    fields = describe(lexicon, text, clause) | {"scope": scope, "place": place}
    here = (fact for fact in _akin(turn, lexicon.terms(text)) if fact.place in ("", place))
    here = (fact for fact in here if not matching.is_of_another_person(lexicon, fact, text, turn.event.speaker))
    repeated = (fact for fact in here if _repeats(lexicon, text, fact) and not repeats.goes_beyond(turn, text, fact))
    if same := next(repeated, None):
        was_a_guests = turn.is_a_guests(same)
        if turn.event.is_a_guests and not was_a_guests and not same.by_agent:
            return  # it would count as renewed
        due = repeats.end_after(turn, text, same)
        same = turn.update(same, by_agent=False, confidence=max(same.confidence, 0.9), due=due)
        if was_a_guests:
            replace_older(turn, same, announced=turn.does(Act.CHANGE, Act.REVERSE))
        return
    fact = turn.create(Kind.FACT, position, text, signal.pattern, confidence=0.8 if has_value else 0.6, **fields)
    if is_passing or not is_for_now:  # "my manager is Bob until Friday" leaves the usual one
        replace_older(turn, fact, announced=turn.does(Act.CHANGE, Act.REVERSE))


def is_stated(sentence: Sentence) -> bool:
    # Neither a link nor the "I" of "I'm vegetarian" is a term.
    says_enough = len(sentence.terms) + ("/" in sentence.text or sentence.sort_of(Act.FACT) == "trait") > 1
    return sentence.does(Act.FACT) and says_enough and not _shares_its_clause(sentence, *_NO_FACT)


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


def as_stated(lexicon: Lexicon, item: Item, sentence: Sentence) -> Item:
    """The fact that a sentence would give in the item's place, to compare the two."""
    fields = describe(lexicon, sentence.text, sentence)
    return item._replace(text=sentence.text, terms=sentence.terms, context=(), **fields)


def replace_older(turn: Turn, fact: Item, *, announced: bool) -> None:
    """The agent's word replaces only the agent's."""
    older = [
        old
        for old in _akin(turn, fact.terms)
        if old.id != fact.id and turn.comes_after(old)
        if replaces(turn.lexicon, old, fact, announced=announced)
    ]
    # "The API" can be short for "the admin API", but not where there is another.
    for old in [old for old in older if not _qualifiers(turn.lexicon, old, fact)] or older:
        if old.by_agent or not fact.by_agent:
            turn.supersede(old, fact)


def replaces(lexicon: Lexicon, old: Item, new: Item, *, announced: bool) -> bool:
    if not conflict(lexicon, old, new, announced=announced) or left_untouched(lexicon, old.text, new.text):
        return False
    return announced or _is_plain_enough(lexicon, old, new)


def _is_plain_enough(lexicon: Lexicon, old: Item, new: Item) -> bool:
    """A guessed subject is too weak a tie: "we pay 120 for the garage" is no new rent."""
    if new.edited or BY_ITS_WORDING not in (old.made_by, new.made_by):
        return True
    return (old.who, old.place) == (new.who, new.place) and variation(lexicon, old.text, new.text).revises


def is_of_another_thing(lexicon: Lexicon, old: Item, new: Item, *, announced: bool) -> bool:
    """ "The staging database" is not "staging". But who announces a change may call it "the database"."""
    if matching.is_of_another_person(lexicon, old, new.text, new.who):
        return True
    if headings.differ(old.context, new.context) and not announced:
        return True
    # Where no pattern has marked a subject, it is the whole clause, with the words that announce the change.
    if _qualifiers(lexicon, new, old) and (new.tags or not announced):
        return True
    lacking, named = _qualifiers(lexicon, old, new), _names(lexicon, old)
    return bool(lacking) and (not announced or (bool(old.tags) and named[-1] in lacking))


def _qualifiers(lexicon: Lexicon, fact: Item, other: Item) -> list[str]:
    """The terms of one's subject that the other lacks."""
    return [term for term in _names(lexicon, fact) if term not in other.terms and term not in other.context]


def _names(lexicon: Lexicon, fact: Item) -> list[str]:
    values = set(lexicon.terms(fact.text)) - _split(lexicon, fact.text)[1]
    return [term for term in fact.subject if term not in lexicon.generic and term not in values]


def conflict(lexicon: Lexicon, old: Item, new: Item, *, announced: bool = False) -> bool:
    """Whether two facts give the same thing different values. `announced` if a change was spoken of."""
    if (old.scope is Scope.SESSION) != (new.scope is Scope.SESSION) or (old.place and new.place not in ("", old.place)):
        return False
    shares = _share_named(lexicon, old, new), _share_named(lexicon, new, old)
    if min(shares) < 0.5 or max(shares) < 0.8 or _repeats(lexicon, new.text, old):
        return False
    if is_of_another_thing(lexicon, old, new, announced=announced):
        return False
    if (varied := variation(lexicon, old.text, new.text)).is_addition or varied.names_another:
        return False
    if (varied.places > 1 or varied.sets_apart) and not announced:
        return False
    # A pill in the morning does not rule out one in the evening.
    if varied.revises and (varied.has_other_value or announced):
        return True
    if varied.keeps_the_terms and varied.is_denial and not varied.says_more:
        return announced or not varied.words_gained
    (old_values, old_rest), (new_values, new_rest) = _split(lexicon, old.text), _split(lexicon, new.text)
    if old_values and new_values:
        is_alike = gives_another_value(lexicon, old.text, new.text, tuple(_names(lexicon, old)) * bool(old.tags))
        return is_alike and not old_values <= new_values and (announced or old_rest <= new_rest or new_rest <= old_rest)
    if old_values or new_values or not set(old.tags) & set(new.tags) or set(new.tags) & set(_HOLD_SEVERAL):
        return False
    return announced or (old.subject == new.subject and old.made_by == new.made_by and "value" in new.tags)


def _share_named(lexicon: Lexicon, fact: Item, by: Item) -> float:
    """Of its subject. One that no pattern has marked is the whole clause, and its amounts are left out."""
    amounts = amounts_in(lexicon, fact.text) if any(term[0].isdigit() for term in fact.subject) else set()
    subject = tuple(term for term in fact.subject if term not in amounts)
    return matching.shared(lexicon, subject, (*by.terms, *by.context)) / (len(subject) or 1)


def _akin(turn: Turn, terms: tuple[str, ...]) -> list[Item]:
    return [fact for fact in turn.notes.sharing(Kind.FACT, terms, turn.event.audience, 8) if fact.status is Status.OPEN]


def _repeats(lexicon: Lexicon, text: str, known: Item) -> bool:
    (values, rest), (known_values, known_rest) = _split(lexicon, text), _split(lexicon, known.text)
    if not (rest and rest <= known_rest and (values == known_values or not values)):
        return False
    varied = variation(lexicon, known.text, text)
    return not varied.says_more and not varied.is_denial and bool(values or len(rest) > len(known_rest) / 2)


def _split(lexicon: Lexicon, text: str) -> tuple[set[str], set[str]]:
    return values_in(text), set(lexicon.terms(VALUE.sub(" ", text)))
