"""What the words of a prompt are worth when a memory shares them."""

import math
from collections import defaultdict
from itertools import filterfalse

from cortexd.text.lexicon import Lexicon
from cortexd.turn.query import Query, Term
from cortexd.turn.ranking import AS_COMPOUND, AS_RELATED

_RARE_ENOUGH, _FAINT = 0.6, 0.4
_USUAL_TOKENS = 60
"""A longer text shares words with anything, and counts for less."""

Shared = dict[str, float]
"""What each word of the prompt gives."""


class Scale:
    """About 1 for each telling word."""

    def __init__(self, query: Query, lexicon: Lexicon) -> None:
        self._query, self._lexicon = query, lexicon
        self.whole = sum(map(self._worth, query.terms))
        unheard = sum(self._worth(term) for term in query.terms if not term.count and not term.related)
        self.unheard = unheard / (self.whole or 1)
        self._gives: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for term in query.terms:
            for forms, share in (((term.token,), 1), (term.compounds, AS_COMPOUND), (term.related, AS_RELATED)):
                for form in forms:
                    self._gives[form].append((term.token, share * self._worth(term)))
        self.forms = frozenset(self._gives)
        self.telling = {term.token: term.weight for term in query.terms if term.token not in lexicon.idle}

    def shared(self, tokens: list[str]) -> Shared:
        found: Shared = {}
        for form in self.forms.intersection(tokens):
            for word, worth in self._gives[form]:
                found[word] = max(found.get(word, 0), worth * min(_USUAL_TOKENS / len(tokens), 1))
        return found

    def relevance(self, tokens: list[str]) -> float:
        return math.fsum(self.shared(tokens).values())

    def names_the_start(self, tokens: list[str]) -> bool:
        """A text's first telling word is mostly what it is about."""
        return next(filterfalse(self._lexicon.idle.__contains__, tokens), "") in self.forms

    def _worth(self, term: Term) -> float:
        """A word that is everywhere in this memory says little, and so does a small number."""
        is_faint = term.is_vague or term.token in self._lexicon.common or (term.token.isdigit() and len(term.token) < 3)
        return term.weight * min(term.rarity / (_RARE_ENOUGH * self._query.rarest), 1) * (_FAINT if is_faint else 1)


def beyond(shared: Shared, known: Shared) -> float:
    """What one text shares with the prompt that another does not."""
    return math.fsum([max(worth - known.get(word, 0), 0) for word, worth in shared.items()]) if shared else 0
