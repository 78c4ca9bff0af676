"""Takes records over HTTP, and answers after their commit."""

import uuid
from collections.abc import Callable, Iterable

from cortexd.api.backend import Pipeline
from cortexd.formats.context import Context
from cortexd.formats.framing import Framer, Record
from cortexd.formats.reader import Reader
from cortexd.model import times
from cortexd.model.events import Batch, Tally


class Intake:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.tally = Tally()
        # A reply may come in a later request than the heartbeat or the group's prompt that it answers.
        self._lasting = Context()

    async def take(self, body: bytes, agent: str) -> Tally:
        """`body` is one record, an array or lines. It is one transaction for each agent. Raises StoreError."""
        return await self._commit(lambda: Framer().feed(body, final=True), agent, "")

    async def take_entry(self, entry: dict[str, object], session: str, agent: str) -> Tally:
        """From the OpenClaw plugin's feed."""
        return await self._commit(lambda: [Record(1, {"session_key": session, "event": entry})], agent, "plugin")

    async def _commit(self, records: Callable[[], Iterable[Record]], agent: str, feed: str) -> Tally:
        def read() -> Batch:
            kept = self._lasting
            context = Context(muted=kept.muted, rooms=kept.rooms, guests=kept.guests, calls=kept.calls)
            reader = Reader(self._pipeline.roster.settings.zone, "http", agent=agent, context=context)
            batch, now = Batch(feed or "http", uuid.uuid4().hex, rereadable=False), times.now()
            for number, record in enumerate(records(), 1):
                reader.read(record, f"record {number}", batch, now)
            for event in batch.events:
                event.feed = feed or event.feed
            return batch

        tally = await self._pipeline.commit(await self._pipeline.work(read))
        self.tally.add(tally)
        return tally
