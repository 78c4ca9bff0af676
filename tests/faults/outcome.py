"""What every fault must end in: the messages of an undisturbed run, and a state that `rebuild` gives again."""

import json
import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

from cortexd import Cortex
from tests.processes import eventually
from tests.talk import at, stored

_CONVERSATIONS = Path(__file__).parents[2] / "benchmarks" / "conversations" / "a"


def sized(quick, soak):
    """`make soak` runs the same tests for longer."""
    return soak if os.environ.get("SOAK") else quick


def talk(count, name="m", seed=1, **shared):
    """Events of real-looking conversations. Each has an id, and a text that no other has."""
    dice, paths, events = random.Random(seed), sorted(_CONVERSATIONS.glob("*.json")), []
    while len(events) < count:
        session = f"{name}-{len(events)}"
        for message in json.loads(dice.choice(paths).read_bytes())["messages"]:
            key = f"{name}{len(events)}"
            said = {"role": message["role"], "content": f"Note {key}."}
            if len(text := message["content"]) < 400 and text.isprintable() and not set(text) & set("<[`:=HN"):
                said["content"] = f"{text.strip()} ({key})"
            events.append(said | {"id": key, "session": session, "timestamp": at(minutes=len(events))} | shared)
    return events[:count]


def texts(events):
    return [event["content"] for event in events]


def state_of(workspace):
    with closing(sqlite3.connect(workspace / ".cortexd" / "cortex.db", timeout=30)) as db:
        rows = db.execute(
            "select 'item ' || id, body from item union all select 'dialogue ' || session, body from dialogue"
            " union all select 'overview', body from overview"
        )
        return {name: json.loads(body) for name, body in rows}


def assert_whole(workspace, *feeds):
    """Waits until the store holds each feed's events once and in their order, and nothing else."""
    expected = [texts(feed) for feed in feeds]
    eventually(lambda: len(stored(workspace)) >= sum(map(len, expected)), seconds=sized(90, 900))
    found = stored(workspace)
    assert sorted(found) == sorted(text for feed in expected for text in feed)
    for feed in expected:
        own = set(feed)
        assert [text for text in found if text in own] == feed
    live = state_of(workspace)
    with Cortex(workspace) as cortex:
        cortex.rebuild()
    assert state_of(workspace) == live
