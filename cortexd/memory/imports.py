"""Makes items of the Cortex plugin's entries, under the ids they came with."""

from datetime import UTC
from typing import Any

from cortexd.memory.turn import Turn
from cortexd.model.items import IMPORTED, MOODS, PRIORITIES, Item, Kind, Status
from cortexd.text.timestamps import parse_timestamp

_KINDS = {"threads": Kind.THREAD, "decisions": Kind.DECISION, "commitments": Kind.COMMITMENT}


def adopt(turn: Turn) -> None:
    entry: dict[str, Any] = turn.event.data["entry"]
    kind = _KINDS[turn.event.data["list"]]

    def text(*keys: str) -> str:
        return next((entry[key] for key in keys if entry.get(key) and isinstance(entry[key], str)), "")

    at, title = turn.event.at, text("title", "what")
    item = Item(
        id=turn.notes.archive.name(kind, turn.seq, 0, wish=str(entry.get("id") or "")),
        kind=kind,
        text=title,
        created=min(parse_timestamp(entry.get("created"), UTC) or at, at),
        updated=at,
        who=text("who"),
        made_by=IMPORTED,
        sources=(turn.seq,),
        status=Status.CLOSED if text("status") in ("closed", "done") else Status.OPEN,
        detail=text("summary", "why", "source_message"),
        priority=level if (level := text("priority", "impact")) in PRIORITIES else "medium",
        mood=text("mood") if text("mood") in MOODS else "neutral",
        terms=turn.lexicon.terms(title),
        subject=turn.lexicon.terms(title) if kind is Kind.THREAD else (),
        noted=tuple(d for d in entry["decisions"] if isinstance(d, str))
        if isinstance(entry.get("decisions"), list)
        else (),
    )
    turn.notes.put(item)
    if kind is Kind.THREAD and text("waiting_for"):
        turn.create(Kind.WAIT, 0, text("waiting_for"), IMPORTED, thread=item.id, priority=item.priority)
