"""Measures cortexd as real processes and prints the table in docs/speed.md.

The workload and the floor come from ../shared/eval if that is there. Otherwise the project's own
conversations are the workload, and there is no floor to compare with.
"""

import argparse
import asyncio
import json
import os
import select
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import asking
import hooks
import nats
import turn

HERE = Path(__file__).resolve().parent
EVAL = HERE.parents[1] / "shared" / "eval"
CORTEXD = [sys.executable, "-m", "cortexd"]
SAMPLES = 40
ROUNDS = 3


def write_workload(path: Path, count: int) -> None:
    with path.open("w") as file:
        if EVAL.is_dir():
            subprocess.run([sys.executable, EVAL / "workload.py", str(count)], stdout=file, check=True)
            return
        talks = [json.loads(p.read_bytes())["messages"] for p in sorted(HERE.glob("conversations/*/*.json"))]
        messages = (m | {"session": f"s{n}"} for n, talk in enumerate(cycle(talks)) for m in talk)
        for number, message in enumerate(islice(messages, count)):
            print(json.dumps(message | {"timestamp": time.time() - 30 * (count - number)}), file=file)


def replay_rate(path: Path, count: int) -> float:
    started = time.perf_counter()
    subprocess.run([*CORTEXD, "replay", path, "-w", path.with_suffix("")], check=True, stdout=subprocess.DEVNULL)
    return count / (time.perf_counter() - started)


@contextmanager
def running(*command: object) -> Iterator[None]:
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(3)
            yield
        finally:
            process.terminate()


async def latency(send: Callable[[str], Awaitable[object]], briefing: Path, tag: str) -> str:
    taken = []
    for number in range(SAMPLES):
        word, started = f"{tag}{number}x", time.perf_counter()
        await send(json.dumps({"content": f"We decided on {word}."}))
        while word not in briefing.read_text():
            if time.perf_counter() - started > 10:
                sys.exit(f"{word} did not reach the briefing")
            await asyncio.sleep(0.002)
        taken.append((time.perf_counter() - started) * 1000)
        await asyncio.sleep(0.3)
    p95 = statistics.quantiles(taken, n=20)[-1]
    return f"median {statistics.median(taken):.0f} ms, p95 {p95:.0f} ms, worst {max(taken):.0f} ms"


async def live(folder: Path, workspace: Path) -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit("nats-server is missing")
    url, chat, briefing = f"nats://127.0.0.1:{port}", folder / "live.jsonl", workspace / "BOOTSTRAP.md"

    async def append(line: str) -> None:
        with chat.open("a") as file:
            print(line, file=file)

    with (
        running(server, "-a", "127.0.0.1", "-p", port, "-js", "-sd", folder / "nats"),
        running(*CORTEXD, "run", "--watch", chat, "--nats", url, "-w", workspace),
    ):
        client = await nats.connect(url)

        async def publish(line: str) -> None:
            await client.jetstream().publish("cortex.events.main", line.encode())

        print(f"| Append to updated BOOTSTRAP.md | {await latency(append, briefing, 'file')} |")
        print(f"| Publish to updated BOOTSTRAP.md | {await latency(publish, briefing, 'nats')} |")
        await client.close()


def hooked(folder: Path, workspace: Path, workload: Path) -> str:
    (config := folder / "hooks.toml").write_text(hooks.settings(folder / "project", workspace))
    with running(*CORTEXD, "run", "--config", config, "--watch", folder / "transcripts", "-w", folder / "unused"):
        return hooks.rows(folder / "project", workload)


def beside_a_hung_model(folder: Path, count: int) -> str:
    """The daemon takes in a live file, with the LLM off and with a server that accepts calls and never answers."""
    write_workload(source := folder / "hung.jsonl", count)
    rates: dict[bool, list[float]] = {False: [], True: []}
    for number in range(2 * ROUNDS):
        is_on, chat, home = number % 4 in (1, 2), folder / f"hung-{number}.jsonl", folder / f"hung-{number}"
        with socket.create_server(("127.0.0.1", 0)) as server:
            endpoint = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
            settings = (f"CORTEXD_HOME={home}", f"CORTEXD_LLM__ENABLED={is_on}", f"CORTEXD_LLM__ENDPOINT={endpoint}")
            chat.write_text('{"content": "hello"}\n')
            with running("env", *settings, *CORTEXD, "run", "--watch", chat, "-w", home):
                started = time.perf_counter()
                with chat.open("ab") as file:
                    file.write(source.read_bytes())
                while json.loads((home / "status.json").read_bytes())["sources"][0]["messages"] < 0.98 * count:
                    time.sleep(0.05)
                rates[is_on].append(0.98 * count / (time.perf_counter() - started))
                if bool(select.select([server], [], [], 0)[0]) != is_on:
                    sys.exit("the model was not called as the settings say")
    off, on = map(statistics.median, rates.values())
    return f"| Ingest while the LLM hangs, against LLM off | {on / off:.2f} ({on:,.0f} against {off:,.0f} a second) |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000, help="the size of the main run")
    parser.add_argument("--only", choices=["llm", "turn"], help="measure one part alone")
    arguments = parser.parse_args()
    count = arguments.messages
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(CORTEXD_HOME=str(folder / "home"), XDG_CONFIG_HOME=name)
        if arguments.only == "llm":
            print(beside_a_hung_model(folder, count // 5))
            return
        if arguments.only == "turn":
            write_workload(folder / "turn.jsonl", count // 5)
            print(*turn.speed_rows(folder / "turn.jsonl"), sep="\n")
            return
        rates = {}
        for size in (count // 5, count, count * 2):
            write_workload(folder / f"{size}.jsonl", size)
            rates[size] = replay_rate(folder / f"{size}.jsonl", size)
        print(f"| Measure | Result |\n| --- | --- |\n| `replay` of {count:,} messages | {rates[count]:,.0f} a second |")
        if EVAL.is_dir():
            floor = int(
                subprocess.check_output([sys.executable, EVAL / "floor.py", folder / f"{count}.jsonl"]).split()[0]
            )
            print(f"| That rate against the floor | {rates[count] / floor:.2f} of {floor:,} a second |")
        print(f"| Rate at {count * 2:,} messages against {count // 5:,} | {rates[count * 2] / rates[count // 5]:.2f} |")
        print(asking.rows(folder / str(count), folder / f"{count}.jsonl"))
        print(hooked(folder, folder / str(count), folder / f"{count}.jsonl"))
        print(asking.notebook_row(folder / str(count), folder / f"{count}.jsonl"))
        print(*turn.speed_rows(folder / f"{count // 5}.jsonl"), sep="\n")
        asyncio.run(live(folder, folder / str(count * 2)))
        print(beside_a_hung_model(folder, count // 5))


if __name__ == "__main__":
    main()
