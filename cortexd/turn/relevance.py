"""What the words of a prompt are worth when a memory shares them."""

from cortexd.text.lexicon import Lexicon
from cortexd.turn.query import Query, Term
from cortexd.turn.ranking import strength

_COVERED = 0.35
_RARE_ENOUGH, _FAINT = 0.6, 0.4


class Scale:
    """About 1 for each telling word. A text is given as the index keeps it: its tokens, between spaces."""

    def __init__(self, query: Query, lexicon: Lexicon) -> None:
        self._query, self._lexicon = query, lexicon
        self._terms = [(term, term.forms, self._worth(term)) for term in query.terms if term.count]
        self._forms = {form for _, forms, _ in self._terms for form in forms}

    def threshold(self, floor: float) -> float:
        """In a large memory something shares a word with any prompt, so the best must cover a good part of it."""
        whole = sum(map(self._worth, self._query.terms))
        return max(floor, min(floor + self._query.crowding, _COVERED * whole))

    def relevance(self, words: str) -> float:
        return sum(self.evidence(words))

    def evidence(self, words: str, share: float = 1) -> list[float]:
        """What each term of the prompt gives."""
        said = self._forms.intersection(words.split())
        return [
            0 if said.isdisjoint(forms) else share * worth * strength(term, words) for term, forms, worth in self._terms
        ]

    def _worth(self, term: Term) -> float:
        """A word that is everywhere in this memory says little, and so does a small number."""
        is_faint = term.is_vague or term.token in self._lexicon.common or (term.token.isdigit() and len(term.token) < 3)
        return term.weight * min(term.rarity / (_RARE_ENOUGH * self._query.rarest), 1) * (_FAINT if is_faint else 1)
