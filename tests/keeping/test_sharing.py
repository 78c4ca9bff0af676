"""An item that is made global keeps what it said, and `forget` finds where it came from."""

import pytest

from cortexd import Cortex, CortexError
from tests.keeping.test_forgetting import traces
from tests.memory.test_replacing import NEW_PORT, OLD_PORT, say
from tests.talk import script

VAULT = "The vault host is zolpiquax.example.com."


def test_it_keeps_its_reason_priority_and_due_day(cortex):
    say(cortex, "We decided on Postgres for billing.", 1)
    moved = cortex.edit("d1", detail="it is cheaper", priority="high", shared=True)
    assert (moved["scope"], moved["detail"], moved["priority"]) == ("global", "it is cheaper", "high")
    promise = cortex.remember("Send the report to Anna.", kind="commitment")
    assert cortex.edit(promise["id"], due="2030-02-01", shared=True)["due"] == "2030-02-01"


def test_what_is_no_longer_in_force_does_not_become_so(cortex):
    say(cortex, OLD_PORT, 1)
    say(cortex, NEW_PORT, 2)
    with pytest.raises(CortexError, match="f1 is superseded"):
        cortex.edit("f1", "Staging runs on port 1.", shared=True)
    assert cortex.why("f1")["text"] == OLD_PORT


@pytest.mark.parametrize("is_merged", [False, True])
def test_any_agent_can_forget_it_with_its_sentence(cortex, home, is_merged):
    cortex.ingest(script(VAULT, agent="ops"))
    with Cortex(home / "agents" / "ops") as ops:
        name = ops.edit("f1", shared=True)["id"]
    if is_merged:
        name = cortex.merge(name, cortex.remember("Secrets live on the big box.", shared=True)["id"])["id"]
    assert traces(home / "agents")
    assert VAULT in [passage["text"] for passage in cortex.forget(name)["passages"]]
    assert traces(home) == []


def test_where_the_home_does_not_know_its_workspace_it_goes_by_its_old_id(cortex, workspace, tmp_path):
    say(cortex, VAULT, 1)
    cortex.edit("f1", shared=True)
    with Cortex(tmp_path / "elsewhere") as other:
        other.forget("g1")
    cortex.forget("f1")
    assert traces(workspace) == []


def test_the_later_of_a_global_and_an_own_fact_counts(cortex):
    def offered():
        return {item["id"]: item["verdict"] for item in cortex.recall("What is the rent?").items}

    cortex.remember("The rent is 900 euros.")
    cortex.remember("The rent is 950 euros.", shared=True)
    assert offered() == {"g1": "use", "f1": "weak_context"}
    cortex.edit("f1", "The rent is 990 euros.")
    assert offered() == {"f1": "use"}
    with pytest.raises(CortexError, match="only be merged with another global"):
        cortex.merge("f1", "g1")
