"""What a statement's numbers measure. That the standup is now in room 4 does not change that it is at 9:15."""

import re
from collections.abc import Iterator

from cortexd.text.lexicon import Lexicon
from cortexd.text.values import VALUE, sort_of

_MONEY, _CLOCK, _DATE, _SHARE = range(4)
"""The first of a pack's `units`."""
_BEFORE = re.compile(r"(?:([$€£¥]) ?|([^\W\d_]+)[ -]?)\Z")
_AFTER = re.compile(r"(\.)?[ -]?(?:([$€£¥%])|([^\W\d_][\w']*))?")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")

Measure = set[int | str]
"""The number of a group of units; or else the terms beside the value. Empty if it stands bare."""


def gives_another_value(lexicon: Lexicon, old: str, new: str, subject: tuple[str, ...]) -> bool:
    """Whether `new` has a value that could stand in the place of one of `old`."""
    before, after = (dict(_measured(lexicon, text, subject)) for text in (old, new))
    said_before, said_after = set(lexicon.terms(old)), set(lexicon.terms(new))

    def is_for(value: str, own: Measure, other: str, its: Measure) -> bool:
        if isinstance(sort_of(value), str) or isinstance(sort_of(other), str):
            return sort_of(value) == sort_of(other)
        if own and its:
            return not (own.isdisjoint(its | said_after) and its.isdisjoint(said_before))
        # People leave out a currency and an "o'clock", and a change often names no more than the number.
        return sort_of(value) == sort_of(other) and its <= {_MONEY, _CLOCK, *said_before}

    return any(is_for(*one, *other) for one in before.items() for other in after.items() if other[0] not in before)


def _measured(lexicon: Lexicon, text: str, subject: tuple[str, ...]) -> Iterator[tuple[str, Measure]]:
    for value in VALUE.finditer(text):
        lead, rest = _BEFORE.search(text[: value.start()][-40:]), _AFTER.match(text, value.end())
        dot, sign, following = rest.groups("") if rest else ("", "", "")
        last, following = lexicon.fold(lead[2] or "") if lead else "", lexicon.fold(following)
        if sign or (lead and lead[1]):
            yield value[0], {_SHARE if sign == "%" else _MONEY}
        elif _TIME_OF_DAY.fullmatch(value[0]):
            yield value[0], {_CLOCK}
        elif last in lexicon.months or following in lexicon.months or (dot and last in lexicon.ordinal_leads):
            yield value[0], {_DATE}
        elif following in lexicon.units and not dot:
            yield value[0], {lexicon.units[following]}
        else:
            yield (
                value[0],
                {term for term in lexicon.terms(last if dot else f"{last} {following}") if term not in subject},
            )
