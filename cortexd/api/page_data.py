"""What the page shows beyond the public routes, a page of entries at a time. These routes are internal."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal, TypeVar

from pydantic import Field

from cortexd.agents import presence
from cortexd.api import requests
from cortexd.api.page import DATA_ROOT
from cortexd.api.routes import Route
from cortexd.asking import Asker
from cortexd.cortex import face_of
from cortexd.keeping.corrections import message_position
from cortexd.learning import account
from cortexd.model import times
from cortexd.model.errors import MissingError
from cortexd.model.hosts import Host
from cortexd.model.items import MESSAGE, SHOWN, Item, Kind, Status
from cortexd.views import lines
from cortexd.views.attempts import attempt_json
from cortexd.views.documents import item_json
from cortexd.views.state import DORMANT_AFTER, deadline, listed_threads, with_links
from cortexd.workspace import Workspace

T = TypeVar("T")
_CARDS, _ROWS, _LANES, _LOOSE = 12, 8, 20, 10
_FILE, _GLIMPSE = "file", 200


class Paged(requests.Request):
    offset: int = Field(0, ge=0, le=1_000_000)


class Items(Paged):
    kind: Kind


class Recalls(Paged):
    id: requests.Name


class Reader(requests.Request):
    reader: Host | Literal["file"] | None = None


def _items(asker: Asker, given: Items) -> object:
    """The open ones. Commitments come by their nearness to today, so that the long overdue do not bury the rest."""
    store, now, size = asker.own(), times.now(), _CARDS if given.kind is Kind.THREAD else _ROWS
    with store.reading():
        if given.kind is Kind.THREAD:
            total = store.derived.count(Kind.THREAD, Status.OPEN)
            found = [thread.item for thread in listed_threads(store.derived, now, 0, min(given.offset + size, total))]
            return _page(found, given, size, lambda item: _card(item, store, now)) | {"total": total}
        found = store.derived.active(given.kind, Status.OPEN)
    if given.kind is Kind.COMMITMENT:
        found.sort(key=lambda item: abs(deadline(item) // times.DAY - now // times.DAY))
    return _page(found, given, size, lambda item: _item(item, store) | {"is_overdue": now > deadline(item)})


def _card(thread: Item, store: Workspace, now: int) -> dict[str, Any]:
    waits = [_item(wait, store) for wait in with_links(store.derived, thread).waits]
    return _item(thread, store) | {
        "summary": lines.summary(thread),
        "waits": waits,
        "is_dormant": now - thread.updated > DORMANT_AFTER,
    }


def _history(asker: Asker, given: Paged) -> object:
    """Threads by their start, newest first; and the latest decisions of that time that belong to none."""
    with (store := asker.own()).reading():
        derived = store.derived
        threads = derived.newest(Kind.THREAD, given.offset + _LANES + 1)

        def decided(items: Sequence[Item | None]) -> list[dict[str, Any]]:
            shown = (item for item in items if item and item.kind is Kind.DECISION and item.status in SHOWN)
            heirs = ((item, derived.item(item.superseded_by)) for item in shown)
            return [_item(item, store) | {"replacement": heir and heir.text} for item, heir in heirs]

        def lane(thread: Item) -> dict[str, Any]:
            return _item(thread, store) | {"decisions": decided([*map(derived.item, dict.fromkeys(thread.links))])}

        until = threads[given.offset - 1].created if 0 < given.offset <= len(threads) else 2**62
        since = threads[-2].created if len(threads) > given.offset + _LANES else 0
        loose = decided(derived.outside_threads(Kind.DECISION, since, until, _LOOSE)[::-1])
        total = sum(derived.count(Kind.THREAD, status) for status in SHOWN)
        return _page(threads, given, _LANES, lane) | {"total": total, "loose": loose}


def _quarantine(asker: Asker, given: Paged) -> object:
    with (store := asker.own()).reading():
        held = list(store.derived.attempts.held().items())[::-1]
    return _page(held, given, _ROWS, lambda entry: {"id": f"{MESSAGE}{entry[0]}", **attempt_json(entry[1])})


def _recalls(asker: Asker, given: Recalls) -> object:
    def told(entry: tuple[int, dict[str, Any]]) -> dict[str, Any]:
        (number, proof), frame = entry, store.frames.get(entry[0])
        own = next(one for one in proof["candidates"] if one["id"] == given.id)
        rating = {"offered": bool(frame and frame.offered), "label": frame and frame.label.value}
        outcome = {"was_given": own["offered"], "verdict": own["verdict"], "reason": own["reason"]}
        return {"id": f"q{number}", "date": proof["date"], "policy": proof["policy"], **outcome, **rating}

    with (store := asker.own()).reading():
        return _page(store.proofs.naming(given.id), given, _ROWS, told)


def _policy(asker: Asker, given: requests.Request) -> object:
    """With what the latest recalls found, since an id is too little to rate by."""
    with (store := asker.own()).reading():
        status = account.status(store)
        named = (name for recall in status["recalls"] for name in recall["items"])
        return status | {"texts": {name: _text(name, store)[:_GLIMPSE] for name in named}}


def _text(name: str, store: Workspace) -> str:
    with suppress(MissingError):
        if (seq := message_position(store, name)) is not None:
            return store.derived.event(seq).text
    return item.text if (item := store.derived.item(name)) else ""


def _briefing(asker: Asker, given: Reader) -> object:
    settings, reader = asker.roster.settings, given.reader or _usual_reader(asker)
    text = face_of(asker).brief(host="" if reader == _FILE else reader)
    budgets = {_FILE: settings.boot_context.max_chars, Host.OPENCLAW: settings.hosts.openclaw_chars}
    with (store := asker.own()).reading():
        overview = store.derived.overview()
    heard = {"messages": overview.messages, "last_event": times.iso(overview.last_message_at)}
    return {
        "reader": reader,
        "text": text,
        "size": len(text),
        "budget": budgets.get(reader, settings.hosts.hook_chars),
    } | heard


def _usual_reader(asker: Asker) -> str:
    """Of the hosts that have asked the daemon, the latest that could be this agent's."""
    with (store := asker.own()).reading():
        is_gateways = store.derived.overview().session.startswith("agent:")
    is_project = asker.path.parent == asker.roster.home / "agents"
    asked = presence.last_report(asker.roster.home).get("hosts", {})
    fitting = [host for host in asked if (is_gateways if host == Host.OPENCLAW else is_project and not is_gateways)]
    return str(max(fitting, key=asked.__getitem__, default=_FILE))


def _item(item: Item, store: Workspace) -> dict[str, Any]:
    return item_json(item, store.settings.zone) | {"mood": item.mood}


def _page(entries: Sequence[T], given: Paged, size: int, tell: Callable[[T], dict[str, Any]]) -> dict[str, Any]:
    shown = entries[given.offset : given.offset + size]
    return {"items": list(map(tell, shown)), "offset": given.offset, "size": size, "total": len(entries)}


PAGE_ROUTES = (
    Route("GET", f"{DATA_ROOT}items", "", Items, _items),
    Route("GET", f"{DATA_ROOT}history", "", Paged, _history),
    Route("GET", f"{DATA_ROOT}quarantine", "", Paged, _quarantine),
    Route("GET", f"{DATA_ROOT}recalls", "", Recalls, _recalls),
    Route("GET", f"{DATA_ROOT}policy", "", requests.Request, _policy),
    Route("GET", f"{DATA_ROOT}briefing", "", Reader, _briefing),
)
