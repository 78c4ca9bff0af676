"""A JetStream pull consumer that hands out a subject's messages in order and without a gap, or fails.

The server would hand unacknowledged messages out again only after a delay, behind newer ones, and a
conversation out of order means something else. So nothing is ever redelivered: whoever loses their place
makes a new consumer there, which replaces the old.

The client's own `fetch` is not used. It cannot limit bytes, and may sit on a message until its timeout.
"""

import asyncio
import json
import secrets
import time
from contextlib import suppress
from typing import NamedTuple, Self

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription
from nats.errors import ConnectionClosedError
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy, RetentionPolicy, StreamInfo
from nats.js.errors import NotFoundError

from cortexd.model.errors import CortexError
from cortexd.sources import nats_link
from cortexd.sources.sink import pause

BATCH_MESSAGES = 1000
BATCH_BYTES = 1100 * 1024
WAIT_SECONDS = 0.5
PROBE_SECONDS = 2
_FILL_SECONDS = 0.05
_PULL_SECONDS = 2
_ACK_WAIT_SECONDS = 10 * 365 * 24 * 3600


class LostPlaceError(CortexError):
    """The consumer is gone or is not where it should be."""


class Delivery(NamedTuple):
    subject: str
    body: bytes
    sequence: int
    stored_at: int | None = None
    receipt: str = ""
    """The subject that acknowledges it."""


class Consumer:
    def __init__(self, client: Client, stream: StreamInfo, name: str) -> None:
        self._client, self._stream, self._name = client, str(stream.config.name), name
        self._retention = stream.config.retention
        self.pending = 0
        """How many messages the server has yet to deliver."""
        self._inbox = client.new_inbox()
        self._subscription: Subscription | None = None
        self._arrived: list[Delivery] = []
        self._has_some, self._has_all = asyncio.Event(), asyncio.Event()
        self._fault: CortexError | None = None
        self._delivered = self._pulls = self._wanted = 0
        self._pulled_at, self._heard_at = 0.0, time.monotonic()
        self._most_messages, self._most_bytes = BATCH_MESSAGES, BATCH_BYTES

    @classmethod
    async def open(cls, client: Client, stream: StreamInfo, subject: str, after: int, names: tuple[str, ...]) -> Self:
        """Replaces the consumers whose names begin with one of `names`. Its own begins with the first.

        A work queue cannot start at a sequence, so it may also deliver what comes before `after`.
        """
        self = cls(client, stream, f"{names[0]}-{secrets.token_hex(4)}")
        config = ConsumerConfig(
            durable_name=self._name,
            filter_subject=subject,
            ack_policy=AckPolicy.ALL if self._retention == RetentionPolicy.LIMITS else AckPolicy.EXPLICIT,
            ack_wait=_ACK_WAIT_SECONDS,
            max_ack_pending=-1,
        )
        if after and self._retention != RetentionPolicy.WORK_QUEUE:
            config.deliver_policy, config.opt_start_seq = DeliverPolicy.BY_START_SEQUENCE, after + 1
        old = [name for name in await nats_link.consumer_names(client, self._stream) if name.startswith(names)]
        # An interest stream drops what no consumer waits for, and a work queue allows a subject only one.
        if self._retention != RetentionPolicy.INTEREST:
            await self._delete(old)
        self.pending = (await client.jetstream().add_consumer(self._stream, config)).num_pending or 0
        if self._retention == RetentionPolicy.INTEREST:
            await self._delete(old)
        if (await client.jetstream().stream_info(self._stream)).created != stream.created:
            raise LostPlaceError("the stream was made anew")
        self._subscription = await client.subscribe(f"{self._inbox}.*", cb=self._receive)
        return self

    async def aclose(self) -> None:
        if self._subscription:
            with suppress(*nats_link.FAULTS):
                await self._subscription.unsubscribe()

    async def fetch(self) -> list[Delivery]:
        """The next messages; none if none come soon. The ones after them travel while these are stored."""
        if not self._arrived:
            await self._pull()
            await pause(self._has_some, WAIT_SECONDS)
        if self._arrived:
            await pause(self._has_all, _FILL_SECONDS)
        taken, self._arrived = self._arrived, []
        self._has_some.clear()
        self._has_all.clear()
        if taken:
            self._heard_at = time.monotonic()
            await self._pull()
        elif self._fault:
            raise self._fault
        elif self._client.is_closed:
            raise ConnectionClosedError
        elif time.monotonic() - self._heard_at > PROBE_SECONDS:
            await self._probe()
        return taken

    async def acknowledge(self, deliveries: list[Delivery]) -> None:
        """Everything before them must be stored too."""
        for delivery in deliveries[-1:] if self._retention == RetentionPolicy.LIMITS else deliveries:
            await self._client.publish(delivery.receipt)

    async def _delete(self, names: list[str]) -> None:
        for name in names:
            with suppress(NotFoundError):
                await self._client.jetstream().delete_consumer(self._stream, name)

    async def _pull(self) -> None:
        """Ask for more, unless the last request still stands. A server that fails forgets it without a word."""
        if self._fault or (self._wanted > 0 and time.monotonic() - self._pulled_at < _PULL_SECONDS + WAIT_SECONDS):
            return
        self._pulls, self._wanted, self._pulled_at = self._pulls + 1, self._most_messages, time.monotonic()
        request = {"batch": self._most_messages, "max_bytes": self._most_bytes, "expires": _PULL_SECONDS * 10**9}
        subject = f"$JS.API.CONSUMER.MSG.NEXT.{self._stream}.{self._name}"
        await self._client.publish(subject, json.dumps(request).encode(), f"{self._inbox}.{self._pulls}")

    async def _receive(self, message: Msg) -> None:
        if self._fault:
            return
        if message.reply:
            self._take(message)
        elif message.subject == f"{self._inbox}.{self._pulls}":
            self._end_pull(message.headers or {})
        self._has_some.set()
        if self._wanted <= 0 or not self.pending:
            self._has_all.set()

    def _take(self, message: Msg) -> None:
        # Several times cheaper than `message.metadata`. The longer form also names a domain and an account.
        tokens = message.reply.split(".")
        sequence, number, nanoseconds, self.pending = map(int, tokens[5:9] if len(tokens) == 9 else tokens[7:11])
        if number != self._delivered + 1:
            self._fault = LostPlaceError("a delivery was lost or repeated")
            return
        self._delivered, self._wanted = number, self._wanted - 1
        self._arrived.append(Delivery(message.subject, message.data, sequence, nanoseconds // 10**6, message.reply))

    def _end_pull(self, headers: dict[str, str]) -> None:
        status, cause = headers.get("Status"), headers.get("Description", "no answer")
        if "Exceeds MaxBytes" in cause:
            self._most_bytes *= 2 if self._wanted == self._most_messages else 1
        elif "Exceeded MaxRequestBatch" in cause:
            self._most_messages = max(self._most_messages // 2, 1)
        elif status != "408" and cause != "Batch Completed":
            self._fault = LostPlaceError(f"the consumer stopped: {cause}")
        self._wanted = 0

    async def _probe(self) -> None:
        """A deleted consumer, or one whose last delivery was lost, looks just like an idle one."""
        try:
            info = await self._client.jetstream().consumer_info(self._stream, self._name)
        except NotFoundError:
            raise LostPlaceError("the stream or the consumer is gone") from None
        self._heard_at = time.monotonic()
        if not self._arrived:
            self.pending = info.num_pending or 0
            if info.delivered and info.delivered.consumer_seq > self._delivered:
                raise LostPlaceError("a delivery was lost")
