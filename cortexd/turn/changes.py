"""Finds a person's later word that changes a matter, where the patterns recorded no replacement.

The later messages with the strongest ties to a memory are read, and weighed: whether they sound like a change, name
the same thing, and give it another value of the same sort.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act
from cortexd.store.index import SPEAKER, Index, Row, text_row
from cortexd.turn import comparison
from cortexd.turn.candidates import Candidate
from cortexd.turn.comparison import Later, Particulars, Statement
from cortexd.turn.exchanges import Exchange, Exchanges, is_persons
from cortexd.turn.query import Query
from cortexd.turn.quotes import Quotes
from cortexd.turn.relevance import Scale
from cortexd.turn.revision import turned_down
from cortexd.turn.situation import situations_of
from cortexd.turn.snapshot import sigmoid
from cortexd.turn.weights import Evidence, Question, Weights
from cortexd.workspace import Workspace

_LOOKED_AT, _READ = 12, 2
_LEAST_TIE = 0.5
_POSSIBLE, _LIKELY = 0.1, 0.35
"""The second is below a half, since to offer what is outdated does more harm than to miss what holds."""
_IN_A_CROWD = 1.0
"""In log odds. Among many messages, more look like a change by chance."""
_BARE, _BRIEF = 3, 6
"""In telling words."""
_LONGEST = 80
"""In tokens."""
_CHARS_READ = 400


class Change(NamedTuple):
    seq: int
    is_likely: bool
    """Otherwise it is possible: the later words may also add to the memory, or be about something like it."""


class Changes:
    """For one prompt. The caller holds a transaction."""

    def __init__(
        self,
        workspace: Workspace,
        index: Index,
        query: Query,
        scale: Scale,
        exchanges: Exchanges,
        quotes: Quotes,
        weights: Weights,
    ) -> None:
        self._index, self._query, self._scale = index, query, scale
        self._exchanges, self._quotes, self._weights = exchanges, quotes, weights
        self._tokenizer, self._lexicon = workspace.detector().tokenizer, workspace.detector().lexicon
        self._count = cache(index.usual_count)
        self._statements: dict[int, Statement] = {}
        self._read: dict[int, Later] = {}

    def later_words(self, candidate: Candidate, leads: dict[int, float]) -> list[Change]:
        """The likeliest first. `leads` are the messages that fit the prompt, with their chances."""
        item = candidate.item
        if item.edited or item.kind in (Kind.COMMITMENT, Kind.WAIT) or item.superseded_by:
            return []
        if item.kind is Kind.THREAD:
            # Its title is as old as its first message.
            item = item._replace(sources=item.sources[:1], updated=item.created)
        source = self._exchanges.near(item.sources[:1]).get(item.sources[0], Exchange())
        old = self._statement(text_row(self._tokenizer, 0, item.text, ""), source)
        ties = {seq: self._tie(old, new) + leads.get(seq, 0) for seq, new in self._rivals(item, old, leads).items()}
        tied = sorted((seq for seq in ties if ties[seq] >= _LEAST_TIE), key=lambda seq: (-ties[seq], -seq))[:_READ]
        # "Sorry, 8443" has no tie but its place.
        following = self._statements_of(self._exchanges.near(item.sources[-1:], range(1, 3)))
        brief = [seq for seq, new in following.items() if len(new.telling) <= _BRIEF][:1]
        if not (tied or brief):
            return []
        chances: list[tuple[float, int]] = []
        particulars = comparison.particulars_of(item.text, self._lexicon)
        for seq in {*tied, *brief}:
            if measures := self._compare(item, old, particulars, seq):
                measures |= {
                    "quote" if candidate.is_quote else item.kind: 1,
                    "fits the prompt": leads.get(seq, 0) ** 0.5,
                }
                wordings: dict[str, Sequence[str]] = {"memory": old.tokens, "later": self._statements[seq].tokens}
                if seq in following:
                    measures |= comparison.as_next_words(measures)
                    wordings["next"] = wordings["later"]
                about = [(item.sources[0], item.text), (seq, "")]
                odds = self._weights.odds(Question.OUTDATES, Evidence(measures, wordings), about)
                chances.append((sigmoid(odds - _IN_A_CROWD * self._query.crowding), seq))
        chances.sort(reverse=True)
        return [Change(seq, p >= _LIKELY) for p, seq in chances[:2] if p >= max(_POSSIBLE, chances[0][0] / 2)]

    def _compare(self, item: Item, old: Statement, particulars: Particulars, seq: int) -> dict[str, float]:
        """Nothing, if that message cannot change the item."""
        event = self._quotes.event(seq)
        if event.at < item.updated or event.audience != item.audience or event.is_quarantined:
            return {}
        if not (later := self._later(seq)).sentences:
            return {}
        measures = comparison.likeness(old, self._statements[seq], self._worth, self._scale, self._lexicon)
        measures |= comparison.speech(item, old, later)
        measures |= comparison.by_values(particulars, later.particulars) | later.signs
        return measures | comparison.by_sign(measures)

    def _later(self, seq: int) -> Later:
        if seq not in self._read:
            lexicon, text = self._lexicon, self._quotes.event(seq).text[:_CHARS_READ]
            sentences = [
                (s, set(self._tokenizer.tokens(s.text)), turned_down(s, lexicon, Act.REVERSE, Act.DROP))
                for s in self._quotes.sentences(seq)
                if not s.text.endswith("?") and s.line >= 0
            ]
            words = lexicon.words(text)
            signs = {name: 1.0 for name, signs in lexicon.signs.items() if not signs.isdisjoint(words)}
            self._read[seq] = Later(sentences, comparison.particulars_of(text, lexicon), signs)
        return self._read[seq]

    def _rivals(self, item: Item, old: Statement, leads: dict[int, float]) -> dict[int, Statement]:
        """The person's later messages that fit the prompt, or that hold, or whose reply holds, a rare word of it."""
        words = old.telling | old.around if len(old.telling) <= _BARE else old.telling
        rare = [token for token in words if self._count(token) <= self._query.rare_up_to]
        rows = self._exchanges.rows(self._index.said_since(item.sources[-1], rare, _LOOKED_AT)) if rare else []
        seqs = {row.number - (not is_persons(row)) for row in rows}.union(leads)
        return self._statements_of(self._exchanges.near(seq for seq in seqs if seq > item.sources[-1]))

    def _statements_of(self, found: dict[int, Exchange]) -> dict[int, Statement]:
        for seq in found.keys() - self._statements.keys():
            self._statements[seq] = self._statement(found[seq].said, found[seq])
        return {seq: self._statements[seq] for seq in found if len(found[seq].said.tokens) < _LONGEST}

    def _statement(self, row: Row, exchange: Exchange) -> Statement:
        telling = self._telling(row.tokens)
        beside = exchange.reply.tokens[:_LONGEST] + exchange.before.tokens[:_LONGEST] * (len(telling) <= _BARE)
        return Statement(row.tokens, telling, situations_of(row.labels), self._telling(beside) - telling)

    def _telling(self, tokens: list[str]) -> set[str]:
        """Two texts share a number by chance."""
        return {token for token in set(tokens) - self._lexicon.idle if token[0] != SPEAKER and not token.isdigit()}

    def _tie(self, old: Statement, new: Statement) -> float:
        around = (old.around & new.telling) | (old.telling & new.around)
        return self._worth(old.telling & new.telling) + (self._worth(around) + comparison.cosine(old, new)) / 2

    def _worth(self, tokens: set[str]) -> float:
        usual = self._query.rare_up_to / 4
        return math.fsum([usual / max(self._count(token), usual) for token in tokens]) if tokens else 0
