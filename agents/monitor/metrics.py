"""The aggregator's figures as Prometheus metrics, read afresh at every scrape."""

from collections.abc import Callable, Iterable, Iterator
from statistics import fmean

from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily as Histogram
from prometheus_client.core import Metric
from prometheus_client.core import SummaryMetricFamily as Summary
from prometheus_client.registry import Collector

from agents.monitor.aggregator import Aggregator, Status
from agents.monitor.run_stats import WINDOW, RunStats
from agents.monitor.totals import OutcomeTotals

GROUP = ["run", "mode", "kind"]
Family = type[Counter] | type[Gauge]

BY_GROUP: list[tuple[Family, str, str, Callable[[OutcomeTotals], float]]] = [
    (
        Gauge,
        "cumulative_bleumix_difference",
        "BLEUMIX of the suggestions less that of the baseline, summed over segments.",
        lambda totals: totals.scores.difference,
    ),
    (
        Gauge,
        "cumulative_clean_bleumix_difference",
        "The same difference against what a faithful translator would have written.",
        lambda totals: totals.scores.clean_difference,
    ),
    (
        Gauge,
        "p_value",
        "How likely so large a gain is by chance.",
        lambda totals: totals.scores.approximate_p_value,
    ),
    (Counter, "segments", "Segments scored.", lambda totals: totals.scores.segments),
    (Counter, "pa_updates", "Post-edits that moved the weights.", lambda totals: totals.updates),
    (Counter, "phrases_added", "Phrase pairs learned.", lambda totals: totals.phrases_added),
]

BY_RUN: list[tuple[Family, str, str, Callable[[RunStats], float]]] = [
    (Gauge, "run_finished", "1 once the run has ended.", lambda run: run.finished),
    (Gauge, "profiles", "Profiles that were sent a post-edit.", lambda run: len(run.profile_bytes)),
    (Gauge, "profile_bytes", "All profiles' size.", lambda run: sum(run.profile_bytes.values())),
    (
        Gauge,
        "largest_profile_bytes",
        "The largest profile's size.",
        lambda run: max(run.profile_bytes.values(), default=0),
    ),
    (Counter, "revisions", "Further post-edits of a segment.", lambda run: run.revisions),
    (
        Counter,
        "duplicate_events",
        "Events that a worker had handled before.",
        lambda run: run.notices["duplicate"],
    ),
    (Counter, "repeated_replies", "Replies that the monitor dropped.", lambda run: run.repeats),
]


class MetricsCollector(Collector):
    """Gives a Prometheus registry all the metrics of `docs/metrics.md`."""

    def __init__(self, aggregator: Aggregator) -> None:
        self.aggregator = aggregator

    def collect(self) -> Iterator[Metric]:
        self.aggregator.expire()
        runs = list(self.aggregator.runs.values())
        yield from learning(runs)
        yield from traffic(runs, self.aggregator)
        yield from cluster(self.aggregator)


def family(
    kind: Family, name: str, text: str, labels: list[str], rows: Iterable[tuple[list[str], float]]
) -> Metric:
    metric = kind(f"catstream_{name}", text, labels=labels)
    for values, number in rows:
        metric.add_metric(values, number)
    return metric


def learning(runs: list[RunStats]) -> Iterator[Metric]:
    """Yield the metrics of quality and of updates, by run, mode and kind of translator."""
    groups = [([run.name, *key], totals) for run in runs for key, totals in run.groups.items()]
    for kind, name, text, read in BY_GROUP:
        yield family(kind, name, text, GROUP, ((key, read(totals)) for key, totals in groups))

    windows = (([run.name, *key], fmean(w)) for run in runs for key, w in run.windows.items())
    text = f"The mean BLEUMIX difference of the last {WINDOW} segments."
    yield family(Gauge, "windowed_bleumix_difference", text, GROUP, windows)

    results = (
        ([*key, result], getattr(totals.scores, attribute))
        for key, totals in groups
        for result, attribute in {"win": "wins", "tie": "ties", "loss": "losses"}.items()
    )
    text = "Segments by how the suggestion did against the baseline."
    yield family(Counter, "comparisons", text, [*GROUP, "result"], results)

    systems = [([*key, "baseline"], totals.scores.baseline) for key, totals in groups]
    systems += [([*key, "adaptive"], totals.scores.adaptive) for key, totals in groups]
    lower_cased = ((key, system.bleu) for key, system in systems)
    text = "Corpus BLEU, from 0 to 100."
    yield family(Gauge, "corpus_bleu", text, [*GROUP, "system"], lower_cased)
    cased = ((key, bleu) for key, system in systems if (bleu := system.cased_bleu) is not None)
    text = "Corpus BLEU where case counts."
    yield family(Gauge, "corpus_cased_bleu", text, [*GROUP, "system"], cased)
    failures = (
        ([*key, check], count)
        for key, system in systems
        for check, count in (system.check_failures or {}).items()
    )
    text = "Segments whose translation fails a check."
    yield family(Counter, "check_failures", text, [*GROUP, "system", "check"], failures)
    rates = ((key, system.edit_rate) for key, system in systems)
    yield family(Gauge, "edit_ratio", "Edits per word of post-edit.", [*GROUP, "system"], rates)

    loss = Summary("catstream_pa_loss", "The loss that PA updates answered.", labels=GROUP)
    step = Summary("catstream_pa_step", "The size of PA updates' steps.", labels=GROUP)
    for key, totals in groups:
        loss.add_metric(key, totals.updates, totals.loss)
        step.add_metric(key, totals.updates, totals.step)
    yield from (loss, step)


def traffic(runs: list[RunStats], aggregator: Aggregator) -> Iterator[Metric]:
    """Yield the metrics of events, profiles and latency, by run."""
    for kind, name, text, read in BY_RUN:
        yield family(kind, name, text, ["run"], (([run.name], read(run)) for run in runs))

    active = (([run.name], aggregator.active_translators(run)) for run in runs)
    text = "Translators answered in the last five minutes."
    yield family(Gauge, "active_translators", text, ["run"], active)

    statuses = (
        ([run.name, status], status is aggregator.diagnose(run).status)
        for run in runs
        for status in Status
    )
    yield family(Gauge, "run_status", "1 for the run's status.", ["run", "status"], statuses)

    causes = (([run.name, cause], n) for run in runs for cause, n in run.rejections.items())
    yield family(Counter, "rejected_events", "Events refused.", ["run", "cause"], causes)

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
