"""Gives a conversation a capable model's recorded answers, in the place of calls. docs/llm.md has the method."""

import json
import sys
from pathlib import Path

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.llm import batches
from cortexd.llm.answer import read_answer
from cortexd.model import times
from cortexd.settings import Settings

_SETTINGS = Settings.model_validate({"timezone": "UTC", "llm": {"enabled": True, "quiet_seconds": 0, "batch_size": 10}})


def ingest(conversation: Path, folder: Path) -> None:
    """The answers name ids, so the workspace must be empty."""
    recording = conversation.with_suffix(".answers.jsonl")
    answers = {line["upto"]: line["answer"] for line in map(json.loads, recording.read_bytes().splitlines())}
    with Cortex(folder, config=_SETTINGS) as cortex:
        cortex.ingest(json.loads(conversation.read_bytes())["messages"])
    with Roster(folder, _SETTINGS, folder) as roster:
        store, detector = roster.workspace(folder), roster.detector()
        while (job := batches.plan(store, _SETTINGS, detector, set(), times.now()).job) and job.upto in answers:
            findings, _ = read_answer(answers.pop(job.upto), job.prompt, detector.lexicon, _SETTINGS.zone)
            batches.store(store, job, findings, "recorded")
    if job or answers:
        sys.exit(f"the batches are no longer those that {recording} answers")
