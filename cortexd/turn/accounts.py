"""Finds the agent's own account of a fault, for a prompt that asks for its cause or fix, or says that it is back.

The person's words only hold the complaint. Findings are worded too freely for patterns, so it goes by their place:
they come late in the exchange on that fault, and they state something where the earlier replies guess and announce.
"""

import math
from itertools import accumulate, islice

from cortexd.detect.detector import NOTE
from cortexd.model.attempts import QUARANTINED
from cortexd.model.events import ASSISTANT
from cortexd.model.items import LASTING, Item, Kind, Scope, Status
from cortexd.model.signals import Act
from cortexd.model.times import HOUR
from cortexd.store.derived import as_item
from cortexd.store.index import Filter, Index, Row
from cortexd.text.phrases import head_and_tail
from cortexd.text.prose import FENCE
from cortexd.text.values import values_in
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
_IF_UNASKED = 0.2
"""Its chance where the prompt only says that a fault is back. The person's own words then come first."""
_FALLEN = (Status.SUPERSEDED, Status.DISMISSED)
_A_STEP, _A_RESERVATION = frozenset((Act.NARRATE,)), frozenset((Act.RESERVE,))


class Accounts:
    """For one prompt. The caller holds a transaction."""

    def __init__(
        self, workspace: Workspace, index: Index, scale: Scale, exchanges: Exchanges, quotes: Quotes, in_view: InView
    ) -> None:
        self._index, self._tokens = index, workspace.detector().tokenizer.tokens
        self._journal, self._detector = workspace.journal, workspace.detector()
        self._scale, self._exchanges, self._quotes, self._in_view = scale, exchanges, quotes, in_view

    def find(self, query: Query, lead: Candidate | None, *, is_asked_for: bool) -> list[Candidate]:
        """`lead` is the best other candidate, if that is good enough to be offered."""
        scale, found = self._scale, candidate_rows(self._index, "message_words", query, Filter(), _SEEDS)
        rows = self._exchanges.rows([seq for seq in found if seq not in self._in_view.prompt])
        led = {row.number for row in self._exchanges.rows(lead.item.sources[:1] if lead else ())}
        seeds = led.union(leading({row.number: scale.relevance(row.tokens) for row in rows}, _EXCHANGES))
        weighed = (
            (self._in_common(turns) + _IF_IT_LEADS * any(row.number in led for row in turns), turns)
            for turns in map(self._exchange, seeds)
        )
        words, turns = max(weighed, default=(0, []))
        if words < max(_WORDS + _IN_A_CROWD * query.crowding, _SHARE * scale.whole) or self._is_corrected(turns):
            return []
        fit = Fit(min(0.5 + words / scale.whole / 2, 0.95) if is_asked_for else _IF_UNASKED, words=words)
        return [Candidate(item, fit, "exchange") for item in self._findings(turns)]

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
        cwd = next(filter(None, (self._quotes.event(row.number).cwd for row in turns)), "")
        # What the agent says between two tool calls serves only for want of an answer.
        for is_narration in (False, True):
            chosen = (seq for seq in replies if bool(self._quotes.event(seq).narration) is is_narration)
            if found := list(islice(filter(None, (self._quotation(seq, cwd) for seq in chosen)), _MOST)):
                return found[::-1]
        return []

    def _is_corrected(self, turns: list[Row]) -> bool:
        """Replies repeat what a person says. So none is quoted if anything of the exchange has been taken back."""
        seqs, quotes = [row.number for row in turns], self._quotes
        noted = (item for seq in seqs for item in quotes.made_at(seq) if item.kind in LASTING)
        set_aside = (quotes.is_dismissed(row.number) for row in turns if is_persons(row))
        near = {seq for seq, _ in self._journal.around(seqs[0], _TURNS)}
        return (
            any(item.status in _FALLEN or "text" in item.pinned for item in noted)
            or any(set_aside)
            or any(quotes.event(seq).is_quarantined for seq in near.union(seqs))
            or self._journal.has_erasures(quotes.event(seqs[0]).at - _PAUSE, quotes.event(seqs[-1]).at)
        )

    def _quotation(self, seq: int, cwd: str) -> Item | None:
        event = self._quotes.event(seq)
        if self._in_view.holds(seq, event.session) or self._quotes.is_dismissed(seq) or QUARANTINED in event.text:
            return None
        text = self._stretch(FENCE.sub(" [code] ", head_and_tail(event.text, _CHARS_READ, _CHARS_QUOTED)))
        if not text or self._has_a_fallen_value(text):
            return None
        item = as_item(seq, event, text)._replace(by_agent=True)
        return item._replace(scope=Scope.PROJECT, place=event.cwd or cwd) if event.cwd or cwd else item

    def _stretch(self, reply: str) -> str:
        """Sentences in a row, since one may qualify the next. "" if they state little, or would lose a warning."""
        said = self._detector.analyse(reply, ASSISTANT, only=_A_STEP).sentences
        weighed = self._detector.analyse(reply, NOTE, only=_A_RESERVATION).sentences
        sizes = [len(one.text) + 1 for one in said]
        best = max(range(len(said)), key=lambda at: self._naming(self._tokens(said[at].text)), default=0)
        first = next((at for at in range(best) if sum(sizes[at:]) <= _CHARS_QUOTED), best)
        end = first + sum(size <= _CHARS_QUOTED for size in accumulate(sizes[first:]))
        stated = (at for at in range(first, end) if not (said[at].signals or weighed[at].signals))
        if sum(sizes[at] for at in stated if not said[at].text.endswith("?")) < _SUBSTANTIAL:
            return ""
        if any(one.sort_of(Act.RESERVE) == "warning" for one in (*weighed[:first], *weighed[end:])):
            return ""
        return " ".join([*["…"] * (first > 0), *(one.text for one in said[first:end]), *["…"] * (end < len(said))])

    def _has_a_fallen_value(self, text: str) -> bool:
        """One that a replaced, edited or dismissed item gave to something that the text names."""
        if not (values := values_in(text)):
            return False
        terms, tokens = self._detector.lexicon.terms, [token for one in values for token in self._tokens(one)[-1:]]
        rows = (
            self._index.rows("item_words", [tokens], Filter(kinds=LASTING, statuses=_FALLEN), _SEEDS) if tokens else []
        )
        fallen = [item.text for item in self._index.items(rows).values()]
        fallen += [was for _, was, _ in self._journal.corrected()]
        return any(values & values_in(old) and len(set(terms(text)).intersection(terms(old))) > 1 for old in fallen)

    def _naming(self, tokens: list[str]) -> float:
        """However long the text is."""
        return self._scale.relevance(list(self._scale.forms.intersection(tokens)))
