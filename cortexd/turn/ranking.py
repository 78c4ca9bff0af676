"""Ranks messages and items for a query, by BM25 and by what conversation offers besides.

An answer seldom repeats the words of its question, so a message also counts the words of the turns around
it, for less. The index gives a bounded number of candidates, and only those are scored in full.
"""

import heapq
from dataclasses import dataclass, replace

from cortexd.model.items import Item
from cortexd.model.times import DAY
from cortexd.store.index import Filter, Index, Table, match_all
from cortexd.store.journal import Journal
from cortexd.store.note_index import NoteLine
from cortexd.turn.query import Query, Term

_POSTINGS = 1500
"""For each word, the newest. An older row is still found by a rarer word, or by holding them all."""
_POSTINGS_PER_CANDIDATE = 100
AS_COMPOUND, AS_RELATED = 0.7, 0.65
_NEAR = {-2: 0.45, -1: 0.65, 1: 0.4, 2: 0.3}
"""What a word counts for, by how many turns away it was said."""
_SATURATION, _LENGTH_SHARE, _USUAL_CHARS = 1.2, 0.5, 150
_BY_THE_SPEAKER, _IN_THE_PERIOD, _SOON_AFTER = 1.6, 2.4, 2.1
_LEADING_TERMS = 8
_SUBSTANCE = 0.2
_TOLD_WITHIN = 7 * DAY
"""People speak of a day in the days after it."""


@dataclass(frozen=True, slots=True)
class Ranked:
    row: int
    score: float
    words: str


def _strength(term: Term, words: str) -> float:
    """1 if the tokens hold the term, less if only a compound of it or a related word, else 0."""
    if f" {term.token} " in words:
        return 1
    if term.compounds and any(f" {word} " in words for word in term.compounds):
        return AS_COMPOUND
    return AS_RELATED if term.related and any(f" {word} " in words for word in term.related) else 0


def rank_items(index: Index, query: Query, where: Filter, limit: int) -> list[tuple[Ranked, Item]]:
    words = index.words("item_words", candidate_rows(index, "item_words", query, where, 2 * limit))
    scored = [Ranked(row, sum(_worth(query.terms, text)), text) for row, text in words.items()]
    best = heapq.nlargest(limit, scored, key=lambda ranked: (ranked.score, ranked.row))
    items = index.items(ranked.row for ranked in best)
    return [
        (
            replace(ranked, score=ranked.score * _boost(query, ranked.words, items[ranked.row].created)),
            items[ranked.row],
        )
        for ranked in best
    ]


def rank_messages(index: Index, journal: Journal, query: Query, where: Filter, limit: int) -> list[Ranked]:
    count = max(3 * limit, 50)
    seeds = candidate_rows(index, "message_words", query, where, count)
    if query.period:
        then = replace(
            where, since=max(where.since, query.period[0]), until=min(where.until, query.period[1] + _TOLD_WITHIN)
        )
        seeds += candidate_rows(index, "message_words", query, then, count // 2) or journal.dated(
            then.since, then.until, count
        )
    runs = {seed: journal.around(seed, 3) for seed in seeds}
    words = index.words("message_words", {seq for run in runs.values() for seq, *_ in run})
    # Retention takes a prompt out of the index before it can erase it.
    runs = {seed: [turn for turn in run if turn[0] in words] for seed, run in runs.items() if seed in words}
    worth = {seq: _worth(query.terms, text) for seq, text in words.items()}
    # Someone who looks for one word wants the messages that hold it.
    reach = 1 if sum(term.weight >= 0.7 for term in query.terms) > 1 or query.speakers else 0
    scores: dict[int, float] = {}
    for seed, run in runs.items():
        centre = [seq for seq, *_ in run].index(seed)
        for place in range(max(centre - reach, 0), min(centre + reach + 1, len(run))):
            seq, at = run[place]
            is_theirs = not where.speaker or f" {where.speaker} " in words[seq]
            if seq not in scores and where.since <= at <= where.until and is_theirs:
                heard = [worth[seq]]
                for step, share in _NEAR.items():
                    if 0 <= place + step < len(run):
                        heard.append([share * value for value in worth[run[place + step][0]]])
                scores[seq] = (
                    (sum(map(max, zip(*heard, strict=True))) + 0.01)
                    * _boost(query, words[seq], at)
                    * _substance(words[seq])
                )
    return [Ranked(seq, scores[seq], words[seq]) for seq in leading(scores, limit)]


def rank_notes(index: Index, query: Query, where: Filter, limit: int) -> list[tuple[float, NoteLine]]:
    """A word that only the notes hold has no count, and is as rare as can be."""
    terms = [] if index.notes.is_empty() else query.terms[:_LEADING_TERMS]
    matches = (match_all([term.forms]) for term in terms)
    found = {line for match in matches for line in index.notes.find(match, where.since, where.until, 20 * limit)}
    scored = ((sum(_worth(terms, line.words)) * _boost(query, "", line.at), line) for line in found)
    return heapq.nlargest(2 * limit, scored)


def candidate_rows(index: Index, table: Table, query: Query, where: Filter, limit: int) -> list[int]:
    terms, is_cut = [term for term in query.terms if term.count][:_LEADING_TERMS], False
    scores: dict[int, float] = {}
    postings = min(_POSTINGS, limit * _POSTINGS_PER_CANDIDATE // (len(terms) or 1))
    for term in terms:
        rows = index.rows(table, [term.forms], where, postings)
        is_cut, worth = is_cut or len(rows) < term.count, term.weight * term.rarity
        for row in rows:
            scores[row] = scores.get(row, 0) + worth
    best = leading(scores, limit)
    with_all = index.rows(table, (term.forms for term in terms[:3]), where, limit // 4) if is_cut and terms[1:] else []
    return list(dict.fromkeys((*best, *with_all)))


def leading(scores: dict[int, float], limit: int) -> list[int]:
    """The rows that score highest; of equals, the newest."""
    return [row for _, row in heapq.nlargest(limit, list(zip(scores.values(), scores, strict=True)))]


def _worth(terms: list[Term], words: str) -> list[float]:
    damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * len(words) / _USUAL_CHARS)
    counts = (words.count(f" {term.token} ") or _strength(term, words) for term in terms)
    return [
        term.weight * term.rarity * count * (_SATURATION + 1) / (count + damping)
        for term, count in zip(terms, counts, strict=True)
    ]


def _boost(query: Query, words: str, at: int) -> float:
    boost = _BY_THE_SPEAKER if any(f" {speaker} " in words for speaker in query.speakers) else 1
    if query.period and query.period[0] <= at <= query.period[1] + _TOLD_WITHIN:
        return boost * (_IN_THE_PERIOD if at <= query.period[1] else _SOON_AFTER)
    return boost


def _substance(words: str) -> float:
    """A short turn is mostly a reaction, and a longer one says something."""
    return float(min(len(words) / _USUAL_CHARS, 1.5) ** _SUBSTANCE)
