"""Each target takes any bytes, raises only on a fault, and returns how much it could read in them."""

import asyncio
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import zstandard

from cortexd.formats import cortex_plugin
from cortexd.formats.context import Context
from cortexd.formats.framing import Framer, Place
from cortexd.formats.notes import read_note
from cortexd.formats.reader import Reader
from cortexd.llm import batches
from cortexd.llm.answer import read_answer
from cortexd.llm.chat import Chat
from cortexd.llm.failure import CallError
from cortexd.llm.transport import Transport
from cortexd.model import times
from cortexd.model.events import USER, Batch, Event
from cortexd.sources.gateway_database import GatewayDatabase
from cortexd.views import marked
from cortexd.workspace import Workspace
from fuzz.storing import NOW, SETTINGS, check_events, checked_store, detector

SEEDS = Path(__file__).parent / "seeds"
_SESSION_KEYS = ("agent:main:main", "agent:main:telegram:group:-100", "agent:main:telegram:direct:4711")
_TALK = (
    "Back to the invoice export. Large accounts are too slow.",
    "Row by row then. Staging has port 8443.",
    "The login page is behind us, and Jonas has the key.",
    "On Friday the report goes out. UTC suits me.",
)


def framing(data: bytes) -> int:
    """A stream gives the same records in pieces, with a restart after each, as it does whole."""
    whole = [record.value for record in Framer().feed(data, final=True) if isinstance(record.value, dict)]
    for step in (1 + sum(data) % 8 + len(data) // 100, 64):
        place, pieces = Place(), []
        for end in range(step, len(data) + step, step):
            framer = Framer(replace(place))
            records = framer.feed(data[place.offset : end], final=end >= len(data))
            assert place.offset <= framer.place.offset <= end
            place = framer.place
            pieces += [record.value for record in records if isinstance(record.value, dict)]
        assert repr(pieces) == repr(whole), (step, pieces, whole)
    return len(whole)


def transcript(data: bytes) -> int:
    """Each record is read with the context as a cursor gives it back."""
    batch, context = Batch("fuzz", ""), Context()
    for record in Framer().feed(data, final=True):
        before = batch.recognised + len(batch.rejected)
        Reader(SETTINGS.zone, "file", context=context).read(record, str(record.line), batch, NOW, history=True)
        assert batch.recognised + len(batch.rejected) > before
        context = Context(**json.loads(json.dumps(asdict(context))))
    check_events(batch)
    return len(batch.events)


def plugin(data: bytes) -> int:
    events = [event for name in cortex_plugin.LISTS for event in cortex_plugin.read_plugin_file(name, data, NOW)]
    check_events(Batch("import", "", events=events))
    return len(events)


def notes(data: bytes) -> int:
    """The same text as a note, a daily log, a profile and a packet's file; and as the home of cortexd's block."""
    try:
        found = marked.Marked.read(data)
    except (marked.MarkerError, UnicodeError):
        pass
    else:
        written = found.with_block(["- [d1] Redis"], lambda line: "[d1]" in line)
        assert [line.strip() for line in marked.Marked.read(written).inside or ()] == ["- [d1] Redis"]
    with checked_store() as store:
        (store.path / "memory").mkdir()
        for name in ("MEMORY.md", "USER.md", "TODOS.md", f"memory/{times.day(NOW, SETTINGS.zone)}.md"):
            (store.path / name).write_bytes(data)
        store.read_notes()
    return len(list(read_note(data)))


def database(data: bytes) -> int:
    """Each line is a row of OpenClaw's database: as text, as a blob, compressed, or in place of a zstd frame."""
    with TemporaryDirectory() as folder, closing(sqlite3.connect(path := Path(folder, "agent.sqlite"))) as db:
        db.executescript(
            "pragma synchronous = off; create table session_windows (session_id, session_key);"
            " create table transcript_events (session_id, seq, created_at, event_json, event_zstd)"
        )
        db.executemany("insert into session_windows values (?1, ?1)", zip(_SESSION_KEYS))
        for seq, line in enumerate(lines := data.split(b"\n")[:100]):
            entry = ("cast(?4 as text), null", "?4, null", "null, ?4")[seq % 3]
            held = zstandard.compress(line) if seq % 3 == 2 and line.startswith(b"{") else line
            row = _SESSION_KEYS[seq // 5 % 3], seq, NOW - 1000 + seq, held
            db.execute(f"insert into transcript_events values (?1, ?2, ?3, {entry})", row)
        db.commit()
        with closing(GatewayDatabase(path, {}, 0, SETTINGS.zone)) as source, patch.object(times, "now", lambda: NOW):
            batch = source.read()
    assert batch and batch.recognised + len(batch.rejected) >= len(lines)
    check_events(batch)
    return len(batch.events)


def reply(data: bytes) -> int:
    """The body of a model server's reply."""

    async def exchange(*_: Any) -> tuple[int, dict[str, str], bytes]:
        return 200, {}, data

    async def meter(*counts: int) -> None:
        assert max(counts) < 2**63

    try:
        with patch.object(Transport, "_exchange", exchange):
            value = asyncio.run(Chat(SETTINGS.llm, meter).ask(_job().prompt)).value
    except CallError as error:
        str(error).encode()  # it goes to the log and the status
        return 0
    findings, dropped = read_answer(value, _job().prompt, detector().lexicon, SETTINGS.zone)
    assert dropped >= 0
    if findings:
        with checked_store() as store:
            batches.store(store, _plan(store), findings, "fuzz")
    return len(findings)


def answer(data: bytes) -> int:
    """What a model wrote, in a reply that is in order."""
    return sum(reply(_body(data, ending)) for ending in ("stop", "length"))


def _body(content: bytes, ending: str) -> bytes:
    choice = {"message": {"content": content.decode(errors="surrogateescape")}, "finish_reason": ending}
    return json.dumps({"choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 90}}).encode()


def _plan(store: Workspace) -> batches.Job:
    events = [Event(role=USER, sender="mara", text=text, id=text, at=NOW) for text in _TALK]
    store.commit(Batch("fuzz", ""), events, enrich=True)
    job = batches.plan(store, SETTINGS, detector(), set(), 2**62).job
    assert job
    return job


@cache
def _job() -> batches.Job:
    with checked_store() as store:
        return _plan(store)


class Target(NamedTuple):
    run: Callable[[bytes], int]
    seeds: list[bytes]


def _seeds(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(SEEDS.glob(pattern))]


def _in_parts(transcripts: list[bytes]) -> list[bytes]:
    """Short inputs run faster, and each change to them counts for more."""
    return [
        b"\n".join(lines[at : at + 5]) for lines in map(bytes.splitlines, transcripts) for at in range(0, len(lines), 3)
    ]


_RECORDS = [{"content": "Grüße 🙂", "n": [1, {"a": "}"}]}, {"n": 2}]
_SAVED = json.dumps(_RECORDS, ensure_ascii=False), json.dumps(_RECORDS, indent=2), '{"n": 1}\r\nbad\n{\n "n": 2\n}'
_REFUSAL = {"error": {"code": 400, "message": "max_tokens is unknown", "input": ["a"]}}
TARGETS = {
    "framing": Target(framing, [text.encode(codec) for text in _SAVED for codec in ("utf-8", "utf-16", "utf-32")]),
    "transcript": Target(transcript, _in_parts(_seeds("transcripts/*"))),
    "extracted": Target(transcript, _seeds("extracted/*")),
    "plugin": Target(plugin, _seeds("plugin/*")),
    "notes": Target(notes, _seeds("notes/*")),
    "database": Target(database, _in_parts(_seeds("transcripts/openclaw*"))),
    "reply": Target(reply, [*(_body(text, "stop") for text in _seeds("answers/*")), json.dumps(_REFUSAL).encode()]),
    "answer": Target(answer, _seeds("answers/*")),
}
