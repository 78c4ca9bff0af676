"""Whether a sentence of the prompt says otherwise than a memory."""

from itertools import pairwise

from cortexd.detect.detector import Detector
from cortexd.memory import facts, matching
from cortexd.memory.decisions import NEGATIVE
from cortexd.model.events import USER
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon
from cortexd.text.parts import clauses_of
from cortexd.text.values import VALUE, has_another, values_in
from cortexd.text.variation import variation
from cortexd.turn.revision import turned_down
from cortexd.turn.standing import takes_it_back

_REFUSALS = (Act.REVERSE, Act.DROP, Act.NEGATION, Act.OMIT)


def overrides(sentence: Sentence, item: Item, detector: Detector) -> bool:
    lexicon = detector.lexicon
    own, is_negative = lexicon.terms(item.text), NEGATIVE in item.marks
    is_asking = sentence.does(Act.QUESTION) and sentence.sort_of(Act.REQUEST) != "ask"
    is_a_reminder = sentence.sort_of(Act.STANDS) == "reminder"
    if is_asking or is_a_reminder or not matching.shared(lexicon, sentence.terms, item.terms or own):
        return False
    if _names_a_rival(sentence, item, detector) or _gives_another_value(sentence, item, lexicon):
        return True
    if sentence.does(Act.QUESTION):
        return False
    if _asks_for_another_amount(sentence, item, lexicon):
        return True
    if item.kind is Kind.FACT and sentence.does(Act.FACT):
        known, stated = item._replace(terms=own, subject=item.subject or own), facts.as_stated(lexicon, item, sentence)
        is_announced = sentence.does(Act.CHANGE)
        return facts.conflict(lexicon, known, stated, announced=is_announced) or takes_it_back(item, sentence, lexicon)
    if (assign := sentence.signals.get(Act.ASSIGN)) and item.subject == lexicon.terms(assign.subject) != ():
        names_another = bool(set(lexicon.terms(sentence.text[: assign.start])[-1:]).difference(own, item.subject))
        return names_another != (sentence.does(Act.NEGATION) != is_negative)
    refused = set() if sentence.does(Act.FAULT) else _refused(sentence, item, lexicon)
    if refused and refused.intersection(own).difference(item.subject, _ruled_out(item, detector)):
        return True
    if sentence.does(Act.ONCE) and item.kind is Kind.RULE:
        agrees = sentence.does(Act.NEGATION) == is_negative and set(own) <= set(sentence.terms)
        return not agrees and matching.shared(lexicon, sentence.terms, own) >= min(len(own) / 3, 2)
    if takes_it_back(item, sentence, lexicon) or _asks_for_what_it_forbids(sentence, item, lexicon):
        return True
    return sentence.does(Act.REVERSE) and item.kind is not Kind.FACT and not set(own) <= set(sentence.terms)


def _refused(sentence: Sentence, item: Item, lexicon: Lexicon) -> set[str]:
    """A "not" denies a fact only by its value: "no peanuts" is asked for because of the allergy.

    A quotation has no subject, and is mostly a wish. It is treated as a fact if it rules something out itself.
    """
    if item.kind is not Kind.FACT or not (item.subject or lexicon.denies(item.text)):
        return turned_down(sentence, lexicon, *_REFUSALS)
    denied = turned_down(sentence, lexicon, Act.NEGATION)
    is_a_value = set(lexicon.terms(item.text)) >= denied and not denied.isdisjoint(lexicon.values(item.text))
    return turned_down(sentence, lexicon, Act.REVERSE, Act.DROP) | (denied if is_a_value else set())


def _ruled_out(item: Item, detector: Detector) -> set[str]:
    """What the memory itself turns down. A prompt that does the same agrees with it."""
    said = detector.analyse(item.text, USER).sentences
    return {term for one in said for term in turned_down(one, detector.lexicon, *_REFUSALS, most=None)}


def _names_a_rival(sentence: Sentence, item: Item, detector: Detector) -> bool:
    """As "install the packages with npm" does against "always use pnpm for packages"."""
    lexicon = detector.lexicon
    own, said = set(lexicon.terms(item.text)), set(sentence.terms)
    if not (sentence.does(Act.REQUEST, Act.ASSIGN) and (groups := [g for g in lexicon.rivals if g & own and g & said])):
        return False
    chosen, wanted = own - _ruled_out(item, detector), said - turned_down(sentence, lexicon, *_REFUSALS)
    # "The German notes" says which notes, and asks for no German.
    pairs = (pair for clause in clauses_of(lexicon, sentence.text) for pair in pairwise(lexicon.words(clause)))
    wanted -= {lexicon.root(word) for word, following in pairs if not lexicon.is_stop_word(following)} - own
    for group in groups:
        # They must be about one thing: Postgres for billing leaves room for SQLite in the tests.
        matter, named = chosen - group - lexicon.common, group & wanted
        is_about_it = matching.shared(lexicon, tuple(matter), sentence.terms) > len(matter) / 2
        if is_about_it and group & chosen and named and named.isdisjoint(chosen):
            return True
    return False


def _gives_another_value(sentence: Sentence, item: Item, lexicon: Lexicon) -> bool:
    """As "run staging on port 9000" does. It must have the fact's subject, and say little else."""
    if item.kind is not Kind.FACT or not item.subject or sentence.does(Act.FACT, Act.FAULT, Act.NEGATION):
        return False
    old, new = values_in(item.text), values_in(sentence.text)
    if not old.isdisjoint(new) or not has_another(old, new) or not set(item.subject) <= set(sentence.terms):
        return False
    own, said = (set(lexicon.terms(VALUE.sub(" ", text))) for text in (item.text, sentence.text))
    return sentence.does(Act.REVERSE, Act.CHANGE) or (sentence.does(Act.REQUEST) and own == said)


def _asks_for_another_amount(sentence: Sentence, item: Item, lexicon: Lexicon) -> bool:
    """As "set the request timeout to 45 seconds" does against "the request timeout should be 10 seconds"."""
    own = {term for term in lexicon.terms(item.text) if not lexicon.is_a_value(term)}
    if sentence.sort_of(Act.REQUEST) != "order" or len(own) < 2 or not own.issubset(sentence.terms):
        return False
    # A limit is needed most by the prompt that exceeds it.
    is_a_limit = "limit" in item.tags or lexicon.denies(item.text)
    return not is_a_limit and variation(lexicon, item.text, sentence.text).has_other_value


def _asks_for_what_it_forbids(sentence: Sentence, item: Item, lexicon: Lexicon) -> bool:
    """Only in all its words: a person who asks for less may have forgotten the rule, and is served by it."""
    if item.kind is not Kind.RULE or NEGATIVE not in item.marks or sentence.sort_of(Act.REQUEST) != "order":
        return False
    varied = variation(lexicon, item.text, sentence.text)
    return varied.is_denial and not varied.words_lost and len(item.terms) > 1
