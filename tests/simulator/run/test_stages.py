import asyncio
from collections import Counter
from itertools import repeat
from selectors import DefaultSelector
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.analysis.summary import Latencies, ThresholdCheck
from simulator.run.stages import StageLog, search
from simulator.scenario.schema import Scenario, Stage, Thresholds
from simulator.translators import client


def rates_that_held(start, holds):
    held = []

    async def trial(rate):
        held.extend([rate] * (verdict := holds(rate)))
        return verdict

    asyncio.run(search(start, 10, trial))
    return held


@given(st.floats(0.01, 1e6), st.floats(3, 1e5))
def test_the_search_ends_within_a_tenth_of_the_capacity(start, capacity):
    assert capacity / 1.1 <= max(rates_that_held(start, lambda rate: rate <= capacity)) <= capacity


def test_one_bad_trial_does_not_cap_the_search():
    luck = iter([False])
    assert max(rates_that_held(10, lambda rate: next(luck, rate <= 100))) == 100


def test_the_search_ends_if_every_rate_holds_or_none_does():
    assert max(rates_that_held(10, lambda rate: True)) > 5e5
    assert not rates_that_held(10, lambda rate: False)


class SimulatedTime(DefaultSelector):
    """Moves a clock on, where an event loop would sleep."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


class StandInTranslator:
    """Asks a server that answers 50 requests a second, one at a time."""

    def __init__(self, server, clock, latencies):
        self.server, self.clock, self.latencies = server, clock, latencies
        self.assignment = SimpleNamespace(pairs=repeat(None))

    async def request(self, number, pair, planned):
        async with self.server:
            await asyncio.sleep(1 / 50)
        self.latencies.add(planned, 1000 * (self.clock.now() - planned))

    async def edit(self, *_):
        pass

    confirm = leave = edit


def blank_summary(seconds, **counts):
    whole_run = [ThresholdCheck("max_errors", 0, 9, False), ThresholdCheck("min_gain", 0, 1, True)]
    return SimpleNamespace(seconds=seconds, counts=counts, details={}, thresholds=whole_run)


@pytest.mark.parametrize(
    ("translators", "latency", "gave_way"), [(500, 1000, "max_p99_ms"), (40, 1e6, "max_errors")]
)
def test_a_known_capacity_is_found_with_what_gave_way(monkeypatch, translators, latency, gave_way):
    time = SimulatedTime()
    loop = asyncio.SelectorEventLoop(time)
    loop.time = lambda: time.now
    monkeypatch.setattr(client, "time", SimpleNamespace(time=loop.time, monotonic=loop.time))
    scenario = Scenario(
        stages=(Stage(shape="search", seconds=30, rate=7),),
        thresholds=Thresholds(max_p99_ms=latency, max_errors=0),
    )
    clock, latencies, server = client.RunClock(), Latencies(), asyncio.Lock()
    log = StageLog(scenario, latencies, [], [])
    pool = [StandInTranslator(server, clock, latencies) for _ in range(translators)]
    context = SimpleNamespace(clock=clock, counts=Counter(), notice=pool[0].edit)
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(log.play_search(pool, context))

    log.add_to(summary := blank_summary(time.now), Latencies())
    found, (table,) = summary.details["breaking_load"], summary.details["tables"]
    assert found == {"rate": pytest.approx(50, rel=0.1), "gave_way": [gave_way]}
    assert gave_way in table["note"]
    assert log.status == f"Trial {len(table['rows'])}, at {table['rows'][-1][2]} requests/s"
    assert max(row[3] for row in table["rows"]) == pytest.approx(50, rel=0.02)
    assert [check.passed for check in summary.thresholds] == [True] * 3


def test_each_stage_gets_its_own_figures_as_far_as_it_was_played():
    stages = tuple(Stage(shape="ramp", seconds=10, translators=n) for n in (2, 6, 1))
    ours, others = Latencies(), Latencies()
    ours.add(9, 2000)  # Answered in the second stage.
    others.add(12, 50)
    log = StageLog(Scenario(stages=stages), ours, [(1, 4), (11, 7)], [3, 4, 14])
    log.add_to(summary := blank_summary(15), others)
    assert summary.details["tables"][0]["rows"] == [
        ["1. ramp", 10, "0 → 2", 0, 2000, 2000, 4, 2, None],
        ["2. ramp", 5, "2 → 4", 0.4, 50, 50, 7, 1, None],
    ]
