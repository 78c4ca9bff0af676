"""The second call, on old notes that the first did not show. `replay --llm` runs against a real server."""

import json

import pytest

from cortexd import Cortex
from tests.llm.server import error, shown
from tests.processes import cortexd_json
from tests.talk import script

OLD, NEW = "Kettner is the one above me.", "Since the reshuffle Albers signs everything."
NOTED = {OLD: "Kettner is the boss", NEW: "Albers is the boss since the reshuffle"}


@pytest.fixture
def read(model, workspace, tmp_path, monkeypatch):
    """Returns the pairs that were sent, and the facts on the boss that stand afterwards."""

    def run(compare, new=NEW, **old_fields):
        def answer(body):
            if "pairs" in (call := shown(body)):
                return compare(call["pairs"])
            said = [(one["n"], one["text"]) for one in call["messages"] if one["text"] in NOTED]
            hints = "manager supervisor sick leave approval"
            return {"facts": [{"message": n, "quote": text, "what": NOTED[text], "hints": hints} for n, text in said]}

        model.answer = answer
        monkeypatch.setenv("CORTEXD_LLM__BATCH_SIZE", "10")
        others = [f"The vendor{n}x server listens on port {8000 + n}." for n in range(50)]
        for number, (lines, fields) in enumerate([([OLD], old_fields), (others, {}), ([new], {})]):
            messages = script(*lines, start=100 * number, session=str(number), **fields)
            (file := tmp_path / f"{number}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in messages))
            assert cortexd_json("replay", "--llm", file, "-w", workspace)["llm"]["backlog"] == 0
        with Cortex(workspace) as cortex:
            cortex.rebuild()
            standing = [fact["what"] for fact in cortex.facts() if "boss" in fact["what"]]
        return [pair for body in model.requests for pair in shown(body).get("pairs", [])[1:]], standing

    return run


def test_a_change_replaces_a_note_that_shares_none_of_its_words(read):
    pairs, standing = read(lambda pairs: {"outdated": [pairs[1]["n"]]})
    assert pairs == [{"n": 2, "old": NOTED[OLD], "new": NOTED[NEW], "said": NEW}]
    assert standing == [NOTED[NEW]]


@pytest.mark.parametrize(
    "compare",
    [
        lambda pairs: {"outdated": []},
        lambda pairs: {"outdated": [pair["n"] for pair in pairs]},
        lambda pairs: {"outdated": "2"},
        lambda pairs: error(500, "out of memory"),
    ],
    ids=["no", "yes to the control too", "no list", "failure"],
)
def test_without_a_sound_yes_both_stand(read, compare):
    pairs, standing = read(compare)
    assert (len(pairs), standing) == (1, [NOTED[OLD], NOTED[NEW]])


def test_the_agents_words_are_compared_with_nothing(read):
    assert read(lambda pairs: {"outdated": [2]}, f"> {NEW}")[0] == []


def test_a_groups_note_is_not_sent_with_private_words(read):
    assert read(lambda pairs: {"outdated": [2]}, chat="group")[0] == []
