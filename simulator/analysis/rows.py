"""The row: what a simulation or an experiment records of one scored segment."""

from operator import attrgetter
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from agents.monitor.totals import requested_at, scores_of
from onlinemt.profile.origins import Origin
from onlinemt.profile.settings import Mode
from onlinemt.scoring.bleu import Score, score
from onlinemt.scoring.totals import SegmentScores
from onlinemt.scoring.verdict import Method
from streams.events import Outcome

# A row has each field of `Score` twice, as in `edits_baseline` and `edits_suggestion`.
SIDES, SCORE_FIELDS = ("baseline", "suggestion"), Score.__struct_fields__
READ_SCORES = [attrgetter(*(f"{name}_{side}" for name in SCORE_FIELDS)) for side in SIDES]


class Row(Struct, kw_only=True):
    """A scored segment, and a line of `segments.jsonl`.

    Rows are all that a driver hands to the analysis. A field that is added needs a default, so
    that earlier folders still open.
    """

    translator: str  # In an experiment, the block.
    seq: int  # Counts the translator's segments from 0.
    source: str
    reference: str  # The post-edit.
    baseline: str
    suggestion: str
    bleumix_baseline: float
    bleumix_suggestion: float
    mode: Mode
    edits_baseline: int  # Words to insert, delete or replace to reach the post-edit: see `method`.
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
    clean: str | None = None  # That translation, if so. Folders of version 1 lack it.
    method: Method = Method.SHARED  # Which post-edit `edits_baseline` are counted against.
    carries_error: bool = False  # Whether the suggestion has an error that a post-edit taught.
    clean_edits_baseline: int | None = None
    clean_edits_suggestion: int | None = None
    profile_bytes: int = 0
    # Only an experiment sets these.
    system: str = ""  # Whose translation the baseline is, where there are several systems.
    block: int | None = None  # Counted from 1.
    seed: int | None = None
    quality_shown: float | None = None  # The suggestion's `Q`, if it came from an N-best list.
    quality_best: float | None = None  # The highest `Q` in that list.
    # As in `Score`, these are None in the oldest folders.
    cased_matches_baseline: tuple[int, ...] | None = None
    cased_matches_suggestion: tuple[int, ...] | None = None
    failed_checks_baseline: tuple[str, ...] | None = None
    failed_checks_suggestion: tuple[str, ...] | None = None

    @property
    def scores(self) -> SegmentScores:
        baseline, suggestion = (Score(*read(self)) for read in READ_SCORES)
        is_changed = self.suggestion != self.baseline
        return SegmentScores(baseline, suggestion, self.clean_difference, is_changed)

    @property
    def label(self) -> str:
        """The name of the variant that played the segment, which is its key in `Summary.modes`."""
        return self.variant or self.mode.value

    @property
    def difference(self) -> float:
        """The BLEUMIX that learning gained on this segment."""
        return self.bleumix_suggestion - self.bleumix_baseline

    @property
    def clean_reference(self) -> str | None:
        """What a faithful translator would have written, unless an old folder did not keep it."""
        is_altered = self.altered or abs(self.clean_difference - self.difference) > 1e-9
        return self.clean if is_altered else self.reference

    def against(self, rival: str, clean: str, language: str = "") -> Self:
        """Return this row with another translation in place of the baseline's.

        Nobody post-edited the rival here, so both texts are scored against the `clean` reference.
        """
        ours = self.scores.suggestion
        if clean != self.reference:
            ours = score(self.suggestion, clean, language)
        theirs = ours if rival == self.suggestion else score(rival, clean, language)
        scores = SegmentScores(theirs, ours, ours.bleumix - theirs.bleumix, theirs is not ours)
        texts = {"baseline": rival, "reference": clean, "clean": None}
        return replace(self, altered=False, **texts, **_score_fields(scores))

    @classmethod
    def scored(cls, scores: SegmentScores, /, **fields: Any) -> Self:
        """Make a row from a segment's scores and the other fields."""
        return cls(**_score_fields(scores), **fields)

    @classmethod
    def of(cls, outcome: Outcome, started: float = 0.0, carries_error: bool = False) -> Self:
        """Make the row for an outcome of a run that began `started` seconds after the epoch."""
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
            clean=outcome.clean,
            method=outcome.method,
            carries_error=carries_error,
            profile_bytes=outcome.profile_bytes,
        )


def _score_fields(scores: SegmentScores) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "clean_difference": scores.clean_difference,
        "words": scores.suggestion.reference_words,
    }
    for side, each in zip(SIDES, (scores.baseline, scores.suggestion), strict=True):
        fields |= {f"{name}_{side}": getattr(each, name) for name in SCORE_FIELDS}
    return fields
