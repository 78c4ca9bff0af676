"""Tells how a file was saved from its first bytes."""

import codecs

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


def decode(data: bytes) -> str:
    """Read a whole text. What is not valid Unicode is taken for Windows-1252."""
    try:
        text = data.decode(sniff_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.lstrip("\ufeff")
