"""Turns a person's message into what recall can offer.

Where it gave no item, its own sentences stand in: the patterns miss things, and search does not.
"""

from functools import cache
from typing import Any

from cortexd.memory.facts import FOR_THE_SESSION
from cortexd.model.attempts import QUARANTINED
from cortexd.model.events import USER
from cortexd.model.items import LASTING, PUT_RIGHT, Item, Kind, Scope, Status
from cortexd.model.signals import Act, Sentence
from cortexd.store.derived import as_item
from cortexd.text.phrases import shorten
from cortexd.text.values import values_in
from cortexd.turn.candidates import UNSEEN, InView
from cortexd.turn.relevance import Scale
from cortexd.workspace import Workspace

_QUOTE_CHARS, _READ_CHARS = 280, 600
_MOST = 0.75
_ACTS_READ = frozenset(
    (Act.QUESTION, Act.FACT, Act.CHANGE, Act.REVERSE, Act.DROP, Act.CLOSE, Act.FAULT, Act.ONCE, Act.STANDS)
)
_OF_AN_ORDER = frozenset((Act.REQUEST, Act.RULE, Act.NEGATION, Act.CHOOSE, Act.ASSIGN, Act.DUE, Act.REASON))
"""With any but the first, an order tells something that may last."""


class Quotes:
    """For one prompt. The caller holds a transaction."""

    def __init__(self, workspace: Workspace, scale: Scale, in_view: InView) -> None:
        self._derived, self._detector = workspace.derived, workspace.detector()
        self._index, self._zone = workspace.index, workspace.settings.zone
        self._scale, self._in_view = scale, in_view
        self.session = in_view.session
        self._read: dict[int, list[Sentence]] = {}
        self.event, self.made_at = cache(self._derived.event), cache(self._derived.made_at)
        self.is_dismissed = cache(self._derived.journal.is_dismissed)

    def items(self, seq: int) -> list[Item]:
        """The message's items and a quotation of the rest. Its thread's title serves only for want of both."""
        event = self.event(seq)
        if event.is_quarantined:
            return [as_item(seq, event, event.text)]
        items = [item for item in self.made_at(seq) if item.status not in UNSEEN]
        noted = [item for item in items if item.kind is not Kind.THREAD or item.status is Status.DISMISSED]
        repeated = self._repeated_at(seq)
        merged = self._merged(seq)
        quote = "" if self._in_view.holds(seq, event.session) else self._quote(seq, noted + merged, repeated)
        heirs = (self._derived.item(item.superseded_by) for item in merged)
        noted += [*repeated, *(heir for heir in heirs if heir and heir.status not in UNSEEN)]
        if not quote:
            return noted or items
        status = Status.DISMISSED if self.is_dismissed(seq) else Status.OPEN
        until = self._detector.limits.end(quote, event.at, self._zone)
        return [as_item(seq, event, quote)._replace(status=status, due=until, **self.scope(seq)), *noted]

    def scope(self, seq: int) -> dict[str, Any]:
        """Where a message holds, as a fact from it would."""
        event = self.event(seq)
        if any(sentence.sort_of(Act.ONCE) in FOR_THE_SESSION for sentence in self.sentences(seq)[:1]):
            return {"scope": Scope.SESSION, "place": event.session}
        return {"scope": Scope.PROJECT, "place": event.cwd} if event.cwd else {}

    def sentences(self, seq: int) -> list[Sentence]:
        if seq not in self._read:
            text = self.event(seq).text[:_READ_CHARS]
            self._read[seq] = self._detector.analyse(text, USER, only=_ACTS_READ).sentences
        return self._read[seq]

    def _is_a_mere_step(self, sentence: Sentence) -> bool:
        """An order that names nothing, such as "remove it", was for that moment. An agent might obey it again."""
        telling = self._detector.tokenizer.telling
        if len(named := telling(sentence.text)) > 1 or sentence.signals or values_in(sentence.text):
            return False
        said = self._detector.analyse(sentence.text, USER, only=_OF_AN_ORDER)
        orders = [one.signals[Act.REQUEST] for one in said.sentences if said.acts == {Act.REQUEST} and one.signals]
        return any(named <= telling(sentence.text[order.start :].split()[0]) for order in orders)

    def _repeated_at(self, seq: int) -> list[Item]:
        own = {item.id for item in self.made_at(seq)}
        found = (item for item in self._index.taken_up_at(seq) if item.id not in own and item.status not in UNSEEN)
        return [item for item in found if not self._ends(seq, item)]

    def _ends(self, seq: int, item: Item) -> bool:
        """The message that replaced or closed an item is among its sources too."""
        if heir := item.superseded_by and self._derived.item(item.superseded_by):
            return seq in heir.sources
        return item.status is Status.CLOSED and not item.edited and seq == item.sources[-1]

    def _merged(self, seq: int) -> list[Item]:
        """They live on in another message's item or a global one, which may have changed since."""
        made = {item.id: item for item in self.made_at(seq)}
        return [
            item
            for item in made.values()
            if item.kind in LASTING and item.status is Status.MERGED and item.superseded_by not in made
        ]

    def _quote(self, seq: int, items: list[Item], repeated: list[Item]) -> str:
        """What the message states beyond its items. The sentence of one that no longer stands as said is left out."""
        lexicon, tokens = self._detector.lexicon, self._detector.tokenizer.tokens
        told = {term for item in items for term in lexicon.terms(item.text)}
        fallen = [item for item in items if item.status is not Status.OPEN or item.pinned]
        said_in_full = [item for item in items if item.made_by == PUT_RIGHT]
        places = {place[1] for item in (*fallen, *said_in_full) if (place := self._derived.anchor(item.id))}
        withdrawn = {term for item in fallen for term in lexicon.terms(item.text)}
        stating = [s for s in self.sentences(seq) if s.line >= 0 and len(set(s.terms) - told) > bool(items)]
        stating = [s for s in stating if s.index not in places and withdrawn.isdisjoint(s.terms)]
        for terms in (set(lexicon.terms(item.text)) for item in repeated):
            stating = [s for s in stating if not _repeats(set(s.terms), terms)]
        stating = [s for s in stating if QUARANTINED not in s.text]
        if not self.made_at(seq) and all(map(self._is_a_mere_step, stating)):
            return ""
        stating = [s for s in stating if not s.text.endswith("?") and (not s.does(Act.QUESTION) or s.does(Act.FACT))]
        if sum(len(sentence.text) for sentence in stating) > _QUOTE_CHARS:
            best = max(stating, key=lambda s: self._scale.relevance(tokens(s.text)))
            stating = stating[stating.index(best) :][:2]
        return shorten(" ".join(sentence.text for sentence in stating), _QUOTE_CHARS)


def _repeats(said: set[str], known: set[str]) -> bool:
    """And adds next to nothing."""
    return len(said & known) >= _MOST * min(len(said), len(known)) and len(said - known) < 2
