"""Gathers the candidates for a prompt: by their words, meaning, exchange, kind, situation, associations and links.

The index gives a bounded number of rows, and weighing those is cheap. Only the best messages are then read.
"""

import heapq

from cortexd.model.events import EventType
from cortexd.model.items import SHOWN, Item, Kind, Status
from cortexd.settings import Settings
from cortexd.store.index import Filter, Index, item_row
from cortexd.turn import fit
from cortexd.turn.accounts import Accounts
from cortexd.turn.candidates import Candidate, Fit, InView, Pool
from cortexd.turn.changes import Changes
from cortexd.turn.evocation import Evocations
from cortexd.turn.exchanges import Exchanges
from cortexd.turn.fit import Subject, Weigher
from cortexd.turn.graph import Graph
from cortexd.turn.meaning import Meanings
from cortexd.turn.outdating import Outdating
from cortexd.turn.policy import Need
from cortexd.turn.query import Query
from cortexd.turn.quotes import Quotes
from cortexd.turn.ranking import candidate_rows, leading
from cortexd.turn.relevance import Scale
from cortexd.turn.repeats import Repeats
from cortexd.turn.revision import outdate_twins
from cortexd.turn.situation import Situations
from cortexd.turn.weights import Weights
from cortexd.workspace import Workspace

_BESIDE_THE_BEST, _LEAST = 0.1, 0.04
"""The share of the best one's chance that another needs, and the chance that any does."""
_IN_A_CROWD = 0.1
"""That share is so much higher in a very large memory, where more comes near by chance."""
_SEEDS, _SITUATED, _ITEMS, _MESSAGES, _LATEST = 6, 4, 8, 6, 3
_STEPS, _LINKED = 2, 2
"""From so many candidates the graph is followed, each time to so many items."""
_FOR_THE_PROOF, _WITHIN_REACH = 2, 0.3
"""So many messages are read even if none has that share of the chance that is needed."""
_FOR_A_GROUP = 100
"""How many to look through, where a lookup cannot leave out all that does not count."""
_GLANCE = 0.4
"""The share of the best item's ties to the prompt that another needs to be weighed."""
_MOST_QUOTES = 4
_ASKED_FOR = Fit(0.3)


class Finder:
    """For one prompt. The caller holds a transaction."""

    def __init__(
        self,
        workspace: Workspace,
        index: Index,
        query: Query,
        need: Need,
        situations: Situations,
        meanings: Meanings,
        settings: Settings,
        in_view: InView,
        weights: Weights,
    ) -> None:
        self._workspace, self._index, self._query, self._in_view = workspace, index, query, in_view
        self._need, self._situations, self._tokenizer = need, situations, workspace.detector().tokenizer
        self._scale = scale = Scale(query, workspace.detector().lexicon)
        self._pool = Pool(in_view)
        self._evocations, self._meanings = Evocations(scale, index), meanings
        self._weigher = Weigher(
            weights, scale, situations, self._evocations, meanings, need, query.crowding, in_view.newest
        )
        self._exchanges = Exchanges(workspace.journal, index, in_view.prompt)
        self._quotes = Quotes(workspace, scale, in_view)
        self._graph = Graph(workspace, settings.graph.similarity_threshold)
        changes = Changes(workspace, index, query, scale, self._exchanges, self._quotes, weights)
        self._outdating = Outdating(workspace, self._pool, self._quotes, changes)
        self._most = settings.recall.max_items + 1

    def find(self) -> list[Candidate]:
        """Those that come near the best, best first."""
        pool, need = self._pool, self._need
        leads = self._leads()
        self._from_items()
        self._from_messages(leads)
        if need.kind and not any(one.item.kind is need.kind for one in pool.best(_ASKED_FOR.chance)):
            pool.add(*(Candidate(item, _ASKED_FOR, "kind") for item in self._latest(need.kind)))
        if need.inquiry is not None:
            accounts = Accounts(self._workspace, self._index, self._scale, self._exchanges, self._quotes, self._in_view)
            lead = next((one for one in pool.best(_LEAST)[:1] if one.score >= one.fit.floor), None)
            pool.add(*accounts.find(self._query, lead, is_asked_for=need.inquiry != "again"))
        floor = self._beside(pool.top())
        if not any(one.meets(need) for one in pool.best(floor)[:1]):
            return pool.best(floor)[: self._most]
        # The rest is costly, and is done only for what could be offered.
        for candidate in pool.best(floor)[:_STEPS]:
            self._step(candidate)
        # What takes an outdated one's place may be outdated itself, so the list can grow.
        chances = {seq: lead.chance for seq, lead in leads.items()}
        for _ in range(self._most):
            if unchecked := _next_to_check(pool.best(floor)):
                self._outdating.check(unchecked, chances)
        checked = [one for one in pool.best(floor) if one.is_checked]
        outdate_twins(checked, self._workspace.detector().lexicon)
        return checked

    def _leads(self) -> dict[int, Fit]:
        """The person's messages that could fit."""
        seeds = candidate_rows(self._index, "message_words", self._query, Filter(), _SEEDS)
        meant, repeats = self._meanings.messages(self._exchanges), Repeats()
        seeds = [row.number for row in self._exchanges.rows([*seeds, *meant]) if repeats.admits(row.tokens)]
        found = self._exchanges.near(seeds, range(-1, 3))
        others = self._exchanges.rows(self._situations.messages.union(self._evocations.messages).difference(found))
        glances = {row.number: self._weigher.at_a_glance(row) for row in others}
        others = self._exchanges.rows(leading(glances, _SITUATED))
        found |= self._exchanges.near(row.number for row in others if repeats.admits(row.tokens))
        subjects = (Subject(fit.MESSAGE, one.said, seq) for seq, one in found.items())
        return {subject.seq: self._weigher.weigh(subject, found[subject.seq]) for subject in subjects}

    def _from_items(self) -> None:
        numbers = candidate_rows(self._index, "item_words", self._query, Filter(), 2 * self._most)
        rows = self._index.read("item_words", {*numbers, *self._situations.items(), *self._evocations.items()})
        glances = {number: self._weigher.at_a_glance(row) for number, row in rows.items()}
        # The thread that the prompt has just opened would fit best of all, and leave the others behind.
        for number, one in self._index.items(leading(glances, _ITEMS)).items() if self._in_view.prompt else ():
            if one.sources[0] in self._in_view.prompt:
                del glances[number]
        least, repeats = _GLANCE * max(glances.values(), default=0), Repeats()
        best = [number for number in leading(glances, max(_ITEMS, self._most)) if glances[number] >= least]
        items = self._index.items(best)
        for number in best:
            if (item := items.get(number)) and (item.status not in SHOWN or repeats.admits(rows[number].tokens)):
                self._add(Subject(item.kind, rows[number], item.sources[-1], item), item, "")
        for item in self._meanings.items(self._pool):
            if item.id not in self._pool.found:
                self._add(self._subject(item), item, "")

    def _from_messages(self, leads: dict[int, Fit]) -> None:
        best = max([self._pool.top(), *leads.values()])
        is_hopeless = not self._need.is_granted and best.chance < _WITHIN_REACH * best.floor
        for seq in heapq.nlargest(_FOR_THE_PROOF if is_hopeless else _MESSAGES, leads, key=leads.__getitem__):
            if leads[seq].chance >= self._beside(best):
                for item in self._quotes.items(seq):
                    if item.status is Status.QUARANTINED:
                        # Its text is withheld, and the proof is to say so.
                        self._pool.add(Candidate(item, leads[seq], "words"))
                    elif item.id not in self._pool.found:
                        self._add(self._subject(item), item, "")

    def _beside(self, best: Fit) -> float:
        return max(_LEAST, (_BESIDE_THE_BEST + _IN_A_CROWD * self._query.crowding) * best.chance)

    def _subject(self, item: Item, linked: float = 0) -> Subject:
        sort = fit.QUOTE if item.is_a_message else item.kind
        return Subject(sort, item_row(self._tokenizer, 0, item), item.sources[-1], item, linked)

    def _add(self, subject: Subject, item: Item, found_by: str) -> None:
        subject = subject._replace(hints=len(self._tokenizer.tokens(item.hints))) if item.hints else subject
        weighed = self._weigher.weigh(subject, self._exchanges.known(item.sources[0]))
        ties = {"words": weighed.words, "meaning": weighed.meaning, "situation": weighed.situation}
        found_by = found_by or next((name for name, tie in ties.items() if tie), "exchange")
        self._pool.add(Candidate(item, weighed, found_by))

    def _latest(self, kind: Kind) -> list[Item]:
        # A promise that is left out looks like none.
        most = self._most if kind in (Kind.COMMITMENT, Kind.WAIT) else _LATEST
        if not self._in_view.group:
            return self._workspace.derived.active(kind, Status.OPEN, 0, most)
        items = self._index.items(self._index.rows("item_words", [], Filter(kinds=(kind,)), _FOR_A_GROUP)).values()
        return sorted((item for item in items if item.status is Status.OPEN), key=lambda item: -item.updated)[:most]

    def _step(self, candidate: Candidate) -> None:
        """What replaced an item fits as well as that did. Its other links count for less."""
        if candidate.is_quote:
            # A complaint is misleading without the news that it was dealt with.
            made = self._quotes.made_at(candidate.item.sources[0])
            self._pool.add_in_place_of(
                candidate, [i for i in made if i.kind is Kind.THREAD and i.status is Status.CLOSED]
            )
            return
        linked = []
        for other in self._graph.kin(candidate.item):
            if other.id == candidate.item.superseded_by:
                latest = self._workspace.derived.latest(other)
                event = self._workspace.derived.event(latest.sources[0])
                is_said = not latest.by_agent and event.type is EventType.MESSAGE and event.audience == latest.audience
                self._pool.add_in_place_of(
                    candidate, [latest, *(self._quotes.items(latest.sources[0]) if is_said else ())]
                )
            elif other.status is Status.OPEN and other.kind is not Kind.THREAD:
                linked.append(other)
        relevance, tokens = self._scale.relevance, self._tokenizer.tokens
        for other in heapq.nlargest(_LINKED, linked, key=lambda one: (relevance(tokens(one.text)), one.updated)):
            self._add(self._subject(other, candidate.score), other, "graph")


def _next_to_check(candidates: list[Candidate]) -> Candidate | None:
    """Quotations are weak context, so a few are enough."""
    quotes = [one for one in candidates if one.is_quote and not one.is_the_agents_quote]
    standing = (one for one in quotes if one.is_checked and not one.outdated_by and one.item.status is Status.OPEN)
    passed_over = {one.item.id for one in quotes} if sum(1 for _ in standing) >= _MOST_QUOTES else ()
    return next((one for one in candidates if not one.is_checked and one.item.id not in passed_over), None)
