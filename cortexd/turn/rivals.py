"""Finds the later messages of a person that are worth comparing with a memory, from the index alone."""

import math
from collections.abc import Iterable
from functools import cache, partial

from cortexd.store.index import Index, Row
from cortexd.text.lexicon import Lexicon
from cortexd.turn.comparison import Statement, could_correct, telling
from cortexd.turn.exchanges import Exchange, Exchanges, is_persons
from cortexd.turn.ranking import leading
from cortexd.turn.repeats import Repeats
from cortexd.turn.since import Since
from cortexd.turn.situation import situations_of

_WORDS = 14
"""Of a memory's, by which later messages are looked up."""
_NEWEST, _LOOKED_AT, _READ = 40, 5, 2
"""Of the messages with each rare word, of those that share the most, and of those with the strongest ties."""
_COMMON = 0.12
"""What a word is worth that is not rare."""
_LEAST_TIE = 0.5
_BARE, _BRIEF = 3, 6
"""In telling words."""
_LONGEST = 80
"""In tokens."""


class Rivals:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, index: Index, exchanges: Exchanges, lexicon: Lexicon, rare_up_to: int) -> None:
        self._exchanges, self._lexicon = exchanges, lexicon
        # Not methods, since a cycle would leave all that was read to the garbage collector, in some later recall.
        self._holders = holders = cache(partial(index.holders, most=rare_up_to))
        self._worth_of = cache(lambda token: _worth(holders(token), rare_up_to))
        self._statements: dict[int, Statement] = {}

    def statement(self, row: Row, exchange: Exchange) -> Statement:
        own = telling(row.tokens, self._lexicon)
        beside = exchange.reply.tokens[:_LONGEST] + exchange.before.tokens[:_LONGEST] * (len(own) <= _BARE)
        return Statement(row.tokens, own, situations_of(row.labels), telling(beside, self._lexicon) - own)

    def tied(
        self, old: Statement, since: Since, leads: dict[int, float], stated: Iterable[Row]
    ) -> dict[int, Statement]:
        """Those with the strongest ties. `leads` fit the prompt, each with its chance; `stated` are no messages."""
        shared = self._shared(old)
        later = since.later({*shared, *leads})
        best = leading({seq: worth for seq, worth in shared.items() if seq in later}, _LOOKED_AT)
        found = self.at(since.later(self._spoken(best)) | later.intersection(leads))
        found |= {row.number: self.statement(row, Exchange()) for row in stated if row.number in later}
        ties = {seq: self._tie(old, new) + leads.get(seq, 0) for seq, new in found.items()}
        return {seq: found[seq] for seq in leading(ties, _READ) if ties[seq] >= _LEAST_TIE}

    def following(self, after: int) -> dict[int, Statement]:
        """The person's next words."""
        return self.at([after], range(1, 3))

    def corrections(self, old: Statement, following: dict[int, Statement]) -> dict[int, Statement]:
        """A "sorry, 8443" has no tie but its place."""
        brief = [(seq, new) for seq, new in following.items() if len(new.telling) <= _BRIEF]
        return {seq: new for seq, new in brief[:1] if could_correct(old, new, self._lexicon)}

    def at(self, seqs: Iterable[int], steps: range = range(1)) -> dict[int, Statement]:
        """The person's messages that are so many turns away, but for long ones."""
        found = self._exchanges.near(seqs, steps)
        for seq in found.keys() - self._statements.keys():
            self._statements[seq] = self.statement(found[seq].said, found[seq])
        return {seq: self._statements[seq] for seq in found if len(found[seq].said.tokens) < _LONGEST}

    def worth(self, tokens: set[str]) -> float:
        """1 for each rare word."""
        return math.fsum(map(self._worth_of, tokens))

    def _shared(self, old: Statement) -> dict[int, float]:
        """The latest messages that hold its rare words, with the worth of those."""
        words = [token for token in dict.fromkeys(old.tokens) if token in old.telling]
        words += sorted(old.around) if len(words) <= _BARE else []
        shared: dict[int, float] = {}
        for token in words[:_WORDS]:
            if holders := self._holders(token):
                worth = self._worth_of(token)
                for seq in holders[-_NEWEST:]:
                    shared[seq] = shared.get(seq, 0) + worth
        return shared

    def _spoken(self, seqs: Iterable[int]) -> set[int]:
        """A reply stands for the message that it answers. Of those that are alike, the last count."""
        rows, repeats = self._exchanges.rows(sorted(seqs, reverse=True)), Repeats(1)
        return {row.number - (not is_persons(row)) for row in rows if repeats.admits(row.tokens)}

    def _tie(self, old: Statement, new: Statement) -> float:
        around = (old.around & new.telling) | (old.telling & new.around)
        return self.worth(old.telling & new.telling) + (self.worth(around) + old.situations.cosine(new.situations)) / 2


def _worth(holders: list[int] | None, rare_up_to: int) -> float:
    usual = rare_up_to / 4
    return _COMMON if holders is None else usual / max(len(holders), usual)
