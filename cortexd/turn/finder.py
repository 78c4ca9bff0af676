"""Gathers the candidates for a prompt: by their words, meaning, exchange, kind and situation, and through the graph."""

import heapq
from collections.abc import Sequence

from cortexd.model.events import EventType
from cortexd.model.items import MESSAGE, SHOWN, Item, Kind, Status
from cortexd.settings import Settings
from cortexd.store.index import Filter, Index
from cortexd.turn.candidates import Candidate, Fit, InView, Pool
from cortexd.turn.exchanges import fit_exchanges
from cortexd.turn.graph import Graph
from cortexd.turn.policy import Need
from cortexd.turn.query import Query
from cortexd.turn.quotes import Quotes
from cortexd.turn.ranking import candidate_rows, leading, rank_items
from cortexd.turn.relevance import Scale
from cortexd.turn.revision import Revisions, outdate_twins, outdated_title
from cortexd.turn.situation import Situations
from cortexd.workspace import Workspace

_BESIDE_THE_BEST = 0.35, 0.3
"""The share of the best one's score that another needs, and what a large memory adds to that."""
_LEAST = 0.4
_MESSAGES, _NEAREST, _STEPS, _LATEST, _SITUATED = 5, 4, 3, 3, 6
_FOR_A_GROUP = 100
"""How many to look through, where a lookup cannot leave out all that does not count."""
_THROUGH_THE_GRAPH = 0.6
_BY_MEANING = 5.0
_LASTS = {Kind.RULE: 1.2, Kind.FACT: 1, Kind.DECISION: 1, Kind.COMMITMENT: 0.7, Kind.WAIT: 0.7, Kind.THREAD: 0.5}
_AS_SAID = 0.7
"""What a shared situation counts for in a message; `_LASTS` has that for items."""


class Finder:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, index: Index, query: Query, settings: Settings, in_view: InView) -> None:
        self._workspace, self._index, self._query, self._in_view = workspace, index, query, in_view
        self.scale = Scale(query, workspace.detector().lexicon)
        self._pool = Pool(in_view, query.crowding)
        self._quotes = Quotes(workspace, self.scale, in_view)
        self._graph = Graph(workspace, settings.graph.similarity_threshold)
        self._revisions = Revisions(workspace, index, query.rare_up_to, self._quotes.sentences)
        self._most = settings.recall.max_items + 1
        self._beside_the_best = _BESIDE_THE_BEST[0] + _BESIDE_THE_BEST[1] * query.crowding

    def find(self, need: Need, vector: Sequence[float] | None, situations: Situations) -> list[Candidate]:
        """Those that come near the best, best first."""
        pool, threshold = self._pool, need.floor or 0
        by_words = rank_items(self._index, self._query, Filter(), self._most)
        pool.add(*(Candidate(item, Fit(self.scale.relevance(ranked.words)), "words") for ranked, item in by_words))
        self._from_exchanges(self._from_meaning(vector) if vector else {})
        if need.kind and not any(one.item.kind is need.kind for one in pool.best(threshold)):
            pool.add(*(Candidate(item, Fit(threshold), "kind") for item in self._latest(need.kind)))
        self._from_situations(situations, [ranked.row for ranked, _ in by_words])
        if not any(one.meets(need) for one in pool.found.values()):
            return pool.best(_LEAST)[: self._most]
        # The rest is costly, and is done only for what could be offered.
        floor = max(_LEAST, self._beside_the_best * pool.best(0)[0].score)
        for candidate in pool.best(floor)[:_STEPS]:
            self._step(candidate)
        # What takes an outdated one's place may be outdated itself, so the list can grow.
        checked: dict[str, Candidate] = {}
        while len(checked) < self._most and (rest := [one for one in pool.best(floor) if one.item.id not in checked]):
            checked[rest[0].item.id] = rest[0]
            self._look_for_a_later_word(rest[0])
        outdate_twins(list(checked.values()), self._workspace.detector().lexicon)
        return [one for one in pool.best(floor) if one.item.id in checked]

    def _from_meaning(self, vector: Sequence[float]) -> dict[int, float]:
        """Adds the nearest items, and returns what the nearest messages gain."""
        pool, vectors = self._pool, self._workspace.vectors
        depth = _FOR_A_GROUP if self._in_view.group else _NEAREST
        items = ((self._workspace.derived.item(n.key), n.closeness) for n in vectors.nearest(vector, depth, items=True))
        for item, closeness in [(item, c) for item, c in items if item and pool.is_heard(item)][:_NEAREST]:
            words = pool.found[item.id].fit.words if item.id in pool.found else 0
            pool.add(Candidate(item, Fit(words, _BY_MEANING * closeness**2), "meaning"))
        near = {int(n.key.removeprefix(MESSAGE)): n.closeness for n in vectors.nearest(vector, depth, items=False)}
        heard = self._index.words("message_words", near)
        return {seq: _BY_MEANING * near[seq] ** 2 for seq in [seq for seq in near if seq in heard][:_NEAREST]}

    def _from_exchanges(self, by_meaning: dict[int, float]) -> None:
        pool, around = self._pool, self._workspace.journal.around
        seeds = [*candidate_rows(self._index, "message_words", self._query, Filter(), 2 * _MESSAGES), *by_meaning]
        runs = [(seed, [seq for seq, _ in around(seed, 3) if seq not in self._in_view.prompt]) for seed in seeds]
        fits = fit_exchanges(runs, self._index, self.scale, by_meaning)
        scores = {seq: fit.relevance * pool.lift(seq) for seq, fit in fits.items()}
        beside = self._beside_the_best * max(scores.values(), default=0)
        for seq in leading(scores, _MESSAGES):
            # Among many messages, one shares a word with anything. Items are fewer, and were worth noting.
            if scores[seq] >= beside and fits[seq].relevance >= _LEAST + self._query.crowding - pool.recency(seq):
                pool.add(*self._quotes.candidates(seq, fits[seq], "exchange"))

    def _from_situations(self, situations: Situations, by_words: list[int]) -> None:
        """Lifts what is found already, and adds the few others that fit best."""
        pool, found = self._pool, list(self._pool.found.values())
        noted = situations.fits("item_words", by_words)
        said = situations.fits("message_words", [one.item.sources[0] for one in found])
        for one in found:
            one.fit = one.fit._replace(situation=_AS_SAID * said.get(one.item.sources[0], 0))
        items = self._index.items({*leading(noted, 2 * _SITUATED), *(row for row in by_words if row in noted)})
        # A message is read only once it is among the best, and has no item until then.
        others: list[tuple[int, Fit, Item | None]] = []
        for row, words in self._index.words("item_words", items).items():
            item = items[row]
            fit = Fit(self.scale.relevance(words), situation=noted[row] * _LASTS[item.kind])
            if item.id in pool.found:
                pool.add(Candidate(item, fit, "situation"))
            elif item.status in SHOWN:
                others.append((item.sources[-1], fit, item))
        for seq, words in self._index.words("message_words", leading(said, _SITUATED)).items():
            if f"{MESSAGE}{seq}" not in pool.found:
                others.append((seq, Fit(self.scale.relevance(words), situation=_AS_SAID * said[seq]), None))
        best = heapq.nlargest(_SITUATED, others, key=lambda other: (sum(other[1]) * pool.lift(other[0]), other[0]))
        for seq, fit, known in best:
            if fit.situation >= _LEAST and known:
                pool.add(Candidate(known, fit, "situation"))
            elif fit.situation >= _LEAST:
                pool.add(*self._quotes.candidates(seq, fit, "situation"))

    def _latest(self, kind: Kind) -> list[Item]:
        if not self._in_view.group:
            return self._workspace.derived.active(kind, Status.OPEN, 0, _LATEST)
        items = self._index.items(self._index.rows("item_words", [], Filter(kinds=(kind,)), _FOR_A_GROUP)).values()
        return sorted((item for item in items if item.status is Status.OPEN), key=lambda item: -item.updated)[:_LATEST]

    def _step(self, candidate: Candidate) -> None:
        """What replaced an item fits as well as that did. Its other links count for less."""
        for link, other in () if candidate.is_quote else self._graph.kin_links(candidate.item):
            if link.type == "superseded_by":
                latest = self._workspace.derived.latest(other)
                self._pool.add(Candidate(latest, candidate.fit, "graph"))
                event = self._workspace.derived.event(latest.sources[0])
                if not latest.by_agent and event.type is EventType.MESSAGE and event.audience == latest.audience:
                    self._pool.add(*self._quotes.candidates(latest.sources[0], candidate.fit, "graph"))
            elif other.status is Status.OPEN and other.kind is not Kind.THREAD:
                self._pool.add(Candidate(other, Fit(candidate.fit.words * _THROUGH_THE_GRAPH), "graph"))

    def _look_for_a_later_word(self, candidate: Candidate) -> None:
        if candidate.item.kind is Kind.THREAD:
            candidate.outdated_by = outdated_title(candidate.item, self._workspace)
        if not candidate.outdated_by and (seq := self._revisions.later_word(candidate)):
            candidate.outdated_by = f"{MESSAGE}{seq}"
            self._pool.add(*self._quotes.candidates(seq, candidate.fit, "graph"))
