"""Forgiving access to a record that nobody has vouched for."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from cortexd.formats.framing import TOO_DEEP
from cortexd.model.errors import RecordError

MAX_DEPTH = 100
_PROSE_BLOCKS = ("", "text", "input_text", "output_text")


class Fields(dict[str, Any]):
    """A JSON object whose keys are lower case without `_` or `-`: `sessionId` is "sessionid".

    A value of the wrong type reads as absent.
    """

    def text(self, *keys: str) -> str:
        """The first of `keys` that holds a string or a whole number."""
        for key in keys:
            value = self.get(key)
            if value and isinstance(value, str):
                return value
            if isinstance(value, int | float) and not isinstance(value, bool):
                return str(value).removesuffix(".0")
        return ""

    def word(self, *keys: str) -> str:
        """A value from a fixed vocabulary, such as a role, in lower case."""
        return self.text(*keys).strip().lower()

    def flag(self, key: str) -> bool | None:
        value = self.get(key)
        if value is None or isinstance(value, bool):
            return value
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(self.word(key))

    def child(self, key: str) -> "Fields":
        value = self.get(key)
        return value if isinstance(value, Fields) else Fields()

    def children(self, key: str) -> list["Fields"]:
        value = self.get(key)
        return [element for element in value if isinstance(element, Fields)] if isinstance(value, list) else []

    def passages(self, key: str) -> list[str]:
        """The prose in a content field, which is a string, a block or a list of either."""
        value = self.get(key)
        found = []
        for block in value if isinstance(value, list) else [value]:
            if isinstance(block, str):
                found.append(block)
            elif isinstance(block, Fields) and block.word("type") in _PROSE_BLOCKS:
                found.append(block.text("text"))
        return found

    def prose(self, key: str) -> str:
        return "\n\n".join(passage for passage in self.passages(key) if passage)


def read_fields(value: object) -> Fields:
    fields = _convert(value, 1)
    if not isinstance(fields, Fields):
        raise RecordError("the record is not a JSON object")
    return fields


def _convert(value: object, depth: int) -> Any:
    if not isinstance(value, Mapping | list | tuple):
        return value
    if depth > MAX_DEPTH:
        raise RecordError(TOO_DEEP)
    if isinstance(value, Mapping):
        return Fields({_key(k): v if type(v) is str else _convert(v, depth + 1) for k, v in value.items()})
    return [_convert(element, depth + 1) for element in value]


def _key(key: object) -> str:
    return _plain_key(key) if isinstance(key, str) and len(key) < 60 else ""


@lru_cache(maxsize=2048)
def _plain_key(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "")
