"""Two daemons split a stream on three nodes, set up as docs/sources.md says."""

import json
import random
import re
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from nats.errors import Error as NatsError

from tests.faults.outcome import assert_whole, sized, talk
from tests.processes import COMMAND, NatsServer, eventually
from tests.sources.wire import with_client
from tests.talk import jsonl, stored, write

DOCUMENTED = re.search(r"```conf\n(.*?)```", (Path(__file__).parents[2] / "docs/sources.md").read_text(), re.S)[1]


class Cluster:
    def __init__(self, folder):
        self.nodes = {name: NatsServer(folder / name) for name in ("n1", "n2", "n3")}
        with ExitStack() as held:
            ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(6)]
        for number, (name, node) in enumerate(self.nodes.items()):
            node.port = ports[3 + number]
            config = DOCUMENTED.replace("n1", name).replace(
                "listen: 127.0.0.1:6221", f"listen: 127.0.0.1:622{number + 1}"
            )
            write(folder / f"{name}.conf", re.sub(r":622(\d)", lambda port: f":{ports[int(port[1]) - 1]}", config))

    def start(self, name):
        self.nodes[name].start("-c", f"{name}.conf", jetstream=False)

    def leader(self):
        """The stream's, once all three nodes are up to date."""
        found = []

        def is_settled():
            with suppress(NatsError, OSError):
                urls = [node.url for node in self.nodes.values()]
                info = with_client(urls, lambda client: client.jetstream(timeout=1).stream_info("cortex-events"))
                found.append(info.cluster.leader)
                return bool(found[-1]) and [replica.current for replica in info.cluster.replicas] == [True, True]

        eventually(is_settled)
        return found[-1]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    cluster = Cluster(tmp_path)
    monkeypatch.setenv("CORTEXD_NATS__URL", ",".join(node.url for node in cluster.nodes.values()))
    monkeypatch.setenv("CORTEXD_NATS__REPLICAS", "3")
    try:
        for name in cluster.nodes:
            cluster.start(name)
        yield cluster
    finally:
        for node in cluster.nodes.values():
            node.kill()


@pytest.mark.parametrize("seed", range(sized(1, 10)))
def test_the_leader_is_killed_mid_stream(cluster, daemons, tmp_path, monkeypatch, seed):
    count, dice = sized(600, 3000), random.Random(seed)
    feeds = {"ops": talk(count, "o", seed, agent="ops"), "research": talk(count, "r", seed, agent="research")}
    for event in feeds["research"]:
        del event["id"], event["timestamp"]
    running, places = [], [tmp_path / agent / "agents" / agent for agent in feeds]
    for agent in feeds:
        monkeypatch.setenv("CORTEXD_HOME", str(tmp_path / agent))
        monkeypatch.setenv("CORTEXD_NATS__SUBJECTS", json.dumps([f"cortex.events.{agent}"]))
        running.append(daemons.start(workspace=tmp_path / agent / "default"))
    cluster.leader()
    events = [event for pair in zip(*feeds.values(), strict=True) for event in pair]
    cut = dice.randrange(len(events) // 2, len(events) - 100)

    with subprocess.Popen([*COMMAND, "publish", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as publisher:
        try:
            publisher.stdin.write(jsonl(events[:cut]).encode())
            publisher.stdin.flush()
            eventually(lambda: all(len(stored(place)) >= 100 for place in places))
            cluster.nodes[cluster.leader()].kill()
            report = publisher.communicate(jsonl(events[cut:]).encode(), timeout=300)[0]
        finally:
            publisher.kill()
    assert json.loads(report)["published"] == len(events)

    for agent, place, daemon in zip(feeds, places, running, strict=True):
        assert_whole(place, feeds[agent])
        assert [folder.name for folder in place.parent.iterdir()] == [agent]
        assert stored(tmp_path / agent / "default") == []
        assert "core subscription" not in daemon.log()
        daemon.stop()
