"""Gives a workspace its embeddings, as the daemon does in the background."""

import asyncio
from pathlib import Path

from cortexd.agents.roster import Roster
from cortexd.llm.embeddings import Embedder
from cortexd.settings import Settings


def fill(folder: Path, settings: Settings) -> None:
    """Nothing happens if the settings name no model."""

    async def work(job):
        return job()

    if settings.embeddings.model:
        with Roster(folder, settings, folder) as roster:
            embedder = Embedder(roster, work)
            embedder.notice([folder])
            asyncio.run(embedder.fill())
