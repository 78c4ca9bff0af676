"""A person's later words outdate a memory, however late it was read and however often the agent repeats it."""

import pytest

from tests.memory.test_replacing import recalled, say

OLD, NEW = "We decided to host the wiki on Hetzner.", "We dropped Hetzner, the wiki lives on Netcup these days."
PROMPT = "Where is the wiki hosted?"


def write_note(workspace, name):
    (workspace / name).parent.mkdir(parents=True, exist_ok=True)
    (workspace / name).write_text(f"- {OLD}\n")


@pytest.mark.parametrize("name", ["memory/2026-03-03.md", "memory/2026-03-09.md", "MEMORY.md"])
def test_the_agents_note_does_not_revive_it(cortex, workspace, name):
    say(cortex, OLD, 1)
    say(cortex, NEW, 2)
    write_note(workspace, name)
    assert list(recalled(cortex, PROMPT)) == [NEW]
    assert (len(cortex.why("d1")["sources"]), cortex.why("d1")["doubted_by"]) == (2, "m3")


def test_the_person_can_say_it_again(cortex):
    for day, text in enumerate((OLD, NEW, OLD)):
        say(cortex, text, day)
    assert OLD in recalled(cortex, PROMPT)


def test_history_that_is_read_late_is_outdated_all_the_same(cortex):
    say(cortex, NEW, 5)
    say(cortex, OLD, 1)
    assert list(recalled(cortex, PROMPT)) == [NEW]
    assert cortex.why("d1")["doubted_by"] == "m1"


def test_an_earlier_days_note_that_is_read_late_is_outdated(cortex, workspace):
    say(cortex, NEW, 5)
    write_note(workspace, "memory/2026-03-03.md")
    assert list(recalled(cortex, PROMPT)) == [NEW]


def test_what_was_said_before_it_changes_nothing(cortex):
    say(cortex, NEW, 1)
    say(cortex, OLD, 5)
    assert OLD in recalled(cortex, PROMPT)
