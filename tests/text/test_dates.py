from datetime import date

import pytest

from cortexd.detect.detector import Detector
from cortexd.settings.schema import Patterns
from cortexd.text.dates import resolve

FRIDAY = date(2026, 1, 30)


@pytest.mark.parametrize(
    ("label", "words", "day"),
    [
        ("weekday", "Friday", "2026-02-06"),
        ("weekday", "Montagabend", "2026-02-02"),
        ("weekend", "", "2026-02-01"),
        ("this_week", "", "2026-01-30"),
        ("next_week", "", "2026-02-06"),
        ("this_month", "", "2026-01-31"),
        ("days", "a couple of", "2026-02-01"),
        ("weeks", "zwei", "2026-02-13"),
        ("date", "13. März", "2026-03-13"),
        ("date", "March 13th", "2026-03-13"),
        ("date", "3.1.", "2027-01-03"),
        ("date", "3.4.27", "2027-04-03"),
        ("date", "2026-05-04", "2026-05-04"),
        ("date", "29", "2026-03-29"),
        ("date", "31.2.", None),
        ("later", "", None),
    ],
)
def test_which_day_is_meant(label, words, day):
    found = resolve(label, words, FRIDAY, Detector(Patterns()).lexicon)
    assert (found and found.isoformat()) == day
