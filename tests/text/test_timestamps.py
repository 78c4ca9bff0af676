from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from cortexd.text.timestamps import parse_timestamp

MOMENT = 1772442840000  # 2026-03-02 09:14 UTC


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-02T09:14:00Z", "2026-03-02t09:14:00z", "2026-03-02 09:14", "2026-03-02T09:14:00.000000000Z"),
        *("2026-03-02T10:14:00+01:00", "2026-03-02 10:14:00 +0100", "2026-03-02 09:14:00 UTC", "20260302T091400Z"),
        *("2026/3/2 9:14", "02.03.2026 09:14", "Mon, 02 Mar 2026 09:14:00 GMT", " 2026-03-02T04:14:00-05 "),
        *(1772442840, 1772442840.0, MOMENT, MOMENT * 1000, "1772442840", str(MOMENT)),
    ],
)
def test_spellings_of_one_moment(value):
    assert parse_timestamp(value, UTC) == MOMENT


def test_a_time_without_an_offset_is_the_users():
    assert parse_timestamp("2026-03-02T10:14", ZoneInfo("Europe/Berlin")) == MOMENT


@pytest.mark.parametrize(
    "value", ["01/02/2026", "soon", "", None, True, -5, 7, float("nan"), 10**400, [], "0001-01-01"]
)
def test_what_is_ambiguous_or_no_time_is_not_guessed(value):
    assert parse_timestamp(value, UTC) is None
