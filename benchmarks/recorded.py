"""Gives a conversation a capable model's recorded answers, in the place of calls. docs/llm.md has the method.

As a command, it prints the first call that has no answer yet, and so makes a recording.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Generator
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.llm import batches, rivals
from cortexd.llm.answer import read_answer
from cortexd.llm.prompt import Prompt
from cortexd.model import times
from cortexd.model.items import Item
from cortexd.settings import Settings

_SETTINGS = Settings.model_validate({"timezone": "UTC", "llm": {"enabled": True, "quiet_seconds": 0, "batch_size": 10}})
_NAMING = ("id", "replaces", "thread")
_NOTE_CHARS, _ALIKE = 60, 0.5


class Call(NamedTuple):
    job: batches.Job
    comparison: rivals.Comparison | None = None

    @property
    def prompt(self) -> Prompt:
        return (self.comparison or self.job).prompt


def recording_of(conversation: Path) -> Path:
    return conversation.with_suffix(".answers.jsonl")


def ingest(conversation: Path, folder: Path) -> None:
    """The answers name messages by their positions, so the workspace must be empty.

    A comparison that has no answer counts as one that failed.
    """
    if any(call.comparison is None for call in _replay(conversation, folder)):
        sys.exit(f"{recording_of(conversation)} does not answer every batch")


def _replay(conversation: Path, folder: Path) -> Generator[Call, None, None]:
    """Yields the calls that have no answer, up to the first batch's."""
    recording = recording_of(conversation)
    lines = [json.loads(line) for line in recording.read_bytes().splitlines()] if recording.exists() else []
    answers, outdated = ({line["upto"]: line for line in lines if key in line} for key in ("answer", "outdated"))
    with Cortex(folder, config=_SETTINGS) as cortex:
        cortex.ingest(json.loads(conversation.read_bytes())["messages"])
    with Roster(folder, _SETTINGS, folder) as roster:
        store, detector = roster.workspace(folder), roster.detector()
        while (job := batches.plan(store, _SETTINGS, detector, set(), times.now()).job) and job.upto in answers:
            answer = _with_present_ids(answers.pop(job.upto), job.prompt.notes)
            findings, _ = read_answer(answer, job.prompt, detector.lexicon, _SETTINGS.zone)
            comparison = rivals.comparison(store, _SETTINGS.llm, detector, job, findings)
            if comparison and job.upto in outdated:
                listed = [n for n, pair in _pairs(comparison).items() if pair in outdated[job.upto]["outdated"]]
                findings = comparison.applied({"outdated": listed}, findings)
            elif comparison:
                yield Call(job, comparison)
            batches.store(store, job, findings, "recorded")
    if answers:
        sys.exit(f"the batches are no longer those that {recording} answers")
    if job:
        yield Call(job)


def _pairs(comparison: rivals.Comparison) -> dict[int, list[str]]:
    return {pair["n"]: [pair["old"], pair["new"]] for pair in json.loads(comparison.prompt.user)["pairs"]}


def _references(answer: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Each entry that names a note, with the key under which it does."""
    entries = (entry for listed in answer.values() if isinstance(listed, list) for entry in listed)
    return [(entry, key) for entry in entries for key in _NAMING if entry.get(key)]


def _with_present_ids(line: dict[str, Any], shown: dict[str, Item]) -> dict[str, Any]:
    """Ids shift whenever more or less is noted, so a note is known by its kind, its message and its words."""
    for entry, key in _references(line["answer"]):
        kind, seq, text = line["notes"].get(entry[key], ("", 0, ""))
        alike = (note for note in shown.values() if (note.kind, note.sources[0]) == (kind, seq))
        ratios = ((SequenceMatcher(None, text, note.text[:_NOTE_CHARS]).ratio(), note.id) for note in alike)
        ratio, found = max(ratios, default=(0, ""))
        # A model cannot name what it is not shown. An entry that is about nothing else is then dropped.
        entry[key] = found if ratio >= _ALIKE else "" if kind and key != "id" else "unknown"
    return line["answer"]


def _line(call: Call, answer: dict[str, Any]) -> dict[str, Any]:
    job = call.job
    if call.comparison:
        return {"upto": job.upto, "outdated": [_pairs(call.comparison)[number] for number in answer["outdated"]]}
    named = filter(None, (job.prompt.notes.get(entry[key]) for entry, key in _references(answer)))
    notes = {note.id: (note.kind, note.sources[0], note.text[:_NOTE_CHARS]) for note in named}
    return {"upto": job.upto, "answer": answer, "notes": notes}


def _next_call(conversation: Path) -> Call | None:
    with tempfile.TemporaryDirectory() as folder, closing(_replay(conversation, Path(folder))) as calls:
        os.environ.update(CORTEXD_HOME=folder, XDG_CONFIG_HOME=folder)
        return next(calls, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversation", type=Path)
    parser.add_argument("--answer", action="store_true", help="first record standard input as the answer to that call")
    parser.add_argument("--instructions", action="store_true", help="also print the system prompt")
    arguments = parser.parse_args()
    if (call := _next_call(arguments.conversation)) and arguments.answer:
        line = json.dumps(_line(call, dict(json.load(sys.stdin))), ensure_ascii=False)
        with recording_of(arguments.conversation).open("a", encoding="utf-8") as recording:
            print(line, file=recording)
        call = _next_call(arguments.conversation)
    if call and arguments.instructions:
        print(call.prompt.system)
    print(call.prompt.user if call else "Every call is answered.")


if __name__ == "__main__":
    main()
