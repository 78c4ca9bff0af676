"""Removes secrets. What counts as one is data, in patterns/secrets.toml."""

import tomllib
from functools import cache
from typing import Any

import regex

from cortexd.disk import shipped

REDACTED = "[redacted]"


@cache
def secret_patterns() -> dict[str, tuple[list[str], regex.Pattern[str]]]:
    table = tomllib.loads((shipped("patterns") / "secrets.toml").read_text(encoding="utf-8"))

    def compiled(source: str) -> regex.Pattern[str]:
        for name, fragment in table["fragments"].items():
            source = source.replace(f"{{{name}}}", f"(?:{fragment})")
        return regex.compile(source, regex.VERBOSE)

    return {entry["id"]: (entry["needs"], compiled(entry["regex"])) for entry in table["secret"]}


def redact(text: str) -> str:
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
