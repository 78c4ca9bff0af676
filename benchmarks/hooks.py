"""Times `cortexd hook` as a host runs it once installed: a whole process for each event."""

import json
import subprocess
import sys
from pathlib import Path

import asking

from cortexd import disk
from cortexd.agents.places import project_agent
from cortexd.hosts.coding import hook_command
from cortexd.model.hosts import Host

_CALLS = 210


def settings(project: Path, workspace: Path) -> str:
    """For a daemon that keeps the project's memory in that workspace."""
    return f"agents.{project_agent(str(project))}.workspace = {json.dumps(str(workspace))}"


def rows(project: Path, workload: Path) -> str:
    command = hook_command(Host.CLAUDE_CODE, disk.home())

    def call(event: str, **fields: str) -> None:
        given = json.dumps({"hook_event_name": event, "cwd": str(project), "session_id": "timed", **fields})
        done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
        if done.stderr or (event == "SessionStart" and not done.stdout):
            sys.exit(f"the hook gave no answer: {done.stderr}")

    asked = asking.prompts(workload)[:_CALLS]
    starts = asking.latency(lambda _: call("SessionStart", source="startup"), asked)
    prompts = asking.latency(lambda prompt: call("UserPromptSubmit", prompt=prompt), asked)
    return f"| The hook at a session's start | {starts} |\n| The hook at a prompt | {prompts} |"
