import subprocess

from cortexd.agents.places import choose_workspace, project_agent
from cortexd.settings import Settings
from tests.processes import cortexd, cortexd_json
from tests.talk import append, files_of, stored


def prompt(cwd, text):
    return {"type": "user", "sessionId": text, "cwd": str(cwd), "message": {"role": "user", "content": text}}


def test_agents_share_nothing_and_no_name_leaves_the_home(cortex, workspace, home, tmp_path):
    names = ["main", "a", "A", "../x", "/etc", "."]
    cortex.ingest({"agent": name, "content": f"We decided on plan{n}."} for n, name in enumerate(names))
    folders = [workspace, *(home / "agents").iterdir()]
    assert sorted(stored(folder) for folder in folders) == [[f"We decided on plan{n}."] for n in range(6)]
    assert all(files_of(folder)["BOOTSTRAP.md"].count("plan") == 1 for folder in folders)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "workspace"]
    assert [d["what"] for d in cortexd_json("decisions", "--agent", "../x")] == ["We decided on plan3."]


def test_an_agent_lives_where_the_settings_say(tmp_path, workspace):
    (tmp_path / "c.toml").write_text("[agents.ops]\nworkspace = 'ops'\n")
    append(tmp_path / "chat.jsonl", {"agent": "ops", "content": "Hello"})
    cortexd("replay", "chat.jsonl", "--config", "c.toml", "-w", workspace)
    assert stored(tmp_path / "ops") == ["Hello"]


def test_a_project_is_its_repository(tmp_path):
    repo = tmp_path / "repo"
    (repo / "src").mkdir(parents=True)
    git = ["git", "-C", repo, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", tmp_path / "tree"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    assert len({project_agent(str(path)) for path in (repo, repo / "src", tmp_path / "tree")}) == 1
    assert len({project_agent(path) for path in ("/a/api", "/b/api", "/x/a-b", "/x/a/b")}) == 4


def test_a_folder_is_routed_by_project_and_path_but_a_named_file_is_not(tmp_path, workspace, home, monkeypatch):
    project = tmp_path / "api"
    project.mkdir()
    append(tmp_path / "logs/p/one.jsonl", prompt(project, "We decided on Redis."))
    append(tmp_path / "logs/p/one/subagents/x.jsonl", "Search the code")
    append(tmp_path / "logs/agents/ops/sessions/s.jsonl", "Hello ops")
    append(tmp_path / "logs/agents/ops/sessions/s.trajectory.jsonl", "Trace")
    assert cortexd_json("replay", "logs", "-w", workspace)["messages"] == 2
    assert (stored(workspace), stored(home / "agents/ops")) == ([], ["Hello ops"])
    cortexd("replay", "logs/p/one.jsonl", "logs/agents/ops/sessions/s.jsonl", "-w", workspace)
    assert stored(workspace) == ["We decided on Redis.", "Hello ops"]
    monkeypatch.chdir(project)
    assert "Redis" in cortexd("decisions").stdout
    assert list(project.iterdir()) == []


def test_the_order_in_which_a_workspace_is_chosen(tmp_path, home, monkeypatch):
    def chosen(settings=None, flag=None, agent=None):
        return choose_workspace(home, settings or Settings(), flag, agent)

    configured = Settings(workspace=tmp_path / "configured")
    assert chosen() == home
    (tmp_path / "user/.openclaw/workspace").mkdir(parents=True)
    assert chosen() == tmp_path / "user/.openclaw/workspace"
    assert chosen(configured) == tmp_path / "configured"
    (tmp_path / "SOUL.md").touch()
    assert chosen(configured) == tmp_path
    monkeypatch.setenv("CLAWDBOT_WORKSPACE", "old")
    assert chosen(configured) == tmp_path / "old"
    monkeypatch.setenv("CORTEXD_WORKSPACE", "new")
    assert chosen(configured) == tmp_path / "new"
    assert chosen(flag=tmp_path / "flag") == tmp_path / "flag"
    assert chosen(agent="ops") == home / "agents/ops"
