"""The daily logs: a running account of each day (P2), and their move into the archive."""

import os
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from datetime import date, tzinfo
from itertools import count, islice
from pathlib import Path

from cortexd.model.items import FROM_A_NOTE, Item, Kind, Status
from cortexd.model.times import end_of, start_of, to_datetime
from cortexd.store.derived import Derived
from cortexd.views import lines
from cortexd.views.escape import markdown

FOLDER, ARCHIVE = "memory", "memory/archive"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?!\d).*\.md", re.S)
_ID, _ENTRY = re.compile(r"\[([^\]\s]+)\]"), re.compile(r"- (?P<time>\d\d:\d\d) \[(?P<id>[^\]]+)\] ")
_MOST = 200
_BEGUN = {
    Kind.THREAD: "Started",
    Kind.DECISION: "Decided",
    Kind.WAIT: "Waiting for",
    Kind.COMMITMENT: "Promised",
    Kind.RULE: "Laid down",
    Kind.FACT: "Noted",
}
_ENDED = {Kind.THREAD: "Finished", Kind.WAIT: "No longer waiting for", Kind.COMMITMENT: "Kept"}


def name_of(day: date) -> str:
    return f"{FOLDER}/{day}.md"


def logs(workspace: Path, folder: str) -> Iterator[tuple[date, str]]:
    """Each file whose name starts with a day, such as 2026-03-02-billing.md, by its path in the workspace."""
    with suppress(OSError):
        for name in sorted(os.listdir(workspace / folder)):
            with suppress(ValueError):
                if (match := _NAME.fullmatch(name)) and (workspace / folder / name).is_file():
                    yield date.fromisoformat(match[1]), f"{folder}/{name}"


def render_day(derived: Derived, day: date, zone: tzinfo) -> list[str]:
    """What the agent noted by itself stands in the log already. The caller holds a transaction."""
    start, end = start_of(day, zone), end_of(day, zone)
    # One sentence can give a decision and a rule.
    items = {
        (item.sources[0], item.text): item for item in derived.alive_between(start, end) if item.made_by != FROM_A_NOTE
    }
    entries = sorted(
        (at, item.sources[0], item.id, text)
        for item in items.values()
        for at, text in _happenings(item, derived, start, end)
    )
    told = [f"- {to_datetime(at, zone):%H:%M} [{markdown(name)}] {markdown(text)}" for at, _, name, text in entries]
    earlier = [f"- {len(told) - _MOST} earlier entries are left out"] * (len(told) > _MOST)
    return ["## What happened", *earlier, *told[-_MOST:]] if told else []


def names_any(ids: Set[str], *entries: str) -> bool:
    return not ids.isdisjoint(_ID.findall("\n".join(entries)))


def corrected(written: list[str], account: list[str], ids: Set[str]) -> list[str] | None:
    """A past day's block with the entries on these items from a new `account`; None if neither names them.

    The other entries stay, since they tell where work stood on that day, which memory no longer knows.
    """
    if not names_any(ids, *written, *account):
        return None
    outdated = {entry["id"] for entry in map(_ENTRY.match, written) if entry and names_any(ids, entry.string)}
    kept = [entry for entry in map(_ENTRY.match, written) if entry and entry["id"] not in outdated]
    told = {entry["id"] for entry in kept}
    fresh = [entry for entry in map(_ENTRY.match, account) if entry and entry["id"] not in told]
    entries = [entry.string for entry in sorted([*kept, *fresh], key=lambda entry: entry["time"])]
    return [line for line in account or written if entries and not _ENTRY.match(line)] + entries


def _happenings(item: Item, derived: Derived, start: int, end: int) -> Iterator[tuple[int, str]]:
    text = item.text + f" ({lines.ELSEWHERE})" * bool(item.audience)
    ends_today = start <= item.updated <= end
    stands = f" — {said}" if item.kind is Kind.THREAD and ends_today and (said := lines.summary(item)) else ""
    has_ended = ends_today and item.status is Status.CLOSED and item.kind in _ENDED
    if start <= item.created <= end:
        replaced = f" (replaced by [{item.superseded_by}])" * (item.status is Status.SUPERSEDED)
        yield item.created, f"{_BEGUN[item.kind]}: {text}{replaced}{stands * (not has_ended)}"
    elif item.kind is Kind.THREAD and not has_ended:
        moments = (at for seq in item.sources if start <= (at := derived.event(seq).at) <= end)
        yield from ((at, f"Continued: {text}{stands}") for at in islice(moments, 1))
    if has_ended:
        yield max(item.updated, item.created + 1), f"{_ENDED[item.kind]}: {text}{stands}"


def place_in_archive(workspace: Path, name: str) -> str:
    """A name that is free there."""
    stem = Path(name).stem
    names = (f"{ARCHIVE}/{stem}{f'-{number}' * (number > 1)}.md" for number in count(1))
    return next(name for name in names if not os.path.lexists(workspace / name))


def move(source: Path, target: Path) -> None:
    """A link is made anew, since a relative one would point elsewhere from its new folder."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        is_relative = not source.readlink().is_absolute()
        target.symlink_to(
            os.path.relpath(source.resolve(), target.parent.resolve()) if is_relative else source.resolve()
        )
        source.unlink()
    else:
        source.rename(target)
