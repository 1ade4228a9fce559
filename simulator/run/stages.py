"""Measures each stage of a run, and searches for the highest rate that keeps the thresholds."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from simulator.analysis.summary import (
    Cell,
    Latencies,
    ResultTable,
    Summary,
    ThresholdCheck,
    percentiles,
)
from simulator.report.wording import listed
from simulator.run.tasks import run_all
from simulator.scenario.schema import LOAD_THRESHOLDS, MAX_RATE, Scenario
from simulator.translators.client import RunContext
from simulator.translators.load import TimedStage, arrivals, planned_arrivals, timed_stages
from simulator.translators.translator import SimulatedTranslator

STAGES = "Stages"  # The table's title.
PRECISION = 0.1  # Our choice: about as much as one machine differs from minute to minute.
FEWEST_REQUESTS = 10  # In a trial. Our choice: fewer say nothing of a percentile.


class StageFigures(NamedTuple):
    """How the system kept up with one stage."""

    stage: TimedStage
    answered: float  # Suggestions per second.
    measured: dict[str, float]  # By the name of the threshold that limits each figure.
    checks: list[ThresholdCheck]

    @property
    def failures(self) -> list[ThresholdCheck]:
        return [check for check in self.checks if not check.passed]


class StageLog:
    """The stages of a run, with what was measured during them.

    The shape `search` plays as many trials as it needs, and each is measured as a stage.
    """

    def __init__(
        self,
        scenario: Scenario,
        latencies: Latencies,
        lag: Sequence[tuple[float, int]],
        errors: Sequence[float],
    ) -> None:
        """The measurements grow while the run plays. `errors` are the times of rejections."""
        self.stages = [stage for stage in timed_stages(scenario) if stage.shape != "search"]
        self._scenario, self._latencies, self._lag, self._errors = scenario, latencies, lag, errors
        self.status = ""  # Names the trial under way.
        self._trials: list[StageFigures] = []
        self._missed: list[float] = []  # The planned times of requests that were never sent.

    def measure(self, stage: TimedStage, until: float = inf) -> StageFigures:
        """Measure a stage. What it leaves behind counts too, `until` the next one starts."""
        times, waits = np.array(self._latencies.times), np.array(self._latencies.milliseconds)
        latency = percentiles(waits[(stage.start <= times) & (times < until)].tolist())
        replies = times + waits / 1000
        answered = int(np.sum((stage.start <= replies) & (replies < stage.end)))
        lag = max((lag for time, lag in self._lag if stage.start <= time < until), default=0)
        errors = sum(stage.start <= time < until for time in (*self._errors, *self._missed))
        measured = dict(zip(LOAD_THRESHOLDS, (latency.p50, latency.p99, lag, errors), strict=True))
        checks = [
            ThresholdCheck(name, limit, value, value <= limit)
            for name, value in measured.items()
            if (limit := getattr(self._scenario.thresholds, name)) is not None
        ]
        return StageFigures(stage, answered / (stage.end - stage.start), measured, checks)

    async def play_search(
        self, translators: Sequence[SimulatedTranslator], context: RunContext
    ) -> None:
        """Play the stages before the search, and then its trials, each once all is answered."""
        clock, seconds = context.clock, self._scenario.stages[-1].seconds
        done, random = dict.fromkeys(translators, 0), Random(f"{self._scenario.seed} arrivals")

        async def work(translator: SimulatedTranslator, due: Iterable[float], end: float) -> None:
            for planned in due:  # Shared, so that whoever is free takes the next arrival.
                if clock.now() >= end:
                    self._missed.append(planned)
                    context.counts["missed"] += 1
                    continue
                await clock.wait_until(planned)
                number, pair = done[translator], next(translator.assignment.pairs)
                request = await translator.request(number, pair, planned)
                await translator.confirm(number, await translator.edit(request))
                done[translator] += 1

        async def play(stages: Sequence[TimedStage]) -> None:
            due, end = arrivals(stages, random), stages[-1].end
            await run_all(*(work(translator, due, end) for translator in translators))
            await clock.wait_until(end)
            await run_all(*(translator.leave() for translator in translators))

        async def holds(rate: float) -> bool:
            self.status = f"Trial {len(self._trials) + 1}, at {rate:g} requests/s"
            await context.notice("stage", f"search: {rate:g} requests/s")
            trial = TimedStage("search", start := clock.now(), start + seconds, rate, rate)
            await play([trial])
            self._trials.append(self.measure(trial))
            return not self._trials[-1].failures

        if self.stages:
            await play(self.stages)
        await search(self._scenario.stages[-1].rate or 0, seconds, holds)

    def add_to(self, summary: Summary, others: Latencies) -> None:
        """Add the table of stages to the summary of a run that is over.

        `others` are the latencies of the other processes of a shared run.
        """
        scenario = self._scenario
        self._latencies += others
        if not scenario.is_search and (missed := summary.counts.get("missed")):
            self._missed += deque(planned_arrivals(scenario), missed)  # They are taken in order.
        stages = [stage for stage in self.stages if stage.start < summary.seconds]
        last = self._trials[0].stage.start if self._trials else inf
        ends = [*(stage.start for stage in stages[1:]), last]
        played = [
            self.measure(stage.up_to(summary.seconds), until)
            for stage, until in zip(stages, ends, strict=False)
        ]
        note = self._conclude(summary) if self._trials else ""
        table = ResultTable(
            title=STAGES,
            note=note or "A request counts in the stage for which it was planned.",
            columns=[
                *("Stage", "Seconds", "Requests per second" if scenario.is_open else "Translators"),
                *("Answered per second", "p50, ms", "p99, ms", "Lag", "Errors", "Over the limit"),
            ],
            rows=[_row(number, each) for number, each in enumerate(played + self._trials, 1)],
        )
        summary.details.setdefault("tables", []).append(table)

    def _conclude(self, summary: Summary) -> str:
        """Store and word the breaking load, and judge the run's load thresholds at that rate."""
        by_rate = sorted(self._trials, key=lambda trial: trial.stage.last)
        best = next((trial for trial in reversed(by_rate) if not trial.failures), None)
        rate = best.stage.last if best else 0
        broken = next((trial for trial in by_rate if trial.stage.last > rate), None)
        failures = broken.failures if broken else []
        summary.details["breaking_load"] = {"rate": rate, "gave_way": [c.name for c in failures]}
        others = [check for check in summary.thresholds if check.name not in LOAD_THRESHOLDS]
        summary.thresholds = (best or by_rate[0]).checks + others
        held = f"up to {rate:g} requests per second" if best else "at no rate that was tried"
        if not broken:
            return f"The thresholds held {held}, the highest rate that was tried."
        causes = [f"{c.name} ({c.value:,.0f} against a limit of {c.limit:g})" for c in failures]
        return (
            f"The thresholds held {held}. At {broken.stage.last:g}, {listed(causes)} gave way. "
            f"No trial got more than {max(t.answered for t in by_rate):.1f} answers per second."
        )


def _row(number: int, figures: StageFigures) -> list[Cell]:
    shape, start, end, first, last = figures.stage
    level = " → ".join(f"{round(each, 2):g}" for each in dict.fromkeys((first, last)))
    failed = ", ".join(check.name for check in figures.failures) or None
    return [
        f"{number}. {shape}",
        end - start,
        level,
        figures.answered,
        *figures.measured.values(),
        failed,
    ]


async def search(rate: float, seconds: float, holds: Callable[[float], Awaitable[bool]]) -> None:
    """Double the rate until it fails, and then bisect. `holds` plays a trial of `seconds`.

    A rate must fail twice, so that a cold start or one pause does not cap the search.
    """
    held, failed, least = 0.0, inf, FEWEST_REQUESTS / seconds
    rate = max(rate, least)
    while least <= rate <= MAX_RATE and failed > held * (1 + PRECISION):
        if await holds(rate) or await holds(rate):
            held = rate
        else:
            failed = rate
        rate = 2 * rate if failed == inf else float(f"{(held + failed) / 2:.3g}")
