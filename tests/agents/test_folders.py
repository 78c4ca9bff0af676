"""What is recalled in a project when its folders move or go, and when a session leaves it."""

import shutil

from cortexd.agents.places import project_agent
from tests.processes import cortexd, cortexd_json
from tests.talk import at, jsonl, script, write

PORT, NEW_PORT, PROMPT = (
    "Staging runs on port 8443.",
    "Staging runs on port 9443.",
    "Which port does our staging run on?",
)


def repository(path):
    (path / ".git").mkdir(parents=True)
    return path


def say(text, folder, day=0):
    agent = project_agent(str(folder))
    cortexd("replay", "-", stdin=jsonl(script(text, start=1440 * day, session=str(day), cwd=str(folder), agent=agent)))
    return agent


def recalled(agent, folder):
    found = cortexd_json("recall", PROMPT, "--agent", agent, "--cwd", folder, "--as-of", at(days=9))
    return [item["text"] for item in found["items"]]


def test_a_fact_outlasts_the_worktree_that_it_was_said_in(tmp_path):
    shop = repository(tmp_path / "shop")
    write(tmp_path / "branch" / ".git", f"gitdir: {shop}/.git/worktrees/branch")
    agent = say(PORT, tmp_path / "branch")
    shutil.rmtree(tmp_path / "branch")
    assert recalled(agent, shop) == [PORT]


def test_and_a_move_of_the_project(tmp_path):
    old = say(PORT, repository(tmp_path / "old"))
    new = say("Hello.", (tmp_path / "old").rename(tmp_path / "new"), day=1)
    cortexd("agents", "merge", old, new, "--yes")
    assert recalled(new, tmp_path / "new") == [PORT]


def test_a_change_that_was_said_after_the_move_counts(tmp_path):
    old = say(PORT, repository(tmp_path / "old"))
    new = say(change := "Staging now runs on port 9443.", (tmp_path / "old").rename(tmp_path / "new"), day=1)
    cortexd("agents", "merge", old, new, "--yes")
    assert recalled(new, tmp_path / "new") == [change]


def test_two_projects_that_are_merged_keep_their_facts_apart(tmp_path):
    shop, blog = (repository(tmp_path / name) for name in ("shop", "blog"))
    cortexd("agents", "merge", say(PORT, shop), agent := say(NEW_PORT, blog, day=1), "--yes")
    assert (recalled(agent, shop), recalled(agent, blog)) == ([PORT], [NEW_PORT])


def test_a_compaction_in_another_project_lets_a_session_be_told_again(cortex):
    cortex.ingest(script(PORT))
    told = [bool(cortex.recall(PROMPT, session="s", as_of=at(days=1)).text) for _ in range(2)]
    cortex.ingest([{"type": "after_compaction", "session": "s", "agent": "blog"}])
    assert [*told, bool(cortex.recall(PROMPT, session="s", as_of=at(days=1)).text)] == [True, False, True]
