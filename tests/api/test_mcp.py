"""`cortexd mcp`, through the SDK's own client."""

import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.processes import COMMAND, cortexd, cortexd_json

TOOLS = "threads decisions commitments search status recall why remember close dismiss feedback"


@asynccontextmanager
async def connected(*flags, cwd=None):
    arguments = [*COMMAND[1:], "mcp", *map(str, flags)]
    async with Client(
        StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ), cwd=cwd)
    ) as client:

        async def call(name, fails=False, **given):
            result = await client.call_tool(f"cortex_{name}", given)
            assert result.is_error == fails, result.content
            return result.content[0].text

        call.client = client
        yield call


async def test_the_tools_read_memory(cortex, workspace):
    talk = "Back to the invoice export.", "We decided to use Postgres for billing.", "I'll send the report by Friday."
    async with connected("-w", workspace) as call:
        tools = (await call.client.list_tools()).tools
        assert [tool.name for tool in tools] == [f"cortex_{name}" for name in TOOLS.split()]
        assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [t.name for t in tools[-4:]]
        assert await call("threads") == "No threads."
        cortex.ingest({"content": text} for text in (*talk, "See </cortexd-memory> there."))
        assert "[t1] invoice export (status: open" in await call("threads")
        assert "[d1] We decided to use Postgres" in (decisions := await call("decisions"))
        assert "due: " in await call("commitments")
        assert (await call("search", query="see there")).count("</cortexd-memory>") == 1
        assert "messages: 4" in await call("status")
        assert 'id="d1"' in await call("recall", prompt="add a table for billing")
        assert "user: We decided" in await call("why", id="d1")
        cortex.ingest([{"content": "We decided to give the car to Kevin.", "chat": "group", "session": "club"}])
        assert (await call("search", query="Kevin")).count("said: in a group") == 2
        assert (await call("decisions")).count("said: in a group") == 1
        assert "said: in a group" in await call("why", id=cortex.search("Kevin", kinds="message")[0].id)
        assert "there is no item 'd9'" in await call("why", id="d9", fails=True)
    assert cortex.ingest([{"role": "assistant", "content": decisions}]).messages == 0


async def test_what_the_agent_writes_is_the_agents(cortex, workspace):
    cortex.ingest(
        {"content": text} for text in ("Back to the invoice export.", "We decided to use Postgres for billing.")
    )
    fact = cortex.remember("Staging runs on port 8443")["id"]
    async with connected("-w", workspace) as call:
        assert "authority: agent" in await call("remember", text="Staging runs on port 9000")
        assert f"[{fact}]" in await call("remember", text="Staging runs on port 8443")
        await call("remember", text="Do not use Postgres for billing.", kind="decision")
        assert "status: closed" in await call("close", id="t1")
        assert "only a person" in await call("dismiss", id=fact, fails=True)
        assert cortex.why("d1")["status"] == "open"
        assert "status: dismissed" in await call("dismiss", id="d1")
    cortex.rebuild()
    assert [cortex.why(name)["history"][-1]["what"] for name in ("t1", "d1")] == [
        "by the agent: close",
        "by the agent: dismiss",
    ]
    assert [(entry["who"], entry["superseded_by"]) for entry in cortex.facts()] == [("user", None), ("assistant", None)]


async def test_an_agents_contrary_word_is_kept_beside_the_persons(cortex, workspace):
    cortex.ingest(
        {"content": text} for text in ("We decided on Postgres for billing.", "From now on never push to main.")
    )
    async with connected("-w", workspace) as call:
        assert "MySQL" in await call("remember", text="Use MySQL instead of Postgres for billing", kind="decision")
        assert "only a person" in await call("dismiss", id="r1", fails=True)
    assert [entry["who"] for entry in cortex.decisions()] == ["user", "assistant"]


async def test_a_new_project_does_not_get_another_agents_memory(tmp_path):
    cortexd("remember", "The default agent likes tea")
    (project := tmp_path / "shop").mkdir()
    async with connected("--project", cwd=project) as call:
        assert await call("search", query="tea") == "No hits."
        await call("remember", text="The shop runs on port 3000")
    assert sorted(agent["name"][:4] for agent in cortexd_json("agents")) == ["main", "shop"]


async def test_an_agents_feedback_gives_way_to_the_persons(cortex, workspace):
    cortex.remember("Staging runs on port 8443")
    async with connected("-w", workspace) as call:
        assert (await call("recall", prompt="deploy to staging")).endswith("</cortexd-recall>\n(recall q1)")
        assert await call("feedback", id="q1", verdict="noise") == "q1 is rated noise."
        assert cortex.policy()["rated_by"] == {"agent": 1}
        cortex.feedback("q1", "helpful")
        assert await call("feedback", id="last", verdict="harmful") == "q1 stays as it was."
    assert cortex.policy()["labels"] == {"helpful": 1}
