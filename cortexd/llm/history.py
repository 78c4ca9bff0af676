"""Has the model read old history, for a command that waits."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cortexd.agents.roster import Roster
from cortexd.agents.usage import COUNTS
from cortexd.llm.enricher import Enricher

log = logging.getLogger(__name__)

T = TypeVar("T")
_LOOK_SECONDS = 0.1


async def read_history(
    roster: Roster, sessions: set[tuple[str, str]], advance: Callable[[int, int], None]
) -> dict[str, int]:
    """`sessions` are pairs of agent and session. If the model gives out, the rest stays in the backlog."""
    places = {agent: roster.place(agent) for agent, _ in sessions}
    paths = set(filter(roster.may_enrich, places.values()))
    for path in sorted(set(places.values()) - paths):
        log.warning("%s is kept from the LLM by llm.exclude_agents", path)
    for path in paths:
        workspace = roster.workspace(path)
        with workspace.bookkeeping():
            for session in sorted(session for agent, session in sessions if places[agent] == path):
                workspace.backlog.add_history(session)
            workspace.backlog.hurry()
    enricher = Enricher(roster, _at_once)
    enricher.notice(paths)
    total, running = _backlog(roster, paths), asyncio.create_task(enricher.run())
    try:
        while not (enricher.is_idle or enricher.has_given_out or running.done()):
            answers = enricher.counts.total()
            await asyncio.wait([running], timeout=_LOOK_SECONDS)
            if enricher.counts.total() != answers:
                advance(total - _backlog(roster, paths), total)
        if running.done():
            running.result()
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
    if left := _backlog(roster, paths):
        log.warning("the model has not read everything (%s); the daemon or another replay goes on", enricher.last_error)
    return {name: enricher.counts[name] for name in COUNTS} | {"backlog": left}


async def _at_once(job: Callable[[], T]) -> T:
    return job()


def _backlog(roster: Roster, paths: set[Path]) -> int:
    total = 0
    for workspace in map(roster.workspace, paths):
        with workspace.reading():
            total += workspace.backlog.size()
    return total
