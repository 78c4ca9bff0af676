"""What later words plainly do to a memory. The weights go by likeness, and would err in these cases."""

from enum import Enum, auto
from itertools import takewhile

from cortexd.memory import facts, matching
from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.text.lexicon import Lexicon
from cortexd.text.parts import left_untouched, names_a_sibling
from cortexd.text.values import has_another, values_in
from cortexd.text.variation import variation

CHANGING = (Act.CHANGE, Act.REVERSE, Act.DROP)


class Effect(Enum):
    NONE = auto()
    PARTIAL = auto()
    """The memory is still needed beside them, as when they change a part that the prompt is not about."""
    TAKES_BACK = auto()
    UNCLEAR = auto()


def effect_of(sentences: list[Sentence], speaker: str, item: Item, prompt: str, lexicon: Lexicon) -> Effect:
    own, text = set(lexicon.terms(item.text)), " ".join(sentence.text for sentence in sentences)
    if matching.is_of_another_person(lexicon, item, text, speaker):
        return Effect.NONE
    if not set(lexicon.terms(prompt)).isdisjoint(left_untouched(lexicon, item.text, text)):
        return Effect.PARTIAL
    naming = [sentence for sentence in sentences if not own.isdisjoint(sentence.terms)]
    if 0 < len(naming) == len(sentences) and all(_only_doubts(item, sentence, lexicon) for sentence in naming):
        return Effect.PARTIAL
    if any(takes_it_back(item, sentence, lexicon) for sentence in sentences):
        return Effect.TAKES_BACK
    others = (sentence for sentence in sentences if own.isdisjoint(sentence.terms))
    if any(sentence.sort_of(Act.STANDS) == "exception" for sentence in naming):
        return Effect.PARTIAL
    if not naming and _is_a_bare_no(sentences, lexicon):
        return Effect.PARTIAL
    if not naming or any(sentence.does(*CHANGING) or values_in(sentence.text) for sentence in others):
        return Effect.UNCLEAR
    if all(_is_of_another_thing(item, one, prompt, lexicon) or _leaves_it(item, one, lexicon) for one in naming):
        return Effect.NONE
    return Effect.PARTIAL if all(_may_be_short_for_it(item, one, lexicon) for one in naming) else Effect.UNCLEAR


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


def _only_doubts(item: Item, sentence: Sentence, lexicon: Lexicon) -> bool:
    """The doubt comes before the memory's words. "It is gone, check whether …" doubts something else."""
    has_news = sentence.does(*CHANGING) or not lexicon.values(sentence.text) <= lexicon.values(item.text)
    own = set(lexicon.terms(item.text))
    lead = takewhile(lambda word: own.isdisjoint(lexicon.terms(word)), lexicon.words(sentence.text))
    return not has_news and lexicon.opens_a_doubt(list(lead))


def _is_a_bare_no(sentences: list[Sentence], lexicon: Lexicon) -> bool:
    """It may as well refuse a change that the agent has proposed."""
    says_more = any(one.does(*CHANGING) or lexicon.values(one.text) or len(one.terms) > 1 for one in sentences)
    return not says_more and any(lexicon.denies(sentence.text) for sentence in sentences)


def _leaves_it(item: Item, sentence: Sentence, lexicon: Lexicon) -> bool:
    """It refuses a change, tells of the past, denies another value, or confirms this one."""
    sort, own = sentence.sort_of(Act.STANDS), set(lexicon.terms(item.text))
    old, new = lexicon.values(item.text), lexicon.values(sentence.text)
    # What is refused, past or denied may be the memory itself.
    is_of_another = bool(new - old) if old and new else not own.issuperset(sentence.terms)
    if sort == "refused" or (sort == "past" and not sentence.does(*CHANGING)):
        return is_of_another
    if sentence.does(*CHANGING):
        return False
    if (varied := variation(lexicon, item.text, sentence.text)).is_denial:
        is_all_it_says = len(new) == 1 and "," not in sentence.text and own.issuperset(set(sentence.terms) - new)
        return is_all_it_says and bool(old) and is_of_another and lexicon.denies(sentence.text)
    return sort == "confirmed" and not varied.says_more and not is_of_another


def _is_of_another_thing(item: Item, sentence: Sentence, prompt: str, lexicon: Lexicon) -> bool:
    varied = variation(lexicon, item.text, sentence.text)
    if varied.sets_apart and not sentence.does(*CHANGING) and not lexicon.admits_a_slip(sentence.text):
        return True
    # With nothing else different, "the meeting in Paris" may well be the one that was to be in Berlin.
    if varied.places > 1 and (varied.names_another or names_a_sibling(lexicon, item.text, sentence.text, prompt)):
        return True
    stated = _as_stated(item, sentence, lexicon)
    if not stated or _may_be_short_for_it(item, sentence, lexicon):
        return False
    return facts.is_of_another_thing(lexicon, item, stated, announced=sentence.does(*CHANGING))


def _may_be_short_for_it(item: Item, sentence: Sentence, lexicon: Lexicon) -> bool:
    """ "Grafana" is "the Grafana dashboard", but "staging" is not "the staging database"."""
    stated = _as_stated(item, sentence, lexicon) if sentence.does(*CHANGING) else None
    return stated is not None and set(stated.subject) < set(item.subject) and item.subject[-1] not in stated.terms


def _as_stated(item: Item, sentence: Sentence, lexicon: Lexicon) -> Item | None:
    """None unless each gives a marked subject a value. A second clause could have a subject of its own."""
    signal = sentence.signals.get(Act.FACT)
    if not (signal and item.tags and item.subject and lexicon.terms(signal.subject)) or ", " in sentence.text:
        return None
    have_values = all(values_in(text) or lexicon.values(text) for text in (item.text, sentence.text))
    return facts.as_stated(lexicon, item, sentence) if have_values else None
