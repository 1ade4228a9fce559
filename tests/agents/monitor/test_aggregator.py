from random import Random

import pytest
from msgspec.structs import replace

from agents.monitor import views
from agents.monitor.aggregator import KEEP_FINISHED_SECONDS, MAX_RUNS
from agents.monitor.totals import MAX_SLICES, OutcomeTotals
from simulator.analysis.figures import Figures
from simulator.analysis.folder import RunWriter
from simulator.analysis.rows import Row
from tests.agents.monitor.helpers import aggregator_of
from tests.replies import START, WRONG, difference, mixed_outcomes, notice, outcome


def totals_of(aggregator, run="monday"):
    return OutcomeTotals.merged(aggregator.runs[run].groups.values()).scores


@pytest.mark.parametrize("seed", range(5))
def test_any_order_and_any_repeats_give_the_summarys_totals(seed, tmp_path):
    random, outcomes = Random(seed), mixed_outcomes(4, 30, seed)
    with RunWriter(tmp_path) as writer:
        for each in outcomes:
            writer.add(Row.of(each))
    replies = outcomes + random.choices(outcomes, k=50)
    random.shuffle(replies)

    aggregator, summary = aggregator_of(replies), writer.summarise(1, {})

    totals = totals_of(aggregator)
    assert totals.segments == summary.segments == 120
    assert totals.difference == summary.cumulative_bleumix_difference
    assert totals.clean_difference == summary.cumulative_clean_difference
    assert totals.baseline.bleu == summary.bleu_baseline
    assert totals.adaptive.bleu == summary.bleu_adaptive
    assert totals.adaptive.edit_rate == summary.edit_rate_adaptive
    assert (totals.wins, totals.ties, totals.losses) == (summary.wins, summary.ties, summary.losses)
    assert aggregator.runs["monday"].repeats == 50


def test_a_second_post_edit_is_shown_but_not_counted():
    aggregator = aggregator_of([outcome(), outcome(seq=1, segment=0, revision=1, reference=WRONG)])
    assert totals_of(aggregator).difference == difference(outcome())
    run = aggregator.runs["monday"]
    latest = views.detail(run, run.translators["ana", "ana"])["latest"]
    assert [segment["number"] for segment in latest] == [None, 1]


def test_numbers_that_start_again_after_a_deletion_are_not_repeats():
    aggregator = aggregator_of([outcome(id="before"), outcome(id="after"), outcome(id="after")])
    assert totals_of(aggregator).segments == 2


def test_the_heartbeats_of_a_shared_run_are_not_a_run():
    assert not aggregator_of([notice("share", run="nightly")]).runs


def test_a_shared_run_ends_with_its_last_simulator():
    aggregator = aggregator_of([notice("run-start"), notice("run-start", 1), notice("run-end", 9)])
    assert not aggregator.runs["monday"].finished
    aggregator.observe(notice("run-end", 10))
    assert aggregator.runs["monday"].finished


def test_a_finished_run_expires_and_a_late_repeat_does_not_bring_it_back():
    aggregator = aggregator_of([outcome(), notice("run-end", 5), outcome(run="tuesday")])
    aggregator.clock = lambda: START + KEEP_FINISHED_SECONDS + 1
    aggregator.expire()
    aggregator.observe(outcome())
    assert list(aggregator.runs) == ["tuesday"]


def test_replaying_many_runs_topic_by_topic_keeps_whole_runs_and_the_unfinished_one():
    runs = range(1, 3 * MAX_RUNS)
    aggregator = aggregator_of(
        [
            notice("run-start", run="long"),
            *(notice("run-end", 10 * n + 5, run=f"r{n}") for n in runs),
            outcome(run="long"),
            *(outcome(seq=10 * n + i, run=f"r{n}") for n in runs for i in range(3)),
        ]
    )
    kept = {name: totals_of(aggregator, name).segments for name in aggregator.runs}
    assert kept == {"long": 1} | {f"r{n}": 3 for n in runs[1 - MAX_RUNS :]}


def test_a_long_history_is_whole_in_bounded_memory():
    outcomes = [outcome(seq=n, time=START + 37 * n) for n in range(5000)]
    aggregator = aggregator_of(outcomes)
    run, total = aggregator.runs["monday"], sum(map(difference, outcomes))

    curves = views.overview(aggregator, run)["curves"]
    assert len(curves["time"]) <= MAX_SLICES + 2
    assert (curves["time"][0], curves["time"][-1]) == (0, pytest.approx(37 * 4999, abs=0.1))
    assert curves["groups"][0]["values"][-1] == pytest.approx(total)
    counts, values, _ = run.translators["ana", "ana"].curve()
    assert len(counts) < 300
    assert counts[-1] == 5000
    assert values == pytest.approx([count * total / 5000 for count in counts])


@pytest.mark.parametrize("documents", [1, 7])
@pytest.mark.parametrize("seed", range(3))
def test_the_live_verdict_is_the_reports_whatever_the_order_of_arrival(seed, documents):
    random = Random(seed)
    outcomes = [
        replace(each, source=f"Item {random.randrange(90)}", document=str(each.seq % documents))
        for each in mixed_outcomes(4, 30, seed)
    ]
    evidence = aggregator_of(random.sample(outcomes, 120)).runs["monday"].evidence
    report = Figures(map(Row.of, outcomes))
    assert evidence.verdict() == report.verdict
    assert evidence.verdict(("full", "lazy")) == report.by(lambda row: row.kind)["lazy"].verdict
    assert report.verdict.saving.margin > 0


def test_a_run_beyond_the_monitors_memory_gets_no_verdict_on_a_part(monkeypatch):
    monkeypatch.setattr("agents.monitor.evidence.MAX_JUDGED", 10)
    assert aggregator_of(mixed_outcomes(1, 11)).runs["monday"].evidence.verdict() is None
