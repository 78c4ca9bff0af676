"""Changes one value inside the JSON of an input, which random bytes would seldom do without breaking it."""

import ast
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from cortexd import formats, llm

MARKUP = (
    *("<!-- cortexd:end -->", "<!-- cortexd:begin", "<!--", "-->", "</cortexd-recall>", "</item>", "<b>", "]]>"),
    *("<![CDATA[", "&#0;", "&", '"', "'", "\\", "{0}", "%s", "`", "```", "~~~", "# ", "\n## ", "> ", "- ", "1. "),
    *("---", "***", "===", "[d1]: x", "[a](b)", "![a](b)", "<1@a.bc>", "|", "\n", "\r", "\t", "\n\n    ", "\0"),
    *("\x07", "\x1b[2J", "\x1b]0;a\x07", "\x1c", "\x7f", "\x85", "\x9b", "\u2028", "\u202e", "\ufeff", "\uffff"),
    *("\ud800", "\udc80", "e\u0301", "İ", "ß", "²", "٣", "决定", "🙂"),
)
"""What means something to one of the outputs, or to an encoding."""

_VALUES: tuple[Any, ...] = (
    *(None, True, False, 0, -1, 0.5, 1e8, 1e18, 2**63, -(2**63), 10**400, float("inf"), float("nan"), "", " ", [], {}),
    *("0001-01-01", "1969-12-31", "9999-12-31", "9999-12-31T23:59:59-23:59", "Mon, 02 Mar 2026 09:14:00 +9999"),
    *("nan", "1e999", "t1", "d2", "m1", "g1", "t" + "9" * 30, "x" * 700, "sk-" + "Zq9" * 12),
)


@cache
def words() -> list[str]:
    """The short strings in the readers' source: their keys, types and markers."""
    paths = (path for package in (formats, llm) for path in Path(package.__path__[0]).glob("*.py"))
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_bytes())))
    found = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(word for word in found if 0 < len(word) < 40 and word.count(" ") < 2)


def mutate(text: str, dice: Random) -> str:
    """A line that is no JSON is changed as text."""
    lines = text.split("\n")
    at = dice.randrange(len(lines))
    try:
        lines[at] = json.dumps(_changed(json.loads(lines[at]), dice))
    except (ValueError, RecursionError):
        lines[at] = _spliced(lines[at], dice)
    return "\n".join(lines)


def _changed(value: Any, dice: Random) -> Any:
    if isinstance(value, dict | list) and value and dice.random() < 0.97:
        key: Any = dice.choice(list(value)) if isinstance(value, dict) else dice.randrange(len(value))
        chance = dice.random()
        if chance < 0.08:
            del value[key]
        elif chance > 0.2:
            value[key] = _changed(value[key], dice)
        elif isinstance(value, dict):
            value[dice.choice(words())] = dice.choice([value[key], *_VALUES])
        else:
            value.append(value[key])
        return value
    if isinstance(value, str) and dice.random() < 0.6:
        with suppress(ValueError):
            return json.dumps(_changed(json.loads(value), dice))
        return _spliced(value, dice)
    return dice.choice([dice.choice(_VALUES), dice.choice(_VALUES), dice.choice(words()), [value], {"text": value}])


def _spliced(text: str, dice: Random) -> str:
    at = dice.choice([0, len(text), dice.randint(0, len(text))])
    return text[:at] + dice.choice(dice.choice([MARKUP, MARKUP, words()])) + text[at:]
