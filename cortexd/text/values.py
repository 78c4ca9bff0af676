"""The numbers, addresses, hosts and paths that a statement gives."""

import re
import unicodedata

VALUE = re.compile(r"[\w~.-]*/[\w./-]*[\w/]|\b[a-z][\w-]+(?:\.[a-z][\w-]*)*\.[a-z]{2,}\b|\d+(?:[.:,]\d+)*")
_SIGN = re.compile(r"(?<=\w)[#%]|(?<!\w)-(?=\d)|(?<=[A-Z])-(?=\d\d?\b)|[$+<€£¥≠≤≥]|(?<![-=])>")
_NO_LETTER = re.compile(r"[^\w\x00-\x7f]")


def signs_differ(one: str, other: str) -> bool:
    """In a mark that says something, such as a minus or a currency. A tick counts only against another picture."""
    old, new = ({c for c in _NO_LETTER.findall(text) if unicodedata.category(c) == "So"} for text in (one, other))
    return _SIGN.findall(one) != _SIGN.findall(other) or bool(old - new and new - old)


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
