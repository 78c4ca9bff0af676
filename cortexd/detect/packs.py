"""Reads language packs. docs/patterns.md describes their format."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from cortexd.disk import shipped
from cortexd.model.errors import SettingsError
from cortexd.model.items import MOODS, PRIORITIES
from cortexd.model.signals import Act
from cortexd.settings.schema import Patterns, Strings, Tier
from cortexd.text.dates import DUE_LABELS, LIMIT_LABELS
from cortexd.text.decode import decode

_CODE = re.compile(r"[a-z]{2,3}(?:-\w+)?")
_LABELS = {Act.MOOD: MOODS, Act.IMPACT: PRIORITIES, Act.DUE: DUE_LABELS, Act.LIMIT: LIMIT_LABELS}
_NO_HEAD = re.compile(r"^[ \t]*+(?![^\W_]+:).+", re.M)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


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
    joiners: str = ""
    articles: str = ""
    myself: str = ""
    pointers: str = ""
    sequence: str = ""
    slips: str = ""
    own_slips: str = ""
    fractions: str = ""
    units: str = ""
    denials: str = ""
    musings: str = ""
    doubts: str = ""
    beliefs: str = ""
    conditions: str = ""
    qualifiers: str = ""
    framing: str = ""
    ongoing: str = ""
    additions: str = ""
    others: str = ""
    opposites: str = ""
    rivals: str = ""
    generic: str = ""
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
    unstemmed: str = ""
    common: str = ""
    related: str = ""


class Situation(_Table):
    """Words that point to it anywhere, only in a prompt, and only in a memory."""

    words: str = ""
    asking: str = ""
    telling: str = ""


class Book(_Table):
    """One language's file or folder of patterns."""

    code: str
    origin: str
    trusted: bool
    """Shipped, and so tested to run in bounded time."""
    spellings: dict[str, str] = {}
    fragments: dict[str, str] = {}


class Pack(Book):
    stemmer: str = ""
    words: Words = Words.model_construct()
    synonyms: dict[str, str] = {}
    situations: dict[str, Situation] = {}
    associations: str = ""
    pattern: list[PatternSpec] = []
    veto: list[VetoSpec] = []

    @field_validator("associations")
    @classmethod
    def _one_word_to_a_line(cls, lines: str) -> str:
        if wrong := _NO_HEAD.search(lines):
            raise ValueError(f"a line must start with one word and a colon: {wrong[0].strip()!r}")
        return lines


class SignSpec(_Table):
    id: str
    """Its kind, a dot and a name."""
    only_fetched: bool = False
    not_by_agent: bool = False
    """In a reply or a note, "you" is the person."""
    regex: Strings
    match: list[str] = []
    reject: list[str] = []


class ContextSpec(_Table):
    id: str
    excuses: list[str] = []
    """Signs, kinds of sign, or "all"."""
    when_fetched: bool = False
    regex: Strings
    match: list[str] = []
    reject: list[str] = []


class GuardBook(Book):
    common: str = ""
    """Words that are too frequent to prefilter by."""
    lead_in: Strings = []
    """What a person writes before a colon and something pasted."""
    concepts: dict[str, str] = {}
    sign: list[SignSpec] = []
    context: list[ContextSpec] = []


class IntentSpec(_Table):
    """The lists are set apart by white space. `_` joins the words of a phrase."""

    tier: Tier | None = None
    lift: float = 1
    """For an intent that shares its nouns with others: a question about security names servers and mails too."""
    strong: str = ""
    plain: str = ""
    weak: str = ""
    shapes: dict[str, str] = {}
    """Named regexes over the text as it was typed. Each counts as a plain word."""
    match: list[str] = []


class RouteBook(Book):
    hard: str = ""
    follow_up: str = ""
    filler: str = ""
    """Words that name nothing new, and phrases whose words would mislead."""
    intents: dict[str, IntentSpec] = {}


B = TypeVar("B", bound=Book)


def load_packs(settings: Patterns) -> list[Pack]:
    """The chosen languages' packs: for each, the shipped one and then the user's."""
    found = _places(settings, "")
    available = list(dict.fromkeys(code for code, _, _ in found))
    meanings = {"both": ["en", "de"], "all": available}
    asked = [code.strip().lower() for entry in settings.language for code in entry.split(",")]
    chosen = {code for entry in asked for code in meanings.get(entry, [entry])}
    if unknown := sorted(chosen - set(available)):
        raise SettingsError(f"patterns.language: no pack for {unknown[0]!r}; there are {', '.join(available)}")
    return [_read(Pack, code, path, trusted) for code, path, trusted in found if code in chosen]


def load_books(model: type[B], folder: str, settings: Patterns) -> list[B]:
    """Those in one service's folder, in every language: the person does not choose the one a stranger writes in."""
    return [_read(model, *place) for place in _places(settings, folder)]


def _places(settings: Patterns, below: str) -> list[tuple[str, Path, bool]]:
    """Each language's code and place, and whether that is shipped."""
    folders = [shipped("patterns")]
    if settings.directory:
        folders.append(settings.directory.expanduser())
        if not folders[-1].is_dir():
            raise SettingsError(f"patterns.directory: {folders[-1]} is not a folder")
    return [
        (path.stem, path, folder is folders[0])
        for folder in folders
        for path in sorted((folder / below).glob("*"))
        if _CODE.fullmatch(path.stem) and (path.suffix == ".toml" or any(path.glob("*.toml")))
    ]


def _read(model: type[B], code: str, place: Path, trusted: bool) -> B:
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
        return model.model_validate(tables | {"code": code, "origin": str(place), "trusted": trusted})
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
