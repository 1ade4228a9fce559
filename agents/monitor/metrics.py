"""The aggregator's figures as Prometheus metrics, read afresh at every scrape."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from statistics import fmean

from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily as Histogram
from prometheus_client.core import Metric
from prometheus_client.core import SummaryMetricFamily as Summary
from prometheus_client.registry import Collector

from agents.monitor.aggregator import Aggregator, Status
from agents.monitor.run_stats import WINDOW, RunStats
from onlinemt.scoring.verdict import Verdict

GROUP = ["run", "mode", "kind"]

# Each row has a metric's name, the attribute of a group's `OutcomeTotals`, and the metric's help.
BY_GROUP = [
    ("cumulative_bleumix_difference", "scores.difference", "The summed BLEUMIX gain."),
    ("cumulative_clean_bleumix_difference", "scores.clean_difference", "The summed clean gain."),
    ("segments_total", "scores.segments", "Segments scored."),
    ("changed_segments_total", "scores.changed", "Suggestions that differ from the baseline."),
    ("pa_updates_total", "updates", "Post-edits that moved the weights."),
    ("phrases_added_total", "phrases_added", "Phrase pairs learned."),
]
BY_VERDICT: list[tuple[str, Callable[[Verdict], float | None], str]] = [
    (
        "editing_saved_ratio",
        lambda v: v.saving.value if v.saving else None,
        "The share of edits saved.",
    ),
    (
        "editing_saved_margin_ratio",
        lambda v: v.saving.margin if v.saving else None,
        "Its 95% margin.",
    ),
    ("time_saved_ratio", lambda v: v.time_saved.value, "The modelled share of time saved."),
    ("p_value", lambda v: v.p_value, "How likely so large a saving or loss is by chance."),
    ("learning_harmful", lambda v: v.is_harmful, "1 while the verdict is that learning harms."),
    ("taught_errors_total", lambda v: v.taught_errors, "Suggestions with a taught error."),
]
BY_RUN: list[tuple[str, Callable[[RunStats], float], str]] = [
    ("run_finished", lambda run: run.finished, "1 once the run has ended."),
    ("profiles", lambda run: len(run.profile_bytes), "Profiles that were sent a post-edit."),
    ("profile_bytes", lambda run: sum(run.profile_bytes.values()), "All profiles' size."),
    ("largest_profile_bytes", lambda run: max([0, *run.profile_bytes.values()]), "The top size."),
    ("revisions_total", lambda run: run.revisions, "Further post-edits of a segment."),
    ("duplicate_events_total", lambda run: run.notices["duplicate"], "Events that came again."),
    ("repeated_replies_total", lambda run: run.repeats, "Replies that the monitor dropped."),
]


class MetricsCollector(Collector):
    """Gives a Prometheus registry all the metrics of `docs/metrics.md`."""

    def __init__(self, aggregator: Aggregator) -> None:
        self.aggregator = aggregator

    def collect(self) -> Iterator[Metric]:
        self.aggregator.expire()
        runs = list(self.aggregator.runs.values())
        yield from learning(runs)
        yield from effort(runs)
        yield from traffic(runs, self.aggregator)
        yield from cluster(self.aggregator)


def family(
    name: str, text: str, labels: list[str], rows: Iterable[tuple[list[str], float]]
) -> Metric:
    kind = Counter if name.endswith("_total") else Gauge
    metric = kind(f"catstream_{name}", text, labels=labels)
    for values, number in rows:
        metric.add_metric(values, number)
    return metric


def learning(runs: list[RunStats]) -> Iterator[Metric]:
    """Yield the metrics of quality and of updates, by run, mode and kind of translator."""
    groups = [([run.name, *key], totals) for run in runs for key, totals in run.groups.items()]
    for name, attribute, text in BY_GROUP:
        read = attrgetter(attribute)
        yield family(name, text, GROUP, ((key, read(totals)) for key, totals in groups))

    windows = (([run.name, *key], fmean(w)) for run in runs for key, w in run.windows.items())
    text = f"The mean BLEUMIX difference of the last {WINDOW} segments."
    yield family("windowed_bleumix_difference", text, GROUP, windows)

    results = (
        ([*key, result], getattr(totals.scores, attribute))
        for key, totals in groups
        for result, attribute in {"win": "wins", "tie": "ties", "loss": "losses"}.items()
    )
    text = "Segments by how the suggestion did against the baseline."
    yield family("comparisons_total", text, [*GROUP, "result"], results)

    systems = [([*key, "baseline"], totals.scores.baseline) for key, totals in groups]
    systems += [([*key, "adaptive"], totals.scores.adaptive) for key, totals in groups]
    lower_cased = ((key, system.bleu) for key, system in systems)
    text = "Corpus BLEU, from 0 to 100."
    yield family("corpus_bleu", text, [*GROUP, "system"], lower_cased)
    cased = ((key, bleu) for key, system in systems if (bleu := system.cased_bleu) is not None)
    text = "Corpus BLEU where case counts."
    yield family("corpus_cased_bleu", text, [*GROUP, "system"], cased)
    failures = (
        ([*key, check], count)
        for key, system in systems
        for check, count in (system.check_failures or {}).items()
    )
    text = "Segments whose translation fails a check."
    yield family("check_failures_total", text, [*GROUP, "system", "check"], failures)

    loss = Summary("catstream_pa_loss", "The loss that PA updates answered.", labels=GROUP)
    step = Summary("catstream_pa_step", "The size of PA updates' steps.", labels=GROUP)
    for key, totals in groups:
        loss.add_metric(key, totals.updates, totals.loss)
        step.add_metric(key, totals.updates, totals.step)
    yield from (loss, step)


def effort(runs: list[RunStats]) -> Iterator[Metric]:
    """Yield the metrics of editing. Those that compare have no samples for real people's work."""
    groups = [([run.name, *key], run, key) for run in runs for key in run.groups]
    everyone = [(labels, run.groups[key]) for labels, run, key in groups]
    compared = [(key, totals.scores) for key, totals in everyone if totals.is_comparable]
    rates = [([*key, "baseline"], scores.baseline.edit_rate) for key, scores in compared]
    rates += [([*key, "adaptive"], totals.scores.adaptive.edit_rate) for key, totals in everyone]
    yield family("edit_ratio", "Edits per word of post-edit.", [*GROUP, "system"], rates)
    changes = (([*key, r], getattr(each, r)) for key, each in compared for r in ("better", "worse"))
    text = "Changed suggestions, by their edits to the clean reference."
    yield family("changes_total", text, [*GROUP, "result"], changes)

    verdicts = [
        (labels, verdict)
        for labels, run, key in groups
        if run.groups[key].is_comparable and (verdict := run.evidence.verdict(key))
    ]
    for name, read, text in BY_VERDICT:
        values = ((key, value) for key, each in verdicts if (value := read(each)) is not None)
        yield family(name, text, GROUP, values)


def traffic(runs: list[RunStats], aggregator: Aggregator) -> Iterator[Metric]:
    """Yield the metrics of events, profiles and latency, by run."""
    for name, read, text in BY_RUN:
        yield family(name, text, ["run"], (([run.name], read(run)) for run in runs))

    active = (([run.name], aggregator.active_translators(run)) for run in runs)
    text = "Translators answered in the last five minutes."
    yield family("active_translators", text, ["run"], active)

    statuses = (
        ([run.name, status], status is aggregator.diagnose(run).status)
        for run in runs
        for status in Status
    )
    yield family("run_status", "1 for the run's status.", ["run", "status"], statuses)

    causes = (([run.name, cause], n) for run in runs for cause, n in run.rejections.items())
    yield family("rejected_events_total", "Events refused.", ["run", "cause"], causes)

    latency = Histogram("catstream_latency_seconds", "Time by stage.", labels=["run", "stage"])
    for run in runs:
        for stage, histogram in run.stages.items():
            latency.add_metric([run.name, stage], histogram.buckets(), histogram.seconds)
    yield latency


def cluster(aggregator: Aggregator) -> Iterator[Metric]:
    """Yield the cluster's metrics. Lag and workers have no sample while they are unknown."""
    yield Gauge("catstream_consumer_lag_events", "Events that wait for a worker.", aggregator.lag)
    yield Gauge("catstream_workers", "Workers in the consumer group.", aggregator.workers)
    yield Histogram(
        "catstream_recovery_seconds",
        "How long workers took to restore their profiles.",
        aggregator.recoveries.buckets(),
        aggregator.recoveries.seconds,
    )
