"""Keeps conversation text text: one function for each place that it is shown in."""

import html
import json
import re

_CONTROL = re.compile(
    "\x1b\\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)
_NO_CHARACTER = re.compile("[\ud800-\udfff\ufffe\uffff]")
_LINE_END = re.compile("[\x85\u2028\u2029]")
_FENCE = re.compile("`{3,}")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>@]+@)")
_OPENS_A_BLOCK = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |\Z))|(?=(?:#{1,6}|[-+*])(?: |\Z)|>|~~~|[-*_ ]+\Z))")


def terminal(text: str) -> str:
    """One line, with nothing that a terminal would act on."""
    return " ".join(_CONTROL.sub(" ", text).split())


def markdown(text: str) -> str:
    """For the middle of a line: it can start no heading, tag, comment, link or image."""
    text = _NO_CHARACTER.sub("\ufffd", terminal(text))
    return _FENCE.sub("`", _TAG.sub("&lt;", text)).replace("](", "]\\(").replace("]:", "]\\:")


def list_entry(text: str) -> str:
    """A line of a Markdown list. Its start opens no heading, quotation, code block, rule or further list."""
    return "- " + _OPENS_A_BLOCK.sub(r"\g<0>\\", markdown(text))


def xml(text: str) -> str:
    """For an element's content, or an attribute in double quotes."""
    return html.escape(_NO_CHARACTER.sub("\ufffd", terminal(text)), quote=False).replace('"', "&quot;")


def json_line(value: object) -> str:
    """One line also to a reader that ends lines where Unicode does."""
    return _LINE_END.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False)) + "\n"
