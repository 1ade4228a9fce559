from random import Random

import pytest

from agents.monitor import views
from agents.monitor.views import PageQuery, page_state
from streams.events import SuggestionReply
from tests.agents.monitor.helpers import aggregator_of
from tests.replies import START, error, mixed_outcomes, notice, outcome


def suggestion(translator, at, waited_ms):
    about = {"run": "monday", "profile": translator, "translator": translator, "seq": 0}
    latency = {"queue": waited_ms - 1, "translate": 1}
    return SuggestionReply(
        **about, time=START + at, segment=0, text="", match=0, latency_ms=latency
    )


def slow_times(replies):
    load = views.load(aggregator_of(replies).runs["monday"].timeline)
    return [time for time, p99 in zip(load["time"], load["p99"], strict=True) if (p99 or 0) > 1000]


def test_a_wait_is_drawn_when_it_began_however_late_the_post_edit():
    calm = [outcome(seq=n) for n in range(1, 50)]
    late = outcome("bo", time=START + 45, shown_at=START + 12.5, latency_ms={"request": 2000})
    assert slow_times([notice("run-start"), *calm, late]) == [11]


def test_a_wait_is_drawn_before_any_post_edit_comes():
    assert slow_times([notice("run-start"), suggestion("bo", 12.5, 2000)]) == [11]


def test_a_post_edits_own_queue_is_not_a_wait_for_a_suggestion():
    stages = {"queue": 5000, "translate": 1}
    edit = outcome(seq=9, shown_at=START + 1, latency_ms=stages)
    assert slow_times([suggestion("ana", 1, 10), edit]) == []


def rounded(value):
    """Slices add floats in the order that they come."""
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(rounded, value)]
    return round(value, 1) if isinstance(value, float) else value


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("has_heartbeats", [True, False])
def test_a_monitor_that_restarts_after_a_run_gives_the_same_figures(seed, has_heartbeats):
    beats = [notice("heartbeat", n, lag=n % 4) for n in range(15) if has_heartbeats]
    notices = [notice("run-start"), *beats, notice("event-fault", 3, label="late")]
    outcomes = mixed_outcomes(4, 15, seed)
    partitions = [[each for each in outcomes if each.translator[-1] == n] for n in "0123"]
    partitions += [[*notices, notice("run-end", 15)], [error(5), error(7, reason="Timed out")]]
    watched = aggregator_of(sorted((r for p in partitions for r in p), key=lambda r: r.time))

    restarted = aggregator_of([], at=147)
    Random(seed).shuffle(partitions)
    for reply in (each for partition in partitions for each in partition):
        restarted.observe(reply)
        restarted.record_lag(0)

    before, after = (page_state(each, PageQuery()) for each in (watched, restarted))
    assert after["run"]["seconds"] == pytest.approx(15, abs=0.1)
    assert rounded(after) == rounded(before)
