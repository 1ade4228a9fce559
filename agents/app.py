"""The Faust app, the same on Kafka and on in-process channels.

events ─▶ adapt ─▶ profiles table ─▶ publish ─▶ changelog, then replies, then offsets
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import faust
from faust.types import ChannelT, Message, StreamT

from agents.state.processor import OutputBatch, Processor
from agents.state.sequencer import InputRecord
from agents.state.table import ProfileTable
from streams import topics

T = TypeVar("T")

BATCH = 256  # Events taken from the stream at a time.
UNPUBLISHED = 32  # How many slices of work the agent may be ahead of the broker.


def create_app(scratch: Path, **settings: Any) -> faust.App:
    return faust.App(
        topics.GROUP,
        Table=ProfileTable,
        datadir=scratch,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,  # It would serve the tables on every interface.
        topic_disable_leader=True,
        table_standby_replicas=0,
        loop=asyncio.get_running_loop(),
        **settings,
    )


class Flow:
    """Declares the table and the agent on `app`. `publish` must make work safe, or raise."""

    def __init__(
        self,
        app: faust.App,
        events: ChannelT,
        processor: Processor,
        publish: Callable[[OutputBatch], Awaitable[None]],
    ) -> None:
        self.app, self.processor, self.store = app, processor, processor.store
        app.Table("profiles", key_type=bytes, value_type=bytes, options={"store": processor.store})
        self.failure: asyncio.Future[None] = app.loop.create_future()
        self._thread = ThreadPoolExecutor(1, "processor")
        self._working = asyncio.Lock()
        self._unpublished: asyncio.Queue[OutputBatch] = asyncio.Queue(UNPUBLISHED)
        self._tasks = [self.guard(self.publish(publish)), self.guard(self.tidy())]

        @app.agent(events)
        async def adapt(stream: StreamT) -> None:
            await self.guard(self.adapt(stream))
            await asyncio.Future()  # Faust would restart a failed agent and skip its events.

    async def adapt(self, stream: StreamT) -> None:
        """Translate requests and learn from post-edits."""
        async for generation, waiting in batches(stream):
            while waiting and self.is_current(generation):
                async with self._working:
                    await self._unpublished.put(await self.off_loop(self.processor.work, waiting))

    async def publish(self, publish: Callable[[OutputBatch], Awaitable[None]]) -> None:
        """Send all that is ready at once, so that it shares the broker's acknowledgements."""
        while True:
            ready = [await self._unpublished.get()]
            ready += [self._unpublished.get_nowait() for _ in range(self._unpublished.qsize())]
            await publish(sum(ready, OutputBatch()))
            for _ in ready:
                self._unpublished.task_done()

    async def tidy(self) -> None:
        while True:
            await asyncio.sleep(60)
            await self.off_loop(self.processor.cache.drop_stale)

    def is_current(self, generation: int) -> bool:
        """Whether events read in `generation` are still this worker's to handle."""
        return self.app.flow_control.is_active() and generation == self.app.consumer_generation_id

    async def drain(self) -> None:
        """Wait until all that was begun is published. The flow must be suspended first."""
        async with self._working:
            await self._unpublished.join()

    async def off_loop(self, function: Callable[..., T], *args: Any) -> T:
        """Run on the one thread that uses the profiles, so that the event loop stays free."""
        return await self.app.loop.run_in_executor(self._thread, function, *args)

    def guard(self, job: Awaitable[None]) -> asyncio.Task[None]:
        """Start `job`. If it fails, so does the whole flow."""

        async def guarded() -> None:
            try:
                await job
            except Exception as error:
                if not self.failure.done():
                    self.failure.set_exception(error)

        return asyncio.create_task(guarded())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.off_loop(self.store.close)
        self._thread.shutdown()


async def batches(stream: StreamT) -> AsyncIterator[tuple[int, deque[InputRecord]]]:
    """The events that have arrived, by the group's generation, without waiting for more."""
    generation, batch = 0, deque[InputRecord]()
    async for event in stream.events():
        if event.message.generation_id != generation:
            generation, batch = event.message.generation_id or 0, deque()
        batch.append(input_record(event.message))
        if len(batch) >= BATCH or stream.channel.empty():  # type: ignore[attr-defined]
            yield generation, batch
            batch = deque()


def input_record(message: Message) -> InputRecord:
    key, payload = message.key or b"", message.value or b""
    return InputRecord(message.partition, message.offset, message.timestamp, key, payload)
