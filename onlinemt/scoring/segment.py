"""Scores one segment: its suggestion and the baseline's translation, against its post-edit."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from onlinemt.checks import CheckFailure
from onlinemt.scoring.bleu import Score, bleumix, score


class SegmentScores(NamedTuple):
    """How close the baseline's translation and the suggestion came to one post-edit."""

    baseline: Score
    suggestion: Score
    clean_difference: float  # `difference`, against what a faithful translator would have written.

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
) -> SegmentScores:
    """`clean` is what a faithful translator would have written, if that is not `post_edit`.

    `check` judges both translations of the source, as `Profile.checker` does.

    >>> scores = score_segment("Cerrar", "Guardar", "Guardar", clean="Cerrar")
    >>> scores.difference, scores.clean_difference
    (100.0, -100.0)
    """
    before, after = score(baseline, post_edit, language), score(suggestion, post_edit, language)
    if check is not None:
        before, after = _checked(before, check(baseline)), _checked(after, check(suggestion))
    if clean is None:
        return SegmentScores(before, after, after.bleumix - before.bleumix)
    clean_difference = bleumix(suggestion, clean, language) - bleumix(baseline, clean, language)
    return SegmentScores(before, after, clean_difference)


def _checked(scored: Score, failures: Iterable[CheckFailure]) -> Score:
    return replace(scored, failed_checks=tuple(sorted({each.check for each in failures})))
