"""Sends events to NATS as a gateway would."""

import asyncio
import json
import logging
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.js.errors import APIError

from cortexd.agents.places import folder_name, is_default
from cortexd.formats import native
from cortexd.formats.eventstore import SENDING_FEED
from cortexd.model.errors import CortexError
from cortexd.model.events import DEFAULT_AGENT, Batch, Event, EventType
from cortexd.settings.schema import Nats
from cortexd.sources import nats_link
from cortexd.text.digest import digest

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 60
_PAUSE_SECONDS = 0.25
_PASSING = (None, 10008, 10059)
"""Of JetStream's error codes: no answer, "temporarily unavailable", and a stream that is not yet on its node."""


@dataclass(slots=True)
class Publisher:
    settings: Nats
    agent: str
    """For events that name none."""
    from_file: bool
    published: int = 0
    skipped: int = 0
    rejected: int = 0
    _client: Client = field(init=False)
    _is_stored: bool = False
    _being_sent: Counter[bytes] = field(default_factory=Counter)
    _occurrences: Counter[bytes] = field(default_factory=Counter)

    async def send(self, batches: Iterator[Batch]) -> None:
        """Returns once the server has everything. Raises CortexError."""
        self._client = await nats_link.connect(self.settings)
        try:
            try:
                await self._insist(nats_link.find_stream, f"{nats_link.OWN_PREFIX}>", self.settings)
                self._is_stored = True
            except nats_link.NoStreamError as reason:
                log.warning("%s, so only a daemon that is listening now gets these events", reason)
            while batch := await asyncio.to_thread(next, batches, None):
                await self._send(batch)
            if not self._is_stored:
                await self._client.flush()
        except CortexError:
            raise
        except nats_link.FAULTS as error:
            raise CortexError(f"NATS failed after {self.published} events: {nats_link.describe(error)}") from None
        finally:
            await nats_link.close(self._client)

    async def _insist(self, request: Callable[..., Awaitable[object]], *arguments: object) -> None:
        """Repeat a request while a server restarts or a cluster elects a leader."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                await request(self._client, *arguments)
                return
            except (NatsError, OSError) as error:
                if time.monotonic() > deadline or (isinstance(error, APIError) and error.err_code not in _PASSING):
                    raise
            await nats_link.close(self._client)
            await asyncio.sleep(_PAUSE_SECONDS)
            with suppress(CortexError):  # the closed client then fails the next attempt
                self._client = await nats_link.connect(self.settings)

    async def _send(self, batch: Batch) -> None:
        self.skipped += batch.skipped
        self.rejected += len(batch.rejected)
        for problem in batch.rejected + batch.warnings:
            log.warning("%s", problem)
        for event, following in zip(batch.events, [*batch.events[1:], None], strict=False):
            if event.type is EventType.NARRATION or self._is_second_copy(event):
                continue
            event.narration = event.narration or (following is not None and following.type is EventType.NARRATION)
            event.agent = self.agent if is_default(event.agent) else event.agent
            event.id = event.id or self._name(event)
            body = json.dumps(native.write(event), ensure_ascii=False).encode()
            if len(body) > self._client.max_payload:
                self.rejected += 1
                log.warning(
                    "event %d is larger than the server's limit of %d bytes",
                    event.position,
                    self._client.max_payload,
                )
                continue
            subject = nats_link.OWN_PREFIX + folder_name(event.agent or DEFAULT_AGENT)
            await (self._insist(_publish, subject, body) if self._is_stored else self._client.publish(subject, body))
            self.published += 1

    def _is_second_copy(self, event: Event) -> bool:
        """A capture can hold a reply twice. Our own event cannot say which copy it is, so they are paired here."""
        key = digest(event.agent, event.role, event.text)
        if event.feed == SENDING_FEED:
            self._being_sent[key] += 1
        elif self._being_sent[key]:
            self._being_sent[key] -= 1
            return True
        return False

    def _name(self, event: Event) -> str:
        """An id that makes sending an event or a file twice harmless. An undated line on stdin is always new."""
        if not self.from_file and event.stated_at is None:
            return uuid.uuid4().hex
        content = digest(event.type, event.session, event.role, event.sender, event.text, event.stated_at)
        self._occurrences[content] += 1
        return f"{content.hex()}-{self._occurrences[content]}"


async def _publish(client: Client, subject: str, body: bytes) -> None:
    await client.jetstream().publish(subject, body)
