"""Whether faults on a real Kafka change anything that a translator sees or a profile holds.

    python benchmarks/faults.py MODEL CORPUS [--faults 100] [--brokers 3] [--seed 0]

Translators work on while the faults are injected. Then the same events are played to quiet embedded
agents, and the two runs are compared. Exits 1 if they differ. It needs no idle machine.
"""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from random import Random
from time import monotonic, time

from faults_cluster import WORKERS, FaultInjector, replicated
from msgspec.structs import replace

from agents.runtime.transports import connect
from onlinemt import Model
from onlinemt.corpora import Corpus
from streams.commands import Export
from streams.events import Notice, Outcome, PostEdit, Request, SuggestionReply
from streams.transport import Transport

WORKER_FAULTS = {"kill_worker": 9, "stop_worker": 3, "freeze_worker": 2, "add_worker": 3}
BROKER_FAULTS = {1: {"restart_broker": 2, "kill_broker": 1}, 3: {"kill_leader": 8}}  # By brokers.
OVERLAP = 0.25  # How often a fault comes before the last one is repaired.
TIMEOUT = 600  # Seconds after which a reply counts as lost.
RUN = "faults"


class Population:
    """Translators with a profile each, who send every event once and wait for its reply."""

    def __init__(self, transport: Transport, pairs: Sequence, size: int) -> None:
        self.transport, self.pairs = transport, pairs
        self.done = {f"t{number}": 0 for number in range(size)}
        self.replies: dict[tuple[str, int], asyncio.Future] = {}
        self.repeats = self.contradictions = 0
        self.stopping = False
        self._reader = asyncio.create_task(self._read())

    async def work(self, name: str, think: float = 0, segments: int | None = None) -> None:
        random = Random(name)
        start = random.randrange(len(self.pairs))
        for segment in count() if segments is None else range(segments):
            source, target = self.pairs[(start + segment) % len(self.pairs)][:2]
            about = {"run": RUN, "profile": name, "translator": name, "segment": segment}
            await self._call(Request(**about, time=time(), seq=2 * segment, source=source))
            await asyncio.sleep(random.uniform(0, 2 * think))
            await self._call(PostEdit(**about, time=time(), seq=2 * segment + 1, text=target))
            self.done[name] += 1
            if self.stopping:
                break

    async def progress(self) -> None:
        """Wait until everyone has finished another segment."""
        before = dict(self.done)
        while any(self.done[name] == before[name] for name in before):
            await asyncio.sleep(0.1)

    async def held(self, name: str) -> list[tuple[str, str, str]]:
        pairs, start = [], 0
        while start is not None:
            page = await self.transport.ask(Export(run=RUN, profile=name, start=start))
            pairs, start = [*pairs, *page.pairs], page.next
        return pairs

    def acknowledged(self, name: str) -> list[tuple[str, str, str]]:
        outcomes = (self.replies[name, 2 * n + 1].result() for n in range(self.done[name]))
        return [(outcome.source, outcome.reference, name) for outcome in outcomes]

    async def _call(self, event: Request | PostEdit) -> None:
        reply = self.replies[event.translator, event.seq] = asyncio.Future()
        await self.transport.send(event)
        await asyncio.wait_for(reply, TIMEOUT)

    async def _read(self) -> None:
        async for reply in self.transport.replies():
            if isinstance(reply, Notice):
                continue
            reply = replace(reply, time=0)
            if isinstance(reply, Outcome):
                reply = replace(reply, latency_ms={}, profile_bytes=0, shown_at=None)
            elif isinstance(reply, SuggestionReply):
                reply = replace(reply, latency_ms={})
            if (first := self.replies[reply.translator, reply.seq]).done():
                self.repeats += 1
                self.contradictions += reply != first.result()
            else:
                first.set_result(reply)


async def inject(population: Population, names: Sequence[str], random: Random) -> None:
    faults, started = FaultInjector(population.transport, random, population.progress), monotonic()
    await population.progress()
    for number, name in enumerate(names, 1):
        print(f"{monotonic() - started:5.0f} s: fault {number}, {name}", file=sys.stderr)
        async with asyncio.timeout(TIMEOUT):
            await getattr(faults, name)()
            if number < len(names) and random.random() < OVERLAP:
                await asyncio.sleep(random.uniform(0.5, 8))
            else:
                await faults.settle()
                await population.progress()
    population.stopping = True
    if faults.outages:
        seconds = ", ".join(f"{each:.0f}" for each in faults.outages)
        print(f"| Seconds from a leader's death until all had gone on | {seconds} |")


async def compare(
    asked: argparse.Namespace, pairs: Sequence, faults: Sequence[str]
) -> tuple[dict[str, int], dict[str, int]]:
    """Counts of what happened, and counts of what must not happen."""
    model, translators = asked.model, asked.translators
    is_single = asked.brokers == 1
    cluster = connect("local", model, WORKERS) if is_single else replicated(model, asked.brokers)
    async with cluster as transport:
        faulty = Population(transport, pairs, translators)
        working = (faulty.work(name, asked.think) for name in faulty.done)
        await asyncio.gather(inject(faulty, faults, Random(asked.seed)), *working)
        wrong = [await faulty.held(name) != faulty.acknowledged(name) for name in faulty.done]
    async with connect("embedded", model) as transport:
        quiet = Population(transport, pairs, translators)
        await asyncio.gather(*(quiet.work(name, 0, n) for name, n in faulty.done.items()))
    differing = Counter(
        seq % 2
        for (name, seq), reply in faulty.replies.items()
        if reply.result() != quiet.replies[name, seq].result()
    )
    happened = {"Post-edits acknowledged": sum(faulty.done.values())}
    return happened | {"Replies that came again": faulty.repeats}, {
        "Repeated replies that differ from the first": faulty.contradictions,
        "Profiles that do not hold each acknowledged post-edit once, in order": sum(wrong),
        "Suggestions that differ from the quiet run's": differing[0],
        "Outcomes whose scores or updates differ from the quiet run's": differing[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--translators", type=int, default=24)
    parser.add_argument("--think", type=float, default=1, help="mean seconds for a post-edit")
    parser.add_argument("--brokers", type=int, choices=BROKER_FAULTS, default=1)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    model = Model.load(asked.model)
    pairs = list(Corpus(asked.corpus, model.source_language, model.target_language))
    mix = list(Counter(WORKER_FAULTS | BROKER_FAULTS[asked.brokers]).elements())
    random, faults = Random(asked.seed), []
    while len(faults) < asked.faults:
        faults += random.sample(mix, len(mix))[: asked.faults - len(faults)]
    happened, wrong = asyncio.run(compare(asked, pairs, faults))
    for measure, number in {**Counter(faults), **happened, **wrong}.items():
        print(f"| {measure} | {number:,} |")
    sys.exit(any(wrong.values()))


if __name__ == "__main__":
    main()
