"""The agents in this process, on Faust's in-memory channels."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

import faust
from faust.app import BootStrategy
from faust.types import Message

from agents.app import Flow, create_app
from agents.state.processor import OutputBatch, Processor
from agents.state.store import ProfileStore
from onlinemt import Model, warm_up
from onlinemt.errors import InputError
from streams import topics
from streams.client import BaseClient
from streams.events import Notice
from streams.folders import make_folder


class EmbeddedClient(BaseClient):
    def __init__(self, app: faust.App, processor: Processor) -> None:
        super().__init__()
        self.app = app
        self.events = app.channel()
        self.flow = Flow(app, self.events, processor, self.publish)
        self.flow.failure.add_done_callback(lambda done: self.fail(done.exception()))  # type: ignore[arg-type]
        # Offsets, as on a topic of one partition.
        self.sent = self.handled = max(
            (old.offset + 1 for old in processor.store.newest(0)), default=0
        )
        self._in_order = asyncio.Lock()

    async def put(self, key: bytes, payload: bytes, partition: int | None = None) -> None:
        async with self._in_order:
            message = Message(topics.EVENTS, 0, self.sent, time(), 1, None, key, payload, None)
            message.generation_id = self.app.consumer_generation_id
            await self.events.put(self.app.create_event(key, payload, None, message))
            self.sent += 1

    async def announce(self, notice: Notice) -> None:
        self.dispatch([notice])

    async def publish(self, work: OutputBatch) -> None:
        """The table's own file stands in for the changelog, and has the work already."""
        self.handled = work.offsets.get(0, self.handled)
        self.dispatch(work.replies)

    async def lag(self) -> int:
        return max(0, self.sent - self.handled)

    async def workers(self) -> int:
        return 1


@asynccontextmanager
async def embedded(model: Model, data: Path | None) -> AsyncIterator[EmbeddedClient]:
    store = open_store(data, model) if data else ProfileStore()
    with TemporaryDirectory(prefix="catstream-") as scratch:
        app = create_app(Path(scratch))
        app.boot_strategy = BootStrategy(app, enable_kafka=False)
        transport = EmbeddedClient(app, Processor(model, store))
        try:
            await transport.flow.off_loop(warm_up, model)
            await app.start()
            app.flow_control.resume()
            yield transport
        finally:
            app.flow_control.suspend()
            await app.agents.stop()
            await transport.flow.close()


def open_store(data: Path, model: Model) -> ProfileStore:
    """The profiles kept in `data`, which must be of `model`."""
    make_folder(data)
    try:
        store = ProfileStore(data / "profiles.sqlite")
        models = {label.model for label in store.newest(0) if label.exists}
    except sqlite3.Error as error:
        in_use = error.sqlite_errorname == "SQLITE_BUSY"
        cause = "another catstream is using it" if in_use else error
        raise InputError(f"Cannot keep profiles in {data}: {cause}.") from None
    if others := models - {model.fingerprint}:
        store.close()
        raise InputError(
            f"The profiles in {data} were learned on model {min(others)}, and this is model "
            f"{model.fingerprint}. Use that model, or another folder."
        )
    return store
