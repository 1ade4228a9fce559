"""A run's summary, as `summary.json` holds it."""

from typing import Any

from msgspec import Struct, field

VERSION = 1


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
