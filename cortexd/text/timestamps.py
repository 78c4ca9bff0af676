"""Reads a timestamp in any spelling that has only one meaning."""

import re
from datetime import datetime, tzinfo
from email.utils import parsedate_to_datetime

from cortexd.model import times
from cortexd.model.errors import CortexError

_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?|\d\.\d+[eE]\+?\d\d?")
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_DAY_FIRST = re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4}),?")
_ZONE = re.compile(r"\s*(?:UTC|GMT)?\s*([+-])(\d\d?):?(\d\d)?$")
_LAST = 7_258_118_400_000  # the year 2200: later times are all just "in the future"


def parse_timestamp(value: object, zone: tzinfo) -> int | None:
    """Return milliseconds, or None if `value` is no time. A time without an offset is in `zone`."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    if isinstance(value, str) and len(value) < 80:
        value = _from_text(value.strip())
    if not isinstance(value, datetime) or value.year < 1971:
        return None
    return min(times.from_datetime(value if value.tzinfo else value.replace(tzinfo=zone)), _LAST)


def _from_epoch(number: float) -> int | None:
    if not 1e8 <= number < 1e20:
        return None
    while number >= 1e11:  # milli-, micro- or nanoseconds
        number /= 1000
    return min(round(number * 1000), _LAST)


def _from_text(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    for parse, spelling in ((datetime.fromisoformat, _as_iso(text)), (parsedate_to_datetime, text)):
        try:
            return parse(spelling)
        except (ValueError, OverflowError):
            continue
    return None


def _as_iso(text: str) -> str:
    text = re.sub(r"\[.*\]$", "", text.upper())
    text = _DAY_FIRST.sub(r"\3-\2-\1", text)
    text = _YEAR_FIRST.sub(lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text)
    date, clock = text[:10], re.sub(r"^[T ]+(\d:)", r" 0\1", text[10:])
    clock = _ZONE.sub(lambda m: f"{m[1]}{m[2]:0>2}:{m[3] or '00'}", re.sub(r"(?<=\d{4}) UTC$", "", clock))
    return date + re.sub(r"\s*(?:UTC|GMT|Z)$", "Z", clock)


def read_time(value: object, zone: tzinfo) -> int:
    if (at := parse_timestamp(value, zone)) is None:
        raise CortexError(f"{value!r} is not a time; write it like 2026-03-02T09:14")
    return at


def read_moment(as_of: object, zone: tzinfo) -> int:
    return times.now() if as_of is None else read_time(as_of, zone)
