"""Scores ten conversations with and without a real, small model on llama.cpp. docs/llm.md has the method."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from scenarios import Scenario, compare, load, measure, remember
from smol_gguf import convert

from cortexd.store.database import Database
from cortexd.store.derived import Derived

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CORTEXD = [sys.executable, "-m", "cortexd"]


def fetch(cache: Path) -> tuple[str, Path]:
    """The server from PATH or conda-forge, and the model from Hugging Face."""
    server, weights = shutil.which("llama-server") or str(cache / "llama/bin/llama-server"), cache / "smol360.gguf"
    cache.mkdir(parents=True, exist_ok=True)
    if not os.path.exists(server):
        mamba = shutil.which("micromamba") or sys.exit("put llama-server or micromamba on PATH")
        subprocess.run([mamba, "create", "-qyp", cache / "llama", "-c", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    if not weights.exists():
        from huggingface_hub import snapshot_download

        convert(Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])), weights)
    return server, weights


@contextmanager
def serving(server: str, weights: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [server, "-m", str(weights), "--host", "127.0.0.1", "--port", str(port), "-c", "4096", "-np", "1"]
    command += ["--flash-attn", "off", "--no-mmap"]  # three times as fast on conda-forge's CPU build
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        [*command, "-t", str(max((os.cpu_count() or 2) - 1, 1))], stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def enrich(scenario: Scenario, folder: Path) -> tuple[Derived, dict[str, int]]:
    workspace = folder / scenario.name
    lines = "".join(json.dumps(message) + "\n" for message in scenario.messages)
    printed = subprocess.check_output(
        [*CORTEXD, "replay", "-", "--llm", "--json", "-w", workspace], input=lines.encode()
    )
    return Derived(Database(workspace / ".cortexd" / "cortex.db").connection), json.loads(printed)["llm"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="d", help="a name under conversations/; its ten shortest are used")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=10)
    parser.add_argument("--cache", type=Path, default=platformdirs.user_cache_path("cortexd"))
    parser.add_argument("--keep", type=Path, help="leave the workspaces in this folder")
    arguments = parser.parse_args()
    scenarios = sorted(load([arguments.set]), key=lambda scenario: len(scenario.messages))[: arguments.count]
    scores: dict[str, Counter[tuple[str, str]]] = {"Patterns alone": Counter(), "With the model": Counter()}
    use: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name, serving(*fetch(arguments.cache)) as endpoint:
        settings = {"ENDPOINT": endpoint, "MODEL": MODEL, "TIMEOUT_MS": 900_000, "BATCH_SIZE": arguments.batch_size}
        os.environ.update({f"CORTEXD_LLM__{key}": str(value) for key, value in settings.items()})
        os.environ.update(CORTEXD_HOME=name, XDG_CONFIG_HOME=name, CORTEXD_TIMEZONE="UTC")
        subprocess.run([*CORTEXD, "doctor", "--llm", "-w", name])
        for scenario in scenarios:
            enriched, counts = enrich(scenario, arguments.keep or Path(name))
            print(scenario.name, counts, flush=True)
            use.update(counts)
            for total, derived in zip(scores.values(), (remember(scenario.messages), enriched), strict=True):
                total.update(outcome[:2] for outcome in compare(scenario, derived))
    print(f"{sum(len(scenario.messages) for scenario in scenarios)} messages: {dict(use)}")
    print("| | Precision | Recall | F1 |\n| --- | --- | --- | --- |")
    for title, total in scores.items():
        print("| {} | {:.2f} | {:.2f} | {:.2f} |".format(title, *measure(total)))


if __name__ == "__main__":
    main()
