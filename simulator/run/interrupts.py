"""Lets Ctrl-C end a run without cutting its clean-up or its folder in half."""

import asyncio
import signal
from typing import Self

from onlinemt.errors import CatstreamError
from simulator.run.tasks import Job

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class InterruptError(CatstreamError):
    """The run got SIGINT or SIGTERM."""


class Interrupts:
    """Within this block the first signal cancels the job, and any other does nothing."""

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
