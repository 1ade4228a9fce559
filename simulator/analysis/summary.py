"""A run's summary, as `summary.json` holds it."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct, field

from onlinemt.scoring.significance import TRIALS, p_value
from onlinemt.scoring.totals import ScoreSeries

VERSION = 1

SLICE_SECONDS = 0.5  # Or wider, in a long run.
MAX_SLICES = 120  # About one for every three pixels of the report's chart.
# A long run gets fewer trials of the significance test, so that it still ends promptly.
MOST_SWAPS = 200_000_000  # Trials times segments: the full 10,000 trials up to 20,000 segments.
FEWEST_TRIALS = 999  # The fewest that can give p = 0.001.


class SummaryTotals(Struct, kw_only=True):
    """The figures of a group of rows, as `summary.json` stores them."""

    segments: int
    cumulative_bleumix_difference: float
    cumulative_clean_difference: float
    bleu_baseline: float
    bleu_adaptive: float
    edit_rate_baseline: float  # Edits per word of the post-edits.
    edit_rate_adaptive: float
    wins: int
    ties: int
    losses: int
    p_value: float
    # None if no row has them, as in a run of release 0.1.0.
    cased_bleu_baseline: float | None = None
    cased_bleu_adaptive: float | None = None
    check_failures_baseline: dict[str, int] | None = None  # Segments, by `Check`.
    check_failures_adaptive: dict[str, int] | None = None

    @property
    def check_failures(self) -> dict[str, tuple[int, int]]:
        """How many of the baseline's translations, and of the suggestions, fail each check."""
        before, after = self.check_failures_baseline or {}, self.check_failures_adaptive or {}
        return {check: (count, after.get(check, 0)) for check, count in before.items()}

    @property
    def added_check_failures(self) -> dict[str, int]:
        """The checks that the suggestions fail more often than the baseline, and by how much."""
        counts = self.check_failures.items()
        return {check: after - before for check, (before, after) in counts if after > before}

    @property
    def gain(self) -> float:
        """The BLEUMIX difference per segment."""
        return self.cumulative_bleumix_difference / max(1, self.segments)

    @property
    def clean_gain(self) -> float:
        return self.cumulative_clean_difference / max(1, self.segments)


class LatencyPercentiles(Struct):
    """Milliseconds from request to suggestion."""

    p50: float
    p99: float
    p95: float = 0.0
    max: float = 0.0


class LatencySlice(Struct, array_like=True):
    """The latency of the requests around one time of a run, if there were any."""

    time: float
    p50: float | None = None
    p99: float | None = None


class TimedNotice(Struct):
    """A notice, placed on the run's time axis."""

    time: float  # Seconds since the run began.
    kind: str  # stage, fault or recovery.
    label: str = ""
    seconds: float = 0.0


class ThresholdCheck(Struct):
    """A scenario's threshold, and how the run did against it."""

    name: str
    limit: float
    value: float
    passed: bool


class MemoryBaseline(Struct, kw_only=True):
    """The baseline with a translation memory in front of it, and the suggestions against that."""

    pairs: int  # In the memory before the run.
    least_match: int  # In percent: from this match on, the memory's translation is taken.
    matched: int  # The segments for which it is.
    bleu: float
    edit_rate: float
    cumulative_bleumix_difference: float
    p_value: float


class Summary(SummaryTotals, kw_only=True):
    """`summary.json`. Where a folder holds several modes, the totals on top are the last one's."""

    version: int = VERSION
    seconds: float
    segments_per_second: float
    latency_ms: LatencyPercentiles
    modes: dict[str, SummaryTotals]
    kinds: dict[str, SummaryTotals]  # By kind of translator, in the last mode.
    settings: dict[str, Any]
    seed: int
    versions: dict[str, str]
    signatures: dict[str, str]
    run: str = ""
    interrupted: bool = False
    warnings: list[str] = field(default_factory=list)
    notices: list[TimedNotice] = field(default_factory=list)
    lag: list[tuple[float, int]] = field(default_factory=list)  # Time, and events waiting.
    latency: list[LatencySlice] = field(default_factory=list)
    event_faults: dict[str, list[float]] = field(default_factory=dict)  # Their times, by kind.
    error_times: list[float] = field(default_factory=list)  # Of translators' rejected events.
    counts: dict[str, int] = field(default_factory=dict)  # Requests, faults, rejections and errors.
    thresholds: list[ThresholdCheck] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    memory_baseline: MemoryBaseline | None = None  # If the run had the user's earlier memory.


class Latencies:
    """Milliseconds from request to suggestion, each with the request's time in the run."""

    def __init__(self) -> None:
        self.times, self.milliseconds = array("d"), array("d")

    def add(self, time: float, milliseconds: float) -> None:
        self.times.append(time)
        self.milliseconds.append(milliseconds)

    def __add__(self, other: "Latencies") -> "Latencies":
        both = Latencies()
        both.times = self.times + other.times
        both.milliseconds = self.milliseconds + other.milliseconds
        return both

    def over_time(self) -> list[LatencySlice]:
        """Equal slices from the run's start to its last request, the empty ones too."""
        if not self.times:
            return []
        width = max(SLICE_SECONDS, max(self.times) / (MAX_SLICES - 1))
        slots, values = np.maximum(self.times, 0) // width, np.asarray(self.milliseconds)
        slices = []
        for slot in range(int(slots.max()) + 1):
            part = values[slots == slot]
            figures = np.percentile(part, [50, 99]).round(3).tolist() if len(part) else []
            slices.append(LatencySlice(round((slot + 0.5) * width, 3), *figures))
        return slices


def summary_totals(series: ScoreSeries, seed: int = 0) -> SummaryTotals:
    # Sorted, because outcomes arrive in an order that differs from one run to the next.
    differences = sorted(series.differences)
    trials = min(TRIALS, max(FEWEST_TRIALS, MOST_SWAPS // max(1, series.segments)))
    return SummaryTotals(
        segments=series.segments,
        cumulative_bleumix_difference=series.difference,
        cumulative_clean_difference=series.clean_difference,
        bleu_baseline=series.baseline.bleu,
        bleu_adaptive=series.adaptive.bleu,
        edit_rate_baseline=series.baseline.edit_rate,
        edit_rate_adaptive=series.adaptive.edit_rate,
        wins=series.wins,
        ties=series.ties,
        losses=series.losses,
        p_value=p_value(differences, seed, trials),
        cased_bleu_baseline=series.baseline.cased_bleu,
        cased_bleu_adaptive=series.adaptive.cased_bleu,
        check_failures_baseline=series.baseline.check_failures,
        check_failures_adaptive=series.adaptive.check_failures,
    )


def percentiles(latencies: Sequence[float]) -> LatencyPercentiles:
    p50, p95, p99, most = np.percentile(latencies or [0.0], [50, 95, 99, 100]).round(3).tolist()
    return LatencyPercentiles(p50=p50, p95=p95, p99=p99, max=most)
