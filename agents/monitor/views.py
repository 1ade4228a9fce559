"""The parts of the live page's JSON. Their sizes do not grow with the run."""

from collections.abc import Callable
from itertools import accumulate, count, pairwise
from typing import Any

from agents.monitor.aggregator import Aggregator
from agents.monitor.run_stats import RunStats
from agents.monitor.timeline import Group, Timeline
from agents.monitor.totals import OutcomeTotals, scores_of
from agents.monitor.translator_stats import TranslatorStats
from agents.monitor.word_diff import word_diff
from streams.events import Outcome

View = dict[str, Any]

# Sizes chosen to fit the page.
PAGE_SIZE = 16
LOAD_POINTS = 90
SPARKLINE_POINTS = 32
SORT_KEYS: dict[str, Callable[[TranslatorStats], Any]] = {
    "name": lambda each: each.name,
    "kind": lambda each: each.kind,
    "segments": lambda each: each.totals.scores.segments,
    "difference": lambda each: each.totals.scores.difference,
    "mean": lambda each: each.totals.scores.mean_difference,
}


def newest_first(aggregator: Aggregator) -> list[RunStats]:
    """Runs with segments come before those that have only had events rejected."""
    return sorted(
        aggregator.runs.values(),
        key=lambda run: (bool(run.groups or run.notices), not run.finished, run.timeline.start),
        reverse=True,
    )


def overview(aggregator: Aggregator, run: RunStats) -> View:
    """The top of the page: a run's totals, curves and load."""
    return {
        "name": run.name,
        "finished": run.finished,
        "seconds": run.timeline.end - run.timeline.start,
        "totals": figures(OutcomeTotals.merged(run.groups.values())),
        "translators": len(run.translators),
        "active": run.active_translators(aggregator.clock()),
        "rejected": run.rejections.total(),
        "duplicates": run.notices["duplicate"],
        "latency": {"p50": run.latency.quantile(0.5), "p99": run.latency.quantile(0.99)},
        "lag": None if run.finished else aggregator.lag,
        "workers": None if run.finished else aggregator.workers,
        "curves": curves(run),
        "load": load(run.timeline),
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


def table(run: RunStats, sort: str, descending: bool, search: str, page: int) -> View:
    """One page of the translators who match `search`."""
    search = search.casefold()
    found = [
        each
        for each in run.translators.values()
        if each.totals.scores.segments
        and search in f"{each.name} {each.profile} {each.kind}".casefold()
    ]
    found.sort(key=SORT_KEYS[sort], reverse=descending)
    page = max(0, min(page, (len(found) - 1) // PAGE_SIZE))
    return {
        "count": len(found),
        "losing": sum(each.totals.scores.difference < 0 for each in found),
        "page": page,
        "page_size": PAGE_SIZE,
        "rows": [row(each) for each in found[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]],
    }


def row(translator: TranslatorStats) -> View:
    names = {name: getattr(translator, name) for name in ("name", "profile", "mode", "kind")}
    _, values = translator.curve()
    spark = [*values[: -1 : max(1, len(values) // SPARKLINE_POINTS)], values[-1]]
    return names | figures(translator.totals) | {"spark": [round(value, 1) for value in spark]}


def detail(translator: TranslatorStats) -> View:
    """One translator's curve and latest segments."""
    # An outcome's own `segment` need not be a count: the gateway's are hashes.
    numbers = count(translator.totals.scores.segments, -1)
    latest = [segment(o, None if o.revision else next(numbers)) for o in translator.latest()]
    return row(translator) | {"curve": translator.curve(), "latest": latest}


def segment(outcome: Outcome, number: int | None) -> View:
    return {
        "number": number,
        "document": outcome.document,
        "match": outcome.match,
        "difference": scores_of(outcome).difference,
        "bleumix": [outcome.baseline_score.bleumix, outcome.suggestion_score.bleumix],
        "failed_checks": [
            outcome.baseline_score.failed_checks,
            outcome.suggestion_score.failed_checks,
        ],
        "source": outcome.source,
        "baseline": word_diff(outcome.baseline, outcome.reference),
        "suggestion": word_diff(outcome.suggestion, outcome.reference),
        "post_edit": word_diff(outcome.reference, outcome.suggestion),
        "phrases_added": outcome.phrases_added,
        "learned": outcome.learned,
        "reweighted": outcome.reweighted,
    }
