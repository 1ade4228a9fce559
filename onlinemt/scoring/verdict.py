"""Judges learning: how much editing it saved, how surely, and whether it did harm.

The report and the live page both get their verdict here, so they cannot disagree.
"""

from collections.abc import Iterable
from enum import StrEnum

import msgspec

from onlinemt.arrays.kernels import Array
from onlinemt.scoring.significance import Estimate, jackknife
from onlinemt.scoring.totals import SegmentScores, editing_saved

HARMFUL_SHARE = 0.01  # Of suggestions with a taught error. Our choice: a stray typo is no verdict.
# The columns of a segment's `evidence`, all of which add up.
SEGMENTS, BASELINE_EDITS, EDITS, CLEAN_DIFFERENCE, ERRORS = range(5)


class Method(StrEnum):
    """What the baseline's edits were counted against, from the least biased to the most."""

    OWN = "own-post-edit"  # The same translator's post-edit of the baseline.
    LOGGED = "logged-mt"  # A log's post-edit, made from the baseline. This understates a saving.
    SHARED = "suggestion-post-edit"  # The suggestion's post-edit. This overstates a saving.

    @staticmethod
    def of(methods: Iterable["Method"]) -> "Method":
        """Name the method of several segments by the most biased among them."""
        return max(methods, key=list(Method).index, default=Method.OWN)


class Verdict(msgspec.Struct, frozen=True):
    """What learning did to the effort and to the quality of some segments."""

    saving: Estimate | None = None  # A share of the baseline's edits, if it needed any.
    clean_gain: Estimate = Estimate(0.0)  # BLEUMIX per segment, against the clean reference.
    taught_errors: int = 0  # Suggestions that carry a word which a post-edit planted.
    is_harmful: bool = False

    @property
    def p_value(self) -> float:
        """The probability of so large a saving or loss of editing by chance."""
        return self.saving.p_value if self.saving else 1.0


def evidence(scores: SegmentScores, carries_error: bool) -> tuple[float, ...]:
    """List what `judge` needs to know of a segment."""
    return 1, scores.baseline.edits, scores.suggestion.edits, scores.clean_difference, carries_error


def judge(rows: Array, groups: Array) -> Verdict:
    """Judge the segments whose `evidence` is in `rows`, taking their `groups` as independent.

    Learning is harmful if it significantly adds editing or lowers the quality, or if it spreads
    translators' errors. So a translator who accepts bad suggestions hides no harm.
    """
    if not len(rows):
        return Verdict()
    total = rows.sum(axis=0)
    saving = jackknife(rows, groups, _saving) if total[BASELINE_EDITS] else None
    gain = jackknife(rows, groups, lambda sums: sums[CLEAN_DIFFERENCE] / sums[SEGMENTS])
    is_worse = any(each and each.is_significant and each.value < 0 for each in (saving, gain))
    spreads_errors = bool(total[ERRORS] >= HARMFUL_SHARE * total[SEGMENTS])
    return Verdict(saving, gain, int(total[ERRORS]), is_worse or spreads_errors)


def _saving(sums: Array) -> float:
    return editing_saved(sums[BASELINE_EDITS], sums[EDITS]) or 0
