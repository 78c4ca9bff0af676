"""Tells a statement that says more than an item from one that only says it again."""

import re
from itertools import filterfalse

from cortexd.memory.matching import shared
from cortexd.memory.turn import Turn
from cortexd.model.items import Item
from cortexd.text.variation import qualifies, variation

_CLAUSE_END = re.compile(r"[,;:.!?] | [-–—] ")


def goes_beyond(turn: Turn, text: str, item: Item) -> bool:
    """Whether a person's words, which hold much of an item, add to it. Taken for a repeat, that would be lost.

    Within one exchange people reword what they have just said. A clause that names nothing of the item is an aside.
    """
    lexicon = turn.lexicon
    if not turn.by_person or not set(turn.dialogue.exchange).isdisjoint(item.sources):
        return False
    own, words = lexicon.terms(item.text), set(filterfalse(lexicon.is_stop_word, lexicon.words(item.text)))

    def is_no_aside(clause: str) -> bool:
        has_its_words = not (words | lexicon.conditions).isdisjoint(lexicon.words(clause))
        return has_its_words or shared(lexicon, lexicon.terms(clause), own) > 0

    said = ", ".join(filter(is_no_aside, _CLAUSE_END.split(text))) or text
    terms = tuple(term for term in lexicon.terms(said) if term not in lexicon.framing)
    return not all(shared(lexicon, (term,), own) for term in terms) or qualifies(lexicon, item.text, said)


def spells_out(turn: Turn, text: str, item: Item) -> bool:
    """Whether they also keep all that it says, and so can take the place of its words."""
    return goes_beyond(turn, text, item) and not variation(turn.lexicon, item.text, text).words_lost


def end_after(turn: Turn, text: str, item: Item) -> int:
    """An item's `due` once a person has said it again. "This week" may be another week by now."""
    if not item.until or not turn.by_person or turn.event.is_a_guests or "due" in item.pinned:
        return item.due
    if end := turn.holds_until(text):
        return max(end, item.until)
    return 0 if item.has_ended(turn.event.at) else item.until
