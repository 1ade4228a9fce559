"""The faults that `faults.py` injects into a local cluster."""

import asyncio
import os
import signal
from random import Random

from agents.runtime.cluster import LocalCluster
from streams.transport import Transport

WORKERS = 2


class FaultInjector:
    """Each returns as soon as the fault is in. `settle` waits for the repair."""

    def __init__(self, transport: Transport, random: Random) -> None:
        self.transport, self.random = transport, random
        self.cluster: LocalCluster = transport.cluster
        self.extra = None

    async def kill_worker(self) -> None:
        os.kill(await self._victim(), signal.SIGKILL)

    async def stop_worker(self) -> None:
        os.kill(await self._victim(), signal.SIGTERM)

    async def freeze_worker(self) -> None:
        """It wakes after the group has given its profiles away, and writes on."""
        await self.settle()
        os.kill(victim := await self._victim(), signal.SIGSTOP)
        while (await self.transport.workers() or 0) >= self._wanted():
            await asyncio.sleep(0.25)
        await asyncio.sleep(self.random.uniform(0, 3))
        os.kill(victim, signal.SIGCONT)

    async def add_worker(self) -> None:
        """The one added before leaves, so that the cluster stays small."""
        if self.extra:
            await self.extra.stop()
        self.extra = self.cluster.start_worker()

    async def restart_broker(self) -> None:
        await self.cluster.restart_broker()

    async def kill_broker(self) -> None:
        await self.cluster.restart_broker(kill=True)

    async def settle(self) -> None:
        await asyncio.sleep(1)
        while await self.transport.workers() != self._wanted():
            await asyncio.sleep(0.25)

    def _wanted(self) -> int:
        return WORKERS + bool(self.extra and self.extra.running)

    async def _victim(self) -> int:
        while not (pids := self.cluster.pids):
            await asyncio.sleep(0.25)
        return self.random.choice(pids)
