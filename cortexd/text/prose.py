"""Finds the sentences that a speaker wrote in their own voice.

Code blocks, block quotes, tables and pasted logs are not prose. Inline code and quotations stay in
their sentence, so that it reads whole, but are masked, so that no pattern fires inside them.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import groupby

HEAD_CHARS = 6000
TAIL_CHARS = 2000
SENTENCE_CHARS = 500
_PASTE_GAP = 4

FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+$.*?(?:^[ \t]*+\1[`~]*+[ \t]*+$|\Z)|```.*?(?:```|\Z)", re.M | re.S)
_LONG_QUOTE = re.compile(r'^"""(?:.*?)(?:"""|\Z)|(?<!\S)["“„](?=\w)[^"“”„]{1,2000}["”“](?!\w)', re.M | re.S)
_LIST_MARK = re.compile(
    r"\s*(?:[-*•+]\s+(?:\[[ xX]\]\s+)?)?(?:\*\*)?(?:\(?(\d\d?|[A-Da-d])(?:[.)](?:\*\*)?\s+|(?<=\d)[.)](?=[^\W\d])))?"
)
_HEADING = re.compile(r"#{1,6}\s+")
_EMPHASIS = re.compile(r"\*(?:\*|(?<![\w*]\*)(?=\w)|(?<=[\w.!?]\*)(?![\w*]))")
_LINK = re.compile(r"!?\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_MASKED = re.compile(
    r"""`[^`]{1,300}`(?!\w) | "[^"]{1,400}" | [“„][^“”„"]{1,400}[”“"] | [«»][^«»]{1,400}[«»]
    | (?<!\w)['‘‚](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w)){1,300}?['’‘](?!\w) | https?://\S*[\w/]""",
    re.X,
)
_LIST_ENTRY = re.compile(r"\s*(?:[-*•]|\d\d?[.)])\s")
_PROMPT = re.compile(r"\s*(?:\$ |[\w.-]{1,40}@[\w.-]{1,40}[: ].{0,80}[$#%] |PS [A-Z]:|[❯➜])")
_MACHINE_LINE = re.compile(
    r"""(?:\t|[ ]{4})\s*(?![-*•+]\s|\d\d?[.)]\s)\S
    | \s*(?: [⏺⎿│┌└├╭╰] | --?[a-z][\w-]*[, ] | Usage: | \.{2,}\S*[ ]{3}
        | \[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2}[ ]+\d\d?[ ])\d\d:\d\d | \[?\d\d:\d\d:\d\d
        | \[?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|FAIL(?:ED)?|PASS(?:ED)?)(?:[\]:]|[ ]+[\w./-]+[:(\[])
        | Traceback[ ]\( | File[ ]" | at[ ][\w.$<>]+[ ]?\( | E[ ]{3} | npm[ ](?:ERR|WARN|error)
        | [\w.]{0,80}(?:Error|Exception)(?:[ ]\[?\w+\]?)?: | (?:error|fatal|panic|warning)(?:\[\w+\]|[ ]TS\d+)?:
        | [\w./\\-]{1,200}\.\w{1,4}[:(]\d+[:,] | /[\w./-]{1,200}:[ ]
        | diff[ ]--git | @@[ ] | [-+=_]{3} | [{}] | \[[{"] | "[\w-]{1,60}":[ ] | </?[a-z][\w-]*[ >] | //[ ] )""",
    re.X,
)
_ERROR_LINE = re.compile(
    r"\b(?:[\w.]{0,60}(?:Error|Exception)|error|ERROR|fatal|FATAL|panic|FAILED)\b[\]: ][^\n]{8,200}"
)
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,6}))? \+\d+(?:,(\d{1,6}))? @@")
_BULLET = re.compile(r"- \w")
_NUMBERED = re.compile(r"\d[.)]")
_NEXT_ANSWER = re.compile(r"[,;]? ++(?=[2-9][.)](?: |[^\W\d]))")
# `re` skips ahead only if a pattern starts with one set, or each alternative with a plain character.
_QUOTE_MARK = re.compile("`|\"|“|„|«|»|‘|‚|://|'(?<![a-z]')")
_STOP = re.compile(r"[.!?…。！？](?:(?<=[.!?…])[.!?…]*[)\]]*\s+|(?<=[。！？])[。！？]*\s*)")


@dataclass(slots=True)
class Span:
    """A sentence as it stands in the message."""

    text: str
    masked: str
    """As long as `text`, with code, quotations and links replaced by underscores."""
    line: int
    label: str = ""
    """The number or letter of the list entry that it is part of; "-" under a bullet."""
    heading: bool = False


@dataclass(slots=True)
class Prose:
    spans: list[Span]
    rows: list[str]
    """Of tables, without their heads."""
    error: str = ""
    """The first line among code and logs that reports an error."""


def read_prose(text: str, abbreviations: Container[str], ordinal_leads: Container[str]) -> Prose:
    prose = Prose([], [])

    def set_aside(pasted: str) -> str:
        if not prose.error and (error := _ERROR_LINE.search(pasted[:HEAD_CHARS])):
            prose.error = " ".join(error[0].split())
        return "\n" if "\n" in pasted else " "

    if "```" in text or "~~~" in text:
        text = FENCE.sub(lambda block: set_aside(block[0]), text)
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"
    if "\n" in text:
        text = _LONG_QUOTE.sub(lambda m: '"…"' if "\n" in m[0] else m[0], text)
    if _NUMBERED.match(text):
        text = _NEXT_ANSWER.sub("\n", text)
    lines, in_table = text.splitlines(), False
    pasted = _pasted_lines(lines)
    for number, line in enumerate(lines):
        stripped = line.strip()
        if stripped.startswith("|") and in_table:
            prose.rows.append(", ".join(filter(None, (cell.strip(" *") for cell in stripped.split("|")))))
        in_table = stripped.startswith("|") and (in_table or "---" in stripped)
        if number in pasted:
            set_aside(stripped)
        elif stripped and stripped[0] not in ">|" and not stripped.startswith("---"):
            prose.spans += _read_line(stripped, number, abbreviations, ordinal_leads)
    return prose


def pasted_spans(text: str) -> list[tuple[int, int]]:
    """Where code, quotations and logs stand. They may overlap."""
    spans = [found.span() for marks in (FENCE, _LONG_QUOTE, _MASKED) for found in marks.finditer(text)]
    lines, at = text.splitlines(keepends=True), 0
    pasted = _pasted_lines(text.splitlines())
    for is_pasted, run in groupby(
        enumerate(lines), lambda line: line[0] in pasted or line[1].lstrip()[:1] in (">", "|")
    ):
        stretch = "".join(line for _, line in run)
        spans += [(at, at + len(stretch.rstrip()))] * is_pasted
        at += len(stretch)
    return spans


def _pasted_lines(lines: list[str]) -> set[int]:
    """Lines that look a machine's, and the plain ones hemmed in by them or following a shell prompt."""
    if len(lines) > _PASTE_GAP and _PROMPT.match(lines[0]) and not lines[0].startswith("$"):
        return set(range(len(lines)))  # a terminal, copied whole
    pasted = set(_lines_of_diffs(lines))
    last, after_prompt = -_PASTE_GAP - 1, False
    for number, line in enumerate(lines):
        if not line.strip() or line.startswith("---"):
            after_prompt = False
        elif (prompt := _PROMPT.match(line)) or _MACHINE_LINE.match(line) or (after_prompt and number < len(lines) - 1):
            hemmed_in = number - last <= _PASTE_GAP and not _LIST_ENTRY.match(lines[number - 1])
            pasted.update(range(last + 1 if hemmed_in else number, number + 1))
            last, after_prompt = number, after_prompt or bool(prompt)
    return pasted


def _lines_of_diffs(lines: list[str]) -> Iterator[int]:
    """A hunk's head counts its lines. But people shorten one, and may go on with a list."""
    left = 0
    for number, line in enumerate(lines):
        if head := _HUNK.match(line):
            left = int(head[1] or 1) + int(head[2] or 1)
        elif left > 0 and line[:1] in "+- " and not _BULLET.match(line):
            left -= 1 if line.startswith(("+", "-")) else 2
            yield number
        else:
            left = 0


def _read_line(line: str, number: int, abbreviations: Container[str], leads: Container[str]) -> Iterator[Span]:
    heading = _HEADING.match(line)
    mark = _LIST_MARK.match(line, heading.end() if heading else 0)
    assert mark is not None  # every part of it is optional
    emphasised = line.startswith("**") and line.endswith(("**", "**:"))
    label = (mark[1] or ("-" if mark[0].strip("*") else "")).lower()
    line = line[mark.end() :]
    if "*" in line:
        line = _EMPHASIS.sub("", line)
    if "](" in line:
        line = _LINK.sub(r"\1", line)
    line = " ".join(line.split())
    masked = _MASKED.sub(lambda m: "_" * len(m[0]), line) if _QUOTE_MARK.search(line) else line
    start = 0
    for end in (*_sentence_ends(masked, abbreviations, leads), len(line)):
        while start < end:
            cut = end if end - start <= SENTENCE_CHARS else _breathing_point(masked, start)
            if sentence := line[start:cut].rstrip():
                yield Span(sentence, masked[start : start + len(sentence)], number, label, bool(heading) or emphasised)
            start = cut


def _sentence_ends(line: str, abbreviations: Container[str], ordinal_leads: Container[str]) -> Iterator[int]:
    for stop in _STOP.finditer(line):
        if stop[0] == ". ":
            before, word = ["", "", *line[max(stop.start() - 30, 0) : stop.start()].lower().split()][-2:]
            word = word.lstrip("(")
            if _is_abbreviated(word, abbreviations) or (word.replace(".", "").isdigit() and before in ordinal_leads):
                continue
            if len(word) == 1 and word.isdigit() and not line[stop.end() : stop.end() + 1].isupper():
                continue
        yield stop.end()


def _is_abbreviated(word: str, abbreviations: Container[str]) -> bool:
    """One that is listed with a hyphen before it also ends a compound, as in "Hauptstr."."""
    return word in abbreviations or f"-{word[-3:]}" in abbreviations or f"-{word[-2:]}" in abbreviations


def _breathing_point(line: str, start: int) -> int:
    """Where to break dictated text that has no full stops."""
    limit = start + SENTENCE_CHARS
    for gap in (", ", " "):
        if (found := line.rfind(gap, start + SENTENCE_CHARS // 2, limit)) >= 0:
            return found + len(gap)
    return limit
