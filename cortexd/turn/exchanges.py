"""A person's message with the turns around it, as the index has them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cortexd.model.events import USER
from cortexd.store.index import SPEAKER, Index, Row
from cortexd.store.journal import Journal

_PERSON = SPEAKER + USER
NOTHING = Row(0, [], "")


class Exchange(NamedTuple):
    said: Row = NOTHING
    reply: Row = NOTHING
    before: Row = NOTHING
    earlier: Row = NOTHING
    """The turn before that, often the question that this settles."""


class Exchanges:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, journal: Journal, index: Index, left_out: Collection[int]) -> None:
        self._journal, self._index, self._left_out = journal, index, left_out
        self._rows: dict[int, Row] = {}
        self._known: dict[int, Exchange] = {}

    def rows(self, seqs: Collection[int]) -> list[Row]:
        """Those that this audience has heard."""
        if unread := [seq for seq in seqs if seq not in self._rows]:
            self._rows |= dict.fromkeys(unread, NOTHING) | self._index.read("message_words", unread)
        return [row for row in map(self._rows.__getitem__, seqs) if row is not NOTHING]

    def near(self, seeds: Iterable[int], steps: range = range(1)) -> dict[int, Exchange]:
        """Those of the person's messages that are so many turns away from a seed."""
        seeds = [seed for seed in seeds if seed not in self._left_out]
        found = {seed: self._known[seed] for seed in seeds if len(steps) == 1 and seed in self._known}
        reach = 2 + (len(steps) > 1)
        runs = {
            seed: [seq for seq, _ in self._journal.around(seed, reach) if seq not in self._left_out]
            for seed in seeds
            if seed not in found
        }
        self.rows({seq for run in runs.values() for seq in run})
        for seed, around in runs.items():
            run = [NOTHING, NOTHING, *self.rows(around), NOTHING]
            for centre in (place for place, row in enumerate(run) if row.number == seed):
                for place in range(centre + steps.start, min(centre + steps.stop, len(run))):
                    if is_persons(said := run[place]):
                        # The person's next words are no reply to these, and often change the subject.
                        reply = NOTHING if is_persons(run[place + 1]) else run[place + 1]
                        exchange = Exchange(said, reply, run[place - 1], run[place - 2])
                        found[said.number] = self._known.setdefault(said.number, exchange)
        return found

    def known(self, seq: int) -> Exchange:
        return self._known.get(seq) or Exchange()


def is_persons(row: Row) -> bool:
    return _PERSON in row.tokens[-3:]
