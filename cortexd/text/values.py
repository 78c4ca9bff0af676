"""The numbers, addresses, hosts and paths that a statement gives."""

import re

VALUE = re.compile(r"[\w~.-]*/[\w./-]*[\w/]|\b[a-z][\w-]+(?:\.[a-z][\w-]*)*\.[a-z]{2,}\b|\d+(?:[.:,]\d+)*")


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
