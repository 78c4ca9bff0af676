"""`cortexd hook`, which Claude Code and Codex run at each event.

It runs on every prompt, so it imports almost nothing, not even an HTTP client. It exits 0 whatever happens:
any other code shows an error, and 2 erases the person's prompt.
"""

import json
import os
import select
import signal
import socket
import sys
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_EVENTS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreCompact": "before_compaction",
    "SessionEnd": "session_end",
}
_STDIN_SECONDS, _PROMPT_SECONDS, _OTHER_SECONDS, _ALL_SECONDS = 0.5, 1, 2, 4
_HEAD_CHARS, _TAIL_CHARS = 20_000, 5000
_NOT_TEXT = ("data", "blob", "base64")
_DOWN = "cortexd is not answering, so memory may be out of date. `cortexd doctor` says why."


def main(arguments: list[str]) -> None:
    """Never returns."""
    try:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.alarm(_ALL_SECONDS)
        flags = dict(pairwise(arguments))
        if output := _respond(_read_input(), flags.get("--host", ""), flags.get("--home") or _home()):
            print(json.dumps(output), flush=True)
    except BaseException as error:
        print(f"cortexd: the hook did nothing: {type(error).__name__}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def call(home: str, fields: dict[str, str], seconds: float) -> dict[str, str]:
    """One request to the daemon's /v1/hook. Raises OSError."""
    try:
        contact = _load(home, "daemon.json")
        os.kill(contact["pid"], 0)  # after a crash, the port in that file may be another program's
        address, body = contact["url"].removeprefix("http://"), json.dumps(fields).encode()
        host, _, port = address.rpartition(":")
        head = f"POST /v1/hook HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {contact['token']}\r\n"
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as line:
            line.settimeout(seconds)
            line.connect((host.strip("[]"), int(port)))
            line.sendall(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            reply = json.loads(b"".join(iter(lambda: line.recv(65536), b"")).partition(b"\r\n\r\n")[2])
        if "error" in reply:
            raise OSError(reply["error"])
        return {name: str(reply[name]) for name in ("briefing", "recall")}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OSError("the daemon serves no HTTP, or something else answered") from error


def _respond(given: "dict[str, Any]", host: str, home: str) -> dict[str, object]:
    name = str(given.get("hook_event_name"))
    if name in ("PreToolUse", "PostToolUse"):
        ruling = _apply_tool_rules(name, given, home)
        return {"hookSpecificOutput": {"hookEventName": name, **ruling}} if ruling else {}
    if name not in _EVENTS or given.get("agent_id"):
        return {}
    session, cwd, prompt, transcript = (
        str(given.get(key) or "") for key in ("session_id", "cwd", "prompt", "transcript_path")
    )
    host = host or ("codex" if os.path.basename(transcript).startswith("rollout-") else "claude-code")
    event = "after_compaction" if name == "SessionStart" and given.get("source") == "compact" else _EVENTS[name]
    if len(prompt) > _HEAD_CHARS + _TAIL_CHARS:
        prompt = f"{prompt[:_HEAD_CHARS]} {prompt[-_TAIL_CHARS:]}"
    cwd = cwd or os.getcwd()
    fields = {"host": host, "event": event, "session": session, "cwd": cwd, "prompt": prompt, "transcript": transcript}
    output: dict[str, object] = {}
    try:
        told = call(home, fields, _PROMPT_SECONDS if event == "prompt" else _OTHER_SECONDS)
        text = told["briefing"] or told["recall"]
    except OSError as error:
        print(f"cortexd: no answer from the daemon: {error}", file=sys.stderr, flush=True)
        if name != "SessionStart":
            return {}
        text = _last_briefing(home, host, cwd, is_new=event == "session_start")
        if _is_news(home):
            output["systemMessage"] = _DOWN
    if text:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": text}
    return output


def _apply_tool_rules(event: str, given: "dict[str, Any]", home: str) -> dict[str, object]:
    """They come from a file, and need no daemon. An allowed call gets no word, which would skip the host's question."""
    from cortexd.turn import tools

    try:
        rules = _load(home, "turn-rules.json")
    except FileNotFoundError:
        return {}
    if event == "PreToolUse":
        reason = tools.denial(str(given.get("tool_name")), rules["deny"])
        return {"permissionDecision": "deny", "permissionDecisionReason": reason} if reason else {}
    result, limit, texts = given.get("tool_response"), rules["max_chars"], list[str]()
    if not limit or (isinstance(result, dict) and result.get("isImage")):
        return {}
    _with_texts(result, texts.append)
    whole = sum(map(len, texts))
    shorter = _with_texts(result, lambda text: tools.compress_part(text, whole, limit))
    return {"updatedToolOutput": shorter} if shorter != result else {}


def _with_texts(value: object, change: "Callable[[str], object]") -> object:
    """The host takes a result only in the tool's own shape."""
    if isinstance(value, dict):
        return {key: part if key in _NOT_TEXT else _with_texts(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_texts(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def _read_input() -> "dict[str, Any]":
    """A host that leaves stdin open is not waited for."""
    parts = []
    while select.select([0], [], [], _STDIN_SECONDS)[0] and (part := os.read(0, 1 << 20)):
        parts.append(part)
    return dict(json.loads(b"".join(parts).decode("utf-8-sig", "replace")))


def _last_briefing(home: str, host: str, cwd: str, *, is_new: bool) -> str:
    import re

    from cortexd.agents.projects import name_ending, project_root

    try:
        ending = name_ending(project_root(cwd))
        store = next(folder for name, folder in _load(home, "stores.json").items() if name.endswith(ending))
        last = _load(store, "briefings", "last.json")
        text = str(last[host])
        for heading in () if is_new else last.get("for_a_new_session", ()):
            text = re.sub(rf"\n\n## {re.escape(heading)}(?:\n[- ].*)*", "", text)
        return text
    except (OSError, ValueError, LookupError, StopIteration, AttributeError, TypeError):
        return ""


def _is_news(home: str) -> bool:
    """True once for each outage: the daemon removes this file when it starts."""
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        os.close(os.open(os.path.join(home, "outage-told"), os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True


def _home() -> str:
    from cortexd import disk

    return str(disk.home())


def _load(*path: str) -> "Any":
    with open(os.path.join(*path), "rb") as file:
        return json.load(file)
