"""The numbers, addresses, hosts and paths that a statement gives."""

import re
import unicodedata

VALUE = re.compile(r"[\w~.-]*/[\w./-]*[\w/]|\b[a-z][\w-]+(?:\.[a-z][\w-]*)*\.[a-z]{2,}\b|\d+(?:[.:,]\d+)*")
_SIGN = re.compile(r"(?<=\w)[#%]|(?<!\w)-(?=\d)|(?<=[A-Z])-(?=\d\d?\b)|[$+<=>]|[^\w\x00-\x7f]")


def signs_in(text: str) -> list[str]:
    """The marks that say something, such as a minus, a currency or a tick. Punctuation and markup do not."""
    return [mark for mark in _SIGN.findall(text) if mark.isascii() or unicodedata.category(mark)[0] == "S"]


def values_in(text: str) -> set[str]:
    return set(VALUE.findall(text))


def sort_of(value: str) -> object:
    """A port, an address, a host and a path are different sorts of value."""
    if "/" in value:
        return "path"
    if not value[0].isdigit():
        return "name"
    return "address" if value.count(".") > 2 else len(value) > 3 and value.isdigit()


def has_another(values: set[str], others: set[str]) -> bool:
    """Whether `others` lack one of `values`, and have a new one of its sort."""
    return not set(map(sort_of, values - others)).isdisjoint(map(sort_of, others - values))
