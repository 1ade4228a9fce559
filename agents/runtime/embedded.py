"""The agents in this process, with an in-memory channel in place of the events topic."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

from faust.app import BootStrategy
from faust.types import Message

from agents.app import declare
from agents.runtime.pipeline import Pipeline, create_app
from agents.state.changelog import OutputBatch
from agents.state.input_record import InputRecord
from agents.state.store import ChangelogStore
from agents.state.table import ProfileTable
from onlinemt import Model, warm_up
from onlinemt.errors import InputError
from streams import topics
from streams.client import BaseClient
from streams.codec import DISK, RefusedError
from streams.events import Notice
from streams.folders import make_folder

log = logging.getLogger(__name__)

PROBE_SECONDS = 1  # How often a file that could not be written is tried again.


class FilePipeline(Pipeline):
    """Its store's file is the only copy. While that cannot be written, events are refused."""

    table: ProfileTable
    is_writable = True

    def commit(self, batch: list[InputRecord]) -> None:
        try:
            self.store.commit()
        except sqlite3.OperationalError as error:
            self._refuse(batch, error)
        if any(isinstance(each, Notice) and each.kind == "erasure" for each in self.output.replies):
            with suppress(sqlite3.OperationalError):  # A full disk leaves it to a later one.
                self.store.checkpoint()

    def probe(self) -> None:
        if not self.is_writable:
            with suppress(sqlite3.OperationalError):
                self.store.checkpoint()
                self.store.probe()
                self.is_writable = True

    def _refuse(self, batch: list[InputRecord], error: Exception) -> None:
        refusal = RefusedError(DISK, f"The profiles cannot be stored: {error}. Is the disk full?")
        if self.is_writable:
            log.error("%s", refusal)
        self.is_writable = False
        self.store.rollback()
        self.table.data.evict({record.key for record in batch}.__contains__)
        self.output.offsets = self.output.take().offsets
        self.output.replies += (record.reject(refusal) for record in batch)


class EmbeddedClient(BaseClient):
    def __init__(self, model: Model, store: ChangelogStore, scratch: Path) -> None:
        super().__init__()
        self.app = app = create_app(scratch)
        app.boot_strategy = BootStrategy(app, enable_kafka=False)
        kind = FilePipeline if store.is_durable else Pipeline
        self.pipeline = kind(app, self.partitions, store, self.publish)
        self.pipeline.failure.add_done_callback(lambda done: self.fail(done.exception()))  # type: ignore[arg-type]
        self.events, self.table = declare(self.pipeline, model, on_kafka=False)
        if isinstance(self.pipeline, FilePipeline):
            self.pipeline.table = self.table
            self.pipeline.every(PROBE_SECONDS, self.pipeline.probe)
        self.sent = self.handled = store.last_offset() + 1  # As on a topic of one partition.
        self._in_order = asyncio.Lock()

    async def start(self) -> None:
        await self.pipeline.start()
        self.app.flow_control.resume()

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
        """The table's own file stands in for the changelog topic, and has the records already."""
        self.handled = batch.offsets.get(0, self.handled)
        self.dispatch(batch.replies)

    async def lag(self) -> int:
        return max(0, self.sent - self.handled)

    async def workers(self) -> int:
        return int(not isinstance(self.pipeline, FilePipeline) or self.pipeline.is_writable)


@asynccontextmanager
async def embedded(model: Model, data: Path | None) -> AsyncIterator[EmbeddedClient]:
    store = open_store(data) if data else ChangelogStore()
    with TemporaryDirectory(prefix="catstream-") as scratch:
        client = EmbeddedClient(model, store, Path(scratch))
        try:
            await client.pipeline.off_loop(warm_up, model)
            await client.start()
            yield client
        finally:
            await client.stop()


def open_store(data: Path) -> ChangelogStore:
    make_folder(data)
    try:
        return ChangelogStore(data / "profiles.sqlite")
    except sqlite3.Error as error:
        in_use = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
        cause = "another catstream is using it" if in_use else error
        raise InputError(f"Cannot keep profiles in {data}: {cause}.") from None
