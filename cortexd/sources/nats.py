"""Reads one NATS subject: through a durable pull consumer, or live where nothing stores it.

The server would hand unacknowledged messages out again only after a delay, behind newer ones, and a
conversation out of order means something else. So the cursor in the store says where to go on, and a
consumer that stands anywhere else is made anew at that place.
"""

import asyncio
import logging
import time
import uuid
from contextlib import suppress
from dataclasses import asdict
from datetime import tzinfo

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import ConnectionClosedError
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy, RetentionPolicy, StreamInfo
from nats.js.errors import NotFoundError

from cortexd.agents.presence import Health
from cortexd.formats.context import Context
from cortexd.formats.framing import Framer
from cortexd.formats.reader import Reader
from cortexd.model import times
from cortexd.model.events import Batch, Cursor
from cortexd.settings.schema import Nats
from cortexd.sources import nats_link
from cortexd.sources.sink import Sink, deliver, pause, report
from cortexd.text.digest import short_digest
from cortexd.text.redact import redact_json

log = logging.getLogger(__name__)

_BATCH_MESSAGES = 250
_WAIT_SECONDS = 0.5
_PROBE_SECONDS = 2
_RETRY_SECONDS = (0.2, 0.5, 1, 2)
_BEHIND_MESSAGES = 500
_CORE = "live"
"""Stands for the consumer's name where there is no stream."""
_POSITIONS_PER_MESSAGE = 1 << 20


class NatsSource:
    def __init__(self, subject: str, settings: Nats, identity: str, zone: tzinfo, sink: Sink) -> None:
        """`identity` keeps this daemon's consumers apart from those of another on the same server."""
        self._subject, self._settings, self._zone, self._sink = subject, settings, zone, sink
        self._durable = f"{settings.durable}-{short_digest(identity, subject)}"
        self.health = Health(f"{nats_link.address(settings)} {subject}", "nats")
        self._failures = 0

    async def run(self, stop: asyncio.Event) -> None:
        """Read until `stop` is set, connecting again for as long as it takes."""
        while not stop.is_set():
            try:
                client = await nats_link.connect(self._settings)
                try:
                    while not stop.is_set():
                        await self._read(client, stop)
                    await client.flush(2)
                finally:
                    await nats_link.close(client)
            except nats_link.FAULTS as error:
                report(self.health, "down", nats_link.describe(error))
                await pause(stop, _RETRY_SECONDS[min(self._failures, len(_RETRY_SECONDS) - 1)])
                self._failures += 1

    async def _read(self, client: Client, stop: asyncio.Event) -> None:
        try:
            stream = await nats_link.find_stream(client, self._subject, self._settings)
        except nats_link.NoStreamError as reason:
            await self._listen(client, str(reason), stop)
        else:
            await self._consume(client, stream, stop)

    async def _consume(self, client: Client, stream: StreamInfo, stop: asyncio.Event) -> None:
        """Returns when the consumer has to be set up again."""
        name, jetstream = str(stream.config.name), client.jetstream()
        # Sequences start again in a stream that was made anew, so its time of creation is part of the place.
        source, reading = f"nats:{name}:{self._subject}", str(stream.created)
        cursor = (await self._sink.cursors()).get(source) or Cursor(source, 0, {})
        saved = cursor.state if cursor.state.get("reading") == reading and not cursor.is_void else {}
        sequence, turn = saved.get("sequence", 0), cursor.turn
        reader = Reader(self._zone, "nats", context=Context(**saved.get("context", {})))
        # Deleting a consumer can delete messages, unless the stream keeps them for their own sake.
        movable = stream.config.retention == RetentionPolicy.LIMITS
        delivered = await self._place_consumer(jetstream, name, sequence, movable)
        subscription = await jetstream.pull_subscribe_bind(durable=self._durable, stream=name)
        self._connected("")
        probed = time.monotonic()
        try:
            while not stop.is_set():
                messages = await _fetch(subscription)
                if not messages:
                    if client.is_closed:
                        raise ConnectionClosedError
                    if time.monotonic() - probed > _PROBE_SECONDS:
                        # A deleted consumer, or one that lost a delivery, looks just like an idle one.
                        info, probed = await jetstream.consumer_info(name, self._durable), time.monotonic()
                        self._set_lag(info.num_pending or 0)
                        if movable and info.num_ack_pending and not subscription.pending_msgs:
                            return
                    continue
                numbers = [message.metadata.sequence for message in messages]
                if movable and (numbers[-1].consumer - delivered != len(messages) or numbers[0].stream <= sequence):
                    return
                delivered, sequence, turn = numbers[-1].consumer, numbers[-1].stream, turn + 1
                batch = Batch(source, reading, rereadable=False)
                await self._decode(reader, name, [(m, n.stream) for m, n in zip(messages, numbers, strict=True)], batch)
                state = {
                    "reading": reading,
                    "sequence": sequence,
                    "context": redact_json(asdict(reader.context)),
                }
                batch.cursor = Cursor(source, turn, state)
                if not await self._store(batch, stop):
                    return
                for message in messages:
                    await message.ack()
                self._set_lag(messages[-1].metadata.num_pending)
        except NotFoundError:
            log.warning("%s: the stream or the consumer is gone; setting up again", self.health.name)
        finally:
            with suppress(*nats_link.FAULTS):
                await subscription.unsubscribe()

    async def _place_consumer(self, jetstream: JetStreamContext, stream: str, sequence: int, movable: bool) -> int:
        """Have the durable deliver what follows `sequence`. Returns how many deliveries it has made."""
        with suppress(NotFoundError):
            info = await jetstream.consumer_info(stream, self._durable)
            assert info.delivered is not None
            if not movable or (
                info.delivered.stream_seq == sequence and not info.num_ack_pending and not info.num_waiting
            ):
                return int(info.delivered.consumer_seq)
            await jetstream.delete_consumer(stream, self._durable)
        config = ConsumerConfig(durable_name=self._durable, filter_subject=self._subject, ack_policy=AckPolicy.EXPLICIT)
        if sequence and movable:
            config.deliver_policy, config.opt_start_seq = DeliverPolicy.BY_START_SEQUENCE, sequence + 1
        await jetstream.add_consumer(stream, config)
        return 0

    async def _listen(self, client: Client, reason: str, stop: asyncio.Event) -> None:
        """Take live messages until a stream appears."""
        subscription = await client.subscribe(self._subject)
        await client.flush()
        self._connected(f"{reason}; using a core subscription, which misses what is sent while cortexd is not running")
        # A feed of its own: if a stream appears and holds the same messages, they count once.
        reader, reading, count = Reader(self._zone, "nats-core"), uuid.uuid4().hex, 0
        probed, leaving = time.monotonic(), False
        while not leaving or subscription.pending_msgs:
            messages = []
            with suppress(TimeoutError):
                messages.append(await subscription.next_msg(_WAIT_SECONDS))
                while subscription.pending_msgs and len(messages) < _BATCH_MESSAGES:
                    messages.append(await subscription.next_msg())
            if messages:
                batch = Batch(f"nats-core:{self._subject}", reading, rereadable=False)
                await self._decode(reader, _CORE, [(message, count := count + 1) for message in messages], batch)
                if not await self._store(batch, stop):
                    break
                self._set_lag(subscription.pending_msgs)
            if client.is_closed and not subscription.pending_msgs:
                raise ConnectionClosedError
            if not leaving and time.monotonic() - probed > _PROBE_SECONDS and not client.is_closed:
                probed = time.monotonic()
                with suppress(nats_link.NoStreamError):
                    leaving = bool(await nats_link.find_stream(client, self._subject, self._settings))
            leaving = leaving or stop.is_set()
        await subscription.unsubscribe()

    async def _decode(self, reader: Reader, stream: str, messages: list[tuple[Msg, int]], batch: Batch) -> None:
        def decode() -> None:
            now = times.now()
            for message, number in messages:
                own = message.subject.startswith(nats_link.OWN_PREFIX)
                reader.agent = message.subject.split(".")[2] if own else ""
                reader.context.position = number * _POSITIONS_PER_MESSAGE
                known = len(batch.events)
                for record in Framer().feed(message.data, final=True):
                    reader.read(record, f"{message.subject} ({stream} #{number})", batch, now)
                for event in batch.events[known:] if stream != _CORE else ():
                    event.written = times.from_datetime(message.metadata.timestamp)

        await self._sink.work(decode)

    async def _store(self, batch: Batch, stop: asyncio.Event) -> bool:
        while not await deliver(self._sink, batch, self.health):
            await pause(stop, 1)
            if stop.is_set():
                return False
        return True

    def _connected(self, note: str) -> None:
        if (self.health.state, self.health.note) != ("up", note):
            log.log(logging.WARNING if note else logging.INFO, "%s: %s", self.health.name, note or "connected")
        self.health.state, self.health.note, self._failures = "up", note, 0

    def _set_lag(self, lag: int) -> None:
        self.health.lag, self.health.state = lag, "behind" if lag > _BEHIND_MESSAGES else "up"


async def _fetch(subscription: JetStreamContext.PullSubscription) -> list[Msg]:
    """Wait for one message, and only then ask for more: a large fetch can sit on a lone message."""
    messages: list[Msg] = []
    with suppress(TimeoutError):
        messages += await subscription.fetch(1, timeout=_WAIT_SECONDS)
        if pending := messages[0].metadata.num_pending:
            messages += await subscription.fetch(min(pending, _BATCH_MESSAGES), timeout=0.1)
    return messages
