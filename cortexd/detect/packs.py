"""Reads language packs. docs/patterns.md describes their format."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from cortexd.disk import shipped
from cortexd.model.errors import SettingsError
from cortexd.model.items import MOODS, PRIORITIES
from cortexd.model.signals import Act
from cortexd.settings.schema import Patterns, Strings
from cortexd.text.dates import DUE_LABELS
from cortexd.text.decode import decode

_CODE = re.compile(r"[a-z]{2,3}(?:-\w+)?")
_LABELS = {Act.MOOD: MOODS, Act.IMPACT: PRIORITIES, Act.DUE: DUE_LABELS}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PatternSpec(_Table):
    id: str
    act: Act
    regex: Strings
    speaker: Literal["any", "user", "assistant", "note", "prompt"] = "any"
    label: str = ""
    match: list[str] = []
    reject: list[str] = []

    @model_validator(mode="after")
    def _known_label(self) -> "PatternSpec":
        if self.act in _LABELS and self.label not in _LABELS[self.act]:
            raise ValueError(f"label must be one of {', '.join(_LABELS[self.act])}")
        return self


class VetoSpec(_Table):
    id: str
    acts: list[Act]
    regex: Strings
    match: list[str] = []
    reject: list[str] = []


class Words(_Table):
    """Each is a list of words set apart by white space."""

    stop: str = ""
    vague: str = ""
    abbreviations: str = ""
    ordinal_leads: str = ""
    alternatives: str = ""
    sequence: str = ""
    guides: str = ""
    weekdays: str = ""
    months: str = ""
    numbers: str = ""
    days_ago: str = ""
    periods: str = ""
    last: str = ""
    during: str = ""
    date_fillers: str = ""
    forms: str = ""
    common: str = ""
    related: str = ""


class Situation(_Table):
    """Words that point to it anywhere, only in a prompt, and only in a memory."""

    words: str = ""
    asking: str = ""
    telling: str = ""


class Pack(_Table):
    code: str
    origin: str
    trusted: bool
    """Shipped, and so tested to run in bounded time."""
    stemmer: str = ""
    spellings: dict[str, str] = {}
    words: Words = Words()
    synonyms: dict[str, str] = {}
    situations: dict[str, Situation] = {}
    fragments: dict[str, str] = {}
    pattern: list[PatternSpec] = []
    veto: list[VetoSpec] = []


def load_packs(settings: Patterns) -> list[Pack]:
    """The chosen languages' packs: for each, the shipped one and then the user's."""
    folders = [shipped("patterns")]
    if settings.directory:
        folders.append(settings.directory.expanduser())
        if not folders[-1].is_dir():
            raise SettingsError(f"patterns.directory: {folders[-1]} is not a folder")
    found = [
        (path.stem, path, folder is folders[0])
        for folder in folders
        for path in sorted(folder.iterdir())
        if _CODE.fullmatch(path.stem) and (path.suffix == ".toml" or any(path.glob("*.toml")))
    ]
    available = list(dict.fromkeys(code for code, _, _ in found))
    meanings = {"both": ["en", "de"], "all": available}
    asked = [code.strip().lower() for entry in settings.language for code in entry.split(",")]
    chosen = {code for entry in asked for code in meanings.get(entry, [entry])}
    if unknown := sorted(chosen - set(available)):
        raise SettingsError(f"patterns.language: no pack for {unknown[0]!r}; there are {', '.join(available)}")
    return [_read_pack(code, path, trusted) for code, path, trusted in found if code in chosen]


def _read_pack(code: str, place: Path, trusted: bool) -> Pack:
    """A pack is one file, or a folder of files that add up to one."""
    tables: dict[str, Any] = {}
    for path in sorted(place.glob("*.toml")) if place.is_dir() else [place]:
        try:
            document = tomllib.loads(decode(path.read_bytes()))
        except (OSError, ValueError) as error:
            raise SettingsError(f"{path}: {error}") from None
        for key, value in document.items():
            if isinstance(value, list) and isinstance(tables.get(key), list):
                value = tables[key] + value
            elif isinstance(value, dict) and isinstance(tables.get(key), dict):
                value = tables[key] | value
            tables[key] = value
    try:
        return Pack.model_validate(tables | {"code": code, "origin": str(place), "trusted": trusted})
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
