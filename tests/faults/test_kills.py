import json
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cortexd.views.lines import BEGIN, END
from tests.faults.feeding import bare, is_posted, make_stream, send
from tests.faults.outcome import assert_whole, sized, talk
from tests.processes import COMMAND
from tests.talk import stored

KILLS = sized(8, 200)
BURST = 12


def feed(deliver, events, over):
    """Returns the events that it has delivered. A burst that fails is sent again."""
    dice, done = random.Random(1), 0
    while not over.wait(dice.uniform(0, 0.4)):
        burst = events[done : done + BURST]
        while not deliver(burst):
            time.sleep(0.05)
        done += len(burst)
    return events[:done]


def read_files(workspace, home, over):
    """Returns how many versions it has seen, all of them whole."""
    versions = set()
    while not over.wait(0.002):
        for path in (workspace / "BOOTSTRAP.md", *workspace.glob("memory/reboot/[!.]*"), home / "status.json"):
            with suppress(FileNotFoundError):
                text = path.read_bytes().decode()
                if path.suffix == ".json":
                    assert json.loads(text), path
                elif path.name == "BOOTSTRAP.md":
                    assert (text.count(BEGIN), text.rstrip().endswith(END)) == (1, True)
                else:
                    assert text.endswith("\n"), path
                versions.add(hash(text))
    return len(versions)


def test_kill_9_at_any_moment_with_files_nats_and_http_all_feeding(daemons, nats, workspace, home, tmp_path):
    make_stream(nats.start())
    chat, over, dice = tmp_path / "chat.jsonl", threading.Event(), random.Random(1)
    sources = "--watch", chat, "--nats", nats.url

    def write(events):
        data = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()
        with chat.open("ab", buffering=0) as file:
            for part in (data[: len(data) // 3], data[len(data) // 3 :]):
                file.write(part)
                time.sleep(0.02)
        return True

    ways = {
        write: bare(talk(300 * KILLS, "f", seed=1)),
        lambda events: send(nats, events) or True: bare(talk(300 * KILLS, "n", seed=2)),
        is_posted: talk(300 * KILLS, "h", seed=3),
    }
    with ThreadPoolExecutor(4) as pool:
        feeders = [pool.submit(feed, deliver, events, over) for deliver, events in ways.items()]
        reader = pool.submit(read_files, workspace, home, over)
        try:
            for number in range(KILLS):
                # Every fourth falls into the start, and the others into the work.
                if number % 4:
                    process = daemons.start(*sources).process
                else:
                    process = subprocess.Popen([*COMMAND, "run", *sources, "-w", workspace], stderr=subprocess.DEVNULL)
                time.sleep(dice.uniform(0.1, 1.5))
                process.kill()
                assert process.wait() == -9
        finally:
            over.set()
            daemon = daemons.start(*sources)
    feeds = [feeder.result() for feeder in feeders]
    assert all(feeds)
    assert reader.result() > KILLS
    assert_whole(workspace, *feeds)
    daemon.stop()
    print(f"{KILLS} kills, {len(stored(workspace))} messages, {reader.result()} versions of the files read")
    assert not list(workspace.glob(".cortexd/damaged-*"))
    assert not list(workspace.rglob("*.cortexd-tmp"))
