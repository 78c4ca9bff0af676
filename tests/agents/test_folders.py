"""In a project's own memory, it does not matter in which of its folders something was said."""

import shutil

from cortexd import Cortex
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


def test_a_new_value_from_another_folder_replaces_it(tmp_path, home):
    shop = repository(tmp_path / "shop")
    for day, (text, folder) in enumerate(((PORT, shop / "src"), (PORT, shop / "docs"), (NEW_PORT, shop))):
        agent = say(text, folder, day)
    with Cortex(home / "agents" / agent) as cortex:
        for _ in range(2):
            assert [fact["what"] for fact in cortex.facts()] == [NEW_PORT]
            assert len(cortex.facts(history=True)) == 2
            cortex.rebuild()


def test_a_compaction_in_another_project_lets_a_session_be_told_again(cortex):
    cortex.ingest(script(PORT))
    told = [bool(cortex.recall(PROMPT, session="s", as_of=at(days=1)).text) for _ in range(2)]
    cortex.ingest([{"type": "after_compaction", "session": "s", "agent": "blog"}])
    assert [*told, bool(cortex.recall(PROMPT, session="s", as_of=at(days=1)).text)] == [True, False, True]
