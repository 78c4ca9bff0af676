"""Finds a person's later word that changes a matter, where the patterns recorded no replacement.

The later messages with the strongest ties to a memory are read, and weighed: whether they sound like a change, name
the same thing, and give it another value of the same sort.
"""

from collections.abc import Sequence
from typing import NamedTuple

from cortexd.agents.scope import are_one_project, covers
from cortexd.model.items import LASTING, SHOWN, Item, Kind, Scope, Status
from cortexd.model.signals import Sentence
from cortexd.store.index import Index, text_row
from cortexd.turn import comparison
from cortexd.turn.candidates import Candidate
from cortexd.turn.comparison import Earlier, Later, Statement
from cortexd.turn.exchanges import Exchange, Exchanges
from cortexd.turn.parallels import frame
from cortexd.turn.query import Query
from cortexd.turn.quotes import Quotes
from cortexd.turn.relevance import Scale
from cortexd.turn.revision import sentences_naming
from cortexd.turn.rivals import Rivals
from cortexd.turn.since import Since
from cortexd.turn.snapshot import sigmoid
from cortexd.turn.standing import CHANGING, Effect, effect_of, takes_it_back
from cortexd.turn.weights import Evidence, Question, Weights
from cortexd.workspace import Workspace

_POSSIBLE, _LIKELY = 0.15, 0.45
"""The second is below a half, since to offer what is outdated does more harm than to miss what holds."""
_IN_A_CROWD = 1.0
"""In log odds. Among many messages, more look like a change by chance."""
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
        self._derived, self._query, self._scale = workspace.derived, query, scale
        self._exchanges, self._quotes, self._weights = exchanges, quotes, weights
        self._detector = workspace.detector()
        self._tokenizer, self._lexicon = self._detector.tokenizer, self._detector.lexicon
        self._rivals = Rivals(index, exchanges, self._lexicon, query.rare_up_to)
        self._read: dict[int, Later] = {}

    def later_words(
        self, candidate: Candidate, leads: dict[int, float], remembered: dict[int, Candidate]
    ) -> list[Change]:
        """The likeliest first. `leads` are the messages that fit the prompt, with their chances.

        What a person has `remembered` counts too, but only against quotations: it met the items when it came.
        """
        item, rivals, derived = candidate.item, self._rivals, self._derived
        if item.superseded_by or (item.edited and item.kind not in LASTING):
            return []
        if item.kind is Kind.THREAD:
            # Its title is as old as its first message.
            item = item._replace(sources=item.sources[:1], updated=item.created)
        source = self._exchanges.near(item.sources[:1]).get(item.sources[0], Exchange())
        old = rivals.statement(text_row(self._tokenizer, 0, item.text, ""), source)
        since = Since(item, derived)
        is_quoted = candidate.is_quote or item.kind is Kind.THREAD
        stated = {seq: one for seq, one in remembered.items() if is_quoted and covers(one.item, item, derived)}
        leads = leads | {seq: one.score for seq, one in stated.items()}
        rows = (text_row(self._tokenizer, seq, one.item.text, "") for seq, one in stated.items())
        tied = rivals.tied(old, since, leads, rows)
        following, replacing = rivals.following(since.said), self._replacing_a_sibling(item, since.said)
        if not (compared := tied | rivals.corrections(old, following) | rivals.at(replacing)):
            return []
        lexicon = self._lexicon
        memory = comparison.read_earlier(item, old, lexicon)
        chances: list[tuple[float, int]] = []
        for seq, new in compared.items():
            if measures := self._compare(memory, seq, new):
                measures |= {
                    "quote" if candidate.is_quote else item.kind: 1,
                    "fits the prompt": leads.get(seq, 0) ** 0.5,
                }
                if seq in replacing:
                    measures |= {"replaced a sibling": 1, "likeness to that sibling": replacing[seq]}
                else:
                    measures |= self._by_the_model(item, seq)
                wordings: dict[str, Sequence[str]] = {"memory": old.tokens, "later": new.tokens}
                wordings["frame"] = frame(new.tokens, memory.outline, self._scale.forms, lexicon)
                if seq in following:
                    measures |= comparison.as_next_words(measures)
                    wordings["next"] = new.tokens
                about = [(item.sources[0], item.text), (seq, "")]
                odds = self._weights.odds(Question.OUTDATES, Evidence(measures, wordings), about)
                chance = sigmoid(odds - _IN_A_CROWD * self._query.crowding)
                if chance >= _POSSIBLE:
                    chance = min(chance, self._most_after_use(comparison.taken_up(old, new, measures), seq, old))
                chances.append((self._bounded(chance, item, seq), seq))
        chances.sort(reverse=True)
        return [Change(seq, p >= _LIKELY) for p, seq in chances[:2] if p >= max(_POSSIBLE, chances[0][0] / 2)]

    def _bounded(self, chance: float, item: Item, seq: int) -> float:
        sentences, speaker = (
            [sentence for sentence, _, _ in self._later(seq).sentences],
            self._quotes.event(seq).speaker,
        )
        if chance < _POSSIBLE and not any(takes_it_back(item, sentence, self._lexicon) for sentence in sentences):
            return chance
        if item.kind is Kind.COMMITMENT:
            chance = min(chance, self._most_for_a_promise(item, seq, sentences))
        effect = effect_of(sentences, speaker, item, self._query.text, self._lexicon)
        return {Effect.NONE: 0, Effect.PARTIAL: min(chance, _POSSIBLE), Effect.TAKES_BACK: 1}.get(effect, chance)

    def _most_for_a_promise(self, item: Item, seq: int, sentences: list[Sentence]) -> float:
        """It takes words of a change to hide one, and a second promise stands beside the first."""
        is_another = any(made.kind is Kind.COMMITMENT for made in self._quotes.made_at(seq))
        near = (one for one in sentences if not (is_another and one.terms and set(one.terms).isdisjoint(item.terms)))
        if "slips" in self._later(seq).signs or any(one.does(*CHANGING) for one in near):
            return 1
        return 0 if is_another else _POSSIBLE

    def _most_after_use(self, taken_up: int, seq: int, old: Statement) -> float:
        """A reply that puts the memory to use ties it to the later words, and changes nothing."""
        if taken_up and self._only_asks(seq, old):
            return 0
        return _POSSIBLE if taken_up > 1 else 1

    def _only_asks(self, seq: int, old: Statement) -> bool:
        """Whether each sentence that names the memory is a request."""
        naming = sentences_naming(old.telling, self._quotes.event(seq).text[:_CHARS_READ], self._detector)
        return bool(naming) and all(one.signals for one in naming)

    def _replacing_a_sibling(self, item: Item, after: int) -> dict[int, float]:
        """The messages that replaced what else was noted from the item's, each with the share of words in common."""
        found: dict[int, float] = {}
        for sibling in self._quotes.made_at(item.sources[0]):
            if sibling.status is Status.SUPERSEDED and (newer := self._derived.item(sibling.superseded_by)):
                own, others = (set(self._lexicon.terms(one.text)) for one in (item, sibling))
                seq = newer.sources[0]
                found[seq] = max(found.get(seq, 0), len(own & others) / (len(own) or 1))
        return {seq: share for seq, share in found.items() if share and seq > after}

    def _by_the_model(self, item: Item, seq: int) -> dict[str, float]:
        """Only an LLM gives hints. If it noted both and saw no change, it probably knew better than these measures."""
        was_noted, is_noted = (any(one.hints for one in self._quotes.made_at(at)) for at in (item.sources[0], seq))
        return {f"noted by the model: {was_noted:d} {is_noted:d}": 1} if was_noted or is_noted else {}

    def _compare(self, memory: Earlier, seq: int, new: Statement) -> dict[str, float]:
        """Nothing, if that message cannot change the item."""
        item, event = memory.item, self._quotes.event(seq)
        if seq < item.affirmed or event.at < item.updated or event.audience != item.audience or event.is_quarantined:
            return {}
        lacks_the_right = event.is_a_guests or (event.owner is False and item.kind is Kind.RULE)
        if lacks_the_right and not (item.by_agent or item.rests_on_a_guest(self._quotes.event)):
            return {}
        if not (later := self._later(seq)).sentences or not self._reaches(seq, item) or self._is_dismissed(seq):
            return {}
        return comparison.compare(memory, new, later, self._rivals.worth, self._scale.forms, self._lexicon)

    def _is_dismissed(self, seq: int) -> bool:
        """Whether a person has set the message aside, or called false all that it laid down."""
        made = (one for one in self._quotes.made_at(seq) if one.kind in LASTING)
        noted = {(self._derived.latest(one) if one.status is Status.MERGED else one).status for one in made}
        return (Status.DISMISSED in noted and noted.isdisjoint(SHOWN)) or self._quotes.is_dismissed(seq)

    def _reaches(self, seq: int, item: Item) -> bool:
        """What is said for one session or in one project changes nothing in another."""
        event, scope = self._quotes.event(seq), self._quotes.scope(seq).get("scope")
        if scope is Scope.SESSION:
            return event.session == self._quotes.session
        return not (scope is item.scope is Scope.PROJECT) or are_one_project(event.cwd, item.place, self._derived)

    def _later(self, seq: int) -> Later:
        if seq not in self._read:
            stating = [s for s in self._quotes.sentences(seq) if not s.text.endswith("?") and s.line >= 0]
            text = self._quotes.event(seq).text[:_CHARS_READ]
            self._read[seq] = comparison.read(stating, text, self._tokenizer, self._lexicon)
        return self._read[seq]
