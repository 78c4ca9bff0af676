"""Writing conversations, and reading what became of them."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from cortexd.formats.framing import Record
from cortexd.formats.reader import Reader
from cortexd.model.events import Batch

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)  # a Monday
NOW = 1_800_000_000_000


def at(**offset):
    return (START + timedelta(**offset)).isoformat()


def script(*lines, start=0, **shared):
    """Messages a minute apart. A line that starts with "> " is the assistant's."""
    return [
        {
            "role": "assistant" if line.startswith("> ") else "user",
            "content": line.removeprefix("> "),
            "timestamp": at(minutes=start + number),
            **shared,
        }
        for number, line in enumerate(lines)
    ]


def in_gateway(key, messages):
    """As entries of an OpenClaw session."""
    return [{"type": "message", "sessionKey": key, "timestamp": m["timestamp"], "message": m} for m in messages]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(jsonl({"content": record} if isinstance(record, str) else record for record in records))


def read(*records, history=False, **options):
    reader, batch = Reader(UTC, "file", **options), Batch("test", "")
    for number, record in enumerate(records, 1):
        reader.read(Record(number, record), f"line {number}", batch, NOW, history=history)
    return batch


def said(batch):
    return [(event.role, event.text) for event in batch.events if event.type == "message"]


def stored(workspace):
    """The texts in the journal, in order."""
    path = workspace / ".cortexd" / "cortex.db"
    if not path.exists():
        return []
    with closing(sqlite3.connect(path, timeout=30)) as db:
        if not db.execute("pragma user_version").fetchone()[0]:
            return []
        return [text for (text,) in db.execute("select text from journal where type = 'message' order by seq")]


def text_of(path):
    return path.read_text(encoding="utf-8") if path.exists() else ""


def json_file(workspace, name):
    return json.loads(text_of(workspace / "memory" / "reboot" / f"{name}.json"))


def files_of(workspace):
    paths = (path for path in workspace.rglob("*") if path.is_file() and ".cortexd" not in path.parts)
    return {str(path.relative_to(workspace)): path.read_text(encoding="utf-8") for path in paths}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
