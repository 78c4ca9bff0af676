"""Finds the past day or period that a query names. The words themselves are in the packs."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon

_NUMERIC = re.compile(r"\b(?:(\d{4})-(\d\d)-(\d\d)|(\d\d?)\.(\d\d?)\.(\d{4}))\b")
_WORD = re.compile(r"\d+|[^\W\d_]+")
_YEARS = range(1990, 2100)


class Period(NamedTuple):
    first: date
    last: date
    words: frozenset[str]
    """Those that named it, folded."""


def find_period(text: str, today: date, newest: date, lexicon: Lexicon) -> Period | None:
    """A date without a year is the last such one up to `newest`."""
    folded = lexicon.fold(text)
    with suppress(ValueError):
        if found := _NUMERIC.search(folded):
            day = date(*map(int, found.group(1, 2, 3) if found[1] else found.group(6, 5, 4)))
            return Period(day, day, frozenset([found[0]]))
    words = [word for word in _WORD.findall(folded) if word not in lexicon.date_fillers]
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        with suppress(ValueError):
            if word in lexicon.months and (period := _month(words, place, newest, lexicon)):
                return period
        if word in lexicon.days_ago:
            day = today - timedelta(lexicon.days_ago[word])
            return Period(day, day, frozenset([word]))
        if before in lexicon.last and (span := _last(word, today, lexicon)):
            return Period(*span, frozenset([before, word]))
    for before, word in pairwise(words):
        if before in lexicon.during and _number(word) in _YEARS:
            return Period(date(int(word), 1, 1), date(int(word), 12, 31), frozenset([word]))
    return None


def _month(words: list[str], place: int, newest: date, lexicon: Lexicon) -> Period | None:
    word, near = words[place], [*words[max(place - 1, 0) : place], *words[place + 1 : place + 3]]
    month = lexicon.months[word]
    year = next((number for number in map(_number, near) if number in _YEARS), 0)
    day = next((number for number in map(_number, near[: 2 if place else 1]) if 0 < number < 32), 0)
    # "May" and "Jan" are other things too.
    if not (year or day or (place and words[place - 1] in lexicon.during)):
        return None
    used = frozenset([word, *(other for other in near if _number(other) in (year or -1, day or -1))])
    year = year or newest.year - ((month, day) > (newest.month, newest.day))
    return Period(date(year, month, day or 1), date(year, month, day or calendar.monthrange(year, month)[1]), used)


def _last(word: str, today: date, lexicon: Lexicon) -> tuple[date, date] | None:
    if word in lexicon.weekdays:
        day = today - timedelta((today.weekday() - lexicon.weekdays[word]) % 7 or 7)
        return day, day
    if word not in lexicon.periods:
        return None
    last = _start(today, lexicon.periods[word]) - timedelta(1)
    return _start(last, lexicon.periods[word]), last


def _start(day: date, period: int) -> date:
    """Of its week, its month or its year."""
    return (day - timedelta(day.weekday()), day.replace(day=1), day.replace(month=1, day=1))[min(period, 2)]


def _number(word: str) -> int:
    return int(word) if word.isascii() and word.isdigit() and len(word) < 5 else 0
