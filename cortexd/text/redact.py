"""Removes secrets. What counts as one is data, in patterns/secrets.toml."""

import tomllib
from functools import cache
from typing import Any

import regex

from cortexd.disk import shipped

REDACTED = "[redacted]"
_ROW = regex.compile(r"^[^|\n]*+\|.*+$", regex.M)
_BAR = regex.compile(r"(?<!\\)\|")
_RULE = regex.compile(r"\n(?=[^|\n]*+\|)[ \t>|:]*+-[-|: \t\r]*+$", regex.M)
_SHORT_WORD = regex.compile(r"\W*+|\D{0,4}")
"""Such as "none" or "n/a"."""
_LONGEST_LABEL = 60


@cache
def secret_patterns() -> dict[str, tuple[list[str], regex.Pattern[str]]]:
    table = tomllib.loads((shipped("patterns") / "secrets.toml").read_text(encoding="utf-8"))

    def compiled(source: str) -> regex.Pattern[str]:
        for name, fragment in table["fragments"].items():
            source = source.replace(f"{{{name}}}", f"(?:{fragment})")
        return regex.compile(source, regex.VERBOSE)

    return {entry["id"]: (entry["needs"], compiled(entry["regex"])) for entry in table["secret"]}


def redact(text: str) -> str:
    return in_tables(by_the_patterns(text))


def in_tables(text: str) -> str:
    """In a Markdown table, a value's label heads its column or its row."""
    columns, end = list[str](), 0

    def cleaned(row: regex.Match[str]) -> str:
        nonlocal columns, end
        cells, is_head = _BAR.split(row[0]), _RULE.match(text, row.end())
        columns, end = cells if is_head else columns if row.start() == end + 1 else [], row.end()
        first = int(not cells[0].strip(" \t>"))
        for place in range(first, len(cells)) if not is_head and (columns or first) else ():
            value = cells[place].strip(" \t\r*")
            # Beside the name of a setting, several words describe it.
            labels = columns[place : place + 1] + [cells[first]] * (place == first + 1 and " " not in value)
            if not _SHORT_WORD.fullmatch(value) and any(_labels_a_secret(label, value) for label in labels):
                cells[place] = f" {REDACTED} "
        return "|".join(cells)

    return _ROW.sub(cleaned, text) if "|" in text else text


def _labels_a_secret(label: str, value: str) -> bool:
    said = f"{label[:_LONGEST_LABEL].partition('(')[0].strip(' *`:')}: {value}"
    return by_the_patterns(said) != said


def by_the_patterns(text: str) -> str:
    lowered = text.lower()
    for needs, pattern in secret_patterns().values():
        for literal in needs:
            if literal in lowered:
                text = pattern.sub(REDACTED, text)
                break
    return text


def redact_json(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_json(element) for element in value]
    if isinstance(value, dict):
        return {redact_json(key): redact_json(element) for key, element in value.items()}
    return value
