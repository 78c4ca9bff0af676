"""Calls an embeddings model: for what is stored, in the background, and for a query, briefly."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cortexd.agents.roster import Roster
from cortexd.llm.breaker import Breaker
from cortexd.llm.enricher import Work
from cortexd.llm.failure import Blame, CallError
from cortexd.llm.transport import Transport
from cortexd.model.errors import StoreError
from cortexd.settings import Settings
from cortexd.settings.schema import Service
from cortexd.store.vectors import Wanted
from cortexd.text.phrases import head_and_tail
from cortexd.text.redact import redact

log = logging.getLogger(__name__)

_BATCH = 32
_MAX_BYTES = 16 * 1024 * 1024
_HEAD, _TAIL = 600, 200
"""Small models take 256 or 512 tokens, and some refuse more."""
_TRIES_ALONE = 2
_QUERY_PAUSE_SECONDS = 30


def service_of(settings: Settings) -> Service:
    """With no endpoint of its own it is the LLM's server. Only that server is given the LLM's key."""
    own = settings.embeddings
    if own.endpoint:
        return own
    return settings.llm.model_copy(update={"model": own.model, "timeout_ms": own.timeout_ms})


async def embed(transport: Transport, model: str, texts: list[str]) -> list[list[float]]:
    """Raises CallError."""
    request = {"model": model, "input": [redact(head_and_tail(text, _HEAD, _TAIL)) or "-" for text in texts]}
    data: Any = (await transport.post("/embeddings", request, _MAX_BYTES)).get("data")
    try:
        ordered = sorted(data, key=lambda entry: entry.get("index") or 0)
        vectors = [list(map(float, entry["embedding"])) for entry in ordered]
    except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
        vectors = []
    is_complete = len(vectors) == len(texts) and len(set(map(len, vectors))) == 1
    if not is_complete or not all(0 < math.hypot(*vector) < math.inf for vector in vectors):
        raise CallError(Blame.UNCLEAR, "the reply holds no usable vectors", "check that it is an embeddings model")
    return vectors


class QueryEmbedder:
    """For synchronous callers. After a failure keywords serve for a while, so that one query pays the wait."""

    def __init__(self, settings: Settings) -> None:
        self._service = service_of(settings).model_copy(update={"timeout_ms": settings.embeddings.query_timeout_ms})
        self._paused_until = 0.0

    def vector(self, text: str) -> list[float] | None:
        if time.monotonic() < self._paused_until:
            return None
        # On a thread of its own, since the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(lambda: asyncio.run(self._ask(text))).result()
            except CallError:
                self._paused_until = time.monotonic() + _QUERY_PAUSE_SECONDS
                return None

    async def _ask(self, text: str) -> list[float]:
        transport = Transport(self._service)
        try:
            return (await embed(transport, self._service.model, [text]))[0]
        finally:
            await transport.close()


class Embedder:
    """Fills the agents' vectors, one call at a time."""

    def __init__(self, roster: Roster, work: Work) -> None:
        self._roster, self._work, self._service = roster, work, service_of(roster.settings)
        self._transport, self._breaker = Transport(self._service), Breaker()
        self._due: dict[Path, None] = {}
        self._wake = asyncio.Event()
        self.state, self.last_error = "up", ""

    def notice(self, workspaces: Iterable[Path]) -> None:
        self._due |= dict.fromkeys(filter(self._roster.may_send, workspaces))
        self._wake.set()

    def report(self) -> dict[str, Any]:
        return {"state": self.state, "last_error": self.last_error or None}

    async def run(self) -> None:
        """Until it is cancelled."""
        while True:
            await self._wake.wait()
            self._wake.clear()
            if self._due:
                await self.fill()

    async def fill(self) -> None:
        """Until all that was noticed has its vectors."""
        try:
            await self._fill()
        finally:
            await self._transport.close()

    async def _fill(self) -> None:
        while self._due:
            path = next(iter(self._due))
            del self._due[path]
            try:
                if not await self._step(path):
                    continue
            except (CallError, StoreError) as error:
                failure = error if isinstance(error, CallError) else CallError(Blame.SERVER, str(error))
                self._breaker.fail(failure, time.time(), self._breaker.failures)
                self.last_error = str(error)
                if self._breaker.is_open and self.state == "up":
                    self.state = "down"
                    log.warning("the embeddings model is down, and keywords serve alone: %s", error)
                await asyncio.sleep(self._breaker.retry_at - time.time())
            self._due[path] = None

    async def _step(self, path: Path) -> bool:
        """Returns whether there was anything to do."""
        if await self._work(lambda: self._has_anothers(path)):
            # A mistyped name must not cost what is stored.
            await embed(self._transport, self._service.model, [""])
        size = 1 if self._breaker.failures else _BATCH
        wanted, marks, upsets = await self._work(lambda: self._wanted(path, size))
        vectors: list[list[float]] = []
        if wanted:
            try:
                vectors = await embed(self._transport, self._service.model, [entry.text for entry in wanted])
            except CallError as error:
                if error.blame not in (Blame.UNCLEAR, Blame.SIZE) or self._breaker.failures < _TRIES_ALONE:
                    raise
                # If the server takes another text, this one is at fault, and is left to keywords.
                await embed(self._transport, self._service.model, [""])
            if self.state == "down":
                log.info("the embeddings model answers again")
            self._breaker.succeed()
            self.state, self.last_error = "up", ""
        if marks:
            await self._work(lambda: self._save(path, list(zip(wanted, vectors, strict=False)), marks, upsets))
        return bool(marks)

    def _has_anothers(self, path: Path) -> bool:
        with (workspace := self._roster.workspace(path, create=False)).reading():
            return not workspace.vectors.is_of(self._service.model) and workspace.vectors.count() > 0

    def _wanted(self, path: Path, size: int) -> tuple[list[Wanted], dict[str, int], int]:
        workspace = self._roster.workspace(path, create=False)
        with workspace.reading():
            is_set_up = workspace.vectors.is_of(self._service.model)
        with workspace.reading() if is_set_up else workspace.bookkeeping():
            workspace.vectors.use(self._service.model)
            return *workspace.vectors.wanted(size), workspace.vectors.upsets()

    def _save(self, path: Path, vectors: list[tuple[Wanted, list[float]]], marks: dict[str, int], upsets: int) -> None:
        workspace = self._roster.workspace(path, create=False)
        with workspace.bookkeeping():
            if workspace.vectors.upsets() != upsets or not workspace.vectors.is_of(self._service.model):
                return
            if vectors and not workspace.vectors.have_length(len(vectors[0][1])):
                log.info("the embeddings model gives vectors of another length, so all are made again")
                workspace.vectors.drop(None)
            else:
                workspace.vectors.save(vectors, marks)
