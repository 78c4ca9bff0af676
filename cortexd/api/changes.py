"""The stream of changes. It looks at the store, so it also sees what other processes write."""

import asyncio
import json
import re
import time
from typing import Any

from aiohttp import web

from cortexd.api.backend import Backend
from cortexd.asking import Asker
from cortexd.model.items import SHOWN
from cortexd.sources.sink import pause
from cortexd.views.documents import item_json

_LOOK_SECONDS, _PING_SECONDS = 0.2, 15
_MOST_ITEMS = 200
Mark = tuple[int, ...]
"""The store, how often it was derived afresh, its last write of an item, and its number of messages."""


async def stream(request: web.Request, agent: str, backend: Backend, closing: asyncio.Event) -> web.StreamResponse:
    resumed = re.fullmatch(
        r"(-?\d{1,19})\.(\d{1,18})\.(\d{1,18})\.(\d{1,18})", request.headers.get("Last-Event-ID", "")
    )
    mark, sent = tuple(map(int, resumed.groups())) if resumed else (), 0.0
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    while not closing.is_set():
        now, name, data = await backend.ask(agent, lambda asker, mark=mark: _news(asker, mark))  # type: ignore[misc]
        if now != mark or time.monotonic() - sent > _PING_SECONDS:
            event = f"id: {'.'.join(map(str, now))}\nevent: {name}\ndata: {json.dumps(data)}"
            await response.write(f"{event if now != mark else ':'}\n\n".encode())
            mark, sent = now, time.monotonic()
        await pause(closing, _LOOK_SECONDS)
    return response


def _news(asker: Asker, mark: Mark) -> tuple[Mark, str, dict[str, Any]]:
    store = asker.roster.workspace(asker.path, create=False)
    with store.reading():
        messages = store.derived.overview().messages
        now = (
            store.store_id if store.folder else 0,
            store.journal.counter("derivations"),
            store.derived.last_write(),
            messages,
        )
        items = store.derived.written_after(mark[2], _MOST_ITEMS + 1) if mark[:2] == now[:2] else None
    if items is None or len(items) > _MOST_ITEMS:
        return now, "reset", {"messages": messages}
    shown = [item_json(item, asker.roster.settings.zone) for item in items if item.status in SHOWN]
    return (
        now,
        "change",
        {"messages": messages, "items": shown, "removed": [i.id for i in items if i.status not in SHOWN]},
    )
