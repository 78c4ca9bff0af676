"""What a query asks for: its words and how telling each is, whom it names, and when."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from typing import NamedTuple

from cortexd.detect.detector import Detector
from cortexd.model import times
from cortexd.model.events import ASSISTANT, USER
from cortexd.model.items import Overview
from cortexd.store.index import Index, speaker_token
from cortexd.text.periods import find_period
from cortexd.turn.compounds import compounds_of, parts_of, short_compounds_of

_MOST_TERMS, _A_FEW_WORDS = 24, 12
_MOST_CHARS = 2000
_COMPOUNDS, _COMPOUNDS_IN_A_SEARCH = 8, 40
_WELL_KNOWN, _COMMON, _TOO_COMMON = 30, 200, 1000
_SMALLEST_CORPUS = 150
"""In fewer messages than this, a word is not common just because it stands in many of them."""
_AS_A_NAME, _AS_A_DATE, _AS_A_PART, _VAGUE = 0.15, 0.3, 0.5, 0.7


@dataclass(frozen=True, slots=True)
class Term:
    token: str
    weight: float
    """How much of one whole word of the query it stands for."""
    rarity: float
    count: int
    """In how many messages and items it stands."""
    compounds: tuple[str, ...] = ()
    is_vague: bool = False
    related: tuple[str, ...] = ()

    @property
    def forms(self) -> tuple[str, ...]:
        return self.token, *self.compounds, *self.related


@dataclass(slots=True)
class Query:
    text: str = ""
    terms: list[Term] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    """Tokens."""
    period: tuple[int, int] | None = None
    rarest: float = 1
    """The rarity of a word that stands in one message."""
    rare_up_to: int = 0
    """In how many messages a word may stand and still point to one matter."""
    crowding: float = 0
    """From 0 in a small memory to 1 in a very large one."""


class Echo(NamedTuple):
    """In how many messages and items each token stands only because the prompt itself has been stored."""

    messages: Counter[str]
    items: Counter[str]


def parse(
    text: str,
    index: Index,
    detector: Detector,
    overview: Overview,
    as_of: int,
    zone: tzinfo,
    *,
    echo: Echo | None = None,
) -> Query:
    """A prompt comes with its `echo`, and is read broadly: it also takes the packs' related words.

    To make up for the time, a common word then gets no others, and a long text is not searched for names and compounds.
    """
    broadly, echo = echo is not None, echo or Echo(Counter(), Counter())
    lexicon, tokenizer, query = detector.lexicon, detector.tokenizer, Query()
    text = text if len(text) <= _MOST_CHARS else f"{text[: _MOST_CHARS // 2]} {text[-_MOST_CHARS // 2 :]}"
    query.text = text
    today, newest = (times.to_datetime(at, zone).date() for at in (as_of, overview.last_event_at or as_of))
    if period := find_period(text, today, newest, lexicon):
        query.period = times.start_of(period.first, zone), times.end_of(period.last, zone)
    chunks = {lexicon.fold(chunk): chunk for chunk in tokenizer.chunks(text)}
    stop = lexicon.stop_words_of(chunks)
    telling = {word: chunk for word, chunk in chunks.items() if word.replace("'", "") not in stop} or chunks
    terms: dict[str, Term] = {}
    enough, is_read_closely = (_COMMON, len(telling) <= _A_FEW_WORDS) if broadly else (_TOO_COMMON, True)
    most = _COMPOUNDS if broadly else max(_COMPOUNDS, _COMPOUNDS_IN_A_SEARCH // (len(telling) or 1))

    def compounds(word: str) -> tuple[str, ...]:
        short = () if broadly else short_compounds_of(word, index, detector, most)
        return tuple(dict.fromkeys((*compounds_of(lexicon.stem(word), index, most), *short)))

    term_of = partial(_term, index=index, overview=overview, echo=echo, enough=enough, compounds_for=compounds)
    for word, chunk in list(telling.items())[: 3 * _MOST_TERMS]:
        name, tokens = speaker_token(tokenizer, word.partition("'")[0]), tokenizer.of_chunk(chunk)
        weight, is_vague = 1.0, not lexicon.terms(chunk)
        could_be_a_name = len(telling) > 1 and word not in (USER, ASSISTANT) and not is_vague and is_read_closely
        if could_be_a_name and index.holds("message_words", name):
            query.speakers.append(name)
            weight = _AS_A_NAME
        elif period and (word in period.words or word.rstrip("stndrh") in period.words):
            weight = _AS_A_DATE
        elif is_vague:
            weight = _VAGUE
        for token in tokens:
            share = 1 if token is tokens[-1] and len(token) > 1 else 1 / max(len(tokens) - 1, 1)
            is_taken_apart = len(tokens) == 1 and is_read_closely and not (is_vague and (broadly or word in stop))
            whole = tokenizer.plain(chunk) if is_taken_apart and chunk.isalpha() else ""
            if token not in terms:
                terms[token] = term_of(token, whole, weight * share, is_vague)
            is_unknown = whole and not is_vague and terms[token].count < _WELL_KNOWN
            for part in parts_of(lexicon.stem(whole), index, detector) if is_unknown else ():
                if part not in terms:
                    terms[part] = term_of(part, "", weight * _AS_A_PART, False)
    query.rarest, query.rare_up_to = _rarity(1, overview), 12 + int(overview.messages**0.5)
    query.crowding = crowding(overview.messages)
    if broadly:
        terms = {token: _with_related(term, terms, index, detector) for token, term in terms.items()}
    query.terms = sorted(terms.values(), key=lambda term: (not term.count, -term.weight * term.rarity))[:_MOST_TERMS]
    return query


def crowding(messages: int) -> float:
    return min(math.log10(max(messages / _SMALLEST_CORPUS, 1)) / 2, 1)


def _term(
    token: str,
    word: str,
    weight: float,
    is_vague: bool,
    index: Index,
    overview: Overview,
    echo: Echo,
    enough: int,
    compounds_for: Callable[[str], tuple[str, ...]],
) -> Term:
    """A word that stands in `enough` messages needs no compounds to be found."""
    count = max(index.usual_count(token) - echo.messages[token], 0)
    count = count or max(index.count("item_words", token) - echo.items[token], 0)
    compounds = compounds_for(word) if word and count < enough else ()
    count = count or len(compounds)
    return Term(token, weight, _rarity(count, overview), count, compounds, is_vague)


def _rarity(count: int, overview: Overview) -> float:
    total = max(overview.messages, count, _SMALLEST_CORPUS)
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _with_related(term: Term, others: dict[str, Term], index: Index, detector: Detector) -> Term:
    is_common = term.is_vague or term.token in detector.lexicon.common or term.count >= _COMMON
    words = () if is_common else detector.lexicon.related.get(term.token, ())
    related = tuple(word for word in words if word not in others and index.holders(word, _COMMON))
    return replace(term, related=related, count=term.count or len(related)) if related else term
