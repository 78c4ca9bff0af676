"""Makes text from outside fit to be stored."""

import re

from cortexd.text.fold import compose
from cortexd.text.redact import redact

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|\x00")
_HALF_CHARACTERS = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    text = _TERMINAL_CODES.sub("", text) if "\x1b" in text or "\0" in text else text
    return text if text.isascii() else _HALF_CHARACTERS.sub("\ufffd", compose(text))


def clean_text(text: str) -> str:
    """Storable, and without secrets."""
    return redact(storable(text)).strip()
