import json
import subprocess

import pytest

from tests.processes import COMMAND, cortexd, cortexd_json, eventually

CODEX = """
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", wire_api = "responses" }}
"""
# A person trusts Codex's hooks once, with /hooks. That needs a terminal.
COMMANDS = {"claude-code": ["claude", "--print"], "codex": ["codex", "exec", "--dangerously-bypass-hook-trust"]}


@pytest.fixture
def project(user, mock, monkeypatch):
    for folder in (".claude", ".codex", "shop"):
        (user / folder).mkdir()
    (user / ".codex/config.toml").write_text(CODEX.format(url=mock.url))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", mock.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    subprocess.run(["git", "init", "--quiet", user / "shop"], check=True)
    monkeypatch.chdir(user / "shop")
    cortexd("install", "--yes", "--no-service")


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def decisions(request):
    return request.partition("## Recent decisions")[2].partition("\\n## ")[0]


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_one_tool_knows_what_was_decided_in_the_other(project, mock, daemons, home, first, second):
    daemon = daemons.start(workspace=home)
    run(*COMMANDS[first], "We decided on Postgres for the billing service.")
    run(*COMMANDS[second], "Add a table to the billing service.")
    request = mock.turn_with("Add a table")
    assert "Postgres" in decisions(request)
    assert "Postgres" in request.partition("<cortexd-recall")[2].partition("</cortexd-recall")[0]
    eventually(lambda: cortexd_json("status")["messages"], 4)
    assert cortexd_json("doctor")["findings"] == []

    daemon.stop()
    run(*COMMANDS[second], "Good evening.")
    assert "Postgres" in decisions(mock.turn_with("Good evening."))


def test_claude_code_is_briefed_after_a_compaction(project, mock, daemons, home):
    daemons.start(workspace=home)
    run("claude", "--print", "The blue widget wobbles on Tuesdays.")
    run("claude", "--print", "--continue", "/compact")
    run("claude", "--print", "--continue", "Carry on, please.")
    assert "wobbles" in mock.turn_with("Carry on, please.").partition("## Hot snapshot")[2]


def test_claude_code_connects_over_mcp(project, user):
    # As a person's answer to the question at the first start does.
    (user / ".claude.json").write_text(json.dumps({"projects": {str(user / "shop"): {"hasTrustDialogAccepted": True}}}))
    run("claude", "mcp", "add", "--scope", "user", "cortexd", "--", *COMMAND, "mcp", "--project")
    assert "Connected" in run("claude", "mcp", "list")
