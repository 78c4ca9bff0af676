"""Measures a running daemon: a backlog, its memory, its latency, its start and its idling."""

import asyncio
import http.client
import json
import select
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import asking
import nats
from processes import CORTEXD, daemon, messages_read, nats_server, spread, wait_until

from cortexd import disk

SUBJECT = "cortex.events.main"
SAMPLES = 200
"""Enough that one or two stalls do not make the 95th percentile."""
ROUNDS = 3
RECALLS = 400
AGENTS, TRANSCRIPTS = 100, 2000
IDLE_SECONDS = 900
"""Every briefing is refreshed once in that time."""


def backlog_rows(folder: Path, workload: Path, replay_rate: float) -> Iterator[str]:
    """One daemon takes in the first half undisturbed, and the second while it is asked."""
    lines, asked = workload.read_bytes().splitlines(), asking.prompts(workload)
    half, resident = len(lines) // 2, []
    with nats_server(folder / "backlog") as url:
        asyncio.run(_publish(url, lines[:half]))
        started = time.perf_counter()
        with daemon("--nats", url, "-w", folder / "drained") as process:
            wait_until(lambda: messages_read() >= half)
            rate = half / (time.perf_counter() - started)
            yield f"| A JetStream backlog, against `replay` | {rate / replay_rate:.2f} ({rate:,.0f} a second) |"
            resident.append(process.memory_info().rss)
            asyncio.run(_publish(url, lines[half:]))
            taken = [_recall(prompt) for prompt in islice(cycle(asked), RECALLS) if messages_read() < len(lines)]
            yield f"| Recall over HTTP while a backlog drains | {spread(taken)} |"
            for upto in (len(lines) * 3 // 4, len(lines)):
                wait_until(lambda upto=upto: messages_read() >= upto)
                resident.append(process.memory_info().rss)
    sizes = ", ".join(f"{size / 1e6:.0f}" for size in resident)
    yield f"| The daemon's memory at {half:,}, {len(lines) * 3 // 4:,} and {len(lines):,} messages | {sizes} MB |"


async def _publish(url: str, lines: list[bytes]) -> None:
    client = await nats.connect(url)
    jetstream = client.jetstream(timeout=60)
    await jetstream.add_stream(name="cortex-events", subjects=["cortex.events.>"])
    for start in range(0, len(lines), 500):
        await asyncio.gather(*(jetstream.publish(SUBJECT, line) for line in lines[start : start + 500]))
    await client.close()


def _recall(prompt: str) -> float:
    time.sleep(0.05)
    contact = disk.read_object(disk.home() / "daemon.json")
    started, connection = time.perf_counter(), http.client.HTTPConnection(contact["url"].removeprefix("http://"))
    headers = {"Authorization": f"Bearer {contact['token']}"}
    connection.request("POST", "/v1/recall", json.dumps({"prompt": prompt}), headers)
    with connection.getresponse() as response:
        if (body := response.read()) and response.status != 200:
            sys.exit(f"recall was refused: {body.decode()}")
    connection.close()
    return (time.perf_counter() - started) * 1000


def start_rows(workspace: Path) -> Iterator[str]:
    def timed(job: Callable[[], object]) -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    def start() -> float:
        started = time.perf_counter()
        with daemon("--watch", workspace / "none.jsonl", "-w", workspace):
            return time.perf_counter() - started

    def threads() -> None:
        subprocess.run([*CORTEXD, "threads", "-w", workspace], check=True, stdout=subprocess.DEVNULL)

    yield f"| Start to ready | {statistics.median(start() for _ in range(7)):.2f} s |"
    with daemon("--watch", workspace / "none.jsonl", "-w", workspace):
        time.sleep(10)
        yield f"| `cortexd threads` | {statistics.median(timed(threads) for _ in range(15)):.2f} s |"


async def latency_rows(folder: Path, workspace: Path) -> list[str]:
    chat, briefing = folder / "live.jsonl", workspace / "BOOTSTRAP.md"

    async def append(line: str) -> None:
        with chat.open("a") as file:
            print(line, file=file)

    with nats_server(folder / "nats") as url, daemon("--watch", chat, "--nats", url, "-w", workspace):
        await asyncio.sleep(10)  # at rest: the first rendering and the day's backup are done
        client = await nats.connect(url)

        async def publish(line: str) -> None:
            await client.jetstream().publish(SUBJECT, line.encode())

        rows = [
            f"| Append to updated BOOTSTRAP.md | {await _latency(append, briefing, 'file')} |",
            f"| Publish to updated BOOTSTRAP.md | {await _latency(publish, briefing, 'nats')} |",
        ]
        await client.close()
    return rows


async def _latency(send: Callable[[str], Awaitable[object]], briefing: Path, tag: str) -> str:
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
    return f"{spread(taken)}, worst {max(taken):.0f} ms"


@contextmanager
def idling(folder: Path, workload: Path) -> Iterator[Callable[[], str]]:
    """Other parts can be measured while this daemon idles. What it yields waits for the end, and gives the row."""
    home, messages = folder / "idle-home", map(json.loads, cycle(workload.read_bytes().splitlines()))
    for number in range(TRANSCRIPTS):
        path = folder / "idle" / "agents" / f"agent{number % AGENTS}" / "sessions" / f"{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(one | {"session": f"s{number}"}) + "\n" for one in islice(messages, 5)))
    with daemon("--watch", folder / "idle/agents/*/sessions", "-w", home, CORTEXD_HOME=home) as process:
        wait_until(lambda: messages_read(home) >= 5 * TRANSCRIPTS)
        wait_until(lambda: len(list(home.glob("backups/agents/*/*.db"))) >= AGENTS)
        time.sleep(10)
        process.cpu_percent()
        started = time.monotonic()

        def row() -> str:
            time.sleep(max(started + IDLE_SECONDS - time.monotonic(), 0))
            told = f"{process.cpu_percent():.1f}% of a core, {process.num_fds()} open files"
            return f"| Idle, watching {TRANSCRIPTS:,} transcripts of {AGENTS} agents | {told} |"

        yield row


def hung_model_row(folder: Path, workload: Path) -> str:
    """The daemon takes in a live file, with the LLM off and with a server that accepts calls and never answers."""
    data, rates = workload.read_bytes(), dict[bool, list[float]]({False: [], True: []})
    count = data.count(b"\n")
    for number in range(2 * ROUNDS):
        is_on, chat, home = number % 4 in (1, 2), folder / f"hung-{number}.jsonl", folder / f"hung-{number}"
        with socket.create_server(("127.0.0.1", 0)) as server:
            endpoint = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
            settings = {"CORTEXD_HOME": home, "CORTEXD_LLM__ENABLED": is_on, "CORTEXD_LLM__ENDPOINT": endpoint}
            chat.write_text('{"content": "hello"}\n')
            with daemon("--watch", chat, "-w", home, **settings):
                wait_until(lambda home=home: messages_read(home))
                started = time.perf_counter()
                with chat.open("ab") as file:
                    file.write(data)
                wait_until(lambda home=home: messages_read(home) >= count)
                rates[is_on].append(count / (time.perf_counter() - started))
                if bool(select.select([server], [], [], 0)[0]) != is_on:
                    sys.exit("the model was not called as the settings say")
    off, on = map(statistics.median, rates.values())
    return f"| Ingest while the LLM hangs, against LLM off | {on / off:.2f} ({on:,.0f} against {off:,.0f} a second) |"
