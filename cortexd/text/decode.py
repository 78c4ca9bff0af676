"""Tells how a file was saved from its first bytes."""

import codecs
import re

UNDECODED = re.compile("[\udc80-\udcff]")
SAME_LENGTH = "cortexd-same-length"
"""A way to decode UTF-16 and UTF-32 that never fails, and after which the text encodes to as many bytes again."""
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def sniff_encoding(head: bytes) -> str:
    """The codec of a text that starts with an ASCII character. A byte-order mark is left in the text."""
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return codec
    zeros = tuple(byte == 0 for byte in head[:4])
    unmarked = {(False, True, False, True): "utf-16-le", (True, False, True, False): "utf-16-be"}
    return unmarked.get(zeros, "utf-8")  # type: ignore[arg-type]


def _pass_or_replace(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeDecodeError:
        return "\ufffd", error.end


codecs.register_error(SAME_LENGTH, _pass_or_replace)


def mend(text: str) -> str:
    """Take the bytes that were not valid UTF-8 for Windows-1252."""
    return UNDECODED.sub(lambda m: bytes([ord(m[0]) - 0xDC00]).decode("cp1252", "replace"), text)


def decode(data: bytes) -> str:
    """Read a whole text."""
    encoding = sniff_encoding(data)
    text = mend(data.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace"))
    return text.lstrip("\ufeff")
