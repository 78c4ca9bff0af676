"""Works out which day words such as "by Friday" mean. The words themselves are in the packs."""

import calendar
import re
from datetime import date, timedelta

from cortexd.text.lexicon import Lexicon

_AHEAD = {"today": 0, "tomorrow": 1, "day_after_tomorrow": 2}
DUE_LABELS = (*_AHEAD, "weekday", "weekend", "this_week", "next_week", "this_month", "days", "weeks", "date", "later")
_SPANS = ("this_week", "next_week", "this_month", "this_year", "days", "weeks", "months")
LIMIT_LABELS = (*_AHEAD, *_SPANS, "weekday", "next_weekday", "date", "month")
_FRIDAY, _SUNDAY = 4, 6


def resolve(label: str, words: str, today: date, lexicon: Lexicon) -> date | None:
    """The last day that the words allow, or None if they name no day."""
    tokens = re.findall(r"\d+|[^\W\d]+", lexicon.fold(words))
    numbers = [int(token) for token in tokens if token.isascii() and token.isdigit() and len(token) < 5]
    if label == "date":
        month = next((lexicon.months[token] for token in tokens if token in lexicon.months), None)
        return _next_date([numbers[0], month] if month and numbers else numbers, today)
    if label == "weekday":
        named = (day for token in tokens for name, day in lexicon.weekdays.items() if token.startswith(name))
        day = next(named, None)
        # Said on a Friday, "Friday" is the next one.
        return None if day is None else today + timedelta((day - today.weekday()) % 7 or 7)
    count = [*numbers, *(lexicon.numbers[token] for token in reversed(tokens) if token in lexicon.numbers), 1][0]
    ahead = _AHEAD | {
        "days": count,
        "weeks": 7 * count,
        "weekend": _SUNDAY - today.weekday(),
        "this_week": max(_FRIDAY - today.weekday(), 0),
        "next_week": _FRIDAY - today.weekday() + 7,
        "this_month": calendar.monthrange(today.year, today.month)[1] - today.day,
    }
    return today + timedelta(ahead[label]) if label in ahead else None


def _next_date(numbers: list[int], today: date) -> date | None:
    """Day, month and year, of which the last or the last two may be missing; or year, month and day."""
    if not numbers:
        return None
    day, *rest = numbers[::-1] if numbers[0] > 31 else numbers
    if len(rest) == 2:
        months = [(rest[1] + 2000 * (rest[1] < 100), rest[0])]
    elif rest:
        months = [(today.year, rest[0]), (today.year + 1, rest[0])]
    else:
        months = [(today.year + month // 12, month % 12 + 1) for month in range(today.month - 1, today.month + 2)]
    for year, month in months:
        try:
            if (found := date(year, month, day)) >= today or len(rest) == 2:
                return found
        except ValueError:
            continue
    return None
