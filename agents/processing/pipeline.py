"""Carries each record through its profile's queue, and its output to the store and the broker."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import faust
from faust.types import Message
from mode import CrashingSupervisor

from agents.processing.scheduling import (
    CallThread,
    ProfileQueues,
    ProfileThreads,
    UnfinishedRecords,
)
from agents.state.changelog import ChangelogStore, OutputBatch
from agents.state.steps import InputRecord
from onlinemt.errors import CatstreamError
from streams import topics
from streams.codec import RefusedError

log = logging.getLogger(__name__)
T = TypeVar("T")


MAX_UNPUBLISHED = 256  # How many batches the agents may be ahead of the broker...
MAX_UNPUBLISHED_BYTES = 2**22  # ...and how much of a snapshot a reply may have to wait for.


class OutputWriter:
    """Writes the agents' output to the table's store and then to the broker, in order.

    `publish` must make a batch durable, or raise. `linger` says for how many seconds to wait for
    more output before each call of `publish`.
    """

    def __init__(
        self,
        store: ChangelogStore,
        publish: Callable[[OutputBatch], Awaitable[None]],
        linger: Callable[[], float],
    ) -> None:
        self._store, self._publish, self._linger = store, publish, linger
        self._thread = CallThread("store")
        self._unstored: asyncio.Queue[tuple[OutputBatch, asyncio.Future[None]]] = asyncio.Queue()
        self._unpublished: asyncio.Queue[OutputBatch] = asyncio.Queue(MAX_UNPUBLISHED)
        self._unpublished_bytes = 0
        self._has_published = asyncio.Event()

    async def write(self, batch: OutputBatch) -> None:
        """Wait until the store has the batch, or refuses it. Cancelling does not stop the write."""
        stored = asyncio.get_running_loop().create_future()
        self._unstored.put_nowait((batch, stored))
        await asyncio.shield(stored)

    async def write_bulk(self, batch: OutputBatch) -> None:
        """Write one of many large batches, after letting the broker catch up."""
        while self._unpublished_bytes >= MAX_UNPUBLISHED_BYTES:
            self._has_published.clear()
            await self._has_published.wait()
        await self.write(batch)

    async def flush(self) -> None:
        await self._unstored.join()
        await self._unpublished.join()

    async def on_store(self, function: Callable[..., T], *args: Any) -> T:
        """Call `function` on the one thread that changes the store."""
        return await self._thread.call(function, *args)

    async def close(self) -> None:
        await self.on_store(self._store.close)
        self._thread.close()

    async def keep_storing(self) -> None:
        """Store the batches as they come. All that are ready share one transaction."""
        while True:
            ready = await take_all(self._unstored)
            refusal = await self._save(sum((batch for batch, _ in ready), OutputBatch()))
            for batch, stored in ready:
                if refusal and batch.has_records:
                    stored.set_exception(refusal)
                else:
                    self._unpublished_bytes += batch.nbytes
                    await self._unpublished.put(batch)
                    stored.set_result(None)
                self._unstored.task_done()

    async def keep_publishing(self) -> None:
        """Publish the stored batches. All that are ready share one wait for the broker."""
        while True:
            ready = await take_all(self._unpublished, self._linger)
            await self._publish(batch := sum(ready, OutputBatch()))
            self._unpublished_bytes -= batch.nbytes
            self._has_published.set()
            for _ in ready:
                self._unpublished.task_done()

    async def _save(self, batch: OutputBatch) -> RefusedError | None:
        try:
            if batch.has_records:
                await self.on_store(self._store.save, batch)
        except RefusedError as refusal:
            return refusal
        return None


async def take_all(queue: asyncio.Queue[T], linger: Callable[[], float] = lambda: 0) -> list[T]:
    """Wait for one item, and then `linger` seconds for more."""
    first = await queue.get()
    if seconds := linger():
        await asyncio.sleep(seconds)
    return [first, *(queue.get_nowait() for _ in range(queue.qsize()))]


# Gives None for a record that changes nothing and must wait for its profile's chores.
Process = Callable[[InputRecord], Awaitable[OutputBatch | None]]

# A trip to the broker costs a good part of what a translation does. So in a backlog a reply waits
# for others to go with it: this long for each profile that waits for a thread, up to a limit.
LINGER_SECONDS, MAX_LINGER_SECONDS = 0.002, 0.1
DRAIN_SECONDS = 1  # Work that takes longer is given up, so that it does not hold up a rebalance.


def create_app(scratch: Path, **settings: Any) -> faust.App:
    return faust.App(
        topics.GROUP,
        agent_supervisor=CrashingSupervisor,  # The default restarts an agent, and skips its event.
        datadir=scratch,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,  # It would serve the tables on every interface.
        topic_disable_leader=True,
        table_standby_replicas=0,
        loop=asyncio.get_running_loop(),
        **settings,
    )


class Pipeline:
    """Runs a Faust app's records, each profile's in order, and sends what they produce.

    The app's agent submits each record with the function that processes it. The record waits in its
    profile's queue, does its slow work on `threads`, and its output goes to `writer`. `publish`
    must make that output durable, or raise. The first error of any part ends up in `failure`.
    """

    def __init__(
        self,
        app: faust.App,
        partitions: int,
        store: ChangelogStore,
        publish: Callable[[OutputBatch], Awaitable[None]],
    ) -> None:
        self.app, self.partitions, self.store = app, partitions, store
        self.failure: asyncio.Future[None] = app.loop.create_future()
        self.queues = ProfileQueues(self.spawn)
        self.chores = ProfileQueues(self.spawn)  # Slow work that a profile's events need not await.
        self.threads = ProfileThreads()
        self.writer = OutputWriter(store, publish, self._linger)
        # Told of a profile whose state in memory has changes that were never stored.
        self.on_unstored: Callable[[bytes], None] = lambda key: None
        self._unfinished, self._has_room = UnfinishedRecords(), asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self.keep_running(self.writer.keep_storing())
        self.keep_running(self.writer.keep_publishing())

    @property
    def is_running(self) -> bool:
        """Whether the worker may process events. It may not during a rebalance."""
        return self.app.flow_control.is_active()

    async def start(self) -> None:
        await self.app.start()
        self.keep_running(self._watch_app())

    async def submit(self, message: Message, process: Process) -> None:
        """Queue a record behind its profile's others, unless its partition has been taken away."""
        while self._unfinished.is_full:
            self._has_room.clear()
            await self._has_room.wait()
        if not self.is_running or message.generation_id != self.app.consumer_generation_id:
            return
        contents = message.timestamp, message.key or b"", message.value or b""
        record = InputRecord(message.partition, message.offset, *contents)
        self._unfinished.add(record)
        self.queues.put(record.key, partial(self._process, record, process))

    async def drain(self) -> None:
        """Publish what was begun, and drop the rest. Faust's flow must be suspended first."""
        while True:  # Each kind of job may start one of the other kind.
            await self.chores.clear(0)
            await self.drop_events()
            if not (self.queues or self.chores):
                break
        await self.writer.flush()

    async def drop_events(self) -> None:
        for key in await self.queues.clear(DRAIN_SECONDS):
            self.on_unstored(key)
        self._unfinished = UnfinishedRecords()
        self._has_room.set()

    async def until_idle(self) -> None:
        while self.queues or self.chores:
            await self.queues.join()
            await self.chores.join()
        await self.writer.flush()

    def every(self, seconds: float, function: Callable[[], Awaitable[None]]) -> None:
        """Call `function` regularly, except during a rebalance."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                if self.is_running:
                    await function()

        self.keep_running(repeat())

    def keep_running(self, job: Awaitable[None]) -> None:
        """Start a job that lasts until the pipeline closes."""
        self._tasks.append(self.spawn(job))

    def spawn(self, job: Awaitable[None]) -> asyncio.Task[None]:
        """Start `job`. If it fails, so does the whole pipeline."""
        task = asyncio.ensure_future(job)
        task.add_done_callback(self._check)
        return task

    async def close(self) -> None:
        while self.queues or self.chores:
            await self.queues.clear(0)
            await self.chores.clear(0)
        for task in self._tasks:
            task.cancel()
        self.threads.close()
        await self.writer.close()

    async def _process(self, record: InputRecord, process: Process) -> None:
        try:
            output = await process(record)
        except RefusedError as refusal:
            output = OutputBatch(replies=[record.reject(refusal)])
        if output is None:
            self.chores.put(record.key, partial(self._queue_again, record, process))
            return
        output.offsets = {record.partition: self._unfinished.finish(record)}
        self._has_room.set()
        try:
            await self.writer.write(output)
        except RefusedError as refusal:
            self.on_unstored(record.key)
            await self.writer.write(OutputBatch([], [record.reject(refusal)], [], output.offsets))

    async def _queue_again(self, record: InputRecord, process: Process) -> None:
        if self.is_running:  # Or else it is dropped, as all waiting records are.
            self.queues.put(record.key, partial(self._process, record, process))

    def _linger(self) -> float:
        waiting = len(self.queues) - 1 if self.threads.is_busy else 0
        return min(MAX_LINGER_SECONDS, LINGER_SECONDS * max(0, waiting))

    def _check(self, task: asyncio.Task[None]) -> None:
        if task.cancelled() or not (error := task.exception()) or self.failure.done():
            return
        if not isinstance(error, CatstreamError):
            log.error("The agents failed", exc_info=error)
            error = CatstreamError(f"The agents cannot go on: {error!r}")
        self.failure.set_exception(error)

    async def _watch_app(self) -> None:
        await self.app.wait(asyncio.Future())  # Returns if an agent or a part of Faust crashes.
        raise self.app.crash_reason or CatstreamError("The agents have stopped.")
