"""What a statement's numbers measure. That the standup is now in room 4 does not change that it is at 9:15."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from cortexd.text.lexicon import Lexicon
from cortexd.text.values import VALUE, sort_of

_MONEY, _CLOCK, _DATE, _SHARE = range(4)
"""The first of a pack's `units`."""
_CLOSE = 3
"""The factor within which two numbers are mostly of one thing, where the words do not tell."""
_BEFORE = re.compile(r"(?:([$€£¥]) ?|([^\W\d_]+)[ -]?)\Z")
_AFTER = re.compile(r"(\.)?[ -]?(?:([$€£¥%])|([^\W\d_][\w']*))?")
_TIME_OF_DAY, _ISO_DAY = re.compile(r"\d\d?:\d\d"), re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE_PART = re.compile(r"\d{1,3}(?:[.,]\d{3})+(?!\d)|\d*")


class _Value(NamedTuple):
    text: str
    unit: Set[int] = frozenset()
    """The numbers of its unit's groups: pounds are in two. One that has none may have the next two."""
    label: Set[str] = frozenset()
    """The term before it, as in "room 4"."""
    counted: Set[str] = frozenset()
    """The term after it, which may just as well be no noun."""

    @property
    def size(self) -> int:
        whole = _WHOLE_PART.match(self.text[:20])
        return max(int("0" + re.sub("[.,]", "", whole[0] if whole else "")), 1)


def gives_another_value(lexicon: Lexicon, old: str, new: str, subject: tuple[str, ...]) -> bool:
    """Whether `new` has a value that could stand in the place of one of `old`."""
    before, after = (list(_values(lexicon, text, subject)) for text in (old, new))
    fresh = [value for value in after if all(value.text != one.text for one in before)]
    said_before, said_after = set(lexicon.terms(old)), set(lexicon.terms(new))
    return any(_could_replace(one, other, said_before, said_after) for one in before for other in fresh)


def _could_replace(old: _Value, new: _Value, said_before: set[str], said_after: set[str]) -> bool:
    least, most = sorted((old.size, new.size))
    is_close, is_of_its_sort = most <= _CLOSE * least, sort_of(old.text) == sort_of(new.text)
    if old.unit and new.unit:
        return not old.unit.isdisjoint(new.unit) and (is_of_its_sort or is_close)
    if not is_of_its_sort or isinstance(sort_of(old.text), str):
        return is_of_its_sort
    old_words, new_words = old.label | old.counted, new.label | new.counted
    if new.unit:
        return not old_words or not old_words.isdisjoint(said_after)
    if new_words <= said_before or not old_words.isdisjoint(new_words):
        return True
    if old_words:
        # "48 Elm Road" is put as "12 Baker Street" is, and "3 nodes" is not put as "port 443" is.
        return (bool(old.label), bool(old.counted)) == (bool(new.label), bool(new.counted))
    return not new.label and (not old.unit or is_close)


def _values(lexicon: Lexicon, text: str, subject: tuple[str, ...]) -> Iterator[_Value]:
    days = [range(*day.span()) for day in _ISO_DAY.finditer(text)]
    for value in VALUE.finditer(text):
        lead, rest = _BEFORE.search(text[: value.start()][-40:]), _AFTER.match(text, value.end())
        dot, sign, following = rest.groups("") if rest else ("", "", "")
        last, following = lexicon.fold(lead[2] or "") if lead else "", lexicon.fold(following)
        is_dated = last in lexicon.months or following in lexicon.months or any(value.start() in day for day in days)
        if sign or (lead and lead[1]):
            yield _Value(value[0], {_SHARE if sign == "%" else _MONEY})
        elif _TIME_OF_DAY.fullmatch(value[0]):
            yield _Value(value[0], {_CLOCK})
        elif is_dated or (dot and last in lexicon.ordinal_leads):
            yield _Value(value[0], {_DATE})
        elif following in lexicon.units and not dot:
            yield _Value(value[0], lexicon.units[following])
        else:
            label, counted = (set(lexicon.terms(word)).difference(subject) for word in (last, "" if dot else following))
            yield _Value(value[0], label=label, counted=counted)
