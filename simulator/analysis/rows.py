"""A run's row for one scored segment."""

from typing import Any, Self

from msgspec import Struct

from agents.monitor.totals import requested_at, scores_of
from onlinemt.profile.origins import Origin
from onlinemt.profile.settings import Mode
from onlinemt.scoring.bleu import Score
from onlinemt.scoring.totals import SegmentScores
from streams.events import Outcome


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
