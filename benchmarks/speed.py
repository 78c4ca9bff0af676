"""Measures cortexd as real processes and prints the table in docs/speed.md.

The workload and the floor come from ../shared/eval if that is there. Otherwise the project's own
conversations are the workload, and there is no floor to compare with.
"""

import argparse
import asyncio
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import asking
import hooks
import live
import turn
from processes import CORTEXD, daemon

from cortexd import disk

HERE = Path(__file__).resolve().parent
EVAL = HERE.parents[1] / "shared" / "eval"
PARTS = ("replay", "backlog", "asking", "turn", "latency", "start", "llm", "idle")


class Bench:
    """Each part is a method, and makes the workloads and stores that it needs."""

    def __init__(self, folder: Path, count: int) -> None:
        self._folder, self._small, self._count, self._large = folder, count // 5, count, count * 2
        self._workload, self._rate = cache(self._write_workload), cache(self._replay)

    def replay(self) -> Iterator[str]:
        rate = self._rate(self._count)
        yield f"| `replay` of {self._count:,} messages | {rate:,.0f} a second |"
        if EVAL.is_dir():
            floor = int(
                subprocess.check_output([sys.executable, EVAL / "floor.py", self._workload(self._count)]).split()[0]
            )
            yield f"| That rate against the floor | {rate / floor:.2f} of {floor:,} a second |"
        ratio = self._rate(self._large) / self._rate(self._small)
        yield f"| Rate at {self._large:,} messages against {self._small:,} | {ratio:.2f} |"

    def backlog(self) -> Iterator[str]:
        return live.backlog_rows(self._folder, self._workload(self._large), self._rate(self._count))

    def asking(self) -> Iterator[str]:
        folder, store, workload = self._folder, self._store(self._count), self._workload(self._count)
        yield asking.rows(store, workload)
        (config := folder / "hooks.toml").write_text(hooks.settings(folder / "project", store))
        with daemon("--config", config, "--watch", folder / "transcripts", "-w", folder / "unused"):
            time.sleep(10)  # for the day's backup
            yield hooks.rows(folder / "project", workload)
        yield asking.notebook_row(store, workload)
        yield asking.embedded_rows(store, workload)

    def turn(self) -> Iterator[str]:
        yield from turn.speed_rows(self._workload(self._small))

    def latency(self) -> Iterator[str]:
        yield from asyncio.run(live.latency_rows(self._folder, self._store(self._large)))

    def start(self) -> Iterator[str]:
        return live.start_rows(self._store(self._large))

    def llm(self) -> Iterator[str]:
        yield live.hung_model_row(self._folder, self._workload(self._small))

    def idle(self) -> Iterator[str]:
        yield self._idle_row()

    def start_idling(self, stack: ExitStack) -> None:
        self._idle_row = stack.enter_context(live.idling(self._folder, self._workload(self._small)))

    def _store(self, count: int) -> Path:
        self._rate(count)
        return self._folder / str(count)

    def _replay(self, count: int) -> float:
        command = [*CORTEXD, "replay", self._workload(count), "-w", self._folder / str(count)]
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return count / (time.perf_counter() - started)

    def _write_workload(self, count: int) -> Path:
        with (path := self._folder / f"{count}.jsonl").open("w") as file:
            if EVAL.is_dir():
                subprocess.run([sys.executable, EVAL / "workload.py", str(count)], stdout=file, check=True)
                return path
            talks = [json.loads(p.read_bytes())["messages"] for p in sorted(HERE.glob("conversations/*/*.json"))]
            messages = (m | {"session": f"s{n}"} for n, talk in enumerate(cycle(talks)) for m in talk)
            for number, message in enumerate(islice(messages, count)):
                print(json.dumps(message | {"timestamp": time.time() - 30 * (count - number)}), file=file)
        return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000, help="the size of the main run")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS, help="measure these parts alone")
    arguments = parser.parse_args()
    # As pip does on installing. An editable install may have no bytecode, and would compile at each start.
    compileall.compile_dir(Path(disk.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        os.environ.update(CORTEXD_HOME=f"{name}/home", XDG_CONFIG_HOME=name)
        bench = Bench(Path(name), arguments.messages)
        if "idle" in arguments.only:
            bench.start_idling(stack)
        print("| Measure | Result |\n| --- | --- |")
        for part in arguments.only:
            for row in getattr(bench, part)():
                print(row, flush=True)


if __name__ == "__main__":
    main()
