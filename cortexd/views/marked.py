"""cortexd's block in a text that belongs to someone else. Pure: bytes in, bytes out."""

import re
from collections.abc import Callable
from typing import NamedTuple

from cortexd.text.decode import UNDECODED, mend, sniff_encoding
from cortexd.views.lines import END

BEGIN = "<!-- cortexd:begin notebook (kept by cortexd; write above or below it) -->"
_MARK = re.compile(r"^\ufeff?[ \t]*<!-- cortexd:(begin notebook|begin|end)\b[^\r\n]*", re.M)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_MOST_WRAPPED = 12


class MarkerError(Exception):
    """There is no telling where the block starts or ends."""


class Marked(NamedTuple):
    """`inside` is None in a text without a block, all of which is `before`. Otherwise that ends with the first mark."""

    before: str
    inside: list[str] | None
    after: str
    encoding: str

    @classmethod
    def read(cls, data: bytes) -> "Marked":
        """Raises MarkerError, or UnicodeError."""
        encoding = sniff_encoding(data)
        text = data.decode(encoding, _errors(encoding))
        marks = list(_MARK.finditer(text.replace("\r", "\n")))
        # A briefing that was pasted into the file has marks too.
        is_paired = [mark[1] == "end" for mark in marks] == [False, True] * (len(marks) // 2)
        ours = [number for number, mark in enumerate(marks) if mark[1] == "begin notebook"]
        if not is_paired or ours[1:] or not all("-->" in mark[0] for mark in marks):
            raise MarkerError
        if not ours:
            return cls(text, None, "", encoding)
        start, stop = marks[ours[0]].end(), marks[ours[0] + 1].start()
        opening, *inside = _LINE.findall(text[start:stop])
        return cls(text[:start] + opening, inside, text[stop:], encoding)

    def with_block(self, lines: list[str], is_ours: Callable[[str], bool]) -> bytes:
        """A line that someone else has put between the marks moves to just below them."""
        text = self.before + self.after
        end = match[0] if (match := re.search(r"\r\n|\r|\n", text)) else "\n"
        block = "".join(self.spelt(line) + end for line in lines)
        if self.inside is None:
            gap = end * (2 - (text[-1] in "\r\n")) if text.strip("\ufeff") else ""
            text = f"{text}{gap}{BEGIN}{end}{block}{END}{end}"
        else:
            theirs = _theirs(self.inside, is_ours)
            closing = next(iter(_LINE.findall(self.after)), self.after + end * bool(theirs))
            text = f"{self.before}{block}{closing}{theirs}{self.after[len(closing) :]}"
        return text.encode(self.encoding, _errors(self.encoding))

    def spelt(self, line: str) -> str:
        """A file from an older Windows editor stays in its own encoding."""
        is_legacy = self.encoding == "utf-8" and UNDECODED.search(self.before + self.after)
        return line.encode("cp1252", "replace").decode("ascii", "surrogateescape") if is_legacy else line


def _theirs(lines: list[str], is_ours: Callable[[str], bool]) -> str:
    """An entry of ours stays ours when a formatter has wrapped it. Blank lines stay between two of theirs."""
    kept: list[str] = []
    at, follows_theirs = 0, False
    while at < len(lines):
        ends = range(min(at + _MOST_WRAPPED, len(lines)), at, -1)
        if lines[at].strip() and (end := next((end for end in ends if is_ours("".join(lines[at:end]))), 0)):
            at, follows_theirs = end, False
            continue
        follows_theirs = follows_theirs or bool(lines[at].strip())
        kept += [lines[at]] * follows_theirs
        at += 1
    while kept and not kept[-1].strip():
        kept.pop()
    return "".join(kept)


def plain(line: str) -> str:
    """What is left of a line when an editor has trimmed or wrapped it."""
    return "".join(mend(line).split())


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"
