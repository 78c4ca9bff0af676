"""Finds the agent's own account of a fault, for a prompt that asks for its cause or fix, or says that it is back.

The person's words only hold the complaint. Findings are worded too freely for patterns, so it goes by their place:
they come late in the exchange on that fault, and they state something where the earlier replies guess and announce.
"""

import math
from itertools import islice

from cortexd.detect.detector import NOTE
from cortexd.model.attempts import QUARANTINED
from cortexd.model.events import ASSISTANT
from cortexd.model.items import Item, Kind, Scope
from cortexd.model.signals import Act
from cortexd.model.times import HOUR
from cortexd.store.derived import as_item
from cortexd.store.index import Filter, Index, Row
from cortexd.text.phrases import shorten
from cortexd.turn.candidates import UNSEEN, Candidate, Fit, InView
from cortexd.turn.exchanges import Exchanges, is_persons
from cortexd.turn.query import Query
from cortexd.turn.quotes import Quotes
from cortexd.turn.ranking import candidate_rows, leading
from cortexd.turn.relevance import Scale
from cortexd.workspace import Workspace

_SEEDS, _EXCHANGES, _TURNS = 12, 3, 10
_PAUSE = 6 * HOUR
_WORDS, _SHARE = 1.2, 0.15
"""What an exchange must have in common with the prompt: in telling words, and as a share of them."""
_IN_A_CROWD, _IF_IT_LEADS = 0.8, 0.7
"""In words: what a very large memory takes more, and what it counts to hold the best of the other candidates."""
_CHARS_READ, _CHARS_QUOTED, _SUBSTANTIAL = 3000, 450, 100
_MOST, _BESIDE_THE_BEST = 2, 0.75
_A_STEP, _A_GUESS = frozenset((Act.NARRATE,)), frozenset((Act.SUSPECT,))


class Accounts:
    """For one prompt. The caller holds a transaction."""

    def __init__(
        self, workspace: Workspace, scale: Scale, exchanges: Exchanges, quotes: Quotes, in_view: InView
    ) -> None:
        self._journal, self._detector = workspace.journal, workspace.detector()
        self._scale, self._exchanges, self._quotes, self._in_view = scale, exchanges, quotes, in_view

    def find(self, index: Index, query: Query, lead: Candidate | None) -> list[Candidate]:
        """`lead` is the best other candidate, if that is good enough to be offered."""
        scale, found = self._scale, candidate_rows(index, "message_words", query, Filter(), _SEEDS)
        rows = self._exchanges.rows([seq for seq in found if seq not in self._in_view.prompt])
        led = {row.number for row in self._exchanges.rows(lead.item.sources[:1] if lead else ())}
        seeds = led.union(leading({row.number: scale.relevance(row.tokens) for row in rows}, _EXCHANGES))
        weighed = (
            (self._in_common(turns) + _IF_IT_LEADS * any(row.number in led for row in turns), turns)
            for turns in map(self._exchange, seeds)
        )
        words, turns = max(weighed, default=(0, []))
        if words < max(_WORDS + _IN_A_CROWD * query.crowding, _SHARE * scale.whole):
            return []
        fit = Fit(min(0.5 + words / scale.whole / 2, 0.95), words=words)
        return [Candidate(item, fit, "exchange", is_checked=True) for item in self._findings(turns)]

    def _exchange(self, seed: int) -> list[Row]:
        """The turns on one matter: from the message that opens a thread to the next that does, or to a pause."""
        times = dict(self._journal.around(seed, _TURNS))
        turns = self._exchanges.rows([seq for seq in times if seq not in self._in_view.prompt])
        near = [row for row in turns if abs(times[row.number] - times[seed]) < _PAUSE]
        starts = [row.number for row in near if is_persons(row) and self._opens_a_thread(row.number)]
        first = max((seq for seq in starts if seq <= seed), default=0)
        end = min((seq for seq in starts if seq > seed), default=math.inf)
        return [row for row in near if first <= row.number < end]

    def _opens_a_thread(self, seq: int) -> bool:
        return any(item.kind is Kind.THREAD and item.status not in UNSEEN for item in self._quotes.made_at(seq))

    def _in_common(self, turns: list[Row]) -> float:
        best: dict[str, float] = {}
        for row in turns:
            best |= {word: worth for word, worth in self._scale.shared(row.tokens).items() if worth > best.get(word, 0)}
        return math.fsum(best.values())

    def _findings(self, turns: list[Row]) -> list[Item]:
        """The last replies that state something. A long exchange drifts, so there they must name the matter."""
        replies = [row.number for row in reversed(turns) if not is_persons(row)]
        if len(turns) > _TURNS:
            ties = {row.number: self._naming(row.tokens) for row in turns}
            least = max(_WORDS, _BESIDE_THE_BEST * max(map(ties.__getitem__, replies), default=0))
            replies = [seq for seq in replies if ties[seq] >= least]
        return list(islice(filter(None, map(self._quotation, replies)), _MOST))[::-1]

    def _quotation(self, seq: int) -> Item | None:
        event = self._quotes.event(seq)
        is_in_view = event.session == self._in_view.session and seq > self._in_view.since
        if is_in_view or event.is_quarantined or self._quotes.is_dismissed(seq):
            return None
        stated = self._stated(event.text[:_CHARS_READ])
        if sum(map(len, stated)) > _CHARS_QUOTED:
            best = max(stated, key=lambda sentence: self._naming(self._detector.tokenizer.tokens(sentence)))
            while stated[0] != best and sum(map(len, stated)) > _CHARS_QUOTED:
                del stated[0]
        if len(text := shorten(" ".join(stated), _CHARS_QUOTED)) < _SUBSTANTIAL:
            return None
        item = as_item(seq, event, text)._replace(by_agent=True)
        return item._replace(scope=Scope.PROJECT, place=event.cwd) if event.cwd else item

    def _naming(self, tokens: list[str]) -> float:
        """However long the text is."""
        return self._scale.relevance(list(self._scale.forms.intersection(tokens)))

    def _stated(self, text: str) -> list[str]:
        """Its sentences that neither guess, announce a step, nor ask."""
        analyse = self._detector.analyse
        read = analyse(text, ASSISTANT, only=_A_STEP).sentences, analyse(text, NOTE, only=_A_GUESS).sentences
        kept = (one.text for one, again in zip(*read, strict=True) if not one.signals and not again.signals)
        return [sentence for sentence in kept if not sentence.endswith("?") and QUARANTINED not in sentence]
