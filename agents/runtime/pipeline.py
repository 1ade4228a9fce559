"""What surrounds the agents: batches of input records, and publishing what came of each batch."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import faust
from faust.types import StreamT
from mode import CrashingSupervisor

from agents.state.changelog import OutputBatch
from agents.state.input_record import InputRecord
from agents.state.store import ChangelogStore
from onlinemt.errors import CatstreamError
from streams import topics

log = logging.getLogger(__name__)

T = TypeVar("T")

READ_AHEAD = 256  # Records taken from the stream at a time: several seconds of work.
MAX_UNPUBLISHED = 32  # How many batches the agents may be ahead of the broker.
# The longest that a finished reply waits for others to go with it, which it does only in a backlog.
# A trip to the broker costs a good part of what a translation does.
BATCH_SECONDS = 0.25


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
    """`publish` must make a batch durable, or raise. `failure` gets the first error of any part."""

    def __init__(
        self,
        app: faust.App,
        partitions: int,
        store: ChangelogStore,
        publish: Callable[[OutputBatch], Awaitable[None]],
    ) -> None:
        self.app, self.partitions, self.store = app, partitions, store
        self.output = OutputBatch()
        self.failure: asyncio.Future[None] = app.loop.create_future()
        self._thread = ThreadPoolExecutor(1, "profiles")
        self._in_batch = asyncio.Lock()
        self._unpublished: asyncio.Queue[OutputBatch] = asyncio.Queue(MAX_UNPUBLISHED)
        self._tasks = [self.spawn(self._keep_publishing(publish))]

    async def start(self) -> None:
        await self.app.start()
        self._tasks.append(self.spawn(self._watch_app()))

    async def read(self, stream: StreamT, size: int) -> AsyncIterator[list[InputRecord]]:
        """Up to `size` records at a time. Asking for more says that those are fully processed."""
        async for generation, waiting in arrivals(stream):
            while waiting and self._is_current(generation):
                async with self._in_batch:
                    # Half of the records stay, so that there is work while the replies travel.
                    deadline, leave = monotonic() + BATCH_SECONDS, len(waiting) // 2
                    batch: list[InputRecord] = []
                    while len(waiting) > leave and monotonic() < deadline:
                        records = [waiting.popleft() for _ in range(min(size, len(waiting)))]
                        yield records
                        batch += records
                        self.output.offsets |= {r.partition: r.offset + 1 for r in records}
                    await self.off_loop(self.commit, batch)
                    await self._unpublished.put(self.output.take())

    def commit(self, batch: list[InputRecord]) -> None:
        """Called once a batch's records are processed, before their output is published."""
        self.store.commit()

    async def drain(self) -> None:
        """Wait until all that was begun is published. Faust's flow must be suspended first."""
        async with self._in_batch:
            await self._unpublished.join()

    async def off_loop(self, function: Callable[..., T], *args: Any) -> T:
        """Run slow work on the profiles' one thread, so that the event loop stays free."""
        return await self.app.loop.run_in_executor(self._thread, function, *args)

    def every(self, seconds: float, function: Callable[[], None]) -> None:
        """Call `function` regularly, between two batches."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                async with self._in_batch:
                    function()

        self._tasks.append(self.spawn(repeat()))

    def spawn(self, job: Awaitable[None]) -> asyncio.Task[None]:
        """Start `job`. If it fails, so does the whole pipeline."""

        async def run() -> None:
            try:
                await job
            except Exception as error:
                if not self.failure.done():
                    self.failure.set_exception(error)

        return asyncio.create_task(run())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.off_loop(self.store.close)
        self._thread.shutdown()

    def _is_current(self, generation: int) -> bool:
        """Whether records read in `generation` are still this worker's to process."""
        return self.app.flow_control.is_active() and generation == self.app.consumer_generation_id

    async def _keep_publishing(self, publish: Callable[[OutputBatch], Awaitable[None]]) -> None:
        """Send all that is ready at once, so that it shares the broker's acknowledgements."""
        while True:
            ready = [await self._unpublished.get()]
            ready += [self._unpublished.get_nowait() for _ in range(self._unpublished.qsize())]
            await publish(sum(ready, OutputBatch()))
            for _ in ready:
                self._unpublished.task_done()

    async def _watch_app(self) -> None:
        await self.app.wait(asyncio.Future())  # Returns if an agent or a part of Faust crashes.
        reason = self.app.crash_reason
        log.error("The app crashed", exc_info=reason)
        raise CatstreamError(f"The agents cannot go on: {reason!r}")


async def arrivals(stream: StreamT) -> AsyncIterator[tuple[int, deque[InputRecord]]]:
    """The records that have arrived, by the group's generation, without waiting for more."""
    generation, arrived = 0, deque[InputRecord]()
    async for event in stream.events():
        message = event.message
        if message.generation_id != generation:
            generation, arrived = message.generation_id or 0, deque()
        contents = message.timestamp, message.key or b"", message.value or b""
        arrived.append(InputRecord(message.partition, message.offset, *contents))
        if len(arrived) >= READ_AHEAD or stream.channel.empty():  # type: ignore[attr-defined]
            yield generation, arrived
            arrived = deque()
