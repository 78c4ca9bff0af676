"""Runs against other people's transcripts where a folder of them lies beside the checkout."""

import re
from pathlib import Path

import pytest

from tests.processes import cortexd, cortexd_json
from tests.talk import files_of, stored

SHARED = Path(__file__).parents[3] / "shared"
SAMPLES = [*SHARED.glob("real/*.jsonl"), *SHARED.glob("formats/samples/*.jsonl")]
NOISE = re.compile(
    r"untrusted metadata|untrusted, for context|HEARTBEAT_OK|heartbeat poll|NO_REPLY|\[cron:|\[\[reply_to"
    r"|\[media attached"
    r"|(?<!`)<system-reminder>|<command-name>|<environment_context>"
    r"|10000000|Model Fallback|Cut-over: Friday|^\[\w{3} \d{4}-",
    re.M,
)


@pytest.mark.parametrize("sample", sorted(s for s in SAMPLES if "hooks" not in s.name), ids=lambda path: path.stem)
def test_a_sample_replays_clean_and_once(sample, workspace):
    first = cortexd_json("replay", sample, "-w", workspace)
    files = files_of(workspace)
    again = cortexd_json("replay", sample, "-w", workspace)
    assert first["messages"] == again["duplicates"] == len(stored(workspace)) > 0
    assert (again["messages"], files_of(workspace)) == (0, files)
    cortexd("snapshot", "-w", workspace)
    assert not NOISE.search("\n".join([*stored(workspace), *files_of(workspace).values()]))
