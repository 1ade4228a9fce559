"""The local clusters of `faults.py`, and the faults that it injects into them."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from random import Random
from statistics import mode
from tempfile import TemporaryDirectory
from time import monotonic

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from agents.runtime.transports import LocalCluster, on_broker
from streams import topics
from streams.broker import Broker, Child, free_port, new_cluster
from streams.transport import Transport

WORKERS = 2


class Brokers:
    """Several brokers in the place of a `LocalCluster`'s one. It runs while any of them does."""

    def __init__(self, folder: Path, size: int) -> None:
        self.by_number = {}
        for node in new_cluster(size):
            (own := folder / str(node.number)).mkdir()
            self.by_number[node.number] = Broker(own, free_port(), node=node)
        self.address = ",".join(broker.address for broker in self.by_number.values())

    @property
    def child(self) -> Child | None:
        return next((each.child for each in self.by_number.values() if each.child.running), None)

    def failure(self) -> Exception:
        return self.by_number[1].failure()


@asynccontextmanager
async def replicated(model: Path, size: int) -> AsyncIterator[Transport]:
    with TemporaryDirectory() as folder:
        brokers = Brokers(Path(folder), size)
        try:
            await asyncio.gather(*(broker.start() for broker in brokers.by_number.values()))
            async with on_broker(brokers, [f"--model={model.resolve()}"], WORKERS) as client:
                while min(map(len, await replicas(client, "isr_nodes"))) < size:
                    await asyncio.sleep(1)
                yield client
        finally:
            for broker in brokers.by_number.values():
                broker.kill()


async def replicas(client: Transport, field: str) -> list:
    """A field of the description of each partition of the events and the changelog."""

    def describe() -> list[dict]:
        with KafkaAdminClient(**client.access.client_settings()) as admin:
            return admin.describe_topics([topics.EVENTS, topics.CHANGELOG])

    while True:
        with suppress(KafkaError):
            described = await asyncio.to_thread(describe)
            return [each[field] for topic in described for each in topic["partitions"]]


class FaultInjector:
    """Each returns as soon as the fault is in. `settle` waits for the repair."""

    def __init__(
        self, transport: Transport, random: Random, progress: Callable[[], Awaitable[None]]
    ) -> None:
        self.transport, self.random, self.progress = transport, random, progress
        self.outages: list[float] = []  # Seconds from a leader's death until all have gone on.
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

    async def kill_leader(self) -> None:
        """The broker that leads the most partitions stays dead until every translator goes on."""
        brokers = self.cluster.broker.by_number
        leader = brokers[mode(await replicas(self.transport, "leader_id"))]
        leader.kill()
        killed = monotonic()
        await self.progress()
        self.outages.append(monotonic() - killed)
        await self.settle()  # The count of workers must come back without it too.
        await leader.start()
        while min(map(len, await replicas(self.transport, "isr_nodes"))) < len(brokers):
            await asyncio.sleep(1)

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
