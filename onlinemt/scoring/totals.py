"""Scores a segment and adds the scores up. Every total in a report or a metric starts here."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple, Self

from msgspec.structs import replace

from onlinemt.checks import Check, CheckFailure
from onlinemt.scoring.bleu import ORDER, Score, corpus_bleu, score

# A sum of floats depends on their order, and outcomes arrive in any order. So differences are
# summed as integers, in units of 1 / SCALE. That holds every bit of any float above 2**-76.
SCALE = 2**128
NO_STATISTICS = (0,) * (2 + 2 * ORDER)


class SegmentScores(NamedTuple):
    """How close the baseline's translation and the suggestion came to one post-edit."""

    baseline: Score
    suggestion: Score
    clean_difference: float  # `difference`, against what a faithful translator would have written.
    is_changed: bool  # Whether the suggestion is another text than the baseline's.

    @property
    def edits_spared(self) -> int:
        """How many words nearer to the clean reference the suggestion is than the baseline."""
        before, after = (s.edits if s.clean_edits is None else s.clean_edits for s in self[:2])
        return before - after

    @property
    def difference(self) -> float:
        """The BLEUMIX that learning gained on this segment."""
        return self.suggestion.bleumix - self.baseline.bleumix


def score_segment(
    baseline: str,
    suggestion: str,
    post_edit: str,
    language: str = "",
    clean: str | None = None,
    check: Callable[[str], Iterable[CheckFailure]] | None = None,
    baseline_post_edit: str | None = None,
) -> SegmentScores:
    """Score the baseline's translation and the suggestion against one post-edit.

    `clean` is what a faithful translator would have written, if that is not `post_edit`. `check`
    judges both translations of the source, as `Profile.checker` does. A post-edit leans towards
    the text that it was made from, so the baseline's edits are counted against its own
    `baseline_post_edit`, if there is one.

    >>> scores = score_segment("Cerrar", "Guardar", "Guardar", clean="Cerrar")
    >>> scores.difference, scores.clean_difference
    (100.0, -100.0)
    """
    before, after = score(baseline, post_edit, language), score(suggestion, post_edit, language)
    if check is not None:
        before, after = _checked(before, check(baseline)), _checked(after, check(suggestion))
    references = before, after
    if clean is not None:
        references = score(baseline, clean, language), score(suggestion, clean, language)
    if baseline_post_edit is not None and baseline_post_edit != post_edit:
        before = replace(before, edits=score(baseline, baseline_post_edit, language).edits)
    before, after = (
        each if each is clean_score else replace(each, clean_edits=clean_score.edits)
        for each, clean_score in zip((before, after), references, strict=True)
    )
    clean_difference = references[1].bleumix - references[0].bleumix
    return SegmentScores(before, after, clean_difference, suggestion != baseline)


def _checked(scored: Score, failures: Iterable[CheckFailure]) -> Score:
    return replace(scored, failed_checks=tuple(sorted({each.check for each in failures})))


@dataclass(slots=True)
class SystemTotals:
    """The summed `Score`s of one system: the baseline, or the one that learns.

    Cased BLEU and the failures cover the segments that have them, and are None if none has.
    """

    statistics: Sequence[int] = NO_STATISTICS
    edits: int = 0
    cased_statistics: Sequence[int] | None = None
    failed_checks: Counter[str] | None = None  # Segments, by `Check`.

    def add(self, score: "Score | SystemTotals") -> None:
        self.statistics = tuple(map(add, self.statistics, score.statistics))
        self.edits += score.edits
        if cased := score.cased_statistics:
            self.cased_statistics = tuple(map(add, self.cased_statistics or NO_STATISTICS, cased))
        if score.failed_checks is not None:
            self.failed_checks = self.failed_checks or Counter()
            self.failed_checks.update(score.failed_checks)

    @property
    def reference_words(self) -> int:
        return self.statistics[1]

    @property
    def bleu(self) -> float:
        return corpus_bleu(self.statistics)

    @property
    def cased_bleu(self) -> float | None:
        return corpus_bleu(self.cased_statistics) if self.cased_statistics else None

    @property
    def check_failures(self) -> dict[str, int] | None:
        """How many segments fail each check."""
        if self.failed_checks is None:
            return None
        return {check.value: self.failed_checks[check] for check in Check}

    @property
    def edit_rate(self) -> float:
        """Edits per word of the post-edits that were sent, which both systems share."""
        return self.edits / max(1, self.reference_words)


@dataclass(slots=True)
class ScoreTotals:
    """What learning gained over some segments, in constant memory.

    The totals are the same to the last bit in whatever order the segments are added, and however
    they are split into parts that are then merged.

    >>> totals = ScoreTotals()
    >>> totals.add(score_segment("Cerrar", "Guardar", "Guardar"))
    >>> totals.add(score_segment("Abrir", "Abrir", "Abrir"))
    >>> totals.difference, totals.mean_difference, (totals.wins, totals.ties, totals.losses)
    (100.0, 50.0, (1, 1, 0))
    """

    baseline: SystemTotals = field(default_factory=SystemTotals)
    adaptive: SystemTotals = field(default_factory=SystemTotals)
    wins: int = 0
    ties: int = 0
    losses: int = 0
    changed: int = 0  # Suggestions that are not the baseline's translation. Of those...
    better: int = 0  # ...the ones that are fewer edits from the clean reference...
    worse: int = 0  # ...and the ones that are more.
    _difference: int = 0
    _clean_difference: int = 0

    @classmethod
    def of(cls, segments: Iterable[SegmentScores]) -> Self:
        totals = cls()
        for scores in segments:
            totals.add(scores)
        return totals

    @staticmethod
    def merged(parts: Iterable["ScoreTotals"]) -> "ScoreTotals":
        """Return the totals of all the parts' segments together."""
        whole = ScoreTotals()
        for part in parts:
            whole.baseline.add(part.baseline)
            whole.adaptive.add(part.adaptive)
            whole.wins += part.wins
            whole.ties += part.ties
            whole.losses += part.losses
            whole.changed += part.changed
            whole.better += part.better
            whole.worse += part.worse
            whole._difference += part._difference
            whole._clean_difference += part._clean_difference
        return whole

    def add(self, scores: SegmentScores) -> None:
        difference = int(scores.difference * SCALE)
        self.baseline.add(scores.baseline)
        self.adaptive.add(scores.suggestion)
        self.wins += difference > 0
        self.ties += difference == 0
        self.losses += difference < 0
        self.changed += scores.is_changed
        self.better += scores.edits_spared > 0
        self.worse += scores.edits_spared < 0
        self._difference += difference
        self._clean_difference += int(scores.clean_difference * SCALE)

    @property
    def segments(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def difference(self) -> float:
        """The cumulative BLEUMIX difference: the suggestions' scores less the baseline's."""
        return self._difference / SCALE

    @property
    def mean_difference(self) -> float:
        return self.difference / max(1, self.segments)

    @property
    def clean_difference(self) -> float:
        """The cumulative difference against what a faithful translator would have written."""
        return self._clean_difference / SCALE

    @property
    def editing_saved(self) -> float | None:
        return editing_saved(self.baseline.edits, self.adaptive.edits)


def editing_saved(baseline_edits: float, adaptive_edits: float) -> float | None:
    """Return the share of the baseline's edits that learning spared, or None if there were none."""
    return 1 - adaptive_edits / baseline_edits if baseline_edits else None
