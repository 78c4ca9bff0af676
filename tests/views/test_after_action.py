"""The review of runs that used tools."""

import pytest

from cortexd import Cortex
from cortexd.formats import native
from cortexd.settings import Settings
from tests.talk import at, files_of, read, text_of, write

ON = Settings(timezone="UTC", after_action={"enabled": True, "max_runs": 3})
SOON = at(hours=2)
ANSWER = """> ## Result
I fixed the rounding in the invoice export.

- Totals now use banker's rounding.
- The upload to the archive still fails.

```python
round(total, 2)
```
Shall I open a pull request?"""
DENIED = "EACCES: permission denied, open '/srv/archive/{}.csv'"


@pytest.fixture
def cortex(workspace):
    with Cortex(workspace, config=ON) as opened:
        yield opened


def run(*steps, start=0, **shared):
    """A step is a line of talk, or a tool's name with its error if it failed."""

    def record(step):
        if isinstance(step, dict):
            return step
        if isinstance(step, str):
            return {"role": "assistant" if step.startswith("> ") else "user", "content": step.removeprefix("> ")}
        return {"type": "tool", "name": step[0], "ok": not step[1:], "error": "".join(step[1:])}

    return [record(s) | {"timestamp": at(minutes=start, seconds=n)} | shared for n, s in enumerate(steps)]


def reviews(workspace):
    return text_of(workspace / "memory/AFTER_ACTION.md")


def test_a_run_is_reviewed_when_it_ends(cortex, workspace):
    steps = run(
        "Fix the invoice export.", ["read"], "> Looking further.", ["read"], ["write", DENIED.format(1)], ANSWER
    )
    cortex.ingest(steps[:-1])
    assert "No run" in reviews(workspace)
    cortex.ingest(steps[-1:] + run("Thanks!", "> You are welcome.", start=1))
    assert reviews(workspace).split("\n")[3:-2] == [
        "## 2026-03-02 09:00 UTC: Fix the invoice export.",
        "- I fixed the rounding in the invoice export.",
        "- Totals now use banker's rounding.",
        "- The upload to the archive still fails.",
        "- Tools: write (FAILED: permission denied), read ×2",
    ]
    assert [path for path in workspace.rglob("*") if path.is_file() and b"/srv/archive" in path.read_bytes()] == []
    assert cortex.facts() == []


def test_it_is_off_until_turned_on_and_can_still_be_asked_for(workspace):
    with Cortex(workspace) as cortex:
        cortex.ingest(run("Upload it.", *[["write", DENIED.format(n)] for n in range(3)], {"type": "run_end"}))
        assert "memory/AFTER_ACTION.md" not in files_of(workspace)
        assert "failing" not in cortex.brief(as_of=SOON)
        use = {"name": "write", "calls": 3, "failures": 3, "causes": ["permission denied"]}
        review = cortex.review(as_of=SOON)
        assert (review["failing"], [one["tools"] for one in review["runs"]]) == ([use], [[use]])


def test_it_is_bounded(cortex, workspace):
    answer = "> " + "\n".join(f"- Table {name} has a new index." for name in "abcdefghijkl") + "\nThe backup failed."
    for number in range(6):
        cortex.ingest(run(f"Tune database {number}.", *[[f"tool{n}"] for n in range(30)], answer, start=number))
    newest, *older = cortex.review()["runs"]
    assert (newest["request"], len(older), len(newest["points"])) == ("Tune database 5.", 2, 8)
    assert newest["points"][-1] == "The backup failed."
    assert (reviews(workspace).count("## "), reviews(workspace).count("18 more")) == (3, 3)


@pytest.mark.parametrize(
    ("calls", "noted"),
    [
        ([["write", DENIED.format(n)] for n in range(3)], True),
        ([["write", DENIED.format(1)], ["read"], ["write", DENIED.format(2)], ["write", DENIED.format(3)]], True),
        ([["write", DENIED.format(n)] for n in range(2)], False),
        ([["write", DENIED.format(1)], ["write", "disk is read-only"], ["write", "timed out"]], False),
        ([*(["write", DENIED.format(n)] for n in range(3)), ["write"]], False),
    ],
)
def test_a_tool_that_keeps_failing_the_same_way_is_in_the_briefing(cortex, calls, noted):
    for number, call in enumerate(calls):
        cortex.ingest(run("Upload it.", call, "> That is all.", start=number))
    line = "## Tools that keep failing\n- write has failed 3 times the same way (permission denied)"
    assert (line in cortex.brief(as_of=SOON)) == (line in cortex.brief(as_of=SOON, host="codex")) == noted
    assert "failing" not in cortex.brief(as_of=at(days=8))
    assert "failing" not in cortex.brief(as_of=SOON, host="openclaw", session="agent:main:telegram:group:-1")


def test_corrections_wait_for_the_end_of_the_run(cortex, workspace):
    steps = run(
        "Tidy the project.", ["exec"], "No, don't touch the lock file.", "Coffee is ready.", ["exec"], "> Tidied."
    )
    cortex.ingest(steps[:-1])
    assert "Corrections" not in cortex.brief(as_of=SOON)
    cortex.ingest(steps[-1:])
    assert "## Corrections during the last run\n- No, don't touch the lock file.\n\n" in cortex.brief(as_of=SOON)
    assert "- Corrected: No, don't touch the lock file." in reviews(workspace)
    cortex.ingest(run("What time is it?", "> Noon.", start=5))
    assert "Corrections" not in cortex.brief(as_of=SOON)


def test_parallel_sessions_and_a_heartbeats_tools_stay_apart(cortex):
    one, other = (
        run("Fix it.", ["read"], "> Fixed the cart.", session="a"),
        run("Ship it.", ["exec"], "> Shipped the app."),
    )
    cortex.ingest([event for pair in zip(one, other, strict=True) for event in pair])
    cortex.ingest(run(["web_search"], start=30) + run("Hello.", "> Hello.", start=31))
    assert [(r["points"], [tool["name"] for tool in r["tools"]]) for r in cortex.review()["runs"]] == [
        (["Shipped the app."], ["exec"]),
        (["Fixed the cart."], ["read"]),
    ]


def test_forget_reaches_it_and_a_users_own_file_is_left_alone(cortex, workspace):
    cortex.ingest(run("Fix the export.", ["read <b>x</b>\n# no"], "> I fixed the Quokka table. The index is new."))
    assert "- Tools: read\n" in reviews(workspace)
    cortex.forget(search="quokka")
    assert ("Quokka" in reviews(workspace), "The index is new." in reviews(workspace)) == (False, True)
    write(workspace / "memory/AFTER_ACTION.md", "# Mine\n")
    cortex.ingest(run("Again.", ["read"], "> Done again.", start=9))
    assert reviews(workspace) == "# Mine\n"


def test_every_host_tells_how_a_tool_failed():
    error = DENIED.format(1)
    result = {"type": "tool_result", "tool_use_id": "c1", "is_error": True, "content": error}
    records = [
        {"type": "tool", "name": "write", "ok": False, "error": error},
        {"type": "user", "message": {"role": "user", "content": [result]}},
        {"type": "message", "message": {"role": "toolResult", "isError": True, "content": [{"text": error}]}},
        {"type": "tool.result", "payload": {"toolName": "write", "error": error}},
        {"type": "response_item", "payload": {"type": "function_call_output", "output": f"Exit code: 1\n{error}"}},
    ]
    events = [read(record).events[0] for record in records]
    assert [event.data["failure"] for event in events] == ["permission denied"] * 5
    assert read(native.write(events[0])).events[0].data == events[0].data


def test_a_silent_end_an_error_in_the_text_and_words_in_the_output(cortex):
    def entry(role, text, **fields):
        return {"type": "message", "message": {"role": role, "content": [{"type": "text", "text": text}], **fields}}

    found = "No such folder.\n" + "src/api.py: ok\n" * 20 + "src/retry.py: # mind the rate limit"
    cortex.ingest(
        [
            entry("user", "Print the page."),
            entry("toolResult", '{\n "status": "error", "error": "timed out"}', toolName="browser"),
            entry("toolResult", found, toolName="exec", isError=True),
            entry("user", "Why isn't it printing?"),
            entry("assistant", "NO_REPLY"),
            entry("user", "No worries, not today."),
            entry("assistant", "The weather is lovely today."),
        ]
    )
    [review] = cortex.review()["runs"]
    assert (review["points"], review["corrections"]) == ([], [])
    assert [(tool["failures"], tool["causes"]) for tool in review["tools"]] == [(1, ["timeout"]), (1, [])]
