"""The workspace's runbooks and skills. Only a pointer to one is ever shown, and only while its subject is active."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cortexd.formats.notes import FRONT_MATTER, plain_lines
from cortexd.text.clean import clean_text
from cortexd.text.lexicon import Lexicon
from cortexd.text.phrases import shorten
from cortexd.text.prose import FENCE

_PLACES = {"runbook": "memory/runbooks/*.md", "skill": "skills/*/SKILL.md"}
_MOST, _READ_BYTES = 500, 32 * 1024
_TITLE = re.compile(r"^#{1,2}[ \t]+(.+)", re.M)
_DESCRIPTION = re.compile(r"^description:[ \t]*[>|]?[-+]?(.*(?:\n[ \t]+.*)*)", re.M)
_PROSE = re.compile(r"^[^\W\d].{15,}", re.M)


class Guide(NamedTuple):
    path: str
    kind: str
    told: str
    """Its title, and what it says that it is for."""
    names: tuple[frozenset[str], ...]
    """The terms of its file's name, and of its title."""
    purpose: frozenset[str]
    body: frozenset[str]

    def is_about(self, terms: Iterable[str]) -> bool:
        """Most of a name is enough. Less than that needs other words of its purpose beside it."""
        said = frozenset(terms)
        named, meant = said.intersection(frozenset().union(*self.names)), said & self.purpose
        is_named = any(len(said & name) >= min(len(name) // 2 + 1, 2) for name in self.names if name)
        return is_named or len(named | meant) >= (2 if named else 3)


def guide_paths(workspace: Path) -> list[tuple[str, Path]]:
    return [(kind, path) for kind, glob in _PLACES.items() for path in sorted(workspace.glob(glob))[:_MOST]]


def read_guides(workspace: Path, lexicon: Lexicon) -> list[Guide]:
    found = []
    for kind, path in guide_paths(workspace):
        with suppress(OSError):
            if path.is_file() and (name := str(path.relative_to(workspace))).isprintable():
                status = path.stat()
                found.append(_read(path, name, kind, (status.st_size, status.st_mtime_ns), lexicon))
    return found


@lru_cache(maxsize=4 * _MOST)
def _read(path: Path, name: str, kind: str, stamp: object, lexicon: Lexicon) -> Guide:
    """`stamp` is for the cache alone."""
    with path.open("rb") as file:
        text = clean_text(plain_lines(file.read(_READ_BYTES))) + "\n"
    head = match[0] if (match := FRONT_MATTER.match(text)) else ""
    prose, stem = FENCE.sub("", text[len(head) :]), path.parent.name if kind == "skill" else path.stem
    title = match[1].strip("# ") if (match := _TITLE.search(prose)) else stem
    stated, opening = _DESCRIPTION.search(head), _PROSE.search(prose)
    purpose = " ".join((stated[1] if stated else opening[0] if opening else "").split()).strip("'\"")

    def terms(words: str) -> frozenset[str]:
        return frozenset(lexicon.terms(words)) - lexicon.guide_words

    told = shorten(f"{title}: {purpose}" if purpose else title, 160)
    return Guide(name, kind, told, (terms(stem), terms(title)), terms(purpose[:400]) - lexicon.common, terms(text))
