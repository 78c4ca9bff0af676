"""OpenClaw's scheduled jobs: in its state database since 2026.6, and in cron/jobs.json before."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from cortexd import disk
from cortexd.agents.roster import Roster
from cortexd.text.clean import clean_text
from cortexd.text.phrases import shorten


class Job(NamedTuple):
    id: str
    name: str


def find_jobs(roster: Roster, workspace: Path) -> list[Job]:
    """Those that are on, of the agent that has this workspace. What a job is told to do is not read."""
    watched = (
        parent.parent
        for path in roster.settings.watch.paths
        for parent in Path(path).parents
        if parent.name == "agents"
    )
    folders = dict.fromkeys(map(disk.absolute, (*watched, workspace.parent)))
    return [
        Job(shorten(clean_text(str(job["id"])), 60), shorten(clean_text(str(job.get("name") or "")), 120))
        for folder in folders
        for job in _read(folder)
        if job.get("id") and job.get("enabled", True) and roster.place(str(job.get("agentId") or "")) == workspace
    ]


def _read(folder: Path) -> list[dict[str, Any]]:
    if (database := folder / "state/openclaw.sqlite").is_file():
        query = "select job_id as id, name, enabled, agent_id as agentId from cron_jobs order by name, job_id"
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", 1, uri=True)) as db:
            db.row_factory = sqlite3.Row
            return list(map(dict, db.execute(query)))
    jobs = disk.read_object(folder / "cron/jobs.json").get("jobs")
    return [job for job in jobs if isinstance(job, dict)] if isinstance(jobs, list) else []
