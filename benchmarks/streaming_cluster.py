"""A local Kafka with workers, for `streaming.py` to play scenarios on and to look into."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from agents.runtime.transports import connect
from onlinemt import Model
from onlinemt.corpora import Pair
from simulator.analysis.folder import RunWriter, read_rows
from simulator.analysis.rows import Row
from simulator.analysis.summary import Summary
from simulator.run.simulation import Simulator, new_run_name
from simulator.run.summary import summarise
from simulator.scenario.schema import Scenario, Stage
from simulator.translators.workload import Workload
from streams.transport import Transport

TRANSLATORS = 48  # Enough to keep two workers busy, with some on every partition.


class Measurement(NamedTuple):
    summary: Summary
    rows: list[Row]
    cores: dict[str, float]  # How many the workers, the broker and the simulator each used.

    @property
    def rate_per_core(self) -> float:
        return self.summary.segments_per_second / self.cores["workers"]


class Bench:
    def __init__(self, transport: Transport, model: Path) -> None:
        self.transport, self.model = transport, model.resolve()

    async def play(self, scenario: Scenario, pairs: Sequence[Pair]) -> Measurement:
        model = Model.load(self.model)
        workload = Workload(scenario, pairs, (model.source_language, model.target_language))
        with TemporaryDirectory() as folder, RunWriter(Path(folder)) as writer:
            simulator = Simulator(workload, writer, new_run_name())
            before = self._cpu_seconds()
            await simulator.play(self.transport, lambda reply: None)
            after = self._cpu_seconds()
            summary = summarise(simulator, writer, {"kafka": "local"})
            writer.finish(summary)
            cores = {name: (after[name] - before[name]) / summary.seconds for name in after}
            return Measurement(summary, list(read_rows(Path(folder))), cores)

    def private_bytes(self) -> int:
        """The memory that the workers do not share."""
        return sum(worker.memory_full_info().uss for worker in self._workers())

    def model_bytes(self) -> tuple[int, int]:
        """The model's pages in the workers: counted for each, and counted once."""
        maps = [each for worker in self._workers() for each in worker.memory_maps()]
        mine = [each for each in maps if Path(each.path).is_relative_to(self.model)]
        return sum(each.rss for each in mine), sum(each.pss for each in mine)

    def _workers(self) -> list[psutil.Process]:
        return [psutil.Process(pid) for pid in self.transport.cluster.pids]

    def _cpu_seconds(self) -> dict[str, float]:
        simulator, workers = psutil.Process(), self._workers()
        broker = [psutil.Process(self.transport.cluster.broker.child.process.pid)]
        groups = {"workers": workers, "broker": broker, "simulator": [simulator]}
        return {name: sum(sum(p.cpu_times()[:2]) for p in each) for name, each in groups.items()}


def no_think_time(seconds: float, **more) -> Scenario:
    return Scenario(stages=(Stage(shape="hold", seconds=seconds, translators=TRANSLATORS),), **more)


@asynccontextmanager
async def bench(
    model: Path, workers: int, warm_up: Sequence[Pair], seconds: float
) -> AsyncIterator[Bench]:
    """A new cluster, so that no baseline is cached, warmed for `seconds` on text of its own."""
    async with connect("local", model, workers) as transport:
        opened = Bench(transport, model)
        await opened.play(no_think_time(seconds), warm_up)
        yield opened
