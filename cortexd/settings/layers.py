"""Merges flags over the environment over the settings file over the defaults."""

import difflib
import json
import logging
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import BaseModel, ValidationError

from cortexd.disk import absolute
from cortexd.model.errors import SettingsError
from cortexd.settings.schema import Agent, Intent, Settings
from cortexd.text.decode import decode

log = logging.getLogger(__name__)

Key = tuple[str, ...]
_PLUGIN_PLACES = (("plugins", "entries", "openclaw-cortex", "config"), ("plugins", "openclaw-cortex"))
_NAMED: dict[Key, type[BaseModel]] = {("agents",): Agent, ("router", "intents"): Intent}
"""The tables whose keys the user chooses."""
_PATH_KEYS = {"workspace", "directory", "paths", "api_key_file", "creds", "tls_ca", "tls_cert", "tls_key"}


def default_path() -> Path:
    return platformdirs.user_config_path("cortexd") / "cortexd.toml"


def load_settings(
    config: Path | None = None, flags: Mapping[Key, Any] | None = None, *, draft: bytes | None = None
) -> Settings:
    """A `draft` stands for the file's content. Raises SettingsError, naming the file or variable but never a value."""
    path = config or default_path()
    entries = [*(_from_file(path, draft) if config or os.access(path, os.F_OK) else ()), *_from_environment()]
    entries += [(key, value, "the command line") for key, value in (flags or {}).items()]
    tree: dict[str, Any] = {}
    for key, value, origin in entries:
        if fault := _fault(key):
            raise SettingsError(f"{origin}: {fault}")
        if "\\x00" in repr(value):
            raise SettingsError(f"{origin}: {'.'.join(key)} holds a NUL character")
        branch = tree
        for part in key[:-1]:
            branch = branch.setdefault(part, {})
        branch[key[-1]] = value
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        first = error.errors()[0]
        origins = [origin for key, _, origin in entries if first["loc"][: len(key)] == key]
        cause = first["msg"].removeprefix("Value error, ")
        raise SettingsError(f"{(origins or [path])[-1]}: {'.'.join(map(str, first['loc']))}: {cause}") from None


def setting_names(model: type[BaseModel] = Settings, prefix: Key = ()) -> Iterator[Key]:
    for name, field in model.model_fields.items():
        if section := _NAMED.get((*prefix, name)):
            yield from setting_names(section, (*prefix, name, "<name>"))
        elif isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from setting_names(field.annotation, (*prefix, name))
        else:
            yield (*prefix, name)


def _fault(key: Key) -> str | None:
    names = [".".join(name) for name in setting_names()]
    given = ".".join(key)
    named = (len(table) for table in _NAMED if key[: len(table)] == table != key)
    general = next((".".join((*key[:at], "<name>", *key[at + 1 :])) for at in named), given)
    if general in names:
        return None
    if inside := [name for name in names if name.startswith(f"{general}.")]:
        return f"{given} is a section; set a key in it, such as {inside[0]}"
    misplaced = [name for name in names if name.endswith(f".{key[-1]}")]
    nearest = difflib.get_close_matches(general, names, n=1, cutoff=0.85) or misplaced
    nearest = nearest or difflib.get_close_matches(general, names, n=1, cutoff=0)
    return f"unknown setting {given}; did you mean {nearest[0]}?"


def _from_file(path: Path, draft: bytes | None) -> Iterator[tuple[Key, Any, str]]:
    try:
        text = decode(path.expanduser().read_bytes() if draft is None else draft)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        is_plugin = text.lstrip().startswith("{")
        leaves = plugin_leaves(json.loads(text), path) if is_plugin else _leaves(tomllib.loads(text))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from None
    for key, value in leaves:
        if key[-1] not in _PATH_KEYS:
            yield key, value, str(path)
        elif value:
            yield key, _anchored(value, absolute(path).parent), str(path)


def _anchored(value: Any, folder: Path) -> Any:
    """A path in a file is relative to that file, since a service has no working folder to speak of."""
    if isinstance(value, list):
        return [_anchored(element, folder) for element in value]
    return str(folder / os.path.expanduser(value)) if isinstance(value, str) else value


def _leaves(tree: Mapping[str, Any], prefix: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*prefix, name))
        elif value is not None:
            yield (*prefix, name), value


def plugin_leaves(document: dict[str, Any], path: Path) -> list[tuple[Key, Any]]:
    """The Cortex plugin's settings, under our names."""
    leaves = list(_leaves(document))
    if "plugins" in document:
        place = next((p for p in _PLUGIN_PLACES if any(key[: len(p[:3])] == p[:3] for key, _ in leaves)), None)
        if place is None:
            raise SettingsError(f"{path}: no entry for openclaw-cortex under plugins")
        leaves = [(key[len(place) :], value) for key, value in leaves if key[: len(place)] == place != key]
    usable, unused = [], []
    for key, value in leaves:
        snake = tuple(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", part).lower() for part in key)
        if _fault(snake):
            unused.append(".".join(key))
        else:
            usable.append((snake, value))
    if unused:
        log.warning("%s: cortexd has no use for %s", path, ", ".join(unused))
    return usable


def _from_environment() -> Iterator[tuple[Key, Any, str]]:
    for variable, value in sorted(os.environ.items()):
        key = tuple(variable.lower().removeprefix("cortexd_").split("__"))
        # CORTEXD_HOME and CORTEXD_WORKSPACE choose folders and are read where that is done.
        if variable.startswith("CORTEXD_") and (len(key) > 1 or key[0] in ("enabled", "timezone")):
            yield key, _listed(value), variable


def _listed(value: str) -> Any:
    try:
        return json.loads(value) if value.startswith('["') else value
    except ValueError:
        return value
