"""Works through the agents' backlogs, a few calls at a time.

Stores are touched only through `work`, in short steps; waiting for the model happens on the event loop.

A failure does not say whether the server or the batch is at fault. So a batch that has failed is tried in
ever smaller parts, and is set aside only when it fails right after the server has answered something else.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from cortexd.agents.roster import Roster
from cortexd.agents.usage import add_usage
from cortexd.llm import batches, rivals
from cortexd.llm.answer import read_answer
from cortexd.llm.batches import Job
from cortexd.llm.breaker import Breaker
from cortexd.llm.chat import Answer, Chat
from cortexd.llm.failure import Blame, CallError
from cortexd.llm.prompt import truncation_warning, write_probe
from cortexd.model import times
from cortexd.model.errors import StoreError
from cortexd.model.findings import Finding

log = logging.getLogger(__name__)

T = TypeVar("T")
_TRIES = 3
_LOOK_AGAIN_MS = 2000
_BEING_LOOKED_AT = -1
_BUDGET_CHECK_SECONDS = 60
_PATIENCE_SECONDS = 120


class Work(Protocol):
    def __call__(self, job: Callable[[], T], /) -> Awaitable[T]: ...


class Enricher:
    def __init__(self, roster: Roster, work: Work, on_change: Callable[[], None] = lambda: None) -> None:
        self._roster, self._settings, self._work, self._on_change = roster, roster.settings, work, on_change
        self._chat, self._breaker = Chat(self._settings.llm, self._meter), Breaker()
        self.state = "up"
        """up, down (the breaker is open) or over_budget."""
        self.last_error = self.note = ""
        self.counts: Counter[str] = Counter()
        self._due: dict[Path, int] = {}
        """When to look at each workspace that may have a backlog. They take turns."""
        self._calls: dict[tuple[Path, str], asyncio.Task[None]] = {}
        self._locks: dict[Path, BaseFileLock] = {}
        self._wake = asyncio.Event()

    def notice(self, workspaces: Iterable[Path]) -> None:
        for path in workspaces:
            self._due[path] = 0
            self._wake.set()

    @property
    def is_idle(self) -> bool:
        return not self._due and not self._calls

    @property
    def has_given_out(self) -> bool:
        """Whether someone who is waiting should stop: not even the probe gets an answer, or none is due for long."""
        is_far_off = self._breaker.retry_at - time.time() > _PATIENCE_SECONDS
        return is_far_off or self.state == "over_budget" or self._breaker.failures > _TRIES + 1

    def report(self) -> dict[str, Any]:
        retry_at = times.iso(int(self._breaker.retry_at * 1000)) if self.state == "down" else None
        told = {"last_error": self.last_error or None, "note": self.note or None}
        return {"state": self.state, "retry_at": retry_at, **told}

    async def run(self) -> None:
        """Until it is cancelled. Calls under way are given up; their batches stay in the backlog."""
        try:
            while True:
                self._wake.clear()
                wait = await self._step()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._wake.wait()
        finally:
            calls = list(self._calls.values())
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)
            await self._chat.transport.close()
            for lock in self._locks.values():
                lock.release()

    async def _step(self) -> float | None:
        """Start a call if one is due. Returns the seconds until there may be more to do."""
        if len(self._calls) >= (1 if self._breaker.failures else self._settings.llm.concurrency) or not self._due:
            return None
        if (pause := self._breaker.retry_at - time.time()) > 0:
            return pause
        path, now = min(self._due, key=self._due.__getitem__), times.now()
        if self._due[path] > now:
            return (self._due[path] - now) / 1000
        busy = {session for place, session in self._calls if place == path}
        self._due[path] = _BEING_LOOKED_AT
        plan = await self._work(lambda: self._plan(path, busy, now))
        was_noticed = self._due.pop(path) != _BEING_LOOKED_AT
        if (again_at := 0 if plan.job or was_noticed else plan.again_at) is not None:
            self._due[path] = again_at
        if plan.job:
            self._calls[path, plan.job.stretch.session] = asyncio.create_task(self._serve(path, plan.job))
        elif not busy and path in self._locks:
            self._locks.pop(path).release()
        return 0

    def _plan(self, path: Path, busy: set[str], now: int) -> batches.Plan:
        if not self._roster.may_enrich(path):
            return batches.Plan()
        try:
            workspace = self._roster.workspace(path, create=False)
            if workspace.folder is None:
                return batches.Plan()
            if path not in self._locks:
                # The daemon and `replay --llm` may both be at work, and no batch is to be paid for twice.
                lock = FileLock(workspace.folder / "llm.lock", timeout=0, thread_local=False)
                lock.acquire()
                self._locks[path] = lock
            plan = batches.plan(workspace, self._settings, self._roster.detector(), busy, now)
            if plan.skipped:
                self._count(skipped=plan.skipped)
        except (Timeout, StoreError, OSError):
            return batches.Plan(again_at=now + _LOOK_AGAIN_MS)
        return plan

    async def _serve(self, path: Path, job: Job) -> None:
        is_last_try, failures = job.stretch.failures >= _TRIES, self._breaker.failures
        try:
            if is_last_try and (failures or not self.counts["answers"]):
                await self._chat.ask(write_probe(self._settings.llm, self._settings.zone))
                self._succeed()
                failures = 0
            try:
                answer = await self._chat.ask(job.prompt)
            except CallError as error:
                if error.blame in (Blame.UNCLEAR, Blame.SIZE):
                    await self._work(lambda cause=str(error): self._blame(path, job, cause, is_last_try))  # type: ignore[misc]
                raise
            findings, comparison = await self._work(lambda: self._read(path, job, answer))
            if comparison:
                # The batch is read, and a failure here is not worth paying for that again.
                with suppress(CallError):
                    findings = comparison.applied((await self._chat.ask(comparison.prompt)).value, findings)
            await self._work(lambda: self._store(path, job, findings))
            self._succeed()
        except CallError as error:
            await self._fail(error, failures)
        except Exception as error:
            cause = str(error) if isinstance(error, StoreError | OSError) else f"internal error: {type(error).__name__}"
            await self._fail(CallError(Blame.SERVER, cause), failures)
        finally:
            del self._calls[path, job.stretch.session]
            self.notice([path])
            self._on_change()

    def _read(self, path: Path, job: Job, answer: Answer) -> tuple[list[Finding], rivals.Comparison | None]:
        detector = self._roster.detector()
        findings, dropped = read_answer(answer.value, job.prompt, detector.lexicon, self._settings.zone)
        self.note = truncation_warning(job.prompt, answer.prompt_tokens)
        self._count(findings=len(findings), dropped=dropped)
        return findings, rivals.comparison(self._roster.workspace(path), self._settings.llm, detector, job, findings)

    def _store(self, path: Path, job: Job, findings: list[Finding]) -> None:
        batches.store(self._roster.workspace(path), job, findings, self._settings.llm.model)
        if findings:
            self._roster.changed[path] = None

    def _blame(self, path: Path, job: Job, cause: str, is_last_try: bool) -> None:
        workspace = self._roster.workspace(path)
        with workspace.bookkeeping():
            if not is_last_try:
                workspace.backlog.blame(job.stretch)
                return
            workspace.backlog.set_aside(job.stretch, job.upto)
        log.warning("the LLM fails on one batch of %s, which is set aside: %s", path, cause)
        self._count(set_aside=1)

    def _succeed(self) -> None:
        self._breaker.succeed()
        self.counts["answers"] += 1
        self.last_error = ""
        self._enter("up", "the LLM answers again")

    async def _fail(self, error: CallError, failures_at_start: int) -> None:
        self.last_error = str(error)
        if error.blame is Blame.BUDGET:
            self._breaker.retry_at = time.time() + _BUDGET_CHECK_SECONDS
            self._enter("over_budget", f"{error}; the backlog waits for tomorrow")
            return
        self._breaker.fail(error, time.time(), failures_at_start)
        if self._breaker.is_open:
            self._enter("down", f"the LLM is down, and the patterns carry on alone: {error}")
        with suppress(OSError):
            await self._work(lambda: self._count(failures=1))

    def _enter(self, state: str, news: str) -> None:
        if state != self.state:
            log.log(logging.INFO if state == "up" else logging.WARNING, "%s", news)
        self.state = state

    async def _meter(self, calls: int, prompt_tokens: int, completion_tokens: int) -> None:
        counts = {"calls": calls, "prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
        if not await self._work(lambda: self._count(**counts)):
            raise CallError(Blame.BUDGET, f"the day's {self._settings.llm.daily_calls:,} LLM calls are used up")

    def _count(self, **counts: int) -> bool:
        today = times.today(self._settings.zone)
        if is_allowed := add_usage(self._roster.home, today, self._settings.llm.daily_calls, **counts):
            self.counts.update(counts)
        return is_allowed
