import pytest

from agents.monitor import views
from agents.monitor.aggregator import MAX_RUNS
from tests.agents.monitor.helpers import aggregator_of
from tests.replies import START, notice, outcome

SERVE = [outcome()]
RELEASED = [notice("run-start"), outcome()]
SIMULATOR = [*RELEASED, notice("heartbeat")]
DAY = 24 * 3600


def wait(aggregator, until, lag=0):
    aggregator.clock = lambda: START + until
    aggregator.record_lag(lag)


def status(aggregator):
    return aggregator.diagnose(aggregator.runs["monday"]).status


@pytest.mark.parametrize(
    ("replies", "seconds", "lag", "expected"),
    [
        (SIMULATOR, 5, 9, "live"),
        (SIMULATOR, 15, 0, "stalled"),
        (SIMULATOR, 35, 0, "interrupted"),
        (SIMULATOR, 35, None, "unreachable"),
        ([notice("heartbeat", 1, seconds=11), *SIMULATOR], 2, 9, "stalled"),
        ([*SIMULATOR, notice("run-end", 1)], DAY, None, "finished"),
        ([*SIMULATOR, notice("run-end", 1, label="interrupted")], 2, 0, "interrupted"),
        (RELEASED, 200, 0, "live"),
        (RELEASED, DAY, 0, "stalled"),
        (SERVE, 200, 0, "live"),
        (SERVE, DAY, 0, "idle"),
        (SERVE, 15, 3, "stalled"),
    ],
)
def test_a_run_has_the_status_that_fits(replies, seconds, lag, expected):
    aggregator = aggregator_of(replies)
    wait(aggregator, 0, lag)
    wait(aggregator, seconds, lag)
    assert status(aggregator) == expected


def test_the_first_lag_after_a_quiet_hour_is_no_stall():
    aggregator = aggregator_of(SERVE)
    wait(aggregator, 0)
    wait(aggregator, 3600, lag=1)
    assert status(aggregator) == "idle"


def test_a_clock_that_is_a_little_behind_stalls_nothing():
    assert status(aggregator_of(SIMULATOR, at=25)) == "live"


def test_a_restarted_monitor_knows_a_dead_run_at_once_and_lists_a_newer_one_first():
    newer = [outcome(run="tuesday", seq=100), notice("run-end", 101, run="tuesday")]
    aggregator = aggregator_of(SIMULATOR + newer, at=DAY)
    runs = [views.overview(aggregator, run) for run in views.newest_first(aggregator)]
    assert [(run["name"], run["status"], run["active"]) for run in runs] == [
        ("tuesday", "finished", 0),
        ("monday", "interrupted", 0),
    ]


def test_dead_runs_do_not_crowd_out_finished_ones():
    aggregator = aggregator_of(notice("heartbeat", n, run=f"dead-{n}") for n in range(MAX_RUNS))
    wait(aggregator, 100)
    for name in "abc":
        aggregator.observe(notice("run-end", 100, run=name))
    assert aggregator.runs.keys() >= set("abc")
