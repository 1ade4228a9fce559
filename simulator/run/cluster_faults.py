"""Faults of the local cluster, spread evenly over a run."""

import asyncio
from collections.abc import Awaitable, Callable
from math import inf

from simulator.scenario.schema import FaultSettings
from simulator.translators.workload import apportion

POLL_SECONDS = 0.02


class FaultInjector:
    """Kills and adds workers and restarts the broker, at even steps of the run's progress."""

    def __init__(self, faults: FaultSettings, progress: Callable[[], float]) -> None:
        names, times = list(faults.on_cluster), list(faults.on_cluster.values())
        self._order = [names[at] for at in apportion(times, sum(times))]
        self._progress = progress
        self._pause_at = inf
        self._fault_over = asyncio.Event()

    async def run(self, inject: Callable[[str], Awaitable[None]]) -> None:
        """Call `inject` with each fault's name when it is due."""
        gap = 1 / (len(self._order) + 1)
        for number, name in enumerate(self._order, 1):
            while self._progress() < number * gap:
                await asyncio.sleep(POLL_SECONDS)
            self._pause_at, self._fault_over = (number + 0.5) * gap, asyncio.Event()
            await inject(name)
            self._pause_at = inf
            self._fault_over.set()

    async def wait_for_fault(self) -> None:
        """Pause a translator who is halfway to the next fault while this one still lasts.

        Otherwise a fast run could finish during a slow fault, and never meet the later ones.
        """
        if self._pause_at < inf and self._progress() >= self._pause_at:
            await self._fault_over.wait()
