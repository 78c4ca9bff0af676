"""`cortexd demo`: a conversation, fed to a real daemon through a watched file."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from cortexd.cli.ui import NoBrowser, invite
from cortexd.disk import read_object, shipped
from cortexd.model.errors import CortexError
from cortexd.views.escape import terminal

_PATIENCE_SECONDS = 60
_PACE_SECONDS, _UI_PACE_SECONDS = 0.6, 1.2


def demo(
    interactive: Annotated[bool, typer.Option("--interactive", "-i", help="Type on afterwards.")] = False,
    ui: Annotated[bool, typer.Option("--ui", help="Watch it in the browser, until Ctrl-C.")] = False,
    no_browser: NoBrowser = False,
) -> None:
    """Watch a short conversation become a briefing, in a temporary workspace."""
    script = (shipped("demo") / "conversation.jsonl").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory(prefix="cortexd-demo-") as folder:
        stage = _Stage(Path(folder))
        try:
            if ui:
                signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemon is stopped too
                stage.show(opens=not no_browser)
            _heading("A conversation, appended to a file that the daemon watches")
            for message in map(json.loads, script):
                typer.echo(f"{typer.style(message['sender'], bold=True)}: {message['content']}")
                stage.say(message)
                time.sleep(_UI_PACE_SECONDS if ui else _PACE_SECONDS * sys.stdout.isatty())
            _heading("The agent's context is compacted: memory/reboot/hot-snapshot.md")
            stage.append({"type": "before_compaction"})
            stage.wait(lambda: "Hot snapshot" in stage.read("BOOTSTRAP.md"))
            print(stage.read("memory/reboot/hot-snapshot.md"))
            _heading("What the agent reads next: BOOTSTRAP.md")
            print(stage.read("BOOTSTRAP.md"))
            if interactive:
                _type_on(stage)
            elif ui:
                _heading("The page stays open to try. Ctrl-C ends the demo, and removes its memory.")
                while True:
                    signal.pause()
        except KeyboardInterrupt:
            if not ui:
                raise
        finally:
            stage.close()


class _Stage:
    """A daemon with a home and settings of its own, so that the user's are neither read nor touched."""

    def __init__(self, folder: Path) -> None:
        self._workspace, self._transcript, self._log = (
            folder / "workspace",
            folder / "chat.jsonl",
            folder / "log",
        )
        self._lines = 0
        self._status = folder / "home" / "status.json"
        (folder / "cortexd.toml").write_text("[pre_compaction]\nmax_snapshot_messages = 4\n")
        self._transcript.touch()
        flags = {
            "--watch": self._transcript,
            "--workspace": self._workspace,
            "--config": folder / "cortexd.toml",
        }
        env = {name: value for name, value in os.environ.items() if not name.startswith("CORTEXD_")}
        with self._log.open("wb") as log:
            self._daemon = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "cortexd",
                    "run",
                    *(f"{flag}={value}" for flag, value in flags.items()),
                ],
                env=env | {"CORTEXD_HOME": str(folder / "home")},
                stdin=subprocess.DEVNULL,
                stderr=log,
            )

    def show(self, *, opens: bool) -> None:
        self.wait(self._status.exists)
        self.wait((contact := self._status.with_name("daemon.json")).exists)
        invite(read_object(contact)["url"], read_object(contact)["token"], "", opens=opens)

    def say(self, message: dict[str, str]) -> None:
        """Append a message, and show how the files have changed once the daemon has taken it."""
        before = self._notes()
        self.append(message)
        self.wait(self._is_caught_up)
        for change in _changes(before, self._notes()):
            typer.secho(f"    -> {terminal(change)}", fg="green")

    def append(self, record: dict[str, str]) -> None:
        with self._transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
        self._lines += 1

    def read(self, name: str) -> str:
        path = self._workspace / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def wait(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if self._daemon.poll() is not None or time.monotonic() > deadline:
                raise CortexError(f"the demo's daemon does not answer: {self._log.read_text()[-300:]}")
            time.sleep(0.01)

    def close(self) -> None:
        self._daemon.terminate()
        self._daemon.wait()

    def _is_caught_up(self) -> bool:
        """The daemon reports its counts after it has written the files."""
        sources = json.loads(self._status.read_bytes())["sources"] if self._status.exists() else []
        return sum(s["messages"] + s["duplicates"] + s["skipped"] + s["rejected"] for s in sources) >= self._lines

    def _notes(self) -> dict[str, Any]:
        notes: dict[str, Any] = {"threads": [], "decisions": [], "session_mood": "neutral"}
        for name in ("threads", "decisions"):
            notes |= json.loads(self.read(f"memory/reboot/{name}.json") or "{}")
        return notes


def _changes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    old = {entry["id"]: entry for name in ("threads", "decisions") for entry in before[name]}
    for thread in after["threads"]:
        name, was = f"[{thread['id']}] {thread['title']}", old.get(thread["id"], {})
        if thread["status"] != was.get("status"):
            yield f"thread {'closed' if thread['status'] == 'closed' else 'opened'}: {name} ({thread['priority']})"
        if thread["waiting_for"] and thread["waiting_for"] != was.get("waiting_for"):
            yield f"{name} is waiting for: {thread['waiting_for']}"
    for decision in after["decisions"]:
        if decision["id"] not in old:
            yield f"decision: [{decision['id']}] {decision['what']}"
    if after["session_mood"] != before["session_mood"]:
        yield f"mood: {after['session_mood']}"


def _type_on(stage: _Stage) -> None:
    _heading("Your turn, in English or German. /brief shows the briefing; /quit or Ctrl-D ends.")
    while True:
        try:
            line = input("you: ").strip()
        except EOFError:
            return
        if line == "/quit":
            return
        if line == "/brief":
            print(stage.read("BOOTSTRAP.md"))
        elif line:
            stage.say({"role": "user", "sender": "you", "content": line})


def _heading(text: str) -> None:
    typer.secho(f"\n== {text} ==\n", fg="cyan", bold=True)
