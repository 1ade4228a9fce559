"""The agents in this process, with an in-memory channel in place of the events topic."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

from faust.app import BootStrategy
from faust.types import Message

from agents.app import declare
from agents.processing.pipeline import Pipeline, create_app
from agents.state.changelog import ChangelogStore, FileStore, OutputBatch
from agents.state.models import Models
from agents.state.steps import InputRecord
from onlinemt import warm_up
from onlinemt.errors import InputError
from streams import topics
from streams.broker import make_folder
from streams.events import Notice
from streams.transport import Transport

PROBE_SECONDS = 1  # How often a file that could not be written is tried again.
STOP_SECONDS = 8  # Within the 10 s that Docker allows. The next start does whatever is left.


class EmbeddedClient(Transport):
    """A transport that runs the Faust app itself, on one partition and with no broker."""

    def __init__(self, models: Models, store: ChangelogStore, scratch: Path) -> None:
        super().__init__()
        self.app = app = create_app(scratch)
        app.boot_strategy = BootStrategy(app, enable_kafka=False)
        self.pipeline = Pipeline(app, self.partitions, store, self.publish)
        self.pipeline.failure.add_done_callback(lambda done: self.fail(done.exception()))  # type: ignore[arg-type]
        self.events, self.table = declare(self.pipeline, models, on_kafka=False)
        self.pipeline.every(PROBE_SECONDS, partial(self.pipeline.writer.on_store, store.probe))
        self.sent = self.handled = store.last_offset() + 1  # As on a topic of one partition.
        self._in_order = asyncio.Lock()

    async def start(self) -> None:
        await self.pipeline.start()
        self.app.flow_control.resume()
        await self.pipeline.writer.on_store(self.pipeline.store.probe)
        await self.table.finish_erasures(0)

    async def store_for_next_start(self) -> None:
        """Finish the erasures, and write the snapshots that wait for a quiet moment."""
        self.app.flow_control.suspend()
        await self.pipeline.drop_events()
        await self.table.snapshot_quiet_profiles(quiet_seconds=0)
        ends = [self.pipeline.spawn(self.pipeline.until_idle()), self.pipeline.failure]
        await asyncio.wait(ends, timeout=STOP_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        ends[0].cancel()

    async def stop(self) -> None:
        self.app.flow_control.suspend()
        await self.app.agents.stop()
        await self.pipeline.close()

    async def put(self, key: bytes, payload: bytes, partition: int | None = None) -> None:
        async with self._in_order:
            await self.put_record(InputRecord(0, self.sent, time(), key, payload))
            self.sent += 1

    async def put_record(self, record: InputRecord) -> None:
        partition, offset, timestamp, key, payload = record
        message = Message(topics.EVENTS, partition, offset, timestamp, 1, None, key, payload, None)
        message.generation_id = self.app.consumer_generation_id
        await self.events.put(self.app.create_event(key, payload, None, message))

    async def announce(self, notice: Notice) -> None:
        self.dispatch([notice])

    async def publish(self, batch: OutputBatch) -> None:
        """Deliver a batch's replies. Its records are in the store, which is the only changelog."""
        self.handled = batch.offsets.get(0, self.handled)
        self.dispatch(batch.replies)

    async def lag(self) -> int:
        return max(0, self.sent - self.handled)

    async def workers(self) -> int:
        return int(self.pipeline.store.is_writable)


@asynccontextmanager
async def embedded(models: Models, data: Path | None) -> AsyncIterator[EmbeddedClient]:
    store = open_store(data) if data else ChangelogStore()
    with TemporaryDirectory(prefix="catstream-") as scratch:
        client = EmbeddedClient(models, store, Path(scratch))
        try:
            for model in models:
                await client.pipeline.threads.run(warm_up, model)
            await client.start()
            try:
                yield client
            finally:  # Also when a signal has cancelled the block.
                if data and not client.pipeline.failure.done():
                    await client.store_for_next_start()
        finally:
            await client.stop()


def open_store(data: Path) -> ChangelogStore:
    make_folder(data)
    try:
        return FileStore(data / "profiles.sqlite")
    except sqlite3.Error as error:
        in_use = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
        cause = "another catstream is using it" if in_use else error
        raise InputError(f"Cannot keep profiles in {data}: {cause}.") from None
