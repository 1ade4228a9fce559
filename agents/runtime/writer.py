"""Takes the agents' output to the table's store, and then to the broker, in the order given."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from agents.state.changelog import OutputBatch
from agents.state.store import ChangelogStore
from streams.codec import RefusedError

T = TypeVar("T")

MAX_UNPUBLISHED = 256  # How many batches the agents may be ahead of the broker...
MAX_UNPUBLISHED_BYTES = 2**22  # ...and how much of a snapshot a reply may have to wait for.


class OutputWriter:
    """`publish` must make a batch durable, or raise. It is called after `linger` seconds."""

    def __init__(
        self,
        store: ChangelogStore,
        publish: Callable[[OutputBatch], Awaitable[None]],
        linger: Callable[[], float],
    ) -> None:
        self._store, self._publish, self._linger = store, publish, linger
        self._thread = ThreadPoolExecutor(1, "store")
        self._unstored: asyncio.Queue[tuple[OutputBatch, asyncio.Future[None]]] = asyncio.Queue()
        self._unpublished: asyncio.Queue[OutputBatch] = asyncio.Queue(MAX_UNPUBLISHED)
        self._unpublished_bytes = 0
        self._has_published = asyncio.Event()

    async def write(self, batch: OutputBatch) -> None:
        """Returns once the store has it, or raises its refusal. Cancelling does not stop it."""
        stored = asyncio.get_running_loop().create_future()
        self._unstored.put_nowait((batch, stored))
        await asyncio.shield(stored)

    async def write_bulk(self, batch: OutputBatch) -> None:
        """`write` for one of many large batches, which lets the broker catch up first."""
        while self._unpublished_bytes >= MAX_UNPUBLISHED_BYTES:
            self._has_published.clear()
            await self._has_published.wait()
        await self.write(batch)

    async def flush(self) -> None:
        await self._unstored.join()
        await self._unpublished.join()

    async def on_store(self, function: Callable[..., T], *args: Any) -> T:
        """Call `function` on the one thread that changes the store."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *args)

    async def close(self) -> None:
        await self.on_store(self._store.close)
        self._thread.shutdown()

    async def keep_storing(self) -> None:
        """All that is ready shares one transaction."""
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
        """All that is ready shares the broker's acknowledgements."""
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
