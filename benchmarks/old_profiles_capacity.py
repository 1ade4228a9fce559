"""How many translators with old profiles a real Kafka and two workers carry at human pace.

It is a scale model: a tenth of the translators work at ten times the pace, in a tenth of the cache.
So the events per second, and the share of them that miss the cache, are those of the full size.
"""

import asyncio
import os
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from random import Random
from time import perf_counter
from unittest.mock import patch

from figures import heading, row
from old_profiles_tasks import RUN, Caller

from agents.runtime.transports import on_broker
from agents.state.changelog import split
from agents.state.profile_state import ProfileState
from onlinemt import Model, Profile
from simulator.analysis.summary import percentiles
from simulator.translators.load import MEAN_SECONDS
from streams import codec, topics
from streams.access import Access
from streams.broker import START_SECONDS, local_broker
from streams.events import PostEdit, Request
from streams.kafka_client import kafka_client

HERE = Path(__file__).parents[1]
SCALE, WORKERS, CACHE_MB, SEGMENTS = 10, 2, 4096, 1000
# Translators, at full size. Old profiles get fewer, since each takes 3 MB in Kafka and in a worker.
EMPTY_STEPS, OLD_STEPS = range(4000, 12_001, 1000), range(1500, 5001, 500)
STEP_SECONDS, TARGET_MS = 15, 1000


class Translators:
    """Each has a profile. They send a post-edit and the next request together, and then think."""

    def __init__(self, caller: Caller, pairs: Iterator[tuple[str, str]]) -> None:
        self._call, self._pairs = caller.call, pairs
        self._open: dict[str, dict] = {}  # The post-edit that each will send next.
        self.latencies: list[float] = []

    async def request(self, name: str) -> None:
        (source, target), started = next(self._pairs), perf_counter()
        reply = await self._call(Request, name, source=source)
        self.latencies.append(1000 * (perf_counter() - started))
        self._open[name] = {"segment": reply.segment, "text": target}

    async def work(self, name: str) -> None:
        random = Random(name)
        while True:
            await asyncio.sleep(random.expovariate(SCALE / MEAN_SECONDS))
            await asyncio.gather(self._call(PostEdit, name, **self._open[name]), self.request(name))


async def compare_capacity(model: Path, other: Path, pairs: Sequence) -> None:
    state = ProfileState(Model.load(model))
    state.stored = profile = Profile(state.model)
    state.exists, state.offset, state.time = True, 0, 1.0
    for source, target in pairs[:SEGMENTS]:
        profile.learn(profile.translate(source), target)
    heading("Workers", "Translators", "Requests per second", "p50, ms", "p99, ms")
    text = pairs[SEGMENTS:]
    theirs = await most_translators("The other's, empty profiles", model, other, text, None)
    ours = await most_translators(f"Profiles of {SEGMENTS:,} segments", model, HERE, text, state)
    print(f"\n{ours:,} translators against the other's {theirs:,}.")
    print(f"A profile takes {profile.nbytes:,} bytes, and its snapshot {len(state.to_bytes()):,}.")


async def most_translators(
    label: str, model: Path, checkout: Path, pairs: Sequence, state: ProfileState | None
) -> int:
    """They join in steps, until the p99 has been over the target in two steps running."""
    steps = OLD_STEPS if state else EMPTY_STEPS
    names = [f"t{number}" for number in range(steps[-1] // SCALE)]
    flags = [f"--model={model.resolve()}", f"--memory={CACHE_MB // WORKERS // SCALE}"]
    async with local_broker() as broker:
        if state:
            await store_copies(Access(broker.address), state, names)
        with patch.dict(os.environ, PYTHONPATH=str(checkout.resolve())):  # Workers inherit it.
            async with on_broker(broker, flags, WORKERS) as client:
                translators = Translators(Caller(client), cycle(pairs))
                await asyncio.gather(*map(translators.request, names))
                return await raise_load(label, translators, names, steps)


async def raise_load(label: str, translators: Translators, names: list[str], steps: range) -> int:
    working, met = [], []
    for size in steps:
        joining = names[len(working) : size // SCALE]
        working += (asyncio.create_task(translators.work(name)) for name in joining)
        translators.latencies.clear()
        await asyncio.sleep(STEP_SECONDS)
        latency = percentiles(translators.latencies)
        rate = len(translators.latencies) / STEP_SECONDS
        row(label, f"{size:,}", rate, round(latency.p50), round(latency.p99))
        met.append(latency.p99 < TARGET_MS)
        if met[-2:] == [False, False]:
            break
    for task in working:
        task.cancel()
    return max((size for size, is_met in zip(steps, met, strict=False) if is_met), default=0)


async def store_copies(access: Access, state: ProfileState, names: Sequence[str]) -> None:
    snapshot = state.to_bytes()
    async with kafka_client(access, timeout=START_SECONDS) as client:
        for name in names:
            key = codec.profile_key(RUN, name)
            partition = topics.partition_of(key, client.partitions)
            for _, chunk, value in split(partition, state.changelog_key(key, True), snapshot):
                client.producer.send(topics.CHANGELOG, value, chunk, partition=partition)
            client.producer.flush()
