"""A run's summary, as `summary.json` holds it."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

import numpy as np
from msgspec import Struct, convert, field

from onlinemt.profile.settings import Mode
from onlinemt.scoring.significance import Estimate
from onlinemt.scoring.verdict import Method, Verdict
from simulator.analysis.rows import Row

VERSION = 2  # `folder.read_summary` migrates version 1.

SLICE_SECONDS = 0.5  # Or wider, in a long run.
MAX_SLICES = 120  # About one for every three pixels of the report's chart.


Cell = str | int | float | Estimate | None


class ResultTable(TypedDict):
    """A table of figures, which is shown in the report and the terminal and exported as a file."""

    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]  # The first cell names its row.


class MemoryBaseline(Struct, kw_only=True):
    """The baseline with a translation memory in front of it, and the suggestions against that.

    Nobody post-edited the memory's matches, so both are measured against the clean reference.
    """

    pairs: int  # In the memory before the run.
    least_match: int  # In percent: from this match on, the memory's translation is taken.
    matched: int  # How many segments reached that match.
    bleu: float
    edit_rate: float
    cumulative_bleumix_difference: float
    p_value: float
    edit_rate_adaptive: float | None = None  # Version 1 used that of the totals.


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
    p_value: float  # That of the verdict's saving.
    # A folder of version 1 gets these from its rows.
    published_p_value: float = 1.0
    changed: int = 0
    better: int = 0
    worse: int = 0
    method: Method = Method.SHARED
    verdict: Verdict = Verdict()
    # The oldest folders have neither cased BLEU nor the checks.
    cased_bleu_baseline: float | None = None
    cased_bleu_adaptive: float | None = None
    check_failures_baseline: dict[str, int] | None = None  # Segments, by `Check`.
    check_failures_adaptive: dict[str, int] | None = None
    memory_baseline: MemoryBaseline | None = None  # If the run had the user's earlier memory.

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
        """The gain against the corpus's own translations, in place of the post-edits."""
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


class Summary(SummaryTotals, kw_only=True):
    """The contents of `summary.json`.

    Where a folder holds several variants, the totals on top repeat the last variant's.
    """

    version: int = VERSION
    seconds: float
    segments_per_second: float
    latency_ms: LatencyPercentiles
    modes: dict[str, SummaryTotals]  # By the variant's label.
    kinds: dict[str, SummaryTotals]  # By kind of translator, in the last variant.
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

    def tables(self, key: str) -> list[ResultTable]:
        """Return the tables that `details` holds under `intervals` or under `tables`."""
        return convert(self.details.get(key, []), list[ResultTable])


def main_variant(labels: Iterable[str]) -> str:
    """Choose the variant that reports and comparisons describe: the last one that learns.

    Choosing the best one, after seeing the results, would flatter its p-value.

    >>> main_variant(["weights", "full", "static"]), main_variant(["static"])
    ('full', 'static')
    """
    return max(
        reversed(list(labels)), key=lambda label: label.split()[-1] != Mode.STATIC, default=""
    )


class Latencies:
    """Milliseconds from request to suggestion, each with the request's time in the run."""

    def __init__(self) -> None:
        self.times, self.milliseconds = array("d"), array("d")

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Latencies":
        latencies = cls()
        for row in rows:
            latencies.add(row.time if row.requested is None else row.requested, row.latency_ms)
        return latencies

    def add(self, time: float, milliseconds: float) -> None:
        self.times.append(time)
        self.milliseconds.append(milliseconds)

    def __add__(self, other: "Latencies") -> "Latencies":
        both = Latencies()
        both.times = self.times + other.times
        both.milliseconds = self.milliseconds + other.milliseconds
        return both

    def over_time(self) -> list[LatencySlice]:
        """Cut the run into equal slices of time, and give the percentiles of each."""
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


def percentiles(latencies: Sequence[float]) -> LatencyPercentiles:
    """Summarise latencies in milliseconds. With none, every percentile is zero."""
    p50, p95, p99, most = np.percentile(latencies or [0.0], [50, 95, 99, 100]).round(3).tolist()
    return LatencyPercentiles(p50=p50, p95=p95, p99=p99, max=most)
