"""Plays a scenario over a transport."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import groupby
from math import inf
from typing import Any

from simulator.analysis.folder import RunWriter
from simulator.analysis.summary import Latencies
from simulator.run import coordinator
from simulator.run.coordinator import Share, ShareCoordinator
from simulator.run.histories import Seeder
from simulator.run.recorder import Recorder, SaturationDetector
from simulator.run.stages import StageLog
from simulator.run.tasks import in_background, run_all
from simulator.scenario.schema import FaultSettings
from simulator.translators.client import (
    SILENCE_SECONDS,
    AgentClient,
    RunClock,
    RunContext,
    no_worker,
)
from simulator.translators.load import ClosedLoad, OpenLoad, timed_stages
from simulator.translators.replay import LogWorkload, replay
from simulator.translators.start import Start
from simulator.translators.team import play_team
from simulator.translators.translator import SimulatedTranslator
from simulator.translators.workload import Workload, apportion
from streams.events import Notice, Outcome, Rejection, Reply, SuggestionReply
from streams.transport import Transport

ALONE = Share()  # A run that one process plays whole.
EMPTY = Start()
LAG_SECONDS = 1  # Between two readings of the consumer lag.
DRAIN_SECONDS = 30  # Our timeout for the last replies.

POLL_SECONDS = 0.02


def new_run_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


class Simulator:
    """Plays one workload over a transport, and hands each outcome to a `RunWriter` as a row.

    `play` first teaches the profiles their start, and waits for the other processes of a shared
    run. It then runs a task for each translator, beside tasks that read replies, sample the lag and
    inject faults. The counts can be read while it plays, and after it ends or is cancelled.
    """

    def __init__(
        self,
        workload: Workload,
        writer: RunWriter,
        run: str,
        share: Share = ALONE,
        start: Start = EMPTY,
    ) -> None:
        self.start = start
        self.seeder = Seeder(workload, start.history if share.is_leader else ())
        self.workload, self.scenario, self.run, self.share = workload, workload.scenario, run, share
        self.assignments = share.of(workload)
        self.stages = timed_stages(self.scenario)
        self.clock = RunClock(
            self.stages[-1].end if self.stages and not self.scenario.is_search else inf
        )
        recorded = workload.assignments if share.is_leader else self.assignments
        self.recorder = Recorder(
            writer,
            self.clock,
            recorded=[each.name for each in recorded],
            played=[each.name for each in self.assignments],
        )
        self.saturation = SaturationDetector()
        self.counts: Counter[str] = Counter()
        self.latencies = Latencies()
        self.lag: list[tuple[float, int]] = []
        self.stage_log = StageLog(
            self.scenario, self.latencies, self.lag, self.recorder.error_times
        )
        self.seconds = 0.0
        self.silence = 0.0
        self._planned = sum(assignment.segments or 0 for assignment in self.assignments)

    def progress(self) -> float:
        """Return the share of the run that is done, by the clock or by segments if that is more."""
        counted = self.scenario.segments or not self.stages
        done = self.counts["finished"] / max(1, self._planned) if counted else 0
        return min(1, max(done, self.clock.now() / self.clock.end))

    async def play(self, transport: Transport, observe: Callable[[Reply], object]) -> None:
        """Play to the end. `observe` sees each reply of this run."""
        self._transport = transport
        self._client = AgentClient(transport)
        plan = self.workload.fingerprint(self.share.parts)
        self._coordinator = ShareCoordinator(self.share, plan, transport)
        async with in_background(self._listen(observe), self._coordinator.send_heartbeats()):
            await self.seeder.seed(transport, self.run)
            self.run = await self._coordinator.join(self.run)
            self.clock.start()
            ending = ""
            try:
                if self.share.is_leader:
                    await self._notice("run-start")
                async with in_background(
                    self._watch_lag(), self._announce_stages(), self.saturation.watch()
                ):
                    await self._play_translators()
                    if self.share.is_leader:
                        self.counts.update(await self._coordinator.collect_counts())
                    await self._drain()
            except BaseException:
                ending = "interrupted"
                self.counts["lost_shares"] += not self.share.is_leader
                raise
            finally:
                self.seconds = self.clock.now()
                await self._coordinator.leave(self.counts)
                if self.share.is_leader:
                    # The listener stops before this notice could come back to it.
                    observe(await self._notice("run-end", ending))

    async def _play_translators(self) -> None:
        scenario = self.scenario
        load = OpenLoad(scenario, *self.share[1:]) if scenario.is_open else ClosedLoad(scenario)
        injector = FaultInjector(scenario.faults, self.progress)
        context = RunContext(
            run=self.run,
            scenario=scenario,
            client=self._client,
            clock=self.clock,
            load=load,
            expires_after=self.workload.expires_after,
            counts=self.counts,
            latencies=self.latencies,
            notice=self._notice,
            wait_for_fault=injector.wait_for_fault,
        )
        if isinstance(self.workload, LogWorkload):
            translators = [replay(self.workload, context)]
        elif scenario.is_search:
            pool = [SimulatedTranslator(each, context) for each in self.assignments]
            translators = [self.stage_log.play_search(pool, context)]
        elif scenario.team_size > 1 and not scenario.stages:
            teams = groupby(self.assignments, lambda each: each.profile)
            translators = [play_team(list(members), context) for _, members in teams]
        else:
            translators = [SimulatedTranslator(each, context).work() for each in self.assignments]
        await run_all(injector.run(self._inject), *translators)
        self.counts["missed"] += 0 if scenario.is_search else load.missed()

    async def _drain(self) -> None:
        """Wait for the last replies: other processes' outcomes, and invalid events' rejections."""
        deadline = self.clock.now() + DRAIN_SECONDS
        invalid = self.counts["malformed"] + self.counts["oversized"]

        def awaited() -> int:
            outcomes = self.counts["scored"] - self.recorder.totals.segments
            rejected = self.recorder.counts["rejected"] - self.recorder.counts["errors"]
            return max(0, outcomes) + max(0, invalid - rejected)

        while awaited() and self.clock.now() < deadline:
            await asyncio.sleep(0.05)
        self.counts["unanswered"] = awaited()

    async def _listen(self, observe: Callable[[Reply], object]) -> None:
        """Pass each reply to the live page, the recorder and the translator who waits for it."""
        async for reply in self._transport.replies():
            if isinstance(reply, Notice) and reply.kind == coordinator.KIND:
                self._coordinator.observe(reply)
            # A notice without a run is about the whole cluster.
            elif reply.run == self.run or (isinstance(reply, Notice) and not reply.run):
                observe(reply)
                self.recorder.observe(reply)
                if isinstance(reply, SuggestionReply | Outcome | Rejection):
                    self._client.deliver(reply)

    async def _watch_lag(self) -> None:
        """Sample the consumer lag and announce it. End the run if the workers stop answering."""
        while True:
            await asyncio.sleep(min(LAG_SECONDS, 0.05 + self.clock.now()))  # Sooner at first.
            if (lag := await self._transport.lag()) is not None:
                self.lag.append((round(self.clock.now(), 3), lag))
            self.silence = self._client.silence
            if self.share.is_leader:
                await self._notice("heartbeat", lag=lag, seconds=self.silence)
            if self.silence > SILENCE_SECONDS:
                raise no_worker()

    async def _announce_stages(self) -> None:
        unit = "requests/s" if self.scenario.is_open else "translators"
        for stage in self.stage_log.stages if self.share.is_leader else []:
            await self.clock.wait_until(stage.start)
            await self._notice("stage", f"{stage.shape}: {stage.last:g} {unit}")

    async def _inject(self, fault: str) -> None:
        await self._notice("fault", fault.replace("_", " "))
        await getattr(self._transport.cluster, fault)()
        self.counts[fault] += 1

    async def _notice(self, kind: str, label: str = "", **more: Any) -> Notice:
        notice = Notice(run=self.run, time=time.time(), kind=kind, label=label, **more)
        self.recorder.observe(notice)  # The run may end before it comes back.
        await self._transport.send(notice)
        return notice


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
