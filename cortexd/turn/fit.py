"""How well a memory fits a prompt: by its words and meaning, its exchange, its situation, and how lasting it sounds."""

import math
from typing import NamedTuple

from cortexd.model.items import BY_ITS_PLACE, REMEMBERED, Item, Kind, Status
from cortexd.store.index import Row
from cortexd.turn.candidates import HIGHEST_FLOOR, LOWEST_FLOOR, Fit
from cortexd.turn.evocation import Evocations
from cortexd.turn.exchanges import NOTHING, Exchange
from cortexd.turn.meaning import Meanings
from cortexd.turn.policy import Need
from cortexd.turn.query import crowding
from cortexd.turn.relevance import Scale, Shared, beyond
from cortexd.turn.situation import Kinship, Situations
from cortexd.turn.snapshot import sigmoid
from cortexd.turn.weights import BEST, Evidence, Question, Weights

MESSAGE, QUOTE = "message", "quote"
_BARE, _FULL = 8, 24
"""In tokens. A bare answer has its matter in the turns before it; beyond the other size, a text says no more."""
_USUAL_PROMPT = 8
"""In telling words. With a longer one, some word is shared by chance."""
_RECENT = 1.5
"""In log odds, for the latest messages of a large memory. It is not fitted, since no labelled history is that long."""
_AS_A_WORD = 0.35
"""The closeness of meaning that tells about as much as a word in common."""


class Subject(NamedTuple):
    """What is weighed."""

    sort: str
    """A whole message, a quotation from one, or an item's kind."""
    row: Row
    seq: int
    item: Item | None = None
    linked: float = 0
    """The chance of the candidate that the graph led here from."""
    hints: int = 0
    """How many of the row's first tokens are a model's hints."""


class Weigher:
    """For one prompt."""

    def __init__(
        self,
        weights: Weights,
        scale: Scale,
        situations: Situations,
        evocations: Evocations,
        meanings: Meanings,
        need: Need,
        crowded: float,
        newest: int,
    ) -> None:
        self._scale, self._situations, self._evocations, self._meanings = scale, situations, evocations, meanings
        self._need, self._crowded, self._newest = need, crowded, newest
        self._damping = _USUAL_PROMPT / max(scale.whole, _USUAL_PROMPT)
        # Vectors are filled in late, so one recall may meet memories with and without.
        both = [weights, weights.with_embeddings()] if meanings.are_known else [weights]
        self._weights = [(one, need.leaning(one)) for one in both]
        self._messages: dict[int, Shared] = {}

    def at_a_glance(self, row: Row) -> float:
        """Cheap, to choose what is worth weighing."""
        return self._scale.relevance(row.tokens) + self._kinship(row).rare_words + self._evocations.of(row)

    def weigh(self, subject: Subject, exchange: Exchange) -> Fit:
        said, reply, before, earlier = map(self._shared_with, exchange)
        row, item = subject.row, subject.item
        is_whole = subject.sort == MESSAGE
        own, kinship = said if is_whole else self._scale.shared(row.tokens), self._kinship(row)
        words, known, tokens = math.fsum(own.values()), said | own, row.tokens[subject.hints :]
        ties = {
            "words": words,
            "rest of the message": beyond(said, own),
            "reply": beyond(reply, known),
            "turn before": beyond(before, known),
            "turns before a bare answer": beyond(earlier | before, known) * (len(tokens) <= _BARE),
            "situation": kinship.words,
            "rare situation": kinship.rare_words,
            "evoked": self._evocations.of(row, own),
        }
        meant = self._meanings.of(item, item.sources[0] if item else subject.seq, exchange)
        if is_whole and not meant and not any(ties.values()):
            return Fit(0)
        measures = {name: (self._damping * value) ** 0.5 for name, value in ties.items() if value}
        measures |= {
            "share of the prompt": words / (self._scale.whole or 1),
            "best word": max(own.values(), default=0),
            "two words": len(own) > 1,
            "first word": self._scale.names_the_start(tokens),
            "size of the prompt": min(self._scale.whole, _USUAL_PROMPT) ** 0.5,
            "unheard share of the prompt": self._scale.unheard,
            "share of the situation": kinship.share,
            "situation of the message": 0 if is_whole else self._kinship(exchange.said).share,
            "situation of the reply": self._kinship(exchange.reply).share,
            "evoked share of the prompt": ties["evoked"] / (self._scale.whole or 1),
            "evoked, in the situation": (ties["evoked"] * kinship.share) ** 0.5,
            "length": math.log(min(len(tokens) + 1, _FULL) / _FULL),
            "linked": subject.linked,
            subject.sort: 1,
        }
        measures |= {f"meaning of {name}": value for name, value in meant.items()}
        close = max(meant.get("itself", 0), 0)
        if close:
            measures |= {"meaning, squared": close**2, "meaning with no word": close * (not own)}
        if self._crowded:
            measures |= {
                "crowding": self._crowded,
                "words in a crowd": self._crowded * measures.get("words", 0),
                "evoked in a crowd": self._crowded * measures.get("evoked", 0),
                "situation in a crowd": self._crowded * measures.get("rare situation", 0),
                "meaning in a crowd": self._crowded * close,
            }
        if subject.hints:
            hinted = beyond(own, self._scale.shared(tokens))
            measures |= {"has hints": 1, "hints": (self._damping * hinted) ** 0.5}
        if item:
            measures |= {
                "kind asked for": item.kind is self._need.kind,
                "finished": item.status is Status.CLOSED,
                "no exchange": exchange.said is NOTHING and not (item.by_agent or item.made_by == REMEMBERED),
            }
        evidence, meaning = Evidence(measures, {"memory": tokens}), (close / _AS_A_WORD) ** 2 * (close > _AS_A_WORD / 2)
        chance, floor = self._judge(subject, evidence, *self._weights[bool(meant)])
        if meant and chance < floor:
            # To a model, "install lodash" is far from "always use pnpm". What words alone would offer is not lost.
            by_words = self._judge(subject, evidence, *self._weights[False])
            chance, floor = by_words if by_words[0] >= by_words[1] else (chance, floor)
        return Fit(chance, floor, words, meaning, kinship.words + ties["evoked"])

    def _judge(self, subject: Subject, evidence: Evidence, weights: Weights, leaning: float) -> tuple[float, float]:
        """Its chance, and its floor."""
        item = subject.item
        odds = weights.odds(Question.FITS, evidence, [(subject.seq, item.text if item else "")])
        odds += _RECENT * max(self._crowded - crowding(self._newest - subject.seq), 0)
        if item and item.kind is Kind.THREAD and item.status is Status.OPEN and item.made_by != BY_ITS_PLACE:
            # The labels never ask where work stands, so the weights undervalue what is plainly open work.
            odds += weights.added_by(Question.FITS, {QUOTE: 1, Kind.THREAD: -1})
        leaning += weights.added_by(Question.HELPS, evidence.measures)
        floor = sigmoid(-leaning / weights.added_by(Question.HELPS, {BEST: 1}))
        return sigmoid(odds), min(max(floor, LOWEST_FLOOR), HIGHEST_FLOOR)

    def _kinship(self, row: Row) -> Kinship:
        return self._situations.kinship(row.labels)

    def _shared_with(self, message: Row) -> Shared:
        if message.number not in self._messages:
            self._messages[message.number] = self._scale.shared(message.tokens)
        return self._messages[message.number]
