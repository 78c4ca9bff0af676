"""Gives a conversation a capable model's recorded answers, in the place of calls. docs/llm.md has the method.

As a command, it prints the first call that has no answer yet, and so makes a recording.
"""

import argparse
import json
import os
import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.llm import batches
from cortexd.llm.answer import read_answer
from cortexd.model import times
from cortexd.model.items import Item
from cortexd.settings import Settings

_SETTINGS = Settings.model_validate({"timezone": "UTC", "llm": {"enabled": True, "quiet_seconds": 0, "batch_size": 10}})
_NAMING = ("id", "replaces", "thread")
_NOTE_CHARS = 60


def recording_of(conversation: Path) -> Path:
    return conversation.with_suffix(".answers.jsonl")


def ingest(conversation: Path, folder: Path) -> None:
    """The answers name messages by their positions, so the workspace must be empty."""
    if _replay(conversation, folder):
        sys.exit(f"{recording_of(conversation)} does not answer every batch")


def _replay(conversation: Path, folder: Path) -> batches.Job | None:
    """Returns the first call that is left."""
    recording = recording_of(conversation)
    lines = recording.read_bytes().splitlines() if recording.exists() else []
    answers = {line["upto"]: line for line in map(json.loads, lines)}
    with Cortex(folder, config=_SETTINGS) as cortex:
        cortex.ingest(json.loads(conversation.read_bytes())["messages"])
    with Roster(folder, _SETTINGS, folder) as roster:
        store, detector = roster.workspace(folder), roster.detector()
        while (job := batches.plan(store, _SETTINGS, detector, set(), times.now()).job) and job.upto in answers:
            answer = _with_present_ids(answers.pop(job.upto), job.prompt.notes)
            findings, _ = read_answer(answer, job.prompt, detector.lexicon, _SETTINGS.zone)
            batches.store(store, job, findings, "recorded")
    if answers:
        sys.exit(f"the batches are no longer those that {recording} answers")
    return job


def _references(answer: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Each entry that names a note, with the key under which it does."""
    entries = (entry for listed in answer.values() if isinstance(listed, list) for entry in listed)
    return [(entry, key) for entry in entries for key in _NAMING if entry.get(key)]


def _with_present_ids(line: dict[str, Any], shown: dict[str, Item]) -> dict[str, Any]:
    """Ids shift whenever more or less is noted, so a note is known by its kind, its message and its words."""
    for entry, key in _references(line["answer"]):
        kind, seq, text = line["notes"].get(entry[key], ("", 0, ""))
        alike = [note for note in shown.values() if (note.kind, note.sources[0]) == (kind, seq)]
        if alike:
            entry[key] = max(alike, key=lambda note: SequenceMatcher(None, text, note.text[:_NOTE_CHARS]).ratio()).id
        else:
            # A model cannot name what it is not shown. An entry that is about nothing else is then dropped.
            entry[key] = "" if kind and key != "id" else "unknown"
    return line["answer"]


def _line(job: batches.Job, answer: dict[str, Any]) -> str:
    named = filter(None, (job.prompt.notes.get(entry[key]) for entry, key in _references(answer)))
    notes = {note.id: (note.kind, note.sources[0], note.text[:_NOTE_CHARS]) for note in named}
    return json.dumps({"upto": job.upto, "answer": answer, "notes": notes}, ensure_ascii=False)


def _next_call(conversation: Path) -> batches.Job | None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CORTEXD_HOME=folder, XDG_CONFIG_HOME=folder)
        return _replay(conversation, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversation", type=Path)
    parser.add_argument("--answer", action="store_true", help="first record standard input as the answer to that call")
    parser.add_argument("--instructions", action="store_true", help="also print the system prompt")
    arguments = parser.parse_args()
    if (job := _next_call(arguments.conversation)) and arguments.answer:
        line = _line(job, dict(json.load(sys.stdin)))
        with recording_of(arguments.conversation).open("a", encoding="utf-8") as recording:
            print(line, file=recording)
        job = _next_call(arguments.conversation)
    if job and arguments.instructions:
        print(job.prompt.system)
    print(job.prompt.user if job else "Every call is answered.")


if __name__ == "__main__":
    main()
