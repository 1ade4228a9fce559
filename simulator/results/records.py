"""What a run's folder holds: a row per scored segment, and a summary."""

from typing import Any, Self

from msgspec import Struct, field

from agents.monitor.totals import requested_at, scores_of
from onlinemt.modes import Mode
from onlinemt.origins import Origin
from onlinemt.scoring.bleu import Score
from onlinemt.scoring.segment import SegmentScores
from streams.events import Outcome

VERSION = 1


class Row(Struct, kw_only=True):
    """A line of `segments.jsonl`."""

    translator: str  # In an experiment, the block.
    seq: int  # Counts the translator's segments from 0.
    source: str
    reference: str  # The post-edit.
    baseline: str
    suggestion: str
    bleumix_baseline: float
    bleumix_suggestion: float
    mode: Mode
    edits_baseline: int  # Words to insert, delete or replace to reach the post-edit.
    edits_suggestion: int
    words: int  # In the post-edit.
    statistics_baseline: tuple[int, ...]  # These add up to corpus BLEU: see `Score`.
    statistics_suggestion: tuple[int, ...]
    clean_difference: float  # The BLEUMIX difference against the corpus's own translation.
    variant: str = ""  # In an experiment, the system and its settings, if more than a mode.
    profile: str = ""
    kind: str = "faithful"
    document: str = ""
    match: int = 0  # The best fuzzy match in the profile's memory, from 0 to 100.
    time: float = 0.0  # Seconds since the run began.
    latency_ms: float = 0.0  # From request to suggestion.
    requested: float | None = None  # When that wait began, in seconds since the run began.
    loss: float = 0.0
    step: float = 0.0
    phrases_added: int = 0
    learned: tuple[tuple[str, str], ...] = ()
    reweighted: tuple[tuple[str, str, float], ...] = ()
    origins: tuple[Origin, ...] = ()  # Why the suggestion differs from the baseline.
    altered: bool = False  # Whether the post-edit differs from the corpus's own translation.
    profile_bytes: int = 0
    # As in `Score`, these are None in a run of release 0.1.0.
    cased_matches_baseline: tuple[int, ...] | None = None
    cased_matches_suggestion: tuple[int, ...] | None = None
    failed_checks_baseline: tuple[str, ...] | None = None
    failed_checks_suggestion: tuple[str, ...] | None = None

    @property
    def scores(self) -> SegmentScores:
        return SegmentScores(
            Score(
                self.bleumix_baseline,
                self.statistics_baseline,
                self.edits_baseline,
                self.cased_matches_baseline,
                self.failed_checks_baseline,
            ),
            Score(
                self.bleumix_suggestion,
                self.statistics_suggestion,
                self.edits_suggestion,
                self.cased_matches_suggestion,
                self.failed_checks_suggestion,
            ),
            self.clean_difference,
        )

    @property
    def label(self) -> str:
        """What played it, as `Summary.modes` names that."""
        return self.variant or self.mode.value

    @property
    def difference(self) -> float:
        return self.scores.difference

    @classmethod
    def scored(cls, scores: SegmentScores, /, **fields: Any) -> Self:
        """A row from a segment's scores and the other fields."""
        before, after, clean_difference = scores
        return cls(
            clean_difference=clean_difference,
            bleumix_baseline=before.bleumix,
            bleumix_suggestion=after.bleumix,
            edits_baseline=before.edits,
            edits_suggestion=after.edits,
            words=after.reference_words,
            statistics_baseline=before.statistics,
            statistics_suggestion=after.statistics,
            cased_matches_baseline=before.cased_matches,
            cased_matches_suggestion=after.cased_matches,
            failed_checks_baseline=before.failed_checks,
            failed_checks_suggestion=after.failed_checks,
            **fields,
        )

    @classmethod
    def of(cls, outcome: Outcome, started: float = 0.0) -> Self:
        """The row for an outcome of a run that began `started` seconds after the epoch."""
        return cls.scored(
            scores_of(outcome),
            translator=outcome.translator,
            seq=outcome.segment,
            source=outcome.source,
            reference=outcome.reference,
            baseline=outcome.baseline,
            suggestion=outcome.suggestion,
            mode=outcome.mode,
            profile=outcome.profile,
            kind=outcome.kind,
            document=outcome.document,
            match=outcome.match,
            time=round(outcome.time - started, 3),
            latency_ms=round(outcome.latency_ms.get("request", 0.0), 3),
            requested=round(requested_at(outcome) - started, 3),
            loss=outcome.loss,
            step=outcome.step,
            phrases_added=outcome.phrases_added,
            learned=outcome.learned,
            reweighted=outcome.reweighted,
            origins=outcome.origins,
            altered=outcome.altered,
            profile_bytes=outcome.profile_bytes,
        )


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
