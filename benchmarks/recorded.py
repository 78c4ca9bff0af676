"""Gives a conversation a capable model's recorded answers, in the place of calls. docs/llm.md has the method.

As a command, it prints the first call that has no answer yet, and so makes a recording.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.llm import batches
from cortexd.llm.answer import read_answer
from cortexd.model import times
from cortexd.settings import Settings

_SETTINGS = Settings.model_validate({"timezone": "UTC", "llm": {"enabled": True, "quiet_seconds": 0, "batch_size": 10}})


def recording_of(conversation: Path) -> Path:
    return conversation.with_suffix(".answers.jsonl")


def ingest(conversation: Path, folder: Path) -> None:
    """The answers name ids, so the workspace must be empty."""
    if _replay(conversation, folder):
        sys.exit(f"{recording_of(conversation)} does not answer every batch")


def _replay(conversation: Path, folder: Path) -> batches.Job | None:
    """Returns the first call that is left."""
    recording = recording_of(conversation)
    lines = recording.read_bytes().splitlines() if recording.exists() else []
    answers = {line["upto"]: line["answer"] for line in map(json.loads, lines)}
    with Cortex(folder, config=_SETTINGS) as cortex:
        cortex.ingest(json.loads(conversation.read_bytes())["messages"])
    with Roster(folder, _SETTINGS, folder) as roster:
        store, detector = roster.workspace(folder), roster.detector()
        while (job := batches.plan(store, _SETTINGS, detector, set(), times.now()).job) and job.upto in answers:
            findings, _ = read_answer(answers.pop(job.upto), job.prompt, detector.lexicon, _SETTINGS.zone)
            batches.store(store, job, findings, "recorded")
    if answers:
        sys.exit(f"the batches are no longer those that {recording} answers")
    return job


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
        line = json.dumps({"upto": job.upto, "answer": dict(json.load(sys.stdin))}, ensure_ascii=False)
        with recording_of(arguments.conversation).open("a", encoding="utf-8") as recording:
            print(line, file=recording)
        job = _next_call(arguments.conversation)
    if job and arguments.instructions:
        print(job.prompt.system)
    print(job.prompt.user if job else "Every call is answered.")


if __name__ == "__main__":
    main()
