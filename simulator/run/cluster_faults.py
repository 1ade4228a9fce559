"""Faults of the local cluster, spread evenly over a run."""

import asyncio
from collections.abc import Awaitable, Callable
from math import inf

from simulator.scenario.schema import FaultSettings
from simulator.translators.workload import apportion

POLL_SECONDS = 0.02


class FaultInjector:
    def __init__(self, faults: FaultSettings, progress: Callable[[], float]) -> None:
        names, times = list(faults.on_cluster), list(faults.on_cluster.values())
        self._order = [names[at] for at in apportion(times, sum(times))]
        self._progress = progress
        self._hold_at = inf
        self._released = asyncio.Event()

    async def strike(self, inject: Callable[[str], Awaitable[None]]) -> None:
        gap = 1 / (len(self._order) + 1)
        for number, name in enumerate(self._order, 1):
            while self._progress() < number * gap:
                await asyncio.sleep(POLL_SECONDS)
            self._hold_at, self._released = (number + 0.5) * gap, asyncio.Event()
            await inject(name)
            self._hold_at = inf
            self._released.set()

    async def permit(self) -> None:
        """Holds a translator back while a slow fault lasts, or the work would outrun the next."""
        if self._hold_at < inf and self._progress() >= self._hold_at:
            await self._released.wait()
