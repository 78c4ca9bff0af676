"""Finds a person's later word that changes a matter, where the patterns recorded no replacement.

The later messages with the strongest ties to a memory are read, and weighed: whether they sound like a change, name
the same thing, and give it another value of the same sort.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cortexd.model.items import Item, Kind
from cortexd.model.signals import Act, Sentence
from cortexd.store.index import SPEAKER, Index, Row, text_row
from cortexd.text.lexicon import Lexicon
from cortexd.turn.candidates import Candidate
from cortexd.turn.exchanges import Exchange, Exchanges, is_persons
from cortexd.turn.query import Query
from cortexd.turn.quotes import Quotes
from cortexd.turn.relevance import Scale, beyond
from cortexd.turn.revision import turned_down
from cortexd.turn.situation import situations_of
from cortexd.turn.snapshot import sigmoid
from cortexd.turn.weights import Evidence, Question, Weights
from cortexd.workspace import Workspace

_LOOKED_AT, _READ = 12, 2
_LEAST_TIE = 0.5
_POSSIBLE, _LIKELY = 0.1, 0.35
"""The second is below a half, since to offer what is outdated does more harm than to miss what holds."""
_IN_A_CROWD = 1.0
"""In log odds. Among many messages, more look like a change by chance."""
_BARE, _BRIEF = 3, 6
"""In telling words."""
_LONGEST, _GRAM = 80, 5
"""In tokens, and in letters."""
_CHARS_READ = 400
_NUMBER = re.compile(r"([£$€]?)(\d+)((?:[.,:]\d+)*) ?([^\W\d_]{1,5}|[%€°])?")


class Change(NamedTuple):
    seq: int
    is_likely: bool
    """Otherwise it is possible: the later words may also add to the memory, or be about something like it."""


class Statement(NamedTuple):
    """One side of a comparison."""

    tokens: list[str]
    telling: set[str]
    situations: dict[str, float]
    around: set[str]
    """The telling words of the reply and, for a bare answer, of what it answers."""


class Particulars(NamedTuple):
    values: set[str]
    sorts: set[tuple[str, object]]
    """Of those values, such as a number of four digits."""


class Later(NamedTuple):
    """A later message, read once for all the memories that it is compared with."""

    sentences: list[tuple[Sentence, set[str], set[str]]]
    """Each with its tokens, and with what it turns down."""
    particulars: Particulars
    signs: dict[str, float]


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
        self._index, self._query, self._scale = index, query, scale
        self._exchanges, self._quotes, self._weights = exchanges, quotes, weights
        self._tokenizer, self._lexicon = workspace.detector().tokenizer, workspace.detector().lexicon
        self._counts: dict[str, int] = {}
        self._statements: dict[int, Statement] = {}
        self._read: dict[int, Later] = {}

    def later_words(self, candidate: Candidate, leads: dict[int, float]) -> list[Change]:
        """The likeliest first. `leads` are the messages that fit the prompt, with their chances."""
        item = candidate.item
        if item.edited or item.kind in (Kind.COMMITMENT, Kind.WAIT) or item.superseded_by:
            return []
        if item.kind is Kind.THREAD:
            # Its title is as old as its first message.
            item = item._replace(sources=item.sources[:1], updated=item.created)
        source = self._exchanges.near(item.sources[:1]).get(item.sources[0], Exchange())
        old = self._statement(text_row(self._tokenizer, 0, item.text, ""), source)
        ties = {seq: self._tie(old, new) + leads.get(seq, 0) for seq, new in self._rivals(item, old, leads).items()}
        tied = sorted((seq for seq in ties if ties[seq] >= _LEAST_TIE), key=lambda seq: (-ties[seq], -seq))[:_READ]
        # "Sorry, 8443" has no tie but its place.
        following = self._statements_of(self._exchanges.near(item.sources[-1:], range(1, 3)))
        brief = [seq for seq, new in following.items() if len(new.telling) <= _BRIEF][:1]
        chances: list[tuple[float, int]] = []
        particulars = _particulars(item.text, self._lexicon)
        for seq in {*tied, *brief}:
            if measures := self._compare(item, old, particulars, seq):
                measures |= {
                    "quote" if candidate.is_quote else item.kind: 1,
                    "fits the prompt": leads.get(seq, 0) ** 0.5,
                }
                wordings: dict[str, Sequence[str]] = {"memory": old.tokens, "later": self._statements[seq].tokens}
                if seq in following:
                    measures |= _as_next_words(measures)
                    wordings["next"] = wordings["later"]
                about = [(item.sources[0], item.text), (seq, "")]
                odds = self._weights.odds(Question.OUTDATES, Evidence(measures, wordings), about)
                chances.append((sigmoid(odds - _IN_A_CROWD * self._query.crowding), seq))
        chances.sort(reverse=True)
        return [Change(seq, p >= _LIKELY) for p, seq in chances[:2] if p >= max(_POSSIBLE, chances[0][0] / 2)]

    def _compare(self, item: Item, old: Statement, particulars: Particulars, seq: int) -> dict[str, float]:
        """Nothing, if that message cannot change the item."""
        event = self._quotes.event(seq)
        if event.at < item.updated or event.audience != item.audience or event.is_quarantined:
            return {}
        if not (later := self._later(seq)).sentences:
            return {}
        measures = self._likeness(old, self._statements[seq]) | _speech(item, old, later)
        measures |= _values(particulars, later.particulars) | later.signs
        return measures | _by_sign(measures)

    def _later(self, seq: int) -> Later:
        if seq not in self._read:
            lexicon, text = self._lexicon, self._quotes.event(seq).text[:_CHARS_READ]
            sentences = [
                (s, set(self._tokenizer.tokens(s.text)), turned_down(s, lexicon, Act.REVERSE, Act.DROP))
                for s in self._quotes.sentences(seq)
                if not s.text.endswith("?") and s.line >= 0
            ]
            words = lexicon.words(text)
            signs = {name: 1.0 for name, signs in lexicon.signs.items() if not signs.isdisjoint(words)}
            self._read[seq] = Later(sentences, _particulars(text, lexicon), signs)
        return self._read[seq]

    def _rivals(self, item: Item, old: Statement, leads: dict[int, float]) -> dict[int, Statement]:
        """The person's later messages that fit the prompt, or that hold, or whose reply holds, a rare word of it."""
        words = old.telling | old.around if len(old.telling) <= _BARE else old.telling
        rare = [token for token in words if self._count(token) <= self._query.rare_up_to]
        rows = self._exchanges.rows(self._index.said_since(item.sources[-1], rare, _LOOKED_AT)) if rare else []
        seqs = {row.number - (not is_persons(row)) for row in rows}.union(leads)
        return self._statements_of(self._exchanges.near(seq for seq in seqs if seq > item.sources[-1]))

    def _statements_of(self, found: dict[int, Exchange]) -> dict[int, Statement]:
        for seq in found.keys() - self._statements.keys():
            self._statements[seq] = self._statement(found[seq].said, found[seq])
        return {seq: self._statements[seq] for seq in found if len(found[seq].said.tokens) < _LONGEST}

    def _statement(self, row: Row, exchange: Exchange) -> Statement:
        telling = self._telling(row.tokens)
        beside = exchange.reply.tokens[:_LONGEST] + exchange.before.tokens[:_LONGEST] * (len(telling) <= _BARE)
        return Statement(row.tokens, telling, situations_of(row.labels), self._telling(beside) - telling)

    def _telling(self, tokens: list[str]) -> set[str]:
        """Two texts share a number by chance."""
        return {token for token in set(tokens) - self._lexicon.idle if token[0] != SPEAKER and not token.isdigit()}

    def _tie(self, old: Statement, new: Statement) -> float:
        around = (old.around & new.telling) | (old.telling & new.around)
        return self._worth(old.telling & new.telling) + (self._worth(around) + _cosine(old, new)) / 2

    def _likeness(self, old: Statement, new: Statement) -> dict[str, float]:
        common = old.telling & new.telling
        only_old, only_new = old.telling - common, new.telling - common
        related = {other for token in only_old for other in self._lexicon.related.get(token, ())}
        asked_of_old, asked_of_new = self._scale.shared(old.tokens), self._scale.shared(new.tokens)
        asked_of_old_alone = beyond(asked_of_old, asked_of_new)
        return {
            "words": self._worth(common) ** 0.5,
            "share of the memory": len(common) / (len(old.telling) or 1),
            "share of the later words": len(common) / (len(new.telling) or 1),
            "same first word": _first(old) in common and _first(old) == _first(new),
            "first word named": _first(old) in new.telling,
            "other first word": _first(old) in only_old and _first(new) in only_new and len(common) > 1,
            "other word before a shared one": not _led_by(only_old, old).isdisjoint(_led_by(only_new, new)),
            "parts of words": min(len(_grams(only_old) & _grams(only_new)), 4) ** 0.5,
            "related words": min(len(related & only_new), 2),
            "words around the memory": self._worth(old.around & new.telling) ** 0.5,
            "words around the later one": self._worth(old.telling & new.around) ** 0.5,
            "words around both": self._worth(old.around & new.around) ** 0.5,
            "situation": _cosine(old, new),
            "length of the memory": math.log(len(old.telling) + 1),
            "length of the later words": math.log(len(new.telling) + 1),
            "prompt names the memory alone": min(asked_of_old_alone, 3) ** 0.5,
            "prompt names both": min(abs(math.fsum(asked_of_old.values()) - asked_of_old_alone), 3) ** 0.5,
        }

    def _worth(self, tokens: set[str]) -> float:
        usual = self._query.rare_up_to / 4
        return math.fsum([usual / max(self._count(token), usual) for token in tokens]) if tokens else 0

    def _count(self, token: str) -> int:
        if token not in self._counts:
            self._counts[token] = self._index.usual_count(token)
        return self._counts[token]


def _speech(item: Item, old: Statement, later: Later) -> dict[str, float]:
    """What the later message does, and whether it names the memory in doing so."""
    measures: dict[str, float] = {}
    for sentence, tokens, refused in later.sentences:
        is_named = not old.telling.isdisjoint(tokens)
        for act, signal in sentence.signals.items():
            name = f"{act} {signal.label}".strip() if act is Act.CHANGE else act
            measures |= {name: 1, f"{name}, naming it": 1} if is_named else {name: 1}
        if not old.telling.isdisjoint(refused):
            measures["turns it down"] = 1
    if item.subject and item.kind is not Kind.THREAD:
        said = {term for sentence, _, _ in later.sentences for term in sentence.terms}
        measures["subject named"] = len(said.intersection(item.subject)) / len(item.subject) - 0.5
    return measures


def _by_sign(measures: dict[str, float]) -> dict[str, float]:
    """Likeness means one thing in words that announce a change, and another in words that do not."""
    is_announced = any(act in measures for act in (Act.CHANGE, Act.REVERSE, Act.DROP))
    sign = "announced" if is_announced else "with another value" if measures["another value"] else "with no sign"
    return {sign: 1, **{f"{name}, {sign}": measures[name] for name in ("words", "share of the memory", "situation")}}


def _as_next_words(measures: dict[str, float]) -> dict[str, float]:
    """A person's next words often go on about the same thing, and a correction often does not name it."""
    names = (
        "slips",
        "words",
        "another value",
        "same sort of number",
        "same sort of weekday",
        "length of the later words",
    )
    return {"next words": 1, **{f"{name}, next": measures.get(name, 0) for name in names}}


def _values(old: Particulars, new: Particulars) -> dict[str, float]:
    """Whether both give a value, of the same sort, and another one."""
    before, after, sorts = old.values, new.values, old.sorts & new.sorts
    return {
        "value in one alone": bool(before) != bool(after),
        "same values": bool(before) and before == after,
        "another value": bool(before and after - before),
        "old value beside another": bool(before & after and after - before),
        **{f"same sort of {sort}": 1 for sort, _ in sorts if before != after},
    }


def _particulars(text: str, lexicon: Lexicon) -> Particulars:
    words, values = lexicon.words(text), lexicon.values(text)
    found: set[tuple[str, object]] = {("month", "")} if not lexicon.months.keys().isdisjoint(words) else set()
    found.update(("weekday", "") for value in values if not value[0].isdigit())
    for sign, digits, rest, unit in _NUMBER.findall(lexicon.fold(text)):
        found.add(("number", (min(len(digits), 5), rest[:1])))
        found.update(("unit", name) for name in (sign, unit) if name and not lexicon.is_stop_word(name))
    return Particulars(values, found)


def _first(statement: Statement) -> str:
    """Mostly what it is about."""
    return next((token for token in statement.tokens if token in statement.telling), "")


def _led_by(words: set[str], statement: Statement) -> set[str]:
    """As "dashboard" is in "finance dashboard"."""
    return {token for before, token in pairwise(statement.tokens) if before in words and token in statement.telling}


def _grams(tokens: set[str]) -> set[str]:
    return {token[at : at + _GRAM] for token in tokens for at in range(len(token) - _GRAM + 1)}


def _cosine(one: Statement, other: Statement) -> float:
    if one.situations.keys().isdisjoint(other.situations):
        return 0
    both = sum(share * other.situations.get(name, 0) for name, share in one.situations.items())
    return both / (math.hypot(*one.situations.values()) * math.hypot(*other.situations.values()))
