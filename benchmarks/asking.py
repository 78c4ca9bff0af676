"""Times search, recall and the notebook on a large store, through the library."""

import json
import time
from collections.abc import Callable
from pathlib import Path

import vectors
from processes import spread

from cortexd import Cortex

HERE = Path(__file__).resolve().parent
_WARM_UP = 10


def prompts(workload: Path) -> list[str]:
    """The labelled prompts, and as many of the workload's own, which match the most."""
    paths = sorted(HERE.glob("prompts/[ab]/*.json"))
    labelled = [case["prompt"] for path in paths for case in json.loads(path.read_bytes())["prompts"]]
    with workload.open() as lines:
        said = [message["content"] for message in map(json.loads, lines) if message["role"] == "user"]
    return [prompt for pair in zip(labelled, said[:: len(said) // len(labelled)], strict=False) for prompt in pair]


def latency(ask: Callable[[str], object], asked: list[str]) -> str:
    taken = []
    for prompt in asked:
        started = time.perf_counter()
        ask(prompt)
        taken.append((time.perf_counter() - started) * 1000)
    return spread(taken[_WARM_UP:])


def rows(workspace: Path, workload: Path) -> str:
    asked = prompts(workload)
    with Cortex(workspace) as cortex:
        recall, search = (latency(ask, asked) for ask in (cortex.recall, cortex.search))
    return f"| `recall` | {recall} |\n| `search` | {search} |"


def embedded_rows(workspace: Path, workload: Path) -> str:
    asked = prompts(workload)
    with vectors.random_model() as settings, Cortex(workspace, config=settings) as cortex:
        vectors.fill(workspace, settings)
        recall, search = (latency(ask, asked) for ask in (cortex.recall, cortex.search))
    return f"| `recall` with embeddings | {recall} |\n| `search` with embeddings | {search} |"


def notebook_row(workspace: Path, workload: Path) -> str:
    """As of the last message, when the most is recent. The first refresh writes a month of logs, and is left out."""
    last = json.loads(workload.read_bytes().splitlines()[-1])["timestamp"]
    with Cortex(workspace) as cortex:
        taken = latency(lambda _: cortex.refresh_notebook(as_of=last), [""] * 3 * _WARM_UP)
    return f"| A refresh of the notebook | {taken} |"
