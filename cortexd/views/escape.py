"""Keeps conversation text text: one function for each place that it is shown in."""

import html
import re

_CONTROL = re.compile("\x1b\\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FENCE = re.compile("`{3,}")
_TAG = re.compile(r"<(?=[A-Za-z/!?])")


def terminal(text: str) -> str:
    """One line, with nothing that a terminal would act on."""
    return " ".join(_CONTROL.sub(" ", text).split())


def markdown(text: str) -> str:
    """For the middle of a line: it can start no heading, tag, comment, link or image."""
    return _FENCE.sub("`", _TAG.sub("&lt;", terminal(text))).replace("](", "]\\(")


def xml(text: str) -> str:
    """For an element's content, or an attribute in double quotes."""
    return html.escape(terminal(text), quote=False).replace('"', "&quot;").replace("\ufffe", "").replace("\uffff", "")
