"""Pins what has been promised to stay, and checks that the docs name all of it."""

import inspect
import re
from pathlib import Path

import pytest
import typer

from cortexd import Cortex
from cortexd.api import openapi
from cortexd.cli import app
from cortexd.model.signals import Act
from cortexd.settings.layers import setting_names
from tests.processes import cortexd_json
from tests.talk import append, json_file, script

ROOT = Path(__file__).parents[1]
COMMANDS = typer.main.get_command(app).commands
COMMANDS |= {
    f"{group} {name}": one
    for group in ("agents", "backup", "notebook", "policy")
    for name, one in COMMANDS[group].commands.items()
}
SELECT = "--workspace -w --agent --config"
FLAGS = {
    "demo": "--interactive -i --ui --no-browser",
    "ui": f"{SELECT} --no-browser",
    "run": f"{SELECT} --watch --nats --http",
    "install": "--config --since --include --exclude --no-plugin --no-service --yes -y --dry-run",
    "uninstall": "--config --yes -y --dry-run",
    "hook": "--host --home",
    "mcp": f"{SELECT} --project",
    "agents": "--workspace -w --config --json",
    "agents rename": "--workspace -w --config",
    "agents merge": "--workspace -w --config --yes -y",
    "replay": f"{SELECT} --json --llm",
    "publish": "--nats --agent --config --json",
    "status": f"{SELECT} --json",
    "doctor": f"{SELECT} --json --llm --as-of",
    "brief": f"{SELECT} --json --as-of --for --session --compact",
    "threads": f"{SELECT} --json --as-of --all",
    "decisions": f"{SELECT} --json --all",
    "commitments": f"{SELECT} --json --as-of --all",
    "rules": f"{SELECT} --json --all",
    "facts": f"{SELECT} --json --all",
    "search": f"{SELECT} --json --kind --speaker --since --until --limit",
    "recall": f"{SELECT} --json --as-of --session --cwd --group --explain",
    "remember": f"{SELECT} --json --kind --subject --tag --session --project --global",
    "edit": f"{SELECT} --json --detail --priority --due --tag --global",
    "forget": f"{SELECT} --json --session --search --exact --everything --yes -y --dry-run",
    **dict.fromkeys(("why", "close", "reopen", "merge", "dismiss", "reinstate", "export"), f"{SELECT} --json"),
    "explain": "--assistant --config --json",
    "feedback": f"{SELECT} --json",
    "policy": "",
    **{f"policy {name}": f"{SELECT} --json" for name in ("status", "train", "report", "promote", "rollback")},
    "notebook": "",
    "notebook refresh": f"{SELECT} --json --as-of",
    "notebook promote": f"{SELECT} --json --all --undo",
    "notebook decay": f"{SELECT} --json --as-of --dry-run",
    "guard": f"{SELECT} --json --source --report --as-of",
    "route": f"{SELECT} --json --session --report --price",
    "snapshot": f"{SELECT} --json",
    "rebuild": f"{SELECT} --json --dry-run",
    "backup": "",
    **{f"backup {name}": f"{SELECT} --json --global" for name in ("create", "list", "restore")},
}
METHODS = {
    "__init__": "workspace config",
    "ingest": "records",
    "brief": "as_of host session compact",
    "threads": "history as_of limit",
    "decisions": "history",
    "commitments": "history as_of",
    "rules": "history",
    "facts": "history",
    "search": "query kinds speaker since until limit",
    "recall": "prompt session cwd group as_of",
    "remember": "text kind subject tags session project shared",
    "edit": "id text detail priority due tags shared",
    "merge": "id into",
    "forget": "id session search everything dry_run exact",
    **dict.fromkeys(("why", "close", "reopen", "dismiss", "reinstate"), "id"),
    "feedback": "id verdict",
    "policy": "action",
    "guard": "text source",
    "guard_report": "as_of",
    "route": "text session",
    "route_report": "prices",
    "check_tool": "name",
    "compress": "text",
    "review": "as_of",
    "export": "",
    "refresh_notebook": "as_of",
    "promote": "ids undo",
    "archive_logs": "as_of dry_run",
    "snapshot": "",
    "rebuild": "",
}
ROUTES = {
    "GET /v1/briefing": "host session compact as_of",
    **dict.fromkeys(("GET /v1/threads", "GET /v1/commitments"), "all as_of"),
    **dict.fromkeys(("GET /v1/decisions", "GET /v1/rules", "GET /v1/facts"), "all"),
    "GET /v1/search": "q kind speaker since until limit",
    "POST /v1/recall": "prompt session group as_of",
    "POST /v1/remember": "text kind subject tags session project global",
    "POST /v1/edit": "id text detail priority due tags global",
    "POST /v1/feedback": "id verdict",
    "GET /v1/policy": "",
    "POST /v1/ui": "",
    "POST /v1/guard": "text source",
    **dict.fromkeys(("GET /v1/guard/report", "GET /v1/review"), "as_of"),
    "POST /v1/route": "text session",
    "GET /v1/route/report": "fast balanced frontier",
    "GET /v1/tools/check": "name",
    "POST /v1/tools/compress": "text",
    "POST /v1/promote": "ids undo",
    "POST /v1/merge": "id into",
    "POST /v1/forget": "id session search everything dry_run exact",
    "POST /v1/hook": "host event session prompt transcript model entry",
    **dict.fromkeys(
        ("GET /v1/why", "POST /v1/close", "POST /v1/reopen", "POST /v1/dismiss", "POST /v1/reinstate"), "id"
    ),
    **dict.fromkeys(
        ("POST /v1/events", "POST /v1/snapshot", "GET /v1/status", "GET /v1/agents", "GET /v1/changes"), ""
    ),
    **dict.fromkeys(("GET /metrics", "GET /openapi.json", "GET /healthz"), ""),
}
ITEM = "id kind text detail status who authority group created updated priority due thread superseded_by tags scope"
ITEM += " confidence"
FIELDS = {
    "threads": "generator version updated threads session_mood integrity last_event_timestamp events_processed source"
    " id title status priority summary decisions waiting_for mood last_activity created confidence",
    "decisions": "generator version updated decisions id what date why impact who extracted_at thread superseded_by"
    " confidence until",
    "commitments": "generator version updated commitments id what who status created source_message due confidence",
    "rules": "generator version updated rules id what kind who created superseded_by confidence until",
    "replay": "messages duplicates skipped rejected problems workspaces",
    "status": "workspace store messages open_threads decisions quarantined last_event daemon running pid sources"
    " agents main warnings llm state retry_at last_error note backlog today total calls prompt_tokens"
    " completion_tokens failures findings dropped skipped set_aside embeddings vectors url hosts",
    "facts": "id what subject tags scope who created superseded_by confidence until",
    "search": "id kind text score event_id who date session status",
    "recall": "id text items kind verdict proof date policy reason threshold candidates score found_by offered"
    " embeddings family learned shadow",
    "feedback": "id feedback family counted",
    "remember": ITEM,
    "why": f"{ITEM} detector hints doubted_by sources type date session file history what links strength",
    "forget": "items id kind text passages out_of_reach",
    "export": "files",
    "guard": "safe confidence action patterns legitimate_context",
    "route": "intent confidence complexity tier model reasons",
    "refresh": "changed promoted procedures warnings",
    "promote": f"changed skipped candidates warnings reason {ITEM}",
    "decay": "moved from to",
    "agents": "name workspace messages last_event project error",
    "doctor": "ok findings passed check priority problem fix",
}


def doc(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def test_commands_and_flags():
    found = {name: {o for p in command.params for o in p.opts if o[0] == "-"} for name, command in COMMANDS.items()}
    assert found == {name: set(flags.split()) for name, flags in FLAGS.items()}
    for name, flags in found.items():
        assert COMMANDS[name].help
        assert f"`cortexd {name}" in doc("commands")
        assert [flag for flag in flags if flag.startswith("--") and f"`{flag}" not in doc("commands")] == []


def test_the_library():
    public = {name: m for name, m in vars(Cortex).items() if not name.startswith("_") or name == "__init__"}
    assert {name: " ".join(list(inspect.signature(m).parameters)[1:]) for name, m in public.items()} == METHODS
    assert [name for name in public if f"`{name.replace('__init__', 'Cortex')}(" not in doc("commands")] == []


def test_the_routes():
    found = {}
    for path, methods in openapi.document()["paths"].items():
        [(method, operation)] = methods.items()
        names = [parameter["name"] for parameter in operation.get("parameters", ())]
        if "parameters" not in operation:
            names = operation["requestBody"]["content"]["application/json"]["schema"]["properties"]
        found[f"{method.upper()} {path}"] = " ".join(name for name in names if name not in ("agent", "cwd"))
    assert found == ROUTES
    assert [
        word for route, names in found.items() for word in (route, *names.split()) if f"`{word}`" not in doc("http")
    ] == []


def test_json_fields(tmp_path, workspace):
    talk = "Back to the export.", "We decided to stream.", "From now on use UTC.", "I'll send the report by Friday."
    append(tmp_path / "chat.jsonl", *script(*talk))
    found = {
        "replay": cortexd_json("replay", "chat.jsonl", "-w", workspace),
        "status": cortexd_json("status", "-w", workspace),
        "agents": cortexd_json("agents", "-w", workspace),
        "doctor": cortexd_json("doctor", "-w", workspace),
    }
    commands = (
        ["remember", "Staging runs on port 8443"],
        ["facts"],
        ["search", "stream"],
        ["recall", "deploy to staging"],
        ["feedback", "last", "helpful"],
    )
    for command in (
        *commands,
        ["why", "d1"],
        ["forget", "d1", "--dry-run"],
        ["export"],
        ["guard", "hi"],
        ["route", "hi"],
    ):
        found[command[0]] = cortexd_json(*command, "-w", workspace)
    for command in (["refresh", "--as-of", "2026-03-02"], ["promote"], ["decay", "--as-of", "2026-06-01"]):
        found[command[0]] = cortexd_json("notebook", *command, "-w", workspace)
    found |= {name: json_file(workspace, name) for name in FIELDS if name not in found}
    assert {name: keys(value) for name, value in found.items()} == {name: set(f.split()) for name, f in FIELDS.items()}
    assert [key for key in keys(list(found.values())) if f"`{key}`" not in doc("files") + doc("commands")] == []


def test_the_docs_name_every_setting_and_no_other():
    names = {".".join(name) for name in setting_names()}
    documented = set(re.findall(r"`([\w.<>]+)`", doc("configuration")))
    assert names <= documented
    sections = tuple(name.partition(".")[0] + "." for name in names)
    assert {name for name in documented if name.startswith(sections)} - {"narrative.md"} <= names


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text(errors="replace")
        assert not anchor or anchor in [h.lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", text, re.M)]


def test_the_docs_name_every_act():
    assert [act for act in Act if f"`{act}`" not in doc("patterns")] == []
