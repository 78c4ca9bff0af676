"""Inside cortexd a moment is a whole number of milliseconds since the epoch."""

import time
from datetime import UTC, date, datetime, timedelta, tzinfo

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(at: int, zone: tzinfo = UTC) -> datetime:
    return (_EPOCH + timedelta(milliseconds=at)).astimezone(zone)


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def iso(at: int) -> str:
    return to_datetime(at).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(at: int, zone: tzinfo) -> str:
    return to_datetime(at, zone).date().isoformat()


def today(zone: tzinfo) -> str:
    return day(now(), zone)


def start_of(day: date, zone: tzinfo) -> int:
    return from_datetime(datetime(day.year, day.month, day.day, tzinfo=zone))


def end_of(day: date, zone: tzinfo) -> int:
    """Its last moment. Where clocks change at midnight, 23:59 may come twice or never."""
    return start_of(day + timedelta(1), zone) - 1 if day < date.max else start_of(day, zone) + DAY - 1
