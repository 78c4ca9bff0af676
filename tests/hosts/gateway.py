"""An OpenClaw agent's database, with the tables and columns that cortexd reads."""

import json
import sqlite3
import time
import uuid

import zstandard

MAIN, GROUP, PEER = "agent:main:main", "agent:main:telegram:group:-100", "agent:main:telegram:direct:4711"
SCHEMA = """
    pragma journal_mode = wal;
    pragma user_version = 23;
    create table session_windows (session_id text primary key, session_key text not null);
    create table transcript_rewrite_watermarks (session_id text primary key, generation text not null);
    create table transcript_events (
        session_id text not null, seq integer not null, event_json text, created_at integer not null, event_zstd blob,
        primary key (session_id, seq)
    );
"""


def entry(text, owner=True):
    """A line that starts with "> " is the assistant's."""
    message = {"role": "assistant", "content": [{"type": "text", "text": text[2:]}]}
    if not text.startswith("> "):
        message = {"role": "user", "content": text, "__openclaw": {"senderIsOwner": True} if owner else {}}
    return {"type": "message", "id": str(uuid.uuid4()), "message": message}


class Gateway:
    def __init__(self, folder, agent="main"):
        self.path = folder / "agents" / agent / "agent" / "openclaw-agent.sqlite"
        self.path.parent.mkdir(parents=True)
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(SCHEMA)
        self._at = 0

    def write(self, key, *entries, at=None):
        self.db.execute("begin")
        self.db.execute("insert or ignore into session_windows values (?1, ?1)", (key,))
        for one in (entry(one) if isinstance(one, str) else one for one in entries):
            self._at = max(int(time.time() * 1000), self._at + 1)
            text = json.dumps({"timestamp": at or self._at} | one)
            plain, packed = (text, None) if len(text) < 1024 else (None, zstandard.compress(text.encode()))
            seq = "(select coalesce(max(seq) + 1, 0) from transcript_events where session_id = ?1)"
            row = (key, plain, at or self._at, packed)
            self.db.execute(f"insert into transcript_events values (?1, {seq}, ?2, ?3, ?4)", row)
        self.db.execute("commit")

    def reset(self, key):
        self.write(key, {"type": "reset", "id": uuid.uuid4().hex[:8], "parentId": "x", "reason": "new"})
