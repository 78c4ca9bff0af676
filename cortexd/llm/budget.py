"""Counts the calls that are made beside enrichment against the same daily budget."""

from functools import partial

from cortexd.agents.roster import Roster
from cortexd.agents.usage import add_usage
from cortexd.llm.enricher import Work
from cortexd.llm.failure import Blame, CallError
from cortexd.model import times


async def spend(roster: Roster, work: Work, calls: int, read: int, written: int) -> None:
    settings, counts = roster.settings, {"calls": calls, "prompt_tokens": read, "completion_tokens": written}
    today = times.today(settings.zone)
    if not await work(partial(add_usage, roster.home, today, settings.llm.daily_calls, **counts)):
        raise CallError(Blame.BUDGET, "the day's LLM calls are used up")
