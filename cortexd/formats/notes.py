"""The lines of a Markdown note: MEMORY.md, or a daily log."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cortexd.formats.envelopes import cut_own_blocks
from cortexd.text.clean import clean_text
from cortexd.text.decode import decode
from cortexd.text.digest import short_digest
from cortexd.text.prose import FENCE
from cortexd.text.spans import cut_spans

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ENTRY = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_NO_NOTE = re.compile(r"\s*(?:[>|<]|[-=*_]{3}|(?:[-*+]\s+)?(?:\[[ xX]\]|~~))")
"""Quotations, tables, markup, rules, tasks, and what is struck out."""
_COMMENT = re.compile("<!--"), re.compile("-->")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)
_CLOCK = re.compile(r"\[?\d\d?:\d\d\]?[ :–—-]+")
_LINE_CHARS = 1000


class Line(NamedTuple):
    key: str
    """The same wherever the line stands, and however it is wrapped or marked up."""
    text: str
    heading: str


def read_note(data: bytes) -> Iterator[Line]:
    text = "\n".join(decode(data).splitlines())
    text = cut_spans(FENCE.sub("", _FRONT_MATTER.sub("", cut_own_blocks(text))), *_COMMENT)
    for heading, entry in _entries(clean_text(text).splitlines()):
        entry = " ".join(entry.replace("**", "").split())[:_LINE_CHARS]
        entry = entry[clock.end() :] if (clock := _CLOCK.match(entry)) else entry
        if words := re.findall(r"\w+", entry.casefold()):
            yield Line(short_digest(*words), entry, heading)


def _entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    """List entries and lines of prose, with wrapped ones joined, each under its headings from the nearest up."""
    headings: dict[int, str] = {}
    entry = ""
    for line in [*lines, ""]:
        heading, mark = _HEADING.match(line), _ENTRY.match(line)
        is_text = bool(line.strip()) and not heading and not _NO_NOTE.match(line)
        if is_text and entry and not mark and (line[0].isspace() or (line[0].islower() and entry[-1] not in ".!?")):
            entry = f"{entry} {line.strip()}"[:_LINE_CHARS]
            continue
        if entry:
            yield "\n".join(headings[level] for level in sorted(headings, reverse=True)), entry
        if heading:
            level = len(heading[1])
            headings = {above: title for above, title in headings.items() if above < level} | {level: heading[2][:200]}
        entry = line[mark.end() if mark else 0 :].strip() if is_text else ""
