"""The threads on which profiles translate, learn and load, so that the event loop stays free."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

SLOW_SECONDS = 0.05  # Several times what the decoder takes for a sentence.


class ProfileThreads:
    """Runs one job at a time, in order, but starts the next beside one that turns out slow.

    Threads that all ran at once would only share the interpreter's lock, and finish later.
    """

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "profiles")
        self._turn = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        """Whether a new job would have to wait."""
        return self._turn.locked()

    async def run(self, function: Callable[..., T], *args: Any) -> T:
        return await (await self.start(function, *args))

    async def start(
        self, function: Callable[..., T], *args: Any, slow_after: float = SLOW_SECONDS
    ) -> asyncio.Future[T]:
        """The job, once it has ended or has run for `slow_after` seconds."""
        async with self._turn:
            job = asyncio.get_running_loop().run_in_executor(self._pool, function, *args)
            await asyncio.wait([job], timeout=slow_after)
            return job

    async def until_next_turn(self) -> None:
        async with self._turn:
            pass

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
