"""install, uninstall and doctor, on a made-up user's files and with a stand-in for the service manager."""

import json
import os
import plistlib
import shlex
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from cortexd.hosts import service
from tests.hosts.gateway import MAIN, Gateway
from tests.hosts.transcripts import claude, codex
from tests.processes import cortexd, cortexd_json, eventually, program
from tests.talk import stored, text_of

THEIR_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo hello"}]}
OPENCLAW = """// My gateway
{
  gateway: {auth: {token: "hunter2-hunter2"}},
  agents: {entries: {main: {default: true}, ops: {workspace: "~/ops"}}},
  plugins: {
    allow: ["openclaw-cortex"],
    entries: {"openclaw-cortex": {enabled: true, config: {bootContext: {maxChars: 9000}, llm: {apiKey: "hunter3"}}}},
  },
}
"""
SYSTEMCTL = """
import os, shlex, signal, subprocess, sys, time
from pathlib import Path
here, verb = Path(__file__).parent, sys.argv[2]
with open(here / "calls", "a") as calls:
    print(verb, file=calls)
pid = here / "pid"
if verb == "is-active":
    sys.exit(not pid.exists())
if verb in ("restart", "disable") and pid.exists():
    os.kill(int(pid.read_text()), signal.SIGTERM)
    pid.unlink()
    while Path(os.environ["CORTEXD_HOME"], "daemon.json").exists():
        time.sleep(0.02)
if verb == "restart":
    unit = Path("~/.config/systemd/user/cortexd.service").expanduser().read_text()
    command = shlex.split(unit.partition("ExecStart=")[2].partition("\\n")[0])
    pid.write_text(str(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid))
"""


@pytest.fixture(autouse=True)
def manager(tmp_path, monkeypatch):
    """Runs the unit's own command, as systemd would."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "systemctl").write_text(f"#!{sys.executable}{SYSTEMCTL}")
    (folder / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    yield folder
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((folder / "pid").read_text()), signal.SIGKILL)


@pytest.fixture
def user(tmp_path):
    for name in (".claude", ".codex", ".openclaw/workspace/memory"):
        (tmp_path / "user" / name).mkdir(parents=True)
    settings = {"model": "big", "hooks": {"SessionStart": [THEIR_HOOK]}}
    (tmp_path / "user/.claude/settings.json").write_text(json.dumps(settings, indent="\t"))
    (tmp_path / "user/.openclaw/openclaw.json").write_text(OPENCLAW)
    return tmp_path / "user"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text())


def problems(code=1):
    found = cortexd_json("doctor", code=code)["findings"]
    return {finding["problem"]: finding["fix"] for finding in found if finding["priority"] != "P2"}


def test_it_lists_asks_and_changes_nothing_without_a_yes(user, tmp_path, home):
    claude(user / ".claude", tmp_path / "shop", "a", "Hello")
    codex(user / ".codex", tmp_path / "client", "b", "Hello")
    os.utime(claude(user / ".claude", tmp_path / "ancient", "c", "Hello"), (0, 0))
    before = files(user)
    shown = cortexd("install", "--dry-run", "--exclude", "client").stdout
    assert "Hosts: openclaw, claude-code, codex." in shown
    assert f"would be read, unless you give --exclude:\n  {tmp_path}/shop\n" in shown
    assert f"would be left out:\n  {tmp_path}/client\n" in shown
    assert [word for word in ("ancient", "hunter2", "hunter3", "echo hello") if word in shown] == []
    for line in ("+ hooks.SessionStart", "+ plugins.entries.openclaw-cortex.enabled: false", "cortexd.service"):
        assert line in shown
    for answer in ("", "y\nn\n"):
        assert "nothing was changed" in cortexd("install", stdin=answer, code=1).stderr
    assert (files(user), home.exists()) == (before, False)


def test_one_command_closes_the_loop_and_uninstall_undoes_it(user, tmp_path, home, manager):
    claude(user / ".claude", tmp_path / "shop", "a", "We decided to use Postgres for billing.")
    gateway = Gateway(user / ".openclaw")
    gateway.write(MAIN, "We decided to use Caddy as the proxy.")
    theirs = {path: path.read_bytes() for path in (user / ".claude/settings.json", user / ".openclaw/openclaw.json")}
    shown = cortexd("install", stdin="y\ny\n").stdout
    assert shown.count("ok  round trip") == 3
    assert "/hooks" in shown
    assert {path.read_bytes() for path in (home / "install-backups").iterdir()} == set(theirs.values())
    eventually(lambda: stored(user / ".openclaw/workspace"), ["We decided to use Caddy as the proxy."])

    settings, config = read(user / ".claude/settings.json"), read(user / ".openclaw/openclaw.json")
    assert (settings["model"], settings["hooks"]["SessionStart"][0]) == ("big", THEIR_HOOK)
    assert config["gateway"]["auth"]["token"] == "hunter2-hunter2"
    assert config["plugins"]["allow"] == ["openclaw-cortex", "cortexd"]
    own = read(user / ".config/cortexd/cortexd.toml")
    assert (own["boot_context"], own["agents"]["ops"]) == ({"max_chars": 9000}, {"workspace": str(user / "ops")})
    for path in (".claude/settings.json", ".codex/hooks.json"):
        command = read(user / path)["hooks"]["SessionStart"][-1]["hooks"][0]["command"]
        given = json.dumps({"hook_event_name": "SessionStart", "cwd": str(tmp_path / "shop")}).encode()
        assert b"Postgres" in subprocess.run(command, shell=True, env={}, input=given, capture_output=True).stdout
    assert problems(code=0) == {}

    installed = {path: data for path, data in files(user).items() if {"workspace", "agents"}.isdisjoint(path.parts)}
    again = cortexd("install", "--yes").stdout
    assert ("Change" in again, "Backup" in again) == (False, False)
    assert {path: path.read_bytes() for path in installed} == installed

    cortexd("uninstall", "codex", stdin="")
    assert ((user / ".codex/hooks.json").exists(), (manager / "pid").exists()) == (False, True)
    cortexd("uninstall", stdin="")
    assert {path: path.read_bytes() for path in theirs} == theirs
    assert "watch" not in read(user / ".config/cortexd/cortexd.toml")
    assert not any(path.exists() for path in (manager / "pid", service.Systemd().path, home / "installed.json"))
    assert len(cortexd_json("agents")) == 2
    assert "Nothing is installed" in cortexd("uninstall", stdin="").stdout


def test_what_the_user_changes_in_between_stays(user):
    (config := user / ".config/cortexd/cortexd.toml").parent.mkdir(parents=True)
    config.write_text(mine := '# Mine\n[watch]\npaths = ["~/chat.jsonl"]  # and this\n')
    (user / ".claude/settings.json").rename(real := user / "dotfiles.json")
    (user / ".claude/settings.json").symlink_to(real)
    assert (
        "Start the daemon"
        in cortexd("install", "claude-code", "--no-service", "--since", "2026-01-05", stdin="").stdout
    )
    assert ("# and this" in config.read_text(), read(config)["watch"]["since"]) == (True, "2026-01-05")
    assert read(config)["workspace"] == os.environ["CORTEXD_HOME"]
    settings = read(real) | {"theme": "dark"}
    settings["hooks"]["PreCompact"][0]["hooks"] += THEIR_HOOK["hooks"]
    real.write_text(json.dumps(settings))
    cortexd("uninstall", "claude-code", stdin="")
    hooks = {"SessionStart": [THEIR_HOOK], "PreCompact": [{"hooks": THEIR_HOOK["hooks"]}]}
    assert read(real) == {"model": "big", "theme": "dark", "hooks": hooks}
    assert ((user / ".claude/settings.json").is_symlink(), config.read_text()) == (True, mine)


@pytest.mark.parametrize("text", ["{broken", "[]", '{"hooks": 7}', '{"hooks": {"PreCompact": {}}}'])
def test_a_file_that_is_not_understood_stops_everything(user, text):
    (user / ".claude/settings.json").write_text(text)
    before = files(user)
    assert "settings.json" in cortexd("install", "--yes", code=1).stderr
    assert files(user) == before


def test_the_route_without_a_plugin(user, home):
    shown = cortexd("install", "openclaw", "--no-plugin", stdin="").stdout
    assert ("cannot keep groups apart" in shown, "Cortex plugin stays on" in shown) == (True, True)
    config = read(user / ".openclaw/openclaw.json")
    [path] = config["hooks"]["internal"]["entries"]["bootstrap-extra-files"]["paths"]
    eventually(lambda: "Context Briefing" in text_of(user / ".openclaw/workspace" / path))
    assert config["plugins"]["entries"].keys() == {"openclaw-cortex"}
    cortexd("install", "openclaw", stdin="")
    assert "hooks" not in read(user / ".openclaw/openclaw.json")


def test_an_old_gateway_gets_no_plugin_and_a_memory_is_not_moved(user, home):
    (user / ".openclaw/openclaw.json").write_text(
        '{"meta": {"lastTouchedVersion": "2026.2.26"}, "agents": {"list": [{"id": "ops"}]}}'
    )
    cortexd("replay", "-", stdin='{"agent": "ops", "content": "Hello"}')
    shown = cortexd("install", "openclaw", "--no-service", stdin="").stdout
    assert ("too old for the plugin" in shown, f"ops has its memory in {home}/agents/ops" in shown) == (True, True)


def test_a_daemon_that_was_started_by_hand_is_reloaded(user, daemons, manager):
    daemon = daemons.start()
    assert "ok  round trip for codex" in cortexd("install", "codex", stdin="").stdout
    assert "restart" not in text_of(manager / "calls")
    daemon.stop()


def test_doctor_names_each_broken_link(user, home, manager, daemons):
    cortexd("install", "--yes", "--no-service")
    assert "claude-code gets no fresh memory, since the daemon is not running" in problems()
    daemon = daemons.start("--watch", "elsewhere")
    assert "the daemon does not read codex's transcripts" in problems()
    daemon.stop()
    daemons.start()
    waiting = {finding["check"]: finding["fix"] for finding in cortexd_json("doctor")["findings"]}
    assert "/hooks" in waiting["codex"]
    (user / ".codex/hooks.json").unlink()
    (home / "openclaw-plugin/index.js").write_text("// an older one")
    settings = user / ".claude/settings.json"
    command = read(settings)["hooks"]["PreCompact"][0]["hooks"][0]["command"]
    settings.write_text(settings.read_text().replace(shlex.split(command)[0], "/gone/cortexd"))
    found = problems()
    assert [
        any(words in problem for problem in found) for words in ("no cortexd hook", "/gone/", "not this version's")
    ] == [True] * 3
    assert all("cortexd install" in fix for fix in found.values())
    cortexd("install", "--yes", "--no-service")
    assert (problems(code=0), settings.read_text().count("cortexd hook")) == ({}, 4)


def test_doctor_names_a_hook_that_runs_another_cortexd(user, manager, tmp_path):
    cortexd("install", "claude-code", "--no-service", stdin="")
    assert not any("stale" in problem for problem in problems())
    settings, other = user / ".claude/settings.json", tmp_path / "cortexd"
    other.symlink_to(sys.executable)
    command = read(settings)["hooks"]["PreCompact"][0]["hooks"][0]["command"]
    settings.write_text(settings.read_text().replace(shlex.split(command)[0], str(other)))
    assert any("stale" in problem and str(other) in problem for problem in problems())
    cortexd("install", "claude-code", "--no-service", stdin="")
    assert not any("stale" in problem for problem in problems())


def test_the_service_files(tmp_path):
    (odd := tmp_path / "my 100% $tools").mkdir()
    (odd / "cortexd").symlink_to(sys.executable)
    command = [str(odd / "cortexd"), "run", "--config", str(odd / "a.toml")]
    (unit := tmp_path / "cortexd.service").write_bytes(service.Systemd().render(command, odd))
    done = subprocess.run([program("systemd-analyze", "systemd"), "verify", unit], capture_output=True, text=True)
    assert (done.returncode, "cortexd.service" in done.stderr) == (0, False), done.stderr
    job = plistlib.loads(service.Launchd().render(command, Path("/data")))
    assert (job["ProgramArguments"], job["EnvironmentVariables"]) == (command, {"CORTEXD_HOME": "/data"})


def test_what_cannot_work_is_refused_or_pointed_out(user):
    assert "yet to come" in cortexd("install", "codex", "--since", "2190-01-01", code=2).stderr
    (settings := user / ".claude/settings.json").write_text('{"hooks": {"SessionStart": "x"}}')
    assert "hooks.SessionStart is not a list" in cortexd("install", "claude-code", "--no-service", code=1).stderr
    settings.write_text('{"disableAllHooks": true}')
    assert "Remove disableAllHooks" in cortexd("install", "claude-code", "--no-service").stdout


def test_tool_hooks_come_and_go_with_their_settings(user, home):
    def hooks(path):
        return {
            event: groups[-1].get("matcher") for event, groups in read(user / path)["hooks"].items() if "Tool" in event
        }

    cortexd("install", "--yes")
    assert (hooks(".claude/settings.json"), (home / "turn-rules.json").exists()) == ({}, False)
    plain = text_of(config := user / ".config/cortexd/cortexd.toml")
    config.write_text(f'{plain}\n[tool_rules]\ndeny = ["WebFetch"]\ncompress = true\n')
    found = " ".join(problems())
    assert ("no cortexd hook for PreToolUse" in found, "openclaw goes by other tool rules" in found) == (True, True)
    cortexd("install", "--yes")
    assert problems(code=0) == {}
    assert hooks(".claude/settings.json") == {"PreToolUse": None, "PostToolUse": "Bash|mcp__.*"}
    assert hooks(".codex/hooks.json") == {"PreToolUse": None}
    cortexd("uninstall", "--yes")
    assert (hooks(".claude/settings.json"), (home / "turn-rules.json").exists()) == ({}, False)
