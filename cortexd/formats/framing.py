"""Cuts a growing stream of bytes into JSON records, and knows where to resume.

One rule covers JSON lines, arrays and pretty-printed objects: between records, white space, commas
and an array's brackets mean nothing. A record that starts a line may go on in the next only if it
looks laid out that way, so a line that was cut short never holds up the next one. An unfinished record
is held back. Where the reads end makes no difference to the records.
"""

import codecs
import json
import re
from dataclasses import dataclass
from typing import Any

from cortexd.text.decode import SAME_LENGTH, UNDECODED, mend, sniff_encoding

MAX_RECORD_BYTES = 16 * 1024 * 1024
TOO_LARGE = "the record is larger than 16 MiB"
TOO_DEEP = "the record is nested more than 100 deep"
_CHUNK_BYTES = 256 * 1024

_BETWEEN = re.compile(r"(?:[\s,\]\ufeff\x00\x1a\x1e]++|\[(?=\s*+[{\]]))*+")
_LAID_OUT = re.compile(r"\{[ \t\r]*\n|\[\s*\Z|\{[^\n]*(?:,[ \t\r]*\n|[\[{][ \t\r]*\n(?![^ \t]))")
_FIRST_KEY = re.compile(r'\{ ?"\w{1,40}"')
_LAST_WORD = re.compile(r"[\w\\.+\[-]{0,12}\s*\Z")
_NUMBER_GOES_ON = re.compile(r"(?:\.|[eE][+-]?)?\Z")
_NO_PUNCTUATION = re.compile(r"[^\n ,\[]")
_INVALID = "the line is not valid JSON"
_LINE_END = r"[\n\r]"
_OVERLAP = 256  # kept while skipping, in case the way out straddles two reads
_decode = json.JSONDecoder().raw_decode


@dataclass(slots=True)
class Place:
    offset: int = 0
    line: int = 1
    encoding: str = ""
    skip_to: str = ""
    """Inside a refused record: a regex that finds its end."""
    lead: str = "\n"
    """The punctuation just before `offset`, which tells a line from an array's element."""


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    value: Any = None
    fault: str = ""


class _UnfinishedError(Exception):
    pass


class Framer:
    def __init__(self, place: Place | None = None) -> None:
        self.place = place or Place()
        self._held = b""

    @property
    def read_offset(self) -> int:
        """Where in the stream `feed` expects its next bytes from."""
        return self.place.offset + len(self._held)

    @property
    def appetite(self) -> int:
        """How much to read next. Doubling keeps the attempts at one huge record few."""
        return max(_CHUNK_BYTES, min(len(self._held), MAX_RECORD_BYTES // 4))

    def feed(self, data: bytes, *, final: bool = False) -> list[Record]:
        """Return the records that are now complete. With `final`, an unfinished one is a fault."""
        place = self.place
        self._held += data
        if not place.encoding and len(self._held) < 4 and not final:
            return []
        place.encoding = place.encoding or sniff_encoding(self._held)
        is_plain = place.encoding == "utf-8"
        decoder = codecs.getincrementaldecoder(place.encoding)("surrogateescape" if is_plain else SAME_LENGTH)
        text = place.lead + decoder.decode(self._held)
        records, used = self._cut(text, final)
        size = len(
            text[len(place.lead) : used].encode(place.encoding, "surrogateescape" if is_plain else "surrogatepass")
        )
        place.offset, self._held = place.offset + size, self._held[size:]
        place.lead = _NO_PUNCTUATION.sub("_", text[max(used - 2, 0) : used])
        return records

    def _cut(self, text: str, final: bool) -> tuple[list[Record], int]:
        place, records, at = self.place, [], len(self.place.lead)
        while at < len(text):
            start = at
            if place.skip_to:
                way_out = re.compile(place.skip_to).search(text, at)
                at = way_out.end() if way_out else max(at, len(text) - _OVERLAP)
                place.line += text.count("\n", start, at)
                if way_out is None:
                    break
                place.skip_to = ""
                continue
            gap = _BETWEEN.match(text, at)
            at = gap.end() if gap else at
            place.line += text.count("\n", start, at)
            if at == len(text):
                break
            try:
                record, end = self._record(text, at, final)
            except _UnfinishedError:
                break
            records.append(record)
            place.line += text.count("\n", at, end)
            at = end
        return records, at

    def _record(self, text: str, at: int, final: bool) -> tuple[Record, int]:
        # A line is decoded by itself where it can be: an error takes time by its distance from the start.
        line_end = text.find("\n", at) + 1 if text[at - 1] == "\n" else 0
        if line_end - at > MAX_RECORD_BYTES:
            return self._refuse(text, at, TOO_LARGE)
        alone = line_end and not (
            text[max(line_end - 80, at) : line_end].rstrip()[-1:] in ",[{" and _LAID_OUT.match(text, at)
        )
        try:
            value, end = _decode(text[at:line_end]) if alone else _decode(text, at)
            end += at if alone else 0
        except json.JSONDecodeError as error:
            return self._refuse(text, at, _INVALID if alone else self._fault(text, at, error, final))
        except RecursionError:
            return self._refuse(text, at, TOO_DEEP)
        except ValueError:
            return self._refuse(text, at, "the record holds a number too long to read")
        if text[at] != "{" and text[end : end + 1] not in (",", "]"):
            if not final and _NUMBER_GOES_ON.match(text, end):
                raise _UnfinishedError
            return self._refuse(text, at, "the line is not a JSON object")
        raw = text[at:end]
        if not raw.isascii() and self.place.encoding == "utf-8" and UNDECODED.search(raw):
            value = json.loads(mend(raw))
        if len(raw) > MAX_RECORD_BYTES // 4 and len(raw.encode("utf-8", "replace")) > MAX_RECORD_BYTES:
            return Record(self.place.line, fault=TOO_LARGE), end
        return Record(self.place.line, value), end

    def _fault(self, text: str, at: int, error: json.JSONDecodeError, final: bool) -> str:
        # The decoder points at the start of a string or a word that the text ends in.
        ran_out = error.msg.startswith("Unterminated") or _LAST_WORD.match(text, error.pos)
        if not ran_out:
            return _INVALID
        if len(text) - at > MAX_RECORD_BYTES:
            return TOO_LARGE
        if final:
            return f"{_INVALID}, or is cut short"
        raise _UnfinishedError

    def _refuse(self, text: str, at: int, fault: str) -> tuple[Record, int]:
        first_key = _FIRST_KEY.match(text, at)
        if re.compile(r"\{[ \t\r]*\n").match(text, at):
            # Its neighbours open at the depth at which its own keys are indented, less one step.
            keys = re.compile(r"\{\s*\n([ \t]*)").match(text, at)
            indent = max(len(keys[1]) - 1, 0) if keys else 0
            self.place.skip_to = rf"\n[ \t]{{0,{indent}}}(?=\{{)"
        elif first_key and text[max(at - 2, 0) : at].rstrip(" ").endswith((",", "[")):
            self.place.skip_to = rf"{_LINE_END}|\}}, ?(?={re.escape(first_key[0])})"
        else:
            self.place.skip_to = _LINE_END
        return Record(self.place.line, fault=fault), at + 1
