"""Starts the daemon and a NATS server for a benchmark, and reads what they use."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from cortexd import disk

CORTEXD = [sys.executable, "-m", "cortexd"]


@contextmanager
def daemon(*arguments: object, **environment: object) -> Iterator[psutil.Process]:
    """Entered once it says that it is ready."""
    command, variables = [*CORTEXD, "run", *map(str, arguments)], {k: str(v) for k, v in environment.items()}
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"{folder}/notify")
        manager.settimeout(60)
        variables["NOTIFY_SOCKET"] = address
        with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.DEVNULL) as process:
            try:
                while manager.recv(100) != b"READY=1":
                    pass
                yield psutil.Process(process.pid)
            finally:
                process.terminate()


@contextmanager
def nats_server(folder: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit("nats-server is missing")
    command = [server, "-a", "127.0.0.1", "-p", str(port), "-js", "-sd", str(folder)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(1)
            yield f"nats://127.0.0.1:{port}"
        finally:
            process.terminate()


def messages_read(home: Path | None = None) -> int:
    """By the running daemon."""
    sources: list[dict[str, Any]] = json.loads(((home or disk.home()) / "status.json").read_bytes())["sources"]
    return sum(source["messages"] + source["duplicates"] + source["skipped"] for source in sources)


def wait_until(condition: Callable[[], object], seconds: float = 3600) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the daemon does not get on")
        time.sleep(0.05)


def spread(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.0f} ms, p95 {statistics.quantiles(milliseconds, n=20)[-1]:.0f} ms"
