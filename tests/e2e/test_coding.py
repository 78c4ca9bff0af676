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


@pytest.mark.parametrize(
    ("host", "tool", "field", "leave"),
    [
        ("claude-code", "Bash", "command", ["--allowedTools=Bash"]),
        ("codex", "exec_command", "cmd", ["--sandbox=danger-full-access"]),
    ],
)
def test_a_denied_tool_is_not_run_with_the_daemon_down(project, mock, user, monkeypatch, host, tool, field, leave):
    for name in ("before", "after"):
        mock.calls.append((tool, {field: f"touch {name}"}))
        run(*COMMANDS[host], *leave, "Make the file.")
        monkeypatch.setenv("CORTEXD_TOOL_RULES__DENY", "bash")
        cortexd("install", "--yes", "--no-service")
    assert [(user / "shop" / name).exists() for name in ("before", "after")] == [True, False]
    assert mock.turn_with("by the rule bash in cortexd")


def test_claude_code_gets_a_compressed_result(project, mock, monkeypatch):
    monkeypatch.setenv("CORTEXD_TOOL_RULES__COMPRESS", "true")
    cortexd("install", "--yes", "--no-service")
    mock.calls.append(("Bash", {"command": "seq -f 'line %04g of the log' 0 749"}))
    run("claude", "--print", "--allowedTools=Bash", "Show the log.")
    request = mock.turn_with("line 0000")
    assert [part in request for part in ("[cortexd cut ", "line 0450", "line 0749")] == [True, False, True]
