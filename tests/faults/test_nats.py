"""A NATS server that fails, messages that are too many or no good, and a store that refuses one agent's share."""

import json
import random
import re
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from cortexd import Cortex
from cortexd.text.digest import short_digest
from tests.faults.feeding import STREAM, ask, bare, make_stream, send
from tests.faults.outcome import assert_whole, sized, talk, texts
from tests.processes import AS_MORTAL, cortexd_json, eventually
from tests.sources.wire import publish
from tests.talk import at, stored, text_of, write


@pytest.fixture(autouse=True)
def one_subject(home, monkeypatch):
    monkeypatch.setenv("CORTEXD_NATS__SUBJECTS", '["cortex.events.>"]')


def mixed(*feeds, seed=1):
    turns, rests = [n for n, feed in enumerate(feeds) for _ in feed], list(map(iter, feeds))
    random.Random(seed).shuffle(turns)
    return [next(rests[n]) for n in turns]


def shown(daemon, *keys):
    return [daemon.sources()[0][key] for key in keys]


def acknowledged(nats):
    """For each consumer, how many deliveries are acknowledged and how many are not."""
    return [(each.delivered.consumer_seq - each.num_ack_pending, each.num_ack_pending) for each in consumers(nats)]


def consumers(nats):
    return ask(nats, "consumers_info", STREAM)


def set_writable(workspace, is_writable):
    for path in (workspace, *workspace.rglob("*")):
        path.chmod((0o500 if path.is_dir() else 0o400) | 0o200 * is_writable)


def peak_megabytes(daemon):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1]) / 1024


def test_down_at_start_restarted_killed_and_its_stream_made_again(nats, daemons, workspace):
    dice, rounds, step = random.Random(1), sized(1, 15), 300
    events = bare(talk(step * (3 * rounds + 1)))
    parts = (events[start : start + step] for start in range(0, len(events), step))
    daemon = daemons.start("--nats", nats.url)
    eventually(lambda: "NATS is down" in text_of(workspace / "BOOTSTRAP.md"))
    make_stream(nats.start())
    for done in range(1, rounds + 1):
        for fail in (nats.stop, nats.kill):
            eventually(lambda: shown(daemon, "state") != ["down"])
            send(nats, next(parts))
            time.sleep(dice.random() / 20)
            fail()
            nats.start()
        send(nats, next(parts))
        eventually(lambda: len(stored(workspace)), 3 * step * done)
        ask(nats, "delete_stream", STREAM)
        eventually(lambda: len(ask(nats, "streams_info")), 1)
    send(nats, next(parts))
    assert_whole(workspace, events)
    eventually(lambda: "Warning" not in text_of(workspace / "BOOTSTRAP.md"))
    assert len(consumers(nats)) == 1
    daemon.stop()


def test_a_stream_that_is_made_again_or_restored_or_dated_anew_while_the_daemon_is_stopped(nats, daemons, workspace):
    def run_until(count):
        daemon = daemons.start("--nats", nats.url)
        eventually(lambda: len(stored(workspace)) >= count)
        daemon.stop()

    events, backup = talk(60), nats.folder.with_name("backup")
    make_stream(nats.start())
    send(nats, bare(events[:10]))
    run_until(10)

    ask(nats, "delete_stream", STREAM)
    make_stream(nats)
    send(nats, bare(events[10:30]))
    nats.stop()
    shutil.copytree(nats.folder, backup)
    send(nats.start(), events[30:45])
    run_until(45)

    nats.stop()
    shutil.rmtree(nats.folder)
    backup.rename(nats.folder)
    send(nats.start(), events[45:50])
    run_until(50)

    # An update writes the time of the server's start as that of the stream's creation.
    created = ask(nats, "stream_info", STREAM).created
    ask(nats, "update_stream", name=STREAM, subjects=["cortex.events.>"], max_age=3600)
    nats.stop()
    send(nats.start(), events[50:])
    assert ask(nats, "stream_info", STREAM).created != created
    run_until(60)
    assert_whole(workspace, events)


def test_a_flood_of_small_and_large_messages_takes_bounded_memory(nats, daemons, workspace):
    make_stream(nats.start())
    daemon = daemons.start("--nats", nats.url)
    send(nats, first := talk(50, "first"))
    eventually(lambda: len(stored(workspace)), len(first))
    at_rest = peak_megabytes(daemon)
    daemon.stop()
    small, large = talk(sized(2500, 100_000)), talk(sized(150, 1500), "large", attachment="x" * 1_000_000)
    send(nats, small + large)
    daemon = daemons.start("--nats", nats.url)
    assert_whole(workspace, first + small + large)
    assert peak_megabytes(daemon) < at_rest + 50
    eventually(lambda: acknowledged(nats), [(len(small + large), 0)])


def test_a_server_with_limits_of_its_own(nats, daemons, workspace, tmp_path):
    make_stream(
        nats.start("-c", write(tmp_path / "c", "max_payload: 4MB\njetstream { limits { max_request_batch: 7 } }"))
    )
    events = talk(40)
    events[20]["attachment"] = "x" * 3_000_000
    send(nats, events)
    daemons.start("--nats", nats.url)
    assert_whole(workspace, events)


FAILING_READER = """
from cortexd.formats.reader import Reader
read = Reader.read
Reader.read = lambda self, record, *rest: 1 / 0 if record.value == {"content": "boom"} else read(self, record, *rest)
"""


def test_a_message_that_can_never_be_read_is_counted_and_blocks_nothing(
    nats, daemons, workspace, tmp_path, monkeypatch
):
    dice = random.Random(1)
    bodies = [b"", b" \n", b"\xff\xfe\x00", b"[" * 500_000, b'{"a":' * 100_000, b"null", b'{"content": "boom"}']
    bodies += [b"\x80" + dice.randbytes(dice.randrange(2000)) for _ in range(sized(10, 2000))]
    frames = [b"PUB cortex.events.main %d\r\n%b\r\n" % (len(body), body) for body in bodies]
    frames.append(b"PUB cortex.events.\xff 1\r\n?\r\n")
    for header in (
        b"NATS",
        b"NATS/1.0 \xff\xff\xff\r\n\r\n",
        b"NATS/1.0 408\r\n\r\n",
        b"NATS/1.0\r\nStatus: 404\r\n\r\n",
    ):
        frames.append(b"HPUB cortex.events.main %d %d\r\n%b?\r\n" % (len(header), len(header) + 1, header))
    events = talk(len(frames))
    make_stream(nats.start())
    with socket.create_connection(("127.0.0.1", nats.port)) as wire:
        wire.sendall(b'CONNECT {"verbose": false, "headers": true}\r\n')
        for frame, body in zip(frames, (json.dumps(event).encode() for event in events), strict=True):
            wire.sendall(frame + b"PUB cortex.events.main %d\r\n%b\r\n" % (len(body), body))
        eventually(lambda: ask(nats, "stream_info", STREAM).state.messages, 2 * len(frames))
    write(tmp_path / "fault" / "sitecustomize.py", FAILING_READER)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path / 'fault'}:{Path(__file__).parents[2]}")
    daemon = daemons.start("--nats", nats.url)
    assert_whole(workspace, events)
    eventually(lambda: acknowledged(nats), [(2 * len(frames), 0)])
    eventually(lambda: shown(daemon, "state", "messages"), ["up", len(events)])
    assert shown(daemon, "rejected")[0] >= len(frames)
    assert "#13): the message cannot be read (ZeroDivisionError)" in daemon.log()
    daemon.stop()


@pytest.mark.parametrize("retention", ["limits", "interest", "workqueue"])
def test_a_broken_store_holds_up_only_its_agent(nats, daemons, workspace, home, retention):
    count, broken = sized(650, 20_000), home / "agents/ops"
    mine, theirs = bare(talk(count + 30)), bare(talk(count + 30, "o", agent="ops"))
    make_stream(nats.start(), retention)
    daemon = daemons.start("--nats", nats.url)
    eventually(lambda: shown(daemon, "state"), ["up"])
    send(nats, mixed(mine[:10], theirs[:10]))
    eventually(lambda: acknowledged(nats), [(20, 0)])
    daemon.stop()
    set_writable(broken, False)

    send(nats, theirs[10:11] + mixed(mine[10:count], theirs[11:count]))
    daemon = daemons.start("--nats", nats.url, prefix=AS_MORTAL)
    eventually(lambda: len(stored(workspace)), count, seconds=sized(90, 900))
    eventually(lambda: shown(daemon, "state", "paused_for", "messages"), ["paused", ["ops"], count - 10])
    assert acknowledged(nats) == [(0, 2 * count - 20)]
    daemon.kill()

    daemon = daemons.start("--nats", nats.url, prefix=AS_MORTAL)
    send(nats, mixed(mine[count:-10], theirs[count:-10]))
    eventually(lambda: len(stored(workspace)), count + 20)
    eventually(lambda: shown(daemon, "state", "messages"), ["paused", 20])
    assert shown(daemon, "last_error")[0].startswith("for ops: ")
    assert "Warning" not in text_of(workspace / "BOOTSTRAP.md")

    set_writable(broken, True)
    send(nats, mixed(mine[-10:], theirs[-10:]))
    assert_whole(broken, theirs)
    assert_whole(workspace, mine)
    eventually(lambda: shown(daemon, "state", "paused_for"), ["up", []])
    eventually(lambda: [waiting for _, waiting in acknowledged(nats)], [0])
    eventually(lambda: ask(nats, "stream_info", STREAM).state.messages, len(mine + theirs) * (retention == "limits"))
    daemon.stop()


def execute(workspace, *statement):
    if not workspace.exists():
        with Cortex(workspace) as cortex:
            cortex.ingest([{"type": "session_start", "timestamp": at()}])
    with closing(sqlite3.connect(workspace / ".cortexd/cortex.db", timeout=30)) as db, db:
        db.execute(*statement)


def refuse(workspace, table):
    execute(workspace, f"create trigger full_{table} before insert on {table} begin select raise(fail, 'full'); end")


def relent(workspace, table):
    execute(workspace, f"drop trigger full_{table}")


def test_the_default_store_is_the_broken_one_and_has_to_keep_a_cursor(nats, daemons, workspace, home):
    mine, theirs = talk(20), talk(40, "o", agent="ops")
    refuse(workspace, "cursor")
    refuse(workspace, "journal")
    make_stream(nats.start(), "workqueue")
    daemon = daemons.start("--nats", nats.url)
    send(nats, [{"role": "system", "content": "No conversation."}])
    eventually(lambda: acknowledged(nats), [(1, 0)])
    send(nats, mixed(mine, theirs[:20]))
    eventually(lambda: shown(daemon, "state", "paused_for", "messages"), ["paused", ["main"], 20])
    relent(workspace, "cursor")
    send(nats, theirs[20:])
    assert_whole(home / "agents/ops", theirs)
    assert cortexd_json("status", "-w", workspace)["messages"] == 0
    relent(workspace, "journal")
    assert_whole(workspace, mine)


def test_without_a_stream_a_broken_stores_events_wait_in_memory(nats, daemons, workspace, home):
    mine, theirs, broken = bare(talk(50)), bare(talk(50, "o", agent="ops")), home / "agents/ops"
    refuse(broken, "journal")
    daemon = daemons.start("--nats", nats.start(jetstream=False).url)
    eventually(lambda: shown(daemon, "state"), ["up"])
    for half in (slice(25), slice(25, 50)):
        publish(nats.url, "cortex.events.main", *map(json.dumps, theirs[half] + mine[half]))
        eventually(lambda: stored(workspace), texts(mine[: half.stop]))
    eventually(lambda: shown(daemon, "state", "paused_for"), ["paused", ["ops"]])
    relent(broken, "journal")
    assert_whole(broken, theirs)
    eventually(lambda: shown(daemon, "state"), ["up"])


def test_a_work_queue_with_the_consumer_and_the_cursor_of_an_earlier_version(nats, daemons, workspace, home):
    """That version could store a later message while an earlier one waited to be delivered again."""
    make_stream(nats.start(), "workqueue")
    former = f"cortexd-{short_digest(f'{home} {workspace}', 'cortex.events.>')}"
    ask(nats, "add_consumer", STREAM, durable_name=former, filter_subject="cortex.events.>")
    send(nats, events := talk(10))
    state = {"reading": str(ask(nats, "stream_info", STREAM).created), "sequence": 5, "context": {}}
    execute(
        workspace, "insert into cursor values (?, 1, ?, '{}')", (f"nats:{STREAM}:cortex.events.>", json.dumps(state))
    )
    daemons.start("--nats", nats.url)
    assert_whole(workspace, events)


def test_two_machines_with_the_same_paths_have_a_consumer_each(nats, daemons, home, tmp_path):
    make_stream(nats.start())
    for machine in ("first", "second"):
        daemon = daemons.start("--nats", nats.url)
        eventually(lambda daemon=daemon: shown(daemon, "state"), ["up"])
        daemon.stop()
        home.rename(tmp_path / machine)
    assert len(consumers(nats)) == 2
