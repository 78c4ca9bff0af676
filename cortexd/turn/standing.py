"""Later words that plainly leave a memory standing, or take it back. The weights go by likeness, and would err."""

from cortexd.memory import facts
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon
from cortexd.text.values import has_another, values_in
from cortexd.text.variation import variation

_CHANGING = (Act.CHANGE, Act.REVERSE, Act.DROP)


def leave_it_standing(item: Item, sentences: list[Sentence], lexicon: Lexicon) -> bool:
    """Whether those of a message's sentences that name the item do, and the others bring nothing new."""
    own = set(lexicon.terms(item.text))
    naming = [sentence for sentence in sentences if not own.isdisjoint(sentence.terms)]
    others = (sentence for sentence in sentences if own.isdisjoint(sentence.terms))
    if not naming or any(sentence.does(*_CHANGING) or values_in(sentence.text) for sentence in others):
        return False
    return all(_leaves_it(item, own, sentence, lexicon) for sentence in naming)


def takes_it_back(item: Item, sentence: Sentence, lexicon: Lexicon) -> bool:
    """Whether it names a fact's subject and value, as what was or what is no more."""
    if item.kind is not Kind.FACT or not item.subject or not set(item.subject) <= set(sentence.terms):
        return False
    old, sort = values_in(item.text), sentence.sort_of(Act.STANDS)
    clause = next((clause for clause in sentence.text.split(", ") if old and old <= values_in(clause)), "")
    if not clause or sort in ("past", "refused"):
        return bool(clause) and sort == "past"
    goes_on = sentence.does(Act.CHANGE) or has_another(old, values_in(sentence.text.replace(clause, "")))
    return goes_on and values_in(clause) == old and variation(lexicon, item.text, clause).is_denial


def _leaves_it(item: Item, own: set[str], sentence: Sentence, lexicon: Lexicon) -> bool:
    sort, old, new = sentence.sort_of(Act.STANDS), values_in(item.text), values_in(sentence.text)
    if sort == "refused":
        # What is decided may itself be that change.
        return not own.issuperset(sentence.terms)
    if old and new and sentence.does(Act.FACT) and item.subject and _is_of_another_thing(item, sentence, lexicon):
        return True
    if sentence.does(*_CHANGING):
        return False
    # To say that its value was, or is not, does take it back.
    is_of_another_value = bool(new) and old.isdisjoint(new) if old else not own.issuperset(sentence.terms)
    if sort == "past":
        return is_of_another_value
    if (varied := variation(lexicon, item.text, sentence.text)).is_denial:
        is_one_clause = "," not in sentence.text and own.issuperset(set(sentence.terms) - new)
        return (
            len(new) == 1
            and bool(old)
            and is_of_another_value
            and is_one_clause
            and not lexicon.denials.isdisjoint(lexicon.words(sentence.text))
        )
    return sort == "confirmed" and not varied.says_more and (new == old != set() or own.issuperset(sentence.terms))


def _is_of_another_thing(item: Item, sentence: Sentence, lexicon: Lexicon) -> bool:
    stated = facts.as_stated(lexicon, item, sentence)
    # A second clause can have a subject of its own.
    is_named = bool(item.tags and lexicon.terms(sentence.signals[Act.FACT].subject)) and ", " not in sentence.text
    return is_named and facts.is_of_another_thing(lexicon, item, stated, announced=sentence.does(*_CHANGING))
