"""The tool rules in Python and in the plugin, against one table and against each other."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortexd import Cortex
from cortexd.hosts.openclaw import SHIPPED_PLUGIN
from cortexd.settings import Settings
from cortexd.turn import tools
from tests.processes import program

CASES = json.loads((Path(__file__).parent / "tool_cases.json").read_text(encoding="utf-8"))
SERVER = f"""
import {{ createInterface }} from "node:readline";
import * as tools from {json.dumps((SHIPPED_PLUGIN / "tools.js").as_uri())};
for await (const line of createInterface({{ input: process.stdin }})) {{
  const [name, ...given] = JSON.parse(line);
  console.log(JSON.stringify(tools[name](...given)));
}}
"""
LONG = st.builds(lambda text, times: text * times, st.text('a"\\\n😀ü,]} :', max_size=6), st.integers(0, 400))
VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | LONG,
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.text(max_size=4) | LONG, inner) | inner.map(lambda one: [one] * 9)
    ),
    max_leaves=12,
)


@pytest.fixture(scope="module")
def plugin():
    command = [program("node", "nodejs"), "--input-type=module", "--eval", SERVER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:

        def call(*given):
            node.stdin.write(json.dumps(given).encode() + b"\n")
            node.stdin.flush()
            return json.loads(node.stdout.readline())

        yield call


@pytest.fixture(params=["python", "plugin"])
def call(request):
    if request.param == "plugin":
        return request.getfixturevalue("plugin")
    return lambda name, *given: getattr(tools, name)(*given)


def spelt(parts):
    return "".join(part if isinstance(part, str) else part[0] * part[1] for part in parts)


@pytest.mark.parametrize("case", CASES["deny"], ids=lambda case: case["tool"])
def test_deny(call, case):
    reason = f"The tool {case['tool']} is turned off here, by the rule {case['by']} in cortexd's tool_rules.deny."
    assert call("denial", case["tool"], case["deny"]) == (reason if case["by"] else "")


@pytest.mark.parametrize("case", CASES["compress"], ids=lambda case: case["name"])
def test_compress(call, case):
    assert call("compress", spelt(case["text"]), 1000) == spelt(case["gives"])


@settings(max_examples=200)
@given(VALUES, st.sampled_from([None, 0, 2]), st.booleans(), st.sampled_from([1000, 1777]))
def test_json_stays_json_within_the_limit_and_both_agree(plugin, value, indent, ascii_only, limit):
    text = json.dumps(value, indent=indent, ensure_ascii=ascii_only)
    cut = tools.compress(text, limit)
    assert type(json.loads(cut)) is type(value)
    assert len(cut) <= limit
    assert (cut == text) == (len(text) <= limit)
    assert plugin("compress", text, limit) == cut


def test_deep_and_huge_results(call):
    for text in ("[" * 300 + json.dumps("x" * 20_000) + "]" * 300, json.dumps({"log": '"\n' * 1_000_000})):
        assert json.loads(cut := call("compress", text, 12_000))
        assert len(cut) <= 12_000


def test_the_library_goes_by_the_settings(cortex, workspace):
    assert cortex.check_tool("exec") == {"allowed": True, "reason": None}
    head, mark, tail = cortex.compress("h" * 10_000 + "t" * 10_000).split("\n")
    assert (head, mark, tail) == ("h" * 7200, "[cortexd cut 9200 characters]", "t" * 3600)
    with Cortex(workspace, config=Settings(tool_rules={"deny": "ex*", "max_tool_result_chars": 2000})) as strict:
        assert not strict.check_tool("exec")["allowed"]
        assert len(strict.compress("x" * 2001)) < 2000
