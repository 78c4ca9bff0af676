"""Reads one NATS subject: from the stream that holds it, or live where none does.

The cursor in the store says where to go on, not the server. After any fault, and when a store that refused
takes events again, reading starts anew from there.
"""

import asyncio
import logging
import secrets
import time
import uuid
from contextlib import aclosing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nats.aio.client import Client
from nats.errors import ConnectionClosedError
from nats.js.api import RetentionPolicy, StreamInfo

from cortexd import disk
from cortexd.agents.presence import Health
from cortexd.formats.context import Context
from cortexd.formats.framing import Framer
from cortexd.formats.reader import Reader
from cortexd.model import times
from cortexd.model.events import Batch, Cursor, Problem
from cortexd.model.precedence import giving_way
from cortexd.settings import Settings
from cortexd.sources import nats_link
from cortexd.sources.arrears import Arrears
from cortexd.sources.nats_consumer import (
    BATCH_BYTES,
    BATCH_MESSAGES,
    PROBE_SECONDS,
    WAIT_SECONDS,
    Consumer,
    Delivery,
    LostPlaceError,
)
from cortexd.sources.sink import Sink, pause, report
from cortexd.text.digest import short_digest
from cortexd.text.redact import redact_json

log = logging.getLogger(__name__)

_RETRY_SECONDS = (0.2, 0.5, 1, 2)
_BEHIND_MESSAGES = 500
_POSITIONS_PER_MESSAGE = 1 << 20
_LIVE_MESSAGES, _LIVE_BYTES = 50_000, 32 * 1024 * 1024
"""What a core subscription may hold before it drops messages."""


class NatsSource:
    def __init__(self, subject: str, settings: Settings, home: Path, workspace: Path, sink: Sink) -> None:
        self._subject, self._settings, self._zone, self._sink = subject, settings.nats, settings.zone, sink
        self._home, self._paths = home, f"{home} {workspace}"
        self.health = Health(f"{nats_link.address(settings.nats)} {subject}", "nats")
        self._failures = 0
        self._live_arrears: Arrears | None = None

    async def run(self, stop: asyncio.Event) -> None:
        """Read until `stop` is set, connecting again for as long as it takes."""
        while not stop.is_set():
            try:
                client = await nats_link.connect(self._settings, self._dropped)
                try:
                    while not stop.is_set():
                        await self._read(client, stop)
                    await client.flush(2)
                finally:
                    await nats_link.close(client)
            except nats_link.FAULTS as error:
                self.health.paused_for = []
                report(self.health, "down", nats_link.describe(error))
                await self._back_off(stop)

    async def _read(self, client: Client, stop: asyncio.Event) -> None:
        try:
            stream = await nats_link.find_stream(client, self._subject, self._settings)
        except nats_link.NoStreamError as reason:
            await self._listen(client, str(reason), stop)
            return
        try:
            await self._consume(client, stream, stop)
        except LostPlaceError as error:
            log.warning("%s: %s; setting up again", self.health.name, error)
            await self._back_off(stop)

    async def _consume(self, client: Client, stream: StreamInfo, stop: asyncio.Event) -> None:
        """Returns when the stream has to be read from the cursor again."""
        name = str(stream.config.name)
        source = f"nats:{name}:{self._subject}"
        cursor = (await self._sink.cursors()).get(source) or Cursor(source, 0, {})
        reading, saved = await _resume(client, stream, cursor)
        sequence, turn = saved.get("sequence", 0), cursor.turn
        reader = Reader(self._zone, "nats", context=Context(**saved.get("context", {})))
        arrears = Arrears(self._sink, self.health, cursor.fed)
        async with aclosing(await Consumer.open(client, stream, self._subject, sequence, self._names())) as consumer:
            replicas = stream.config.num_replicas or 1
            is_short = replicas < self._settings.replicas and name == self._settings.stream
            self._connected(f"the stream has fewer replicas than nats.replicas: {replicas}" if is_short else "")
            while not stop.is_set():
                deliveries = [] if arrears.is_full else await consumer.fetch()
                if new := [delivery for delivery in deliveries if delivery.sequence > sequence]:
                    batch = await self._decode(reader, name, new, Batch(source, reading, rereadable=False))
                    sequence, turn = new[-1].sequence, turn + 1
                    place = {"reading": reading, "sequence": sequence, "stored_at": new[-1].stored_at}
                    batch.cursor = Cursor(source, turn, place | {"context": redact_json(asdict(reader.context))})
                    if not await arrears.deliver(batch, stop):
                        return
                if not arrears:
                    await consumer.acknowledge(deliveries)
                self._set_lag(consumer.pending, arrears)
                # Not during a backlog: a store that comes and goes would keep the others from ever reaching its end.
                if (consumer.pending <= _BEHIND_MESSAGES or arrears.is_full) and await arrears.retry():
                    return
                if arrears.is_full:
                    await pause(stop, WAIT_SECONDS)

    async def _listen(self, client: Client, reason: str, stop: asyncio.Event) -> None:
        """Take live messages until a stream appears."""
        subscription = await client.subscribe(
            self._subject, pending_msgs_limit=_LIVE_MESSAGES, pending_bytes_limit=_LIVE_BYTES
        )
        await client.flush()
        self._connected(f"{reason}; using a core subscription, which misses what is sent while cortexd is not running")
        # A feed of its own: if a stream appears and holds the same messages, they count once.
        reader, reading, count = Reader(self._zone, "nats-core"), uuid.uuid4().hex, 0
        # What it keeps cannot be had again, so it outlasts a connection.
        arrears = self._live_arrears = self._live_arrears or Arrears(self._sink, self.health, keeps_all=True)
        probed, leaving = time.monotonic(), False
        while not leaving or subscription.pending_msgs:
            deliveries: list[Delivery] = []
            size = 0
            with suppress(TimeoutError):
                while not arrears.is_full and len(deliveries) < BATCH_MESSAGES and size < BATCH_BYTES:
                    message = await subscription.next_msg(WAIT_SECONDS)
                    count, size = count + 1, size + len(message.data)
                    deliveries.append(Delivery(message.subject, message.data, count))
                    if not subscription.pending_msgs:
                        break
            if deliveries:
                batch = Batch(f"nats-core:{self._subject}", reading, rereadable=False)
                if not await arrears.deliver(await self._decode(reader, "live", deliveries, batch), stop):
                    break
            await arrears.retry()
            self._set_lag(subscription.pending_msgs, arrears)
            if arrears.is_full:
                await pause(stop, WAIT_SECONDS)
                if stop.is_set():
                    break
            if client.is_closed and not subscription.pending_msgs:
                raise ConnectionClosedError
            if not leaving and not arrears and time.monotonic() - probed > PROBE_SECONDS and not client.is_closed:
                probed = time.monotonic()
                with suppress(nats_link.NoStreamError):
                    leaving = bool(await nats_link.find_stream(client, self._subject, self._settings))
            leaving = leaving or stop.is_set()
        await subscription.unsubscribe()

    async def _decode(self, reader: Reader, stream: str, deliveries: list[Delivery], batch: Batch) -> Batch:
        def decode() -> Batch:
            now = times.now()
            for subject, body, sequence, stored_at, _ in giving_way(deliveries):
                reader.agent = subject.split(".")[2] if subject.startswith(nats_link.OWN_PREFIX) else ""
                reader.context.position = sequence * _POSITIONS_PER_MESSAGE
                place, known = f"{subject} ({stream} #{sequence})", len(batch.events)
                try:
                    records = Framer().feed(body, final=True)
                    if not records:
                        batch.rejected.append(Problem(place, "the message holds no record"))
                    for record in records:
                        reader.read(record, place, batch, now)
                except Exception as error:  # it would fail the same way on every delivery, ahead of all the others
                    batch.rejected.append(Problem(place, f"the message cannot be read ({type(error).__name__})"))
                for event in batch.events[known:]:
                    event.written = stored_at
            return batch

        return await self._sink.work(decode)

    def _names(self) -> tuple[str, str]:
        """How this daemon's consumers begin: now, and before homes had an id."""
        path = self._home / "nats-id"
        if not path.exists():
            disk.replace(path, secrets.token_hex(8).encode(), durable=True)
        ours = short_digest(path.read_bytes().hex(), self._paths, self._subject)
        former = short_digest(self._paths, self._subject)
        return f"{self._settings.durable}-{ours}", f"{self._settings.durable}-{former}"

    async def _back_off(self, stop: asyncio.Event) -> None:
        await pause(stop, _RETRY_SECONDS[min(self._failures, len(_RETRY_SECONDS) - 1)])
        self._failures += 1

    def _connected(self, note: str) -> None:
        if (self.health.state, self.health.note) != ("up", note):
            log.log(logging.WARNING if note else logging.INFO, "%s: %s", self.health.name, note or "connected")
        self.health.state, self.health.note = "up", note

    def _dropped(self) -> None:
        report(self.health, self.health.state, "messages came faster than they could be stored, and some are lost")

    def _set_lag(self, lag: int, arrears: Arrears) -> None:
        self.health.lag, self._failures = lag, 0
        self.health.state = "paused" if arrears else "behind" if lag > _BEHIND_MESSAGES else "up"


async def _resume(client: Client, stream: StreamInfo, cursor: Cursor) -> tuple[str, dict[str, Any]]:
    """The reading that goes on, and the cursor's state if it holds.

    Sequences start again in a stream that was made anew, so a reading is named after its stream's time of creation.
    """
    saved, reading = cursor.state, str(stream.created)
    if saved.get("reading") != reading:
        # A server can report another time for the same stream. Its last message read then still has its time.
        name, stored_at = str(stream.config.name), saved.get("stored_at")
        if not stored_at or stored_at != await nats_link.stored_at(client, name, saved["sequence"]):
            return reading, {}
    was_restored = stream.state.last_seq < saved["sequence"]
    # Such a cursor, on such a stream, may be ahead of messages that were waiting to be delivered again.
    is_unsure = "stored_at" not in saved and stream.config.retention != RetentionPolicy.LIMITS
    return saved["reading"], {} if cursor.is_void or was_restored or is_unsure else saved
