"""BRIEFING.md: who the agent and the person are, and what is going on, in under 2,000 characters."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cortexd.formats.envelopes import cut_own_blocks
from cortexd.formats.notes import FRONT_MATTER, plain_lines
from cortexd.model.items import Item, Status
from cortexd.text.clean import clean_text
from cortexd.text.phrases import shorten
from cortexd.text.prose import FENCE
from cortexd.views.briefing import Entry, fit
from cortexd.views.escape import list_entry
from cortexd.views.state import State

NAME, TITLE, MOST_CHARS = "BRIEFING.md", "Briefing", 1999
_PROFILES = {"Who you are": "SOUL.md", "Who the person is": "USER.md"}
_EACH, _LINE_CHARS, _READ_BYTES = 8, 130, 256 * 1024
_OPEN_BOX = re.compile(r"^\s*(?:[-*+]|\d+[.)]) +\[ ?\] +(\S.*)", re.M)
_BETWEEN_ENTRIES = re.compile(r"\n\n|^ *(?:[-*+>]|\d+\.) |^#.*|^[-=*_|: ]{3,}$|^(?=\||\*\*)|<!--[^>]*>", re.M)
_DIRECTIVE = re.compile(r"<!-- observed: [^>|]*\| status: (\w+)[^>]*>\s*(\S.*)")
_FIELD = re.compile(r"^- \*\*[^*\n]+\*\*.*", re.M)
_LEFT_BLANK = re.compile(r".* \.\.\.|.*:\W*(?:_?\(.*\)_?)?|_.*_")
"""A field of the host's template that nobody has filled in, or its advice in italics."""


def sources(workspace: Path) -> list[Path]:
    return [*(workspace / name for name in _PROFILES.values()), *_todo_files(workspace)]


def render_compact(state: State, workspace: Path) -> str:
    """The sections take turns, so that a long one does not crowd out another."""
    rules = [rule for rule in reversed(state.rules) if rule.status is Status.OPEN and not rule.has_ended(state.as_of)]
    sections = {
        **{heading: list(_profile(workspace / name)) for heading, name in _PROFILES.items()},
        "Active projects": [
            _told(thread.item) + "".join(f"; waiting for {wait.text}" for wait in thread.waits[:1])
            for thread in state.open_threads
            if not thread.item.audience
        ],
        "Recent decisions": [_told(item) for item in state.recent_decisions.items if not item.audience],
        "Preferences": [_told(rule) for rule in rules if not rule.audience],
        "To do": [box for path in _todo_files(workspace) for box in _open_boxes(path)],
    }
    entries = [
        Entry(heading, list_entry(shorten(text, _LINE_CHARS)), -number)
        for heading, texts in sections.items()
        for number, text in enumerate(list(dict.fromkeys(texts))[:_EACH])
    ]
    return fit(entries, MOST_CHARS, TITLE, "" if entries else "Nothing is known yet.")


def _told(item: Item) -> str:
    return f"[{item.id}] {item.text}"


def _profile(path: Path) -> Iterator[str]:
    text = FENCE.sub("", FRONT_MATTER.sub("", clean_text(cut_own_blocks(plain_lines(_read(path)))) + "\n"))
    # OpenClaw's USER.md dates each directive, and keeps replaced ones. The rest of such a file explains that.
    if directives := _DIRECTIVE.findall(text):
        text = "\n".join([*_FIELD.findall(text), *(entry for status, entry in directives if status == "active")])
    for paragraph in _BETWEEN_ENTRIES.split(text):
        told = " ".join(paragraph.replace("**", "").split())
        if told and not _LEFT_BLANK.fullmatch(told) and "](" not in told:
            yield told


def _todo_files(workspace: Path) -> list[Path]:
    return [
        path for folder in (workspace, workspace / "memory") for path in sorted(folder.glob("[tT][oO][dD][oO][sS]*.md"))
    ]


def _open_boxes(path: Path) -> list[str]:
    return _OPEN_BOX.findall(FENCE.sub("", clean_text(plain_lines(_read(path)))))


def _read(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_READ_BYTES)
    return b""
