"""Reads the statements that are expressly for a time, such as "no deploys until Friday"."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta, tzinfo

from cortexd.model.signals import Act, Analysis, Signal
from cortexd.model.times import end_of, to_datetime
from cortexd.text import dates
from cortexd.text.lexicon import Lexicon

_YEAR = re.compile(r"\b20\d\d\b")
_WITHOUT_A_YEAR = timedelta(320)
"""A day that would be further off is rather one just past."""


class Limits:
    def __init__(self, lexicon: Lexicon, analyse: Callable[[str], Analysis]) -> None:
        self._lexicon, self._analyse = lexicon, analyse
        joiners = "".join(f"| {re.escape(word)} " for word in sorted(lexicon.joiners))
        self._clause_end = re.compile(rf"[,;:] | [-–—] | \({joiners}")

    def end(self, text: str, said_at: int, zone: tzinfo) -> int:
        """That of its last day, or 0. Where the words allow two days it is the later one."""
        today, sentences = to_datetime(said_at, zone).date(), self._analyse(text).sentences
        if not sentences or not (signal := sentences[0].signals.get(Act.LIMIT)):
            return 0
        # After another clause, it may be the end of a reason or an aside: "use pnpm, npm is down until Friday".
        if any(map(self._lexicon.terms, self._clause_end.split(sentences[0].text[: signal.start])[:-1])):
            return 0
        last = self._last_day(signal, today) or date.min
        return end_of(last, zone) if today <= last and last.year < 2200 else 0

    def _last_day(self, signal: Signal, today: date) -> date | None:
        label, words, lexicon = signal.label, signal.subject, self._lexicon
        sunday = today + timedelta(6 - today.weekday())
        match label:
            case "this_week" | "next_week":
                # On a Sunday, "this week" is often the one to come.
                return sunday + timedelta(7 * (label == "next_week" or today == sunday))
            case "next_weekday":
                return dates.resolve("weekday", words, sunday, lexicon)
            case "this_year":
                return date(today.year, 12, 31)
            case "months":
                return (day := dates.resolve("days", words, today, lexicon)) and today + 31 * (day - today)
            case "date" | "month":
                start = date(int(year[0]), 1, 1) if (year := _YEAR.search(words)) else today
                day = dates.resolve(label, words, start, lexicon) if label == "date" else self._month_end(words, start)
                return day if day and (year or day - today < _WITHOUT_A_YEAR) else None
        return dates.resolve(label, words, today, lexicon)

    def _month_end(self, words: str, start: date) -> date | None:
        month = next(filter(None, map(self._lexicon.months.get, self._lexicon.words(words))), 0)
        year = start.year + (month < start.month)
        return date(year, month, calendar.monthrange(year, month)[1]) if month else None
