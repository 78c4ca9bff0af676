"""Writes Claude Code's and Codex's transcripts."""

import time
import uuid
from datetime import UTC, datetime, timedelta

from tests.talk import append


def _turns(lines, days_ago):
    for line in lines:
        time.sleep(0.002)  # the same words in the same millisecond count as a copy
        stamp = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
        yield "assistant" if line.startswith("> ") else "user", line.removeprefix("> "), stamp


def claude(folder, project, session, *lines, days_ago=0):
    path = folder / "projects" / project.name / f"{session}.jsonl"
    for role, text, stamp in _turns(lines, days_ago):
        where = {"sessionId": session, "cwd": str(project), "uuid": str(uuid.uuid4()), "timestamp": stamp}
        for operation in ("enqueue", "dequeue") if role == "user" and not path.exists() else ():
            append(path, {"type": "queue-operation", "operation": operation, "content": text, "sessionId": session})
        append(path, {"type": role, "message": {"role": role, "content": text, "stop_reason": "end_turn"}, **where})
    return path


def codex(folder, project, session, *lines):
    path = folder / "sessions/2026/03/02" / f"rollout-2026-03-02-{session}.jsonl"
    for role, text, stamp in _turns(lines, 0):
        if not path.exists():
            append(path, {"type": "session_meta", "timestamp": stamp, "payload": {"id": session, "cwd": str(project)}})
        said = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        append(path, {"type": "response_item", "timestamp": stamp, "payload": said})
    return path
