"""The file source with a real store and real files, with notifications and with the timer alone."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager
from datetime import UTC

import pytest

from cortexd.agents.roster import Roster
from cortexd.settings import Settings
from cortexd.sources import watch
from cortexd.sources.shelf import WATCH, Shelf
from tests.processes import eventually
from tests.talk import append, jsonl, stored


class Sink:
    def __init__(self, roster):
        self._roster = roster

    async def work(self, job):
        return job()

    async def commit(self, batch):
        return self._roster.commit(batch)


@pytest.fixture(params=["notified", "timer"])
def watching(request, home, workspace, monkeypatch):
    monkeypatch.setattr(watch, "_SCANS", watch._SCANS._replace(shortest=0.03))
    if request.param == "timer":
        monkeypatch.setattr(watch.WatchSource, "_listen", lambda self, folders: asyncio.sleep(0))

    @asynccontextmanager
    async def run(*targets):
        with Roster(home, Settings(), workspace) as roster:
            shelf, stop = Shelf(WATCH, roster.cursors(), UTC), asyncio.Event()
            sources = [watch.WatchSource(str(target), shelf, Sink(roster)) for target in targets]
            running = asyncio.gather(*(source.run(stop) for source in sources))
            try:
                yield sources[0]
            finally:
                stop.set()
                await running

    return run


@pytest.fixture
def holds(workspace):
    return lambda *texts: asyncio.to_thread(eventually, lambda: stored(workspace), list(texts))


@pytest.fixture
def chat(tmp_path):
    return tmp_path / "logs" / "chat.jsonl"


def lines(*texts):
    return jsonl({"content": text} for text in texts)


@pytest.mark.parametrize("target", ["logs/day/chat.jsonl", "logs", "logs/*/*.jsonl", "logs/**/*.jsonl"])
async def test_a_target_may_come_later_and_be_made_again(watching, holds, tmp_path, target):
    async with watching(target) as source:
        await asyncio.sleep(0.05)
        assert source.health.state == "waiting"
        append(tmp_path / "logs/day/chat.jsonl", "one")
        await holds("one")
        shutil.rmtree(tmp_path / "logs")
        append(tmp_path / "logs/day/chat.jsonl", "two")
        await holds("one", "two")


async def test_half_a_line_cut_inside_a_letter_survives_a_restart(watching, holds, chat):
    append(chat, "one")
    data = lines("grün").encode()
    cut = data.index("ü".encode()) + 1
    for part, expected in (
        (data[:cut], ["one"]),
        (data[cut:-1], ["one", "grün"]),
        (b"\n" + data, ["one", "grün", "grün"]),
    ):
        with chat.open("ab") as file:
            file.write(part)
        async with watching(chat) as source:
            await holds(*expected)
        assert (source.health.tally.rejected, source.health.tally.duplicates) == (0, 0)


@pytest.mark.parametrize("atomic", [True, False])
@pytest.mark.parametrize("content", [("b", "new"), ("a", "b", "c", "new"), ("new",), ("a", "new", "c")])
async def test_a_rewritten_file_gives_only_what_is_new(watching, holds, chat, atomic, content):
    append(chat, "a", "b", "c")
    async with watching(chat):
        await holds("a", "b", "c")
        target = chat.with_suffix(".tmp") if atomic else chat
        target.write_text(lines(*content))
        target.replace(chat)
        await holds("a", "b", "c", "new")
    await holds("a", "b", "c", "new")


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize(("target", "rotated"), [("logs/chat.jsonl", "chat.jsonl.1"), ("logs", "old.jsonl")])
async def test_rotation_loses_no_line_of_the_old_file_or_the_new(watching, holds, chat, running, target, rotated):
    def rotate():
        append(chat, "last")
        chat.rename(chat.with_name(rotated))
        append(chat, "first", "ok")

    append(chat, "a", "ok")
    async with watching(target):
        await holds("a", "ok")
        if running:
            rotate()
    if not running:
        rotate()
    async with watching(target):
        await holds("a", "ok", "last", "first", "ok")


async def test_a_file_renamed_out_of_sight_is_read_to_its_end(watching, holds, chat):
    append(chat, "a")
    async with watching(chat):
        await holds("a")
        append(chat, "b")
        chat.rename(chat.with_suffix(".done"))
        await holds("a", "b")


async def test_an_editor_that_keeps_a_backup_doubles_nothing(watching, holds, chat):
    append(chat, "a")
    async with watching(chat):
        await holds("a")
        chat.rename(chat.with_suffix(".bak"))
        await asyncio.sleep(0.1)
        append(chat, "a", "b")
        await holds("a", "b")


async def test_an_array_that_grows(watching, holds, chat):
    chat.parent.mkdir()
    async with watching(chat):
        for count in (1, 2, 3):
            chat.write_text(json.dumps([{"content": "ok"}] * count, indent=1))
            await holds(*["ok"] * count)


async def test_overlapping_watches_read_once(watching, holds, chat):
    append(chat, "ok", "ok")
    async with watching(chat, chat.parent):
        await holds("ok", "ok")
        append(chat, "ok")
    await holds("ok", "ok", "ok")


async def test_a_gateway_that_writes_sqlite_is_explained(watching, tmp_path):
    append(tmp_path / "oc/agents/main/agent/openclaw-agent.sqlite")
    async with watching("oc/agents/*/sessions") as source:
        pass
    assert "openclaw-agent.sqlite" in source.health.note


@pytest.mark.parametrize("rotated", ["logs/chat.jsonl.1", "elsewhere.jsonl"])
async def test_a_new_file_may_share_the_old_ones_header_and_ids(watching, holds, chat, tmp_path, rotated):
    header = {"role": "system", "content": "x" * 3000}
    append(chat, header, {"id": 1, "content": "a"})
    async with watching(chat):
        await holds("a")
    chat.rename(tmp_path / rotated)
    append(chat, header, {"id": 1, "content": "b"}, {"id": 1, "content": "the same id again"})
    async with watching(chat):
        await holds("a", "b")
