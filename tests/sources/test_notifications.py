import asyncio
import sys
from contextlib import aclosing

import pytest

from cortexd.sources.notifications import by_inotify, by_watchfiles


@pytest.mark.parametrize("changes", [by_watchfiles, *[by_inotify] * (sys.platform == "linux")])
async def test_an_append_and_a_replacement_are_told(tmp_path, changes):
    (folder := tmp_path / "chats").mkdir()
    told = set()

    async def listen():
        async with aclosing(changes([str(folder)])) as stream:
            async for paths in stream:
                told.update(paths)

    def append():
        with (folder / "a.jsonl").open("a") as file:
            file.write("{}\n")

    def replace():
        (tmp_path / "new").write_text("{}\n")
        (tmp_path / "new").replace(folder / "b.jsonl")

    listening = asyncio.create_task(listen())
    async with asyncio.timeout(60):
        for change, name in ((append, "a.jsonl"), (replace, "b.jsonl")):
            while str(folder / name) not in told:
                change()
                await asyncio.sleep(0.1)
    assert told == {str(folder / "a.jsonl"), str(folder / "b.jsonl")}
    listening.cancel()
    await asyncio.gather(listening, return_exceptions=True)
