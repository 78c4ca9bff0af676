"""The lines of a Markdown note: MEMORY.md, or a daily log."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cortexd.formats.envelopes import cut_own_blocks
from cortexd.text.clean import storable
from cortexd.text.decode import decode
from cortexd.text.digest import short_digest
from cortexd.text.redact import by_the_patterns, in_tables
from cortexd.text.spans import cut_spans
from cortexd.text.values import signs_differ

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ENTRY = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_NO_NOTE = re.compile(r"\s*(?:[><]|\|[-:| ]*$|[-=_]{3}|\*{3}(?!\w)|(?:[-*+]\s+)?\[[ xX]\])")
"""Quotations, markup, rules and tasks."""
_STRUCK = re.compile(r"~~(?=\S).*?~~|^~~.*")
_A_WORD_REPLACED = re.compile(r"~~[^\s~]++(?: [^\s~]++)?~~ (?:\w\S*+ ){2}\S")
_CODE = re.compile(
    r"""^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+$.*?(?:^[ \t]*+\1[`~]*+[ \t]*+$|\Z)
    | ```[^`\n]++``` | ```\w*+\n(?:[^`]++|``?+(?!`))*+```""",
    re.M | re.S | re.X,
)
"""Unlike in a message, three backticks in the middle of a line do not hide all that follows."""
_UNDERLINED = re.compile(r"^([^\W\d]{1,30}+(?: [^\W\d]{1,30}+)?)\n(?:(={3,})|-{3,})$", re.M)
"""More than two words are rather a note with a rule below it."""
_COMMENT = re.compile("<!--"), re.compile("-->")
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)
_CLOCK = re.compile(r"\[?\d\d?:\d\d\]?[ :–—-]+")
OF_AN_ITEM = re.compile(r"\[[tdwcrfgm]\d+\] ")
"""How cortexd starts an entry. It stays cortexd's when it is copied, or when the marks around it are lost."""
COPIED = "+"
"""Ends the key of a daily note's line in its copy in MEMORY.md."""
_LINE_CHARS, _HEADING_CHARS = 1000, 200
_SHORT_WORDS = 2


class Line(NamedTuple):
    key: str
    """The same wherever the line stands, and however it is wrapped or marked up."""
    text: str
    heading: str
    former: str = ""
    """Where a table's cell was redacted: the key that earlier releases, which kept the cell, gave the line."""


def is_respelt(first: str, text: str) -> bool:
    """Sets lines of one key apart, such as "Node >= 20" and "Node < 20".

    A word is lost by being struck out. Words that are gained are the names of a table's columns, and change nothing.
    """
    return first != text and (not set(_words(first)) <= set(_words(text)) or signs_differ(first, text))


def topic_of(heading: str) -> str:
    """The same for headings that differ only in a date. A digest, since their words may have been forgotten."""
    return short_digest(*filter(str.isalpha, _words(heading)))


def read_note(data: bytes, *, with_copies: bool = False) -> Iterator[Line]:
    """`with_copies` keeps the entries of cortexd's that stand outside its blocks."""
    text = plain_lines(data)
    text = cut_spans(_CODE.sub("", FRONT_MATTER.sub("", cut_own_blocks(text))), *_COMMENT)
    text = _UNDERLINED.sub(lambda title: f"{'#' if title[2] else '##'} {title[1]}", text)
    text = by_the_patterns(storable(text)).strip()
    lines = list(_lines(cleaned := in_tables(text), with_copies))
    formerly = lines if cleaned == text else list(_lines(text, with_copies))
    for line, old in zip(lines, formerly if len(formerly) == len(lines) else lines, strict=True):
        yield line if old.key == line.key else line._replace(former=old.key)


def _lines(text: str, with_copies: bool) -> Iterator[Line]:
    for heading, entry, labelled in _entries(text.splitlines()):
        entry = _tidy(entry)
        if (words := _words(entry)) and (with_copies or not OF_AN_ITEM.match(entry)):
            yield Line(short_digest(*words), " ".join(_STRUCK.sub("", _tidy(labelled) or entry).split()), heading)


def plain_lines(data: bytes) -> str:
    """A Markdown file's text, whatever its encoding, line ends and kinds of space."""
    return "".join(f"{line.rstrip()}\n" for line in decode(data).replace("\xa0", " ").splitlines())


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _is_struck_out(line: str) -> bool:
    """In "~~Anna~~ Tom owns it" a word has been replaced. What is left of "~~Ask Tom about it~~ done" is no note."""
    said = line[mark.end() :] if (mark := _ENTRY.match(line)) else line.lstrip(" \t|")
    return said.startswith("~~") and not _A_WORD_REPLACED.match(said)


def _tidy(entry: str) -> str:
    entry = " ".join(entry.replace("***", "").replace("**", "").split())[:_LINE_CHARS]
    return entry[clock.end() :] if (clock := _CLOCK.match(entry)) else entry


def _labelled(cells: list[str], columns: list[str]) -> str:
    """With two columns, the first cell names the second."""
    if len(columns) < 3 or len(cells) != len(columns):
        return ""
    filled = ((column, cell) for column, cell in zip(columns[1:], cells[1:], strict=True) if cell)
    named = (f"{column}: {cell}" if column else cell for column, cell in filled)
    return ", ".join(filter(None, (cells[0], *named)))


def _entries(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    """List entries and lines of prose, with wrapped ones joined, each after what stands above it, nearest first.

    A table's row also comes with the names of its columns.
    """
    columns, labelled = list[str](), ""
    headings: dict[int, str] = {}
    entry, indent, parents = "", 0, dict[int, str]()
    for line, following in zip([*lines, ""], [*lines[1:], "", ""], strict=False):
        heading, mark, is_row = _HEADING.match(line), _ENTRY.match(line), line.lstrip().startswith("|")
        is_text = bool(line.strip()) and not heading and not _NO_NOTE.match(line) and not _is_struck_out(line)
        goes_on = is_text and not mark and not is_row and entry
        if goes_on and (line[0].isspace() or (line[0].islower() and entry[-1] not in ".!?")):
            entry = f"{entry} {line.strip()}"[:_LINE_CHARS]
            continue
        if entry:
            above = [headings[level] for level in sorted(headings, reverse=True)]
            parents = {depth: text for depth, text in parents.items() if depth < indent}
            # "shellfish" says nothing without the "Allergies:" or the heading that it stands under.
            is_short, lead = entry.count(" ") < _SHORT_WORDS, [*parents.values()][-1:]
            lead = lead if lead and (is_short or lead[0].endswith(":")) else above[:1] * is_short
            outer = (text for depth, text in reversed(parents.items()) if depth >= 0)
            over = [text[:_HEADING_CHARS] for text in outer if text.count(" ") <= _SHORT_WORDS]
            yield "\n".join([*over, *above]), ": ".join([*(text.rstrip(":") for text in lead), entry]), labelled
            parents[indent] = entry.rstrip("*")
        if heading:
            level, parents = len(heading[1]), {}
            headings = {up: title for up, title in headings.items() if up < level} | {
                level: heading[2][:_HEADING_CHARS]
            }
        entry = line[mark.end() if mark else 0 :].strip() if is_text else ""
        indent = len(line) - len(line.lstrip()) if mark else -1
        cells = [cell.strip() for cell in entry.removeprefix("|").removesuffix("|").split("|")] if is_row else []
        labelled = _labelled(cells, columns)
        if is_row and following.lstrip(" |:").startswith("--"):
            entry, columns = "", cells
        elif is_row:
            entry = ", ".join(filter(None, cells))
