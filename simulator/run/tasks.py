"""Runs a simulation's asyncio tasks, and lets Ctrl-C end them without cutting clean-up short."""

import asyncio
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, Self

from onlinemt.errors import CatstreamError

Job = Coroutine[Any, Any, None]

SIGNALS = (signal.SIGINT, signal.SIGTERM)


@asynccontextmanager
async def in_background(*helpers: Job) -> AsyncIterator[asyncio.TaskGroup]:
    """Run `helpers` while the block lasts, and cancel them when it ends.

    The first failure is raised as it is, and not inside an `ExceptionGroup`.
    """
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(helper) for helper in helpers]
            yield group
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def run_all(*jobs: Job) -> None:
    """Run all the jobs to their end, or until one fails."""
    async with in_background() as group:
        for job in jobs:
            group.create_task(job)


class InterruptError(CatstreamError):
    """The run got SIGINT or SIGTERM."""


class Interrupts:
    """Handles SIGINT and SIGTERM: the first cancels the running job, and later ones do nothing."""

    def __enter__(self) -> Self:
        self._signalled = False
        self._task: asyncio.Task[None] | None = None
        self._before = [signal.signal(number, self._on_signal) for number in SIGNALS]
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in zip(SIGNALS, self._before, strict=True):
            signal.signal(number, handler)

    def run(self, job: Job) -> Exception | None:
        """Run the job on an event loop, and return what cut it short, if anything did."""
        try:
            asyncio.run(self._run_as_task(job))
        except asyncio.CancelledError:
            return InterruptError("The run was interrupted.")
        except Exception as error:
            return error
        return None

    async def _run_as_task(self, job: Job) -> None:
        self._task = asyncio.create_task(job)
        if self._signalled:
            self._task.cancel()
        await self._task

    def _on_signal(self, *_: object) -> None:
        if self._task and not self._task.done() and not self._signalled:
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        self._signalled = True
