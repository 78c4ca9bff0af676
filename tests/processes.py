"""Real processes for tests: the command, the daemon and a NATS server on loopback."""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-m", "cortexd"]
# Root ignores file modes unless it gives up the capabilities that let it.
AS_MORTAL = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"] if os.geteuid() == 0 else []


def cortexd(*arguments, code=0, stdin=None, prefix=()):
    done = subprocess.run([*prefix, *COMMAND, *map(str, arguments)], capture_output=True, text=True, input=stdin)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def cortexd_json(*arguments, **options):
    return json.loads(cortexd(*arguments, "--json", **options).stdout)


def eventually(condition, equals=True, seconds=90):
    """Patient on purpose: how fast things happen is for the benchmarks to say."""
    deadline = time.monotonic() + seconds
    while (found := condition()) != equals and time.monotonic() < deadline:
        time.sleep(0.02)
    assert found == equals


def program(name, package):
    """The path of a program that a test needs. CI must have it; elsewhere the test is skipped."""
    if path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return path
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"{name} is missing; install it, for example with: apt-get install {package}")


class Daemon:
    def __init__(self, arguments, log, prefix):
        self._log = log
        with log.open("wb") as stderr:
            self.process = subprocess.Popen([*prefix, *COMMAND, "run", *map(str, arguments)], stderr=stderr)

    def wait_until_ready(self):
        eventually(lambda: "ready" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()

    def log(self):
        return self._log.read_text()

    def sources(self):
        with open(os.path.join(os.environ["CORTEXD_HOME"], "status.json")) as report:
            return json.load(report)["sources"]

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(40) == 0, self.log()
        assert "Traceback" not in self.log()
        assert "internal error" not in self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Daemons:
    def __init__(self, folder, workspace):
        self._folder, self._workspace, self._started = folder, workspace, []

    def start(self, *arguments, workspace=None, prefix=()):
        log = self._folder / f"daemon-{len(self._started)}.log"
        self._started.append(Daemon([*arguments, "--workspace", workspace or self._workspace], log, prefix))
        self._started[-1].wait_until_ready()
        return self._started[-1]

    def kill_all(self):
        for daemon in self._started:
            daemon.kill()


class NatsServer:
    def __init__(self, folder):
        self._program, self.folder, self._process = program("nats-server", "nats-server"), folder, None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def start(self, *options, jetstream=True):
        storage = ["-js", "-sd", self.folder] if jetstream else []
        command = [self._program, "-a", "127.0.0.1", "-p", self.port, *storage, *options]
        self._process = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
        eventually(self._is_listening)
        return self

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Client:
    """The daemon's HTTP API, as daemon.json describes it."""

    def __init__(self):
        with open(os.path.join(os.environ["CORTEXD_HOME"], "daemon.json")) as file:
            contact = json.load(file)
        self.address, self.token = contact["url"].removeprefix("http://"), contact["token"]

    def open(self, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}"} | {k.replace("_", "-"): v for k, v in headers.items()}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = http.client.HTTPConnection(self.address, timeout=90)
        connection.request("GET" if body is None else "POST", path, data, {k: v for k, v in headers.items() if v})
        return connection.getresponse()

    def __call__(self, path, body=None, status=200, **headers):
        with self.open(path, body, **headers) as response:
            text = response.read().decode()
        assert response.status == status, text
        return json.loads(text) if "json" in response.headers["Content-Type"] else text
