"""Tells one failure of a tool from another without keeping its output, which is never memory."""

import re
import tomllib
from functools import cache

from cortexd.disk import shipped
from cortexd.text.digest import short_digest
from cortexd.text.redact import redact

_READ_CHARS = 400
_OPENING_CHARS = 200
"""Further down stands what the tool printed, which may hold any word."""
_PARTICULARS = re.compile(r"""'[^'\s]*'|"[^"\s]*"|\S*[/\\\d]\S*""")
"""Names, paths, numbers and ids, which differ from one time to the next."""


def describe_failure(output: str) -> dict[str, str]:
    """`failure` is a sort from a fixed list, or "". `way` is the same for errors that differ only in particulars."""
    text = redact(output[: 4 * _READ_CHARS]).lower()
    sort = next(
        (name for name, cues in _sorts().items() if any(cue in text[:_OPENING_CHARS] for cue in (name, *cues))), ""
    )
    words = " ".join(_PARTICULARS.sub("", text).split())[:_READ_CHARS]
    return {"failure": sort, "way": short_digest(words)[:6]} if words else {}


@cache
def _sorts() -> dict[str, list[str]]:
    return tomllib.loads((shipped("patterns") / "failures.toml").read_text(encoding="utf-8"))
