"""How many translators with old profiles a real Kafka and two workers carry at human pace.

    python benchmarks/capacity.py MODEL FOLDER CORPUS... --translators 5000 10000 [--scale 10]

The workers are this checkout's, or those of `--checkout`. That checkout first learns several
histories of 1,000 post-edits, which FOLDER keeps for later runs: without `--translators` that is
all it does. The profiles start from those in turn.

With `--scale 10`, a tenth of the translators work at ten times the pace in a tenth of the cache.
The events per second and the share of cache misses are then those of the full size, but the files
may fit in the system's own cache. The machine must be doing nothing else.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from random import Random
from time import perf_counter, time
from unittest.mock import patch

import psutil
from figures import heading, machine, row
from msgspec import msgpack
from msgspec.structs import replace
from serving import HERE, Pairs, read_pairs

from agents.processing.table import SNAPSHOT_STEPS
from agents.runtime.transports import on_broker
from agents.state.changelog import ChangelogKey, ChangelogRecord, split
from agents.state.profile_state import Snapshot
from agents.state.steps import StepRecord
from onlinemt import Model
from simulator.analysis.summary import percentiles
from simulator.translators.load import MEAN_SECONDS
from streams import codec, topics
from streams.access import Access
from streams.broker import START_SECONDS, local_broker
from streams.events import NEXT, Notice, PostEdit, Rejection, Reply, Request
from streams.kafka_client import KafkaClient, kafka_client

WORKERS, CACHE_MB, SEGMENTS, TARGET_MS = 2, 4096, 1000, 1000
DUE_STEPS = 10  # As many as a profile takes in a run. See `records_of`.
AT_ONCE = 32  # First requests, which load the profiles.
# In the released interface, so that any checkout can run it.
LEARN = """
import json, sys
from onlinemt import Model, Profile

profile = Profile(Model.load(sys.argv[1]))
for segment, (source, post_edit) in enumerate(json.load(sys.stdin), 10**6):
    profile.apply(profile.study(profile.translate(source), post_edit, "ana", segment))
sys.stdout.buffer.write(profile.to_bytes())
"""


class Translators:
    """Each has a profile. They send a post-edit and the next request together, and then think."""

    def __init__(self, client: KafkaClient, pairs: Pairs, think_seconds: float) -> None:
        self._client, self._pairs, self._think_seconds = client, cycle(pairs), think_seconds
        self._open: dict[str, dict] = {}  # The post-edit that each will send next.
        self._replies: dict[str, asyncio.Future[Reply]] = {}
        self._ids, self._reader = map(str, count()), asyncio.create_task(self._read())
        self.asked_at: dict[str, float] = {}  # Of the requests that wait.
        self.latencies: list[float] = []

    async def request(self, name: str) -> None:
        (source, target), self.asked_at[name] = next(self._pairs), perf_counter()
        reply = await self._call(Request, name, segment=NEXT, source=source)
        self.latencies.append(1000 * (perf_counter() - self.asked_at.pop(name)))
        self._open[name] = {"segment": reply.segment, "source": source, "text": target}

    async def work(self, name: str) -> None:
        random = Random(name)
        while True:
            await asyncio.sleep(random.expovariate(1 / self._think_seconds))
            await asyncio.gather(self._call(PostEdit, name, **self._open[name]), self.request(name))

    async def _call(self, kind: type[Request | PostEdit], name: str, **fields: object) -> Reply:
        about = {"run": topics.RUN, "time": time(), "profile": name, "translator": "ana"}
        event = kind(**about, seq=NEXT, id=next(self._ids), **fields)
        reply = self._replies[event.id] = asyncio.Future()
        await self._client.send(event)
        assert not isinstance(await reply, Rejection), reply.result()
        return reply.result()

    async def _read(self) -> None:
        async for reply in self._client.replies():
            awaited = None if isinstance(reply, Notice) else self._replies.pop(reply.id, None)
            if awaited and not awaited.cancelled():
                awaited.set_result(reply)


def learned(checkout: Path, model: Path, file: Path, pairs: Pairs) -> bytes:
    """Return a stored profile that has learned the pairs, from `file` if that exists."""
    if not file.exists():
        command, given = [sys.executable, "-P", "-c", LEARN, model], json.dumps(pairs).encode()
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        file.write_bytes(subprocess.check_output(command, input=given, env=environment))
    return file.read_bytes()


def records_of(key: ChangelogKey, partition: int, profile: bytes) -> Iterator[ChangelogRecord]:
    """Yield a profile's changelog. Some are nearly due a snapshot, as often as in real use."""
    yield from split(partition, key, msgpack.encode(Snapshot(memoryview(profile), {}, [], None)))
    steps = Random(key.profile).randrange(SNAPSHOT_STEPS)
    for step in range(steps if steps >= SNAPSHOT_STEPS - DUE_STEPS else 0):
        empty = msgpack.encode(StepRecord(previous=step))
        yield from split(partition, replace(key, offset=step + 1, snapshot=False), empty)


async def store(access: Access, model: Path, profiles: dict[str, bytes]) -> None:
    about = {"model": Model.load(model).fingerprint, "exists": True, "expires": None, "time": 1.0}
    async with kafka_client(access, timeout=START_SECONDS) as client:
        for number, (name, profile) in enumerate(profiles.items(), 1):
            whose = codec.profile_key(topics.RUN, name)
            key = ChangelogKey(version=2, profile=whose, offset=0, snapshot=True, **about)
            partition = topics.partition_of(whose, client.partitions)
            for _, chunk, value in records_of(key, partition, profile):
                client.producer.send(topics.CHANGELOG, value, chunk, partition=partition)
            if number % 20 == 0 or number == len(profiles):
                client.producer.flush()


async def measure(asked: argparse.Namespace, histories: list[bytes], text: Pairs) -> None:
    names = [f"t{number}" for number in range(max(asked.translators) // asked.scale)]
    memory_mb, started = CACHE_MB // WORKERS // asked.scale, perf_counter()
    flags = [f"--model={asked.model.resolve()}", f"--memory={memory_mb}"]
    async with local_broker() as broker:
        await store(Access(broker.address), asked.model, dict(zip(names, cycle(histories))))
        with patch.dict(os.environ, PYTHONPATH=str(asked.checkout.resolve())):  # For the workers.
            async with on_broker(broker, flags, WORKERS) as client:
                before = private_bytes(client)
                translators = Translators(client, text, MEAN_SECONDS / asked.scale)
                waiting = iter(names)

                async def load() -> None:
                    for name in waiting:
                        await translators.request(name)

                await asyncio.gather(*(load() for _ in range(AT_ONCE)))
                print(f"{len(names):,} profiles were ready after {perf_counter() - started:.0f} s.")
                await raise_load(asked, client, translators, names)
                growth = (private_bytes(client) - before) / (WORKERS * memory_mb * 2**20)
    print(f"\nThe workers grew by {growth:.2f} of `--memory`.")


async def raise_load(
    asked: argparse.Namespace, client: KafkaClient, translators: Translators, names: list[str]
) -> None:
    """Let translators join in steps, until the p99 is over the target."""
    working: list[asyncio.Task[None]] = []
    heading("Translators", "Requests per second", "p50, ms", "p99, ms", "Workers' CPU each, ms")
    for size in sorted(asked.translators):
        joining = names[len(working) : size // asked.scale]
        working += (asyncio.create_task(translators.work(name)) for name in joining)
        translators.latencies.clear()
        before = cpu_seconds(client)
        failed, _ = await asyncio.wait(
            working, timeout=asked.seconds, return_when="FIRST_EXCEPTION"
        )
        assert not failed, failed
        waiting = [1000 * (perf_counter() - at) for at in translators.asked_at.values()]
        latency, answered = percentiles(translators.latencies + waiting), len(translators.latencies)
        each = 1000 * (cpu_seconds(client) - before) / answered
        row(f"{size:,}", answered / asked.seconds, round(latency.p50), round(latency.p99), each)
        if latency.p99 >= TARGET_MS:
            break
    for task in working:
        task.cancel()


def private_bytes(client: KafkaClient) -> int:
    memories = (psutil.Process(pid).memory_info() for pid in client.cluster.pids)
    return sum(memory.rss - memory.shared for memory in memories)


def cpu_seconds(client: KafkaClient) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in client.cluster.pids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path, help="one for each checkout")
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--checkout", type=Path, default=HERE)
    parser.add_argument("--translators", type=int, nargs="+", help="each step's, at full size")
    parser.add_argument("--seconds", type=float, default=20, help="of each step")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--histories", type=int, default=5)
    asked = parser.parse_args()
    pairs = read_pairs(asked.model, *asked.corpora)
    asked.folder.mkdir(parents=True, exist_ok=True)
    histories = [
        learned(asked.checkout, asked.model, asked.folder / str(n), pairs[n : n + SEGMENTS])
        for n in range(0, asked.histories * SEGMENTS, SEGMENTS)
    ]
    print(
        f"{machine()}. A stored profile has {sum(map(len, histories)) // len(histories):,} bytes."
    )
    if asked.translators:
        asyncio.run(measure(asked, histories, pairs[asked.histories * SEGMENTS :]))


if __name__ == "__main__":
    main()
