"""Finds what could bear on a prompt, and says how much.

An item is found by its own words or by those of the exchange that it came from. Where that exchange gave no
item, the person's own sentence stands in: the patterns miss things, and search does not.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from cortexd.model.events import USER, Event, EventType
from cortexd.model.items import SHOWN, Item, Kind, Status
from cortexd.model.signals import Act, Sentence
from cortexd.settings import Settings
from cortexd.store.index import SPEAKER, Filter, Index
from cortexd.store.vectors import MESSAGE
from cortexd.text.phrases import shorten
from cortexd.turn.graph import Graph
from cortexd.turn.policy import Need
from cortexd.turn.query import Query, Term, crowding
from cortexd.turn.ranking import candidate_rows, rank_items, strength
from cortexd.turn.revision import Revisions, outdated_title
from cortexd.turn.situation import Situations
from cortexd.workspace import Workspace

_BESIDE_THE_BEST = 0.35, 0.3
"""The share of the best one's relevance that another needs, and what a large memory adds to that."""
_LEAST, _COVERED = 0.4, 0.35
_MESSAGES, _NEAREST, _STEPS, _LATEST = 5, 4, 3, 3
_FOR_A_GROUP = 100
"""How many to look through, where a lookup cannot leave out all that does not count."""
_IN_THE_EXCHANGE = {-2: 0.3, -1: 0.5, 1: 0.65}
_USUAL_WORDS = 400
"""In characters of tokens. A longer message shares words with anything, and counts for less."""
_THROUGH_THE_GRAPH = 0.6
_BY_MEANING = 5.0
_SITUATED, _AS_SAID = 6, 0.7
_LASTS = {Kind.RULE: 1.2, Kind.FACT: 1, Kind.DECISION: 1, Kind.COMMITMENT: 0.7, Kind.WAIT: 0.7, Kind.THREAD: 0.5}
_QUOTE_CHARS, _READ_CHARS = 280, 600
_ACTS_READ = frozenset((Act.QUESTION, Act.FACT, Act.CHANGE, Act.REVERSE, Act.DROP, Act.CLOSE, Act.FAULT, Act.ONCE))
_RECENT = 0.7
_UNSEEN = (Status.RETRACTED, Status.DOUBTFUL, Status.MERGED)


@dataclass(slots=True)
class Candidate:
    item: Item
    """For a quotation, one made up for the purpose."""
    relevance: float
    """About 1 for each telling word of the prompt that it holds."""
    found_by: str
    """words, exchange, meaning, graph or kind."""
    is_quote: bool = False
    by_meaning: float = 0
    """The part of its relevance that the embeddings gave."""
    outdated_by: str = ""
    """What has changed the matter since, though the item does not record that."""
    by_situation: float = 0
    """What it gains, beyond its relevance, for being of the prompt's situation."""
    recency: float = 0
    """How much less of a crowd it stands in than the memory's oldest."""

    @property
    def score(self) -> float:
        return (self.relevance + self.by_situation) * (1 + _RECENT * self.recency)

    def meets(self, need: Need) -> bool:
        return self.relevance - (1 - need.trust) * self.by_meaning + need.leaning * self.by_situation >= (
            need.floor or 0
        )


class InView(NamedTuple):
    """What the agent has before it anyway."""

    prompt: list[int]
    """The prompt's own position, if it has been stored already."""
    session: str
    since: int
    """The position of the last compaction."""
    group: str
    newest: int


class Finder:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, index: Index, query: Query, settings: Settings, in_view: InView) -> None:
        self._index, self._in_view = index, in_view
        self._workspace, self._query, self._detector = workspace, query, workspace.detector()
        self._graph = Graph(workspace, settings.graph.similarity_threshold)
        self._most = settings.recall.max_items + 1
        self._revisions = Revisions(workspace, index, query.rare_up_to, self._sentences)
        self._terms = [(term, term.forms, self._telling(term)) for term in query.terms if term.count]
        self._beside_the_best = _BESIDE_THE_BEST[0] + _BESIDE_THE_BEST[1] * query.crowding
        self._found: dict[str, Candidate] = {}
        self._read: dict[int, list[Sentence]] = {}

    def threshold(self, floor: float) -> float:
        """In a large memory something shares a word with any prompt, so the best must cover a good part of it."""
        whole = sum(map(self._telling, self._query.terms))
        return max(floor, min(floor + self._query.crowding, _COVERED * whole))

    def find(self, need: Need, vector: Sequence[float] | None, situations: Situations) -> list[Candidate]:
        """Those that come near the best, best first."""
        by_meaning, threshold = {}, need.floor or 0
        by_words = rank_items(self._index, self._query, Filter(), self._most)
        for ranked, item in by_words:
            self._add(Candidate(item, self._relevance(ranked.words), "words"))
        if vector:
            by_meaning = self._from_meaning(vector)
        # Among many messages, one shares a word with anything. Items are fewer, and were worth noting.
        self._from_exchanges(_LEAST + self._query.crowding, by_meaning)
        if need.kind and not any(one.item.kind is need.kind for one in self._best(threshold)):
            for item in self._latest(need.kind):
                self._add(Candidate(item, threshold, "kind"))
        self._from_situations(situations, [ranked.row for ranked, _ in by_words])
        if not any(one.meets(need) for one in self._found.values()):
            return self._best(_LEAST)[: self._most]
        # The rest is costly, and is done only for what could be offered.
        floor = max(_LEAST, self._beside_the_best * self._best(0)[0].score)
        for candidate in self._best(floor)[:_STEPS]:
            self._step(candidate)
        # What takes an outdated one's place may be outdated itself, so the list can grow.
        checked: dict[str, Candidate] = {}
        while len(checked) < self._most and (rest := [one for one in self._best(floor) if one.item.id not in checked]):
            checked[rest[0].item.id] = rest[0]
            self._look_for_a_later_word(rest[0])
        self._outdate_twins(list(checked.values()))
        return [one for one in self._best(floor) if one.item.id in checked]

    def _from_meaning(self, vector: Sequence[float]) -> dict[int, float]:
        """Adds the nearest items, and returns what the nearest messages gain."""
        vectors, depth = self._workspace.vectors, _FOR_A_GROUP if self._in_view.group else _NEAREST
        items = ((self._workspace.derived.item(n.key), n.closeness) for n in vectors.nearest(vector, depth, items=True))
        for item, closeness in [(item, c) for item, c in items if item and self._is_heard(item)][:_NEAREST]:
            by_words = self._found[item.id].relevance if item.id in self._found else 0
            gain = _BY_MEANING * closeness**2
            self._add(Candidate(item, by_words + gain, "meaning", by_meaning=gain))
        near = {int(n.key.removeprefix(MESSAGE)): n.closeness for n in vectors.nearest(vector, depth, items=False)}
        heard = self._index.words("message_words", near)
        return {seq: _BY_MEANING * near[seq] ** 2 for seq in [seq for seq in near if seq in heard][:_NEAREST]}

    def _from_situations(self, situations: Situations, by_words: list[int]) -> None:
        """Lifts what is found already, and adds the few others that fit best."""
        noted, said = (
            situations.fits("item_words", by_words),
            situations.fits("message_words", [one.item.sources[0] for one in self._found.values()]),
        )
        items = self._index.items({*_leading(noted, 2 * _SITUATED), *(row for row in by_words if row in noted)})
        said = {seq: _AS_SAID * fit for seq, fit in said.items()}
        for one in self._found.values():
            one.by_situation = said.get(one.item.sources[0], 0)
        others: list[Candidate] = []
        for row, words in self._index.words("item_words", items).items():
            item = items[row]
            one = self._candidate(item, self._relevance(words), "situation", 0, noted[row] * _LASTS[item.kind])
            if item.id in self._found:
                self._add(one)
            elif item.status in SHOWN:
                others.append(one)
        for seq, words in self._index.words("message_words", _leading(said, _SITUATED)).items():
            if f"{MESSAGE}{seq}" not in self._found:
                unread = Item(f"{MESSAGE}{seq}", Kind.FACT, "", 0, 0, "", "", (seq,))
                others.append(self._candidate(unread, self._relevance(words), "situation", 0, said[seq]))
        for one in sorted(others, key=lambda one: (-one.score, -one.item.sources[0]))[:_SITUATED]:
            if one.by_situation < _LEAST:
                continue
            if one.item.text:
                self._add(one)
            else:
                self._from_message(one.item.sources[0], one.relevance, 0, "situation", one.by_situation)

    def _candidate(self, item, relevance, found_by, by_meaning, by_situation):
        return Candidate(
            item, relevance, found_by, False, by_meaning, "", by_situation, self._recency(item.sources[-1])
        )

    def _latest(self, kind: Kind) -> list[Item]:
        if not self._in_view.group:
            return self._workspace.derived.active(kind, Status.OPEN, 0, _LATEST)
        items = self._index.items(self._index.rows("item_words", [], Filter(kinds=(kind,)), _FOR_A_GROUP)).values()
        return sorted((item for item in items if item.status is Status.OPEN), key=lambda item: -item.updated)[:_LATEST]

    def _is_heard(self, item: Item) -> bool:
        return self._in_view.group in ("", item.audience)

    def _best(self, floor: float) -> list[Candidate]:
        found = (candidate for candidate in self._found.values() if candidate.score >= floor)
        return sorted(found, key=lambda one: (-one.score, one.item.kind is Kind.THREAD, -one.item.created))

    def _add(self, candidate: Candidate) -> None:
        item = candidate.item
        if item.status not in _UNSEEN and item.sources[0] not in self._in_view.prompt and self._is_heard(item):
            candidate.recency = self._recency(item.sources[-1])
            known = self._found.setdefault(candidate.item.id, candidate)
            if known.relevance < candidate.relevance:
                known.relevance, known.by_meaning = candidate.relevance, candidate.by_meaning
            known.by_situation = max(known.by_situation, candidate.by_situation)

    def _recency(self, seq: int) -> float:
        """Among the latest messages, a shared word is as seldom chance as in a small memory."""
        return max(self._query.crowding - crowding(self._in_view.newest - seq), 0)

    def _relevance(self, words: str) -> float:
        return sum(self._evidence(words))

    def _evidence(self, words: str, share: float = 1) -> list[float]:
        """What each term of the prompt gives a text, from its tokens."""
        said = set(words.split())
        return [
            0 if said.isdisjoint(forms) else share * worth * strength(term, words) for term, forms, worth in self._terms
        ]

    def _telling(self, term: Term) -> float:
        """A word that is everywhere in this memory says little, and so does a small number."""
        is_faint = term.is_vague or term.token in self._detector.lexicon.common
        is_faint = is_faint or (term.token.isdigit() and len(term.token) < 3)
        return term.weight * min(term.rarity / (0.6 * self._query.rarest), 1) * (0.4 if is_faint else 1)

    def _from_exchanges(self, floor: float, by_meaning: dict[int, float]) -> None:
        workspace, scores, gains = self._workspace, {}, {}
        seeds = [*candidate_rows(self._index, "message_words", self._query, Filter(), 2 * _MESSAGES), *by_meaning]
        around = (workspace.journal.around(seed, 3) for seed in seeds)
        runs = [[seq for seq, _ in run if seq not in self._in_view.prompt] for run in around]
        words = self._index.words("message_words", {seq for run in runs for seq in run})
        runs = [[seq for seq in run if seq in words] for run in runs]
        evidence = {seq: self._evidence(text, min(_USUAL_WORDS / len(text), 1)) for seq, text in words.items()}
        for seed, run in zip(seeds, runs, strict=True):
            for place in range(max(run.index(seed) - 1, 0), min(run.index(seed) + 3, len(run))) if seed in run else ():
                if (seq := run[place]) not in scores and _is_a_persons(words[seq]):
                    steps = (step for step in _IN_THE_EXCHANGE if 0 <= place + step < len(run))
                    shares = {seq: 1.0} | {run[place + step]: _IN_THE_EXCHANGE[step] for step in steps}
                    # The person's next words are no answer to these, and often change the subject.
                    shares = {s: share for s, share in shares.items() if s <= seq or not _is_a_persons(words[s])}
                    heard = ([share * value for value in evidence[s]] for s, share in shares.items())
                    gains[seq] = max(by_meaning.get(s, 0) * shares[s] for s in shares)
                    scores[seq] = sum(map(max, zip(*heard, strict=True))) + gains[seq]
        lifted = {seq: score * (1 + _RECENT * self._recency(seq)) for seq, score in scores.items()}
        beside = self._beside_the_best * max(lifted.values(), default=0)
        for seq in sorted(scores, key=lambda seq: (-lifted[seq], -seq))[:_MESSAGES]:
            if lifted[seq] >= beside and scores[seq] >= floor - self._recency(seq):
                self._from_message(seq, scores[seq], gains[seq], "exchange")

    def _from_message(
        self, seq: int, relevance: float, by_meaning: float, found_by: str, by_situation: float = 0
    ) -> None:
        derived = self._workspace.derived
        event, items = derived.event(seq), [item for item in derived.made_at(seq) if item.status not in _UNSEEN]
        noted = [item for item in items if item.kind is not Kind.THREAD or item.status is Status.DISMISSED]
        is_in_view = event.session == self._in_view.session and seq > self._in_view.since
        if quote := "" if is_in_view else self._quote(seq, event, noted):
            said = Item(
                f"{MESSAGE}{seq}", Kind.FACT, quote, event.at, event.at, event.speaker, "", (seq,), event.audience
            )
            self._add(Candidate(said, relevance, found_by, True, by_meaning, by_situation=by_situation))
        for item in noted if noted or quote else items:
            self._add(Candidate(item, relevance, found_by, by_meaning=by_meaning, by_situation=by_situation))

    def _quote(self, seq: int, event: Event, items: list[Item]) -> str:
        """What the message states beyond its items. The sentence of one that no longer stands as said is left out."""
        lexicon, tokens = self._detector.lexicon, self._detector.tokenizer.tokens
        told = {term for item in items for term in lexicon.terms(item.text)}
        fallen = [item for item in items if item.status is not Status.OPEN or item.pinned]
        places = {place[1] for item in fallen if (place := self._workspace.derived.anchor(item.id))}
        withdrawn = {term for item in fallen for term in lexicon.terms(item.text)}
        stating = [s for s in self._sentences(seq, event) if s.line >= 0 and len(set(s.terms) - told) > bool(items)]
        stating = [s for s in stating if s.index not in places and withdrawn.isdisjoint(s.terms)]
        stating = [s for s in stating if not s.text.endswith("?") and (not s.does(Act.QUESTION) or s.does(Act.FACT))]
        if sum(len(sentence.text) for sentence in stating) > _QUOTE_CHARS:
            best = max(stating, key=lambda s: self._relevance(f" {' '.join(tokens(s.text))} "))
            stating = stating[stating.index(best) :][:2]
        return shorten(" ".join(sentence.text for sentence in stating), _QUOTE_CHARS)

    def _sentences(self, seq: int, event: Event) -> list[Sentence]:
        if seq not in self._read:
            self._read[seq] = self._detector.analyse(event.text[:_READ_CHARS], USER, only=_ACTS_READ).sentences
        return self._read[seq]

    def _step(self, candidate: Candidate) -> None:
        """What replaced an item is as relevant as that was. Its other links count for less."""
        for link, other in () if candidate.is_quote else self._graph.kin_links(candidate.item):
            if link.type == "superseded_by":
                latest = self._graph.latest(other)
                self._add(
                    Candidate(
                        latest,
                        candidate.relevance,
                        "graph",
                        by_meaning=candidate.by_meaning,
                        by_situation=candidate.by_situation,
                    )
                )
                event = self._workspace.derived.event(latest.sources[0])
                if not latest.by_agent and event.type is EventType.MESSAGE and event.audience == latest.audience:
                    self._from_message(
                        latest.sources[0], candidate.relevance, candidate.by_meaning, "graph", candidate.by_situation
                    )
            elif other.status is Status.OPEN and other.kind is not Kind.THREAD:
                self._add(Candidate(other, (candidate.relevance - candidate.by_meaning) * _THROUGH_THE_GRAPH, "graph"))

    def _look_for_a_later_word(self, candidate: Candidate) -> None:
        """The patterns can miss that something was reversed. A person's later "now" or "instead" on it shows that."""
        item = candidate.item
        if item.edited or item.kind in (Kind.COMMITMENT, Kind.WAIT) or item.superseded_by:
            return
        if item.kind is Kind.THREAD:
            candidate.outdated_by = outdated_title(item, self._workspace)
            # Its title is as old as its first message, and is outdated only if it is a statement.
            item = item._replace(sources=item.sources[:1], updated=item.created)
            is_work = any(mark.startswith("origin.") for mark in item.marks) and not any(map(str.isdigit, item.text))
            if candidate.outdated_by or is_work:
                return
        if seq := self._revisions.later_word(item, is_quote=candidate.is_quote):
            candidate.outdated_by = f"{MESSAGE}{seq}"
            self._from_message(seq, candidate.relevance, candidate.by_meaning, "graph", candidate.by_situation)

    def _outdate_twins(self, candidates: list[Candidate]) -> None:
        """One sentence can give a decision, a rule and a title. What outdates one outdates the others."""
        terms = self._detector.lexicon.terms
        for old, one in permutations(candidates, 2):
            newer = old.outdated_by or old.item.superseded_by
            if newer and old.item.sources[0] == one.item.sources[0] and not (one.item.edited or one.outdated_by):
                own = set(terms(one.item.text))
                if (
                    not old.is_quote
                    and 2 * len(own.intersection(terms(old.item.text))) > len(own)
                    and newer != one.item.id
                ):
                    one.outdated_by = newer


def _leading(scores: dict[int, float], limit: int) -> list[int]:
    return heapq.nlargest(limit, scores, key=lambda row: (scores[row], row))


def _is_a_persons(words: str) -> bool:
    return f" {SPEAKER}{USER} " in words
