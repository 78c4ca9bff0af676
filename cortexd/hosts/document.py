"""A settings file of the user's, in JSON, JSON5 or TOML, changed in steps that can be taken back."""

import json
import re
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any, TypedDict

import json5
import tomlkit

from cortexd import disk
from cortexd.model.errors import CortexError
from cortexd.text.decode import decode
from cortexd.text.redact import REDACTED, redact

Key = tuple[str, ...]
_SECRET = re.compile("key|token|password", re.I)


class Step(TypedDict):
    file: str
    key: list[str]
    value: Any
    is_element: bool
    """Whether the value was added to a list."""
    old: Any


class Document:
    def __init__(self, path: Path) -> None:
        """Raises CortexError if the file is there and cannot be understood."""
        self.path = disk.absolute(path)  # a link into a dotfiles repository stays a link
        try:
            self.before = self.path.read_bytes() if self.path.exists() else None
        except OSError as error:
            raise CortexError(f"{path}: {error.strerror}") from None
        self.loses_comments = False
        self.tree = self._parse(self.before)
        self._original = _plain(self.tree)

    def get(self, *key: str) -> Any:
        value: Any = self.tree
        for part in key:
            value = value.get(part) if isinstance(value, MutableMapping) else None
        return _plain(value)

    def set(self, key: Key, value: Any) -> list[Step]:
        if (old := self.get(*key)) == value:
            return []
        self._holder(key)[key[-1]] = value
        return [Step(file=str(self.path), key=list(key), value=value, is_element=False, old=old)]

    def add(self, key: Key, element: Any) -> list[Step]:
        if isinstance(found := self.get(*key), str) or found is None:
            self._holder(key)[key[-1]] = found = [found] if found else []
        if not isinstance(found, list):
            raise CortexError(f"{self.path}: {'.'.join(key)} is not a list; nothing was changed")
        if element in found:
            return []
        self._holder(key)[key[-1]].append(element)
        return [Step(file=str(self.path), key=list(key), value=element, is_element=True, old=None)]

    def remove(self, key: Key, element: Any) -> None:
        if isinstance(found := self.get(*key), list) and element in found:
            del self._holder(key)[key[-1]][found.index(element)]
            self.prune(key)

    def undo(self, step: Step) -> None:
        """What the user has changed since stays as they made it."""
        key = tuple(step["key"])
        if step["is_element"]:
            self.remove(key, step["value"])
        elif self.get(*key) == step["value"]:
            self._holder(key)[key[-1]] = {} if step["old"] is None else step["old"]
            self.prune(key)

    def prune(self, key: Key) -> None:
        while key and self.get(*key) in ({}, []):
            del self._holder(key)[key[-1]]
            key = key[:-1]

    def changes(self) -> list[str]:
        """Only what differs, since the rest of the file may hold secrets."""
        old, new = (list(_leaves(tree)) for tree in (self._original, _plain(self.tree)))
        lines = [("-", *leaf) for leaf in old if leaf not in new] + [("+", *leaf) for leaf in new if leaf not in old]
        return [f"{sign} {'.'.join(key)}: {_shown(key, value)}" for sign, key, value in lines]

    def says_the_same_as(self, data: bytes | None) -> bool:
        return sorted(map(repr, _leaves(_plain(self._parse(data))))) == sorted(map(repr, _leaves(_plain(self.tree))))

    def render(self) -> bytes:
        if self.path.suffix == ".toml":
            return tomlkit.dumps(self.tree).encode()
        indent = re.search(r"\n([ \t]+)\S", decode(self.before or b""))
        return (json.dumps(self.tree, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n").encode(
            errors="backslashreplace"
        )

    def _parse(self, data: bytes | None) -> MutableMapping[str, Any]:
        text = decode(data or b"")
        try:
            if self.path.suffix == ".toml":
                return tomlkit.parse(text.replace("\r\n", "\n").replace("\r", "\n"))
            try:
                tree = json.loads(text.strip() or "{}")
            except ValueError:
                tree = json5.loads(text)
                self.loses_comments |= data == self.before
        except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            raise CortexError(f"{self.path} cannot be read ({error}); nothing was changed") from None
        if not isinstance(tree, dict):
            raise CortexError(f"{self.path} does not hold a JSON object; nothing was changed")
        return tree

    def _holder(self, key: Key) -> Any:
        holder = self.tree
        for depth, part in enumerate(key[:-1], 1):
            if holder.get(part) is None:
                holder[part] = {}
            holder = holder[part]
            if not isinstance(holder, MutableMapping) or "$include" in holder:
                raise CortexError(f"{self.path}: {'.'.join(key[:depth])} is not a plain section; nothing was changed")
        return holder


def _shown(key: Key, value: Any) -> str:
    return REDACTED if _SECRET.search(key[-1]) else redact(json.dumps(value, default=str, ensure_ascii=False))


def _plain(value: Any) -> Any:
    """A copy, without tomlkit's wrappers."""
    if isinstance(value, MutableMapping):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.unwrap() if hasattr(value, "unwrap") else value


def _leaves(tree: dict[str, Any], prefix: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*prefix, name))
        else:
            yield from (((*prefix, name), element) for element in (value if isinstance(value, list) else [value]))
