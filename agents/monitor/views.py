"""The live page's JSON about whole runs. Its size does not grow with the run."""

from itertools import accumulate, pairwise
from typing import Any

from agents.monitor.aggregator import Aggregator
from agents.monitor.run_stats import ERROR, RunStats
from agents.monitor.status import Status
from agents.monitor.timeline import Group, Timeline
from agents.monitor.totals import OutcomeTotals

View = dict[str, Any]

# Sizes chosen to fit the page.
LOAD_POINTS = 90
NAMED_TRANSLATORS = 3
REASON_CHARACTERS = 400


def newest_first(aggregator: Aggregator) -> list[RunStats]:
    """Live runs come first, and those that have only had events rejected come last."""

    def rank(run: RunStats) -> tuple[bool, bool, float]:
        is_live = aggregator.diagnose(run).status is Status.LIVE
        return bool(run.groups or run.notices), is_live, run.timeline.start

    return sorted(aggregator.runs.values(), key=rank, reverse=True)


def overview(aggregator: Aggregator, run: RunStats) -> View:
    """The top of the page: a run's totals, curves and load."""
    diagnosis = aggregator.diagnose(run)
    altering = [each.name for each in run.translators.values() if each.totals.is_often_altered]
    return {
        "name": run.name,
        "status": diagnosis.status,
        "reason": diagnosis.reason,
        "ended": diagnosis.has_ended,
        "finished": run.finished,
        "seconds": run.timeline.end - run.timeline.start,
        "totals": figures(OutcomeTotals.merged(run.groups.values())),
        "translators": len(run.translators),
        "active": aggregator.active_translators(run),
        "altering": {"count": len(altering), "names": sorted(altering)[:NAMED_TRANSLATORS]},
        "rejected": run.rejections.total(),
        "errors": run.faults[ERROR],
        "last_error": run.last_error and run.last_error.reason[:REASON_CHARACTERS],
        "duplicates": run.notices["duplicate"],
        "latency": {"p50": run.latency.quantile(0.5), "p99": run.latency.quantile(0.99)},
        "lag": None if diagnosis.has_ended else aggregator.lag,
        "workers": None if diagnosis.has_ended else aggregator.workers,
        "curves": curves(run),
        "load": load(run.timeline),
        "faults": faults(run),
        "marks": [
            {"time": mark.time - run.timeline.start, "kind": mark.kind, "label": mark.label[:80]}
            for mark in sorted(run.marks, key=lambda mark: mark.time)
        ],
    }


def figures(totals: OutcomeTotals) -> View:
    scores = totals.scores
    return {
        "segments": scores.segments,
        "difference": scores.difference,
        "mean": scores.mean_difference,
        "clean_difference": scores.clean_difference,
        "altered": totals.altered_share,
        "is_altering": totals.is_often_altered,
        "p_value": scores.approximate_p_value,
        "bleu": [scores.baseline.bleu, scores.adaptive.bleu],
        "cased_bleu": [scores.baseline.cased_bleu, scores.adaptive.cased_bleu],
        "check_failures": [scores.baseline.check_failures, scores.adaptive.check_failures],
        "edit_rate": [scores.baseline.edit_rate, scores.adaptive.edit_rate],
        "results": [scores.wins, scores.ties, scores.losses],
        "updates": totals.updates,
        "phrases_added": totals.phrases_added,
    }


def curves(run: RunStats) -> View:
    """The cumulative difference over time, for each mode and kind of translator."""
    series = run.timeline.series(run.timeline.width)

    def curve(group: Group) -> View:
        steps = (part.differences.get(group, 0.0) for _, part in series)
        values = [round(value, 2) for value in accumulate(steps, initial=0.0)]
        return {"mode": group[0], "kind": group[1], "values": values} | figures(run.groups[group])

    return {"time": [0.0, *(end for end, _ in series)], "groups": [*map(curve, sorted(run.groups))]}


def load(timeline: Timeline) -> View:
    """Throughput, latency and lag over time."""
    width = max(1.0, timeline.width_for(LOAD_POINTS))
    series = timeline.series(width)
    spans = [end - start for start, end in pairwise([0.0, *(end for end, _ in series)])]
    # A short slice at either end says too little about a rate.
    rates = [
        part.segments / span if span >= width / 2 else None
        for (_, part), span in zip(series, spans, strict=True)
    ]
    return {
        "time": [end for end, _ in series],
        "throughput": rates,
        "p50": [part.latency.quantile(0.5) for _, part in series],
        "p99": [part.latency.quantile(0.99) for _, part in series],
        "lag": [part.lag for _, part in series],
    }


def faults(run: RunStats) -> list[View]:
    """Each kind of fault of single events, with the times of the slices that have some."""
    series = run.timeline.series(run.timeline.width)
    return [
        {"kind": kind, "count": count, "times": [end for end, part in series if part.faults[kind]]}
        for kind, count in sorted(run.faults.items())
    ]
