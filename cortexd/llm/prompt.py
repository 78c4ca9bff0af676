"""What one call is shown, fitted to the model's window."""

import json
import tomllib
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache
from itertools import accumulate
from typing import Any

from cortexd.disk import shipped
from cortexd.llm.shape import COMPARISON, RATING, REWORDING, SCHEMA
from cortexd.model import times
from cortexd.model.events import USER, Event
from cortexd.model.items import Item, Status
from cortexd.settings.schema import Llm
from cortexd.text.phrases import head_and_tail, shorten
from cortexd.text.prose import FENCE
from cortexd.text.redact import redact

_BYTES_PER_TOKEN = 3
"""Fewer than common tokenizers manage on English or German, and about right for Chinese."""
_NOTES_SHARE, _EARLIER_SHARE = 0.25, 0.15
_SHORTEST_MESSAGE = 400
_FRAME = 90
_NOTE_CHARS, _COMPARED_CHARS = 100, 200


@dataclass(frozen=True, slots=True)
class Said:
    seq: int
    event: Event
    prose: str
    """Without code, logs and block quotations."""


@dataclass(slots=True)
class Prompt:
    system: str
    user: str = ""
    messages: list[Said] = field(default_factory=list)
    """As shown, and so perhaps shortened. The model counts them from 1."""
    notes: dict[str, Item] = field(default_factory=dict)
    background: str = ""
    """The context and the notes, as shown."""
    schema: dict[str, Any] = field(default_factory=lambda: SCHEMA)

    @property
    def tokens(self) -> int:
        return _size(self.system + self.user) // _BYTES_PER_TOKEN


def reply_tokens(settings: Llm) -> int:
    return min(settings.context_tokens // 4, 4096)


def write_rewording(briefing: str) -> Prompt:
    return Prompt(_words()["reword"].strip(), redact(briefing), schema=REWORDING)


def write_rating(prompt: str, memories: list[str], reply: str, reaction: str) -> Prompt:
    def cut(text: str) -> str:
        return redact(head_and_tail(FENCE.sub(" ", text), 500, 200))

    told = {"prompt": cut(prompt), "memories": [redact(shorten(text, 240)) for text in memories[:5]]}
    return Prompt(_words()["rate"].strip(), _encode(told | {"reply": cut(reply), "next": cut(reaction)}), schema=RATING)


def write_comparison(settings: Llm, pairs: list[tuple[str, str, str]]) -> Prompt:
    """Each has an old note, a new one, and what was said for that. They count from 2, after the control."""
    prompt, characters = Prompt(_words()["compare"].strip(), schema=COMPARISON), _COMPARED_CHARS
    while not prompt.user or prompt.tokens > settings.context_tokens - reply_tokens(settings):
        cut = ([shorten(redact(text), characters) for text in pair] for pair in (_words()["control"], *pairs))
        told = [{"n": n, "old": old, "new": new, "said": said} for n, (old, new, said) in enumerate(cut, 1)]
        prompt.user, characters = _encode({"pairs": told}), characters * 3 // 4
    return prompt


def write_prompt(
    settings: Llm, zone: tzinfo, batch: list[Said], earlier: list[Said], notes: list[Item], shrink: int = 0
) -> Prompt:
    """It takes as many of `batch` as fit, and at least one. `notes` come most telling first.

    Each `shrink` halves the room, for a server whose window is smaller than the settings say.
    """
    prompt = Prompt(f"{_words()['instructions']}{redact(settings.instructions)}".strip())
    room = (settings.context_tokens - reply_tokens(settings)) * _BYTES_PER_TOKEN - _size(prompt.system) - 150
    room = max(room >> shrink, 2 * _SHORTEST_MESSAGE)
    share = int(room * _EARLIER_SHARE)
    context = _fitting([_line(_cut(said, share // len(earlier) - 60)) for said in reversed(earlier)], share)[::-1]
    spare = room - _size(_encode(context)) - sum(_size(_encode(said.prose)) + _FRAME for said in batch)
    shown_notes = _fitting([_note(item) for item in notes], max(int(room * _NOTES_SHARE), spare))
    room -= _size(_encode([shown_notes, context]))
    sizes = accumulate(min(_size(said.prose), _SHORTEST_MESSAGE) + _FRAME for said in batch)
    prompt.messages = _shared_out(batch[: max(sum(size <= room for size in sizes), 1)], room)
    prompt.notes = {item.id: item for item in notes[: len(shown_notes)]}
    prompt.background = " ".join(str(entry["text"]) for entry in (*shown_notes, *context))
    prompt.user = _encode(
        {
            "date": times.to_datetime(batch[0].event.at, zone).strftime("%Y-%m-%d %A"),
            "notes": shown_notes,
            "earlier": context,
            "messages": [{"n": n} | _line(said) for n, said in enumerate(prompt.messages, 1)],
        }
    )
    return prompt


def write_probe(settings: Llm, zone: tzinfo) -> Prompt:
    """A call that holds no one's conversation."""
    text = _words()["probe"]
    return write_prompt(settings, zone, [Said(1, Event(role=USER, text=text, at=times.now()), text)], [], [])


def truncation_warning(prompt: Prompt, counted: int) -> str:
    """Ollama cuts a prompt that does not fit its window, and only its count of tokens shows that."""
    if 0 < counted < 0.4 * prompt.tokens:
        return (
            f"the server read {counted:,} of about {prompt.tokens:,} tokens; its window may be under llm.context_tokens"
        )
    return ""


def _shared_out(batch: list[Said], room: int) -> list[Said]:
    """Short messages stay whole, and long ones share the rest alike."""
    fitted: dict[int, Said] = {}
    for said in sorted(batch, key=lambda said: len(said.prose)):
        frame = _size(_encode({"n": len(batch)} | _line(said) | {"text": ""})) + 1
        fitted[said.seq] = _cut(said, room // (len(batch) - len(fitted)) - frame)
        room -= frame + _size(_encode(fitted[said.seq].prose))
    return [fitted[said.seq] for said in batch]


def _cut(said: Said, room: int) -> Said:
    prose, characters = said.prose, room
    while _size(_encode(prose)) > room and characters > 30:
        prose, characters = head_and_tail(said.prose, characters * 3 // 5, characters // 3), characters * 3 // 4
    return Said(said.seq, said.event, prose)


def _fitting(entries: list[dict[str, str]], room: int) -> list[dict[str, str]]:
    for count, entry in enumerate(entries):
        room -= _size(_encode(entry)) + 1
        if room < 0:
            return entries[:count]
    return entries


def _note(item: Item) -> dict[str, str]:
    note = {"id": item.id, "kind": item.kind.value, "text": shorten(redact(item.text), _NOTE_CHARS)}
    return note if item.status is Status.OPEN else note | {"status": item.status.value}


def _line(said: Said) -> dict[str, str]:
    event = said.event
    named = {"name": event.sender[:40]} if event.sender else {}
    return {"from": "person" if event.role == USER else "agent", **named, "text": said.prose}


def _encode(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads((shipped("patterns") / "prompt.toml").read_text(encoding="utf-8"))
