"""What a real Kafka and two workers carry. Prints the throughput of docs/capacity.md.

    python benchmarks/streaming.py MODEL CORPUS [--only PART ...] [--scale 0.05]
    python benchmarks/streaming.py MODEL CORPUS --against CHECKOUT

The first takes about 20 minutes. The second compares throughput with another checkout's, in about
4. The machine must be doing nothing else.
"""

import argparse
import asyncio
from collections.abc import Sequence
from math import ceil
from pathlib import Path

from figures import heading, machine, row
from streaming_cluster import TRANSLATORS, Measurement, bench, no_think_time
from streaming_comparison import compare
from streaming_library import Loop, profile_sizes

from onlinemt import Model
from onlinemt.corpora import Corpus
from onlinemt.profile.settings import Mode
from simulator.analysis.rows import Row
from simulator.analysis.summary import percentiles
from simulator.scenario.schema import FaultSettings, Scenario, Stage
from simulator.translators.load import MEAN_SECONDS

PARTS = ("throughput", "most", "human", "recovery", "layer", "profile")
TARGET_MS = 1000
LOADS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)  # The search's steps, as shares of the top throughput.
ATTEMPTS = 3
WARM_UP_PAIRS = 100
CACHED_PAIRS = 100


class Benchmark:
    """Each part prints its rows of the table."""

    def __init__(self, model: Path, corpus: Path, scale: float) -> None:
        loaded = Model.load(model)
        pairs = list(Corpus(corpus, loaded.source_language, loaded.target_language))
        self.pairs, self.warm_up = pairs[:-WARM_UP_PAIRS], pairs[-WARM_UP_PAIRS:]
        self.model, self.scale = model, scale
        self.top_rate = 0.0

    def cluster(self, workers: int = 2):
        return bench(self.model, workers, self.warm_up, 8 * self.scale)

    async def throughput(self) -> None:
        seconds, played = 25 * self.scale, {}
        for workers in 1, 2:
            async with self.cluster(workers) as cluster:
                played[workers] = await cluster.play(no_think_time(seconds), self.pairs)
                apart, together = cluster.model_bytes()
                private = cluster.private_bytes() / workers
        one, two = (each.summary.segments_per_second for each in played.values())
        self.top_rate, cores = two, played[2].cores
        used = ", ".join(f"{name} {share:.2f}" for name, share in cores.items())
        row("Throughput through Kafka, two workers", "", f"{two:.1f} per second (cores: {used})")
        row(
            "Throughput per core that the workers use",
            "",
            f"{played[2].rate_per_core:.1f}",
        )
        for scored, measure, target in (
            (True, "Ratio to the library doing the same work", "0.7 or more"),
            (False, "Ratio to the library with no baseline and no scores", ""),
        ):
            bare = Loop(self.model, self.pairs, TRANSLATORS, seconds, scored).rate(processes=2)
            row(measure, target, f"{two / bare:.2f} (of {bare:.1f} per second)")
        row("Two workers against one", "1.6 or more", f"{two / one:.2f} (of {one:.1f} per second)")
        row(
            "The model's memory in two workers",
            "Shared",
            f"{mb(together)}, or {mb(apart)} if unshared; each has {mb(private)} of its own",
        )

    async def most(self) -> None:
        """Raise the rate in steps to find the limit, then hold it until each has sent a request."""
        if not self.top_rate:
            async with self.cluster() as cluster:
                played = await cluster.play(no_think_time(25 * self.scale), self.pairs)
                self.top_rate = played.summary.segments_per_second
        rates, step = [share * self.top_rate for share in LOADS], 10 * self.scale
        async with self.cluster() as cluster:
            played = await cluster.play(arriving(rates, step), self.pairs)
        late = (n for n in range(len(rates)) if step_p99(played.rows, n, step) >= TARGET_MS)
        rate = rates[max(0, next(late, len(rates)) - 1)]
        for _ in range(ATTEMPTS):
            scenario = arriving([rate], MEAN_SECONDS * self.scale)
            async with self.cluster() as cluster:
                before = cluster.private_bytes()
                played = await cluster.play(scenario, self.pairs)
                each = (cluster.private_bytes() - before) / max(1, played.summary.segments)
            translators = f"{rate * MEAN_SECONDS:,.0f}"
            if holds(played):
                row(
                    "The most translators at a p99 under 1 s",
                    "Toward 5,000",
                    f"{translators}: {load(played)}",
                )
                row("A worker's memory per new translator", "", f"{each / 1000:,.0f} kB")
                return
            row("Too many translators for a p99 under 1 s", "", f"{translators}: {load(played)}")
            rate -= 0.1 * self.top_rate

    async def human(self) -> None:
        stage = Stage(shape="hold", seconds=120 * self.scale, translators=1000)
        async with self.cluster() as cluster:
            played = await cluster.play(Scenario(speed=1, stages=(stage,)), self.pairs)
        row("1,000 translators at human pace", "p99 under 1 s", load(played))

    async def recovery(self) -> None:
        scenario = no_think_time(40 * self.scale, faults=FaultSettings(kill_worker=1))
        async with self.cluster() as cluster:
            summary = (await cluster.play(scenario, self.pairs)).summary
        row(
            "A killed worker's translators are served again",
            "Within 15 s",
            f"{summary.latency_ms.max / 1000:.1f} s at most, {summary.counts['errors']} errors",
        )

    async def layer(self) -> None:
        cached, seconds = self.pairs[:CACHED_PAIRS], MEAN_SECONDS * self.scale
        scenario = arriving([10_000 / MEAN_SECONDS], seconds, mode=Mode.RERANK)
        async with self.cluster() as cluster:
            # Every worker meets every sentence, since a quarter of the translators pass each.
            filling = Scenario(
                mode=Mode.RERANK, translators=TRANSLATORS, segments=CACHED_PAIRS // 4
            )
            await cluster.play(filling, cached)
            played = await cluster.play(scenario, cached)
            top = await cluster.play(no_think_time(10 * self.scale, mode=Mode.RERANK), cached)
        row("10,000 translators on cached N-best lists", "p99 under 1 s", load(played))
        row(
            "The same with no think time",
            "",
            f"{top.summary.segments_per_second:.0f} segments per second",
        )

    async def profile(self) -> None:
        young, old = ceil(1000 * self.scale), ceil(10_000 * self.scale)
        sizes = profile_sizes(self.model, self.pairs, [young, old])
        memory, stored = next(sizes)
        measured = f"{mb(memory)}; its snapshot has {mb(stored)}"
        row(f"A profile after {young:,} segments", "10 MB or less", measured)
        grown, stored = next(sizes)
        measured = f"{grown / memory:.1f} times, {mb(grown)}; its snapshot has {mb(stored)}"
        row(f"A profile after {old:,} segments", "Ten times that or less", measured)


def arriving(rates: Sequence[float], seconds: float, **more) -> Scenario:
    """Open load from as many translators as would send the top rate at human pace."""
    stages = tuple(Stage(shape="hold", seconds=seconds, rate=rate) for rate in rates)
    return Scenario(translators=round(max(rates) * MEAN_SECONDS), stages=stages, **more)


def step_p99(rows: Sequence[Row], step: int, seconds: float) -> float:
    asked_in = (row for row in rows if (row.time - row.latency_ms / 1000) // seconds == step)
    return percentiles([row.latency_ms for row in asked_in]).p99


def holds(played: Measurement) -> bool:
    return played.summary.latency_ms.p99 < TARGET_MS and not played.summary.counts["errors"]


def load(played: Measurement) -> str:
    summary = played.summary
    latency, requests = summary.latency_ms, summary.counts.get("requests", 0)
    strained = any("bottleneck" in warning for warning in summary.warnings)
    return (
        f"p99 {latency.p99:,.0f} ms, p50 {latency.p50:,.0f} ms, "
        f"{requests / summary.seconds:.1f} requests per second, {summary.counts['errors']} errors"
        + ("; the simulator fell behind" if strained else "")
    )


def mb(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--scale", type=float, default=1, help="of every part's length")
    parser.add_argument("--against", type=Path, help="another checkout, to compare throughput with")
    arguments = parser.parse_args()
    if arguments.against and not (arguments.against / "catstream" / "__main__.py").is_file():
        parser.error(f"{arguments.against} is not a checkout of catstream")
    benchmark = Benchmark(arguments.model, arguments.corpus, arguments.scale)
    print(f"{machine()}, scale {arguments.scale:g}")
    heading("Measure", "Target", "Measured")
    if arguments.against:
        texts = benchmark.pairs, benchmark.warm_up
        asyncio.run(compare(arguments.model, *texts, arguments.against, arguments.scale))
        return
    for part in arguments.only:
        asyncio.run(getattr(benchmark, part)())


if __name__ == "__main__":
    main()
