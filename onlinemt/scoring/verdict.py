"""Judges learning: how much editing it saved, how surely, and whether it did harm.

The report and the live page both get their verdict here, so they cannot disagree.
"""

from collections.abc import Iterable
from enum import StrEnum

import msgspec

from onlinemt.arrays.kernels import Array
from onlinemt.scoring.significance import Estimate, jackknife
from onlinemt.scoring.totals import SegmentScores, editing_saved

# Significantly more of the suggestions than this must carry a taught error, for a verdict of harm.
# Our choice: chance alone gives about 1%, and a stray typo is no verdict.
HARMFUL_SHARE = 0.05
# A post-editor's pace, by the highest edit rate of each band (Scarton et al., IWSLT 2019).
SECONDS_PER_WORD = ((0.0, 1.25), (0.2, 2.35), (0.4, 4.01), (float("inf"), 5.73))
# The columns of a segment's `evidence`, all of which add up.
SEGMENTS, EDITS, SECONDS, CLEAN_DIFFERENCE, ERRORS = 0, slice(1, 3), slice(3, 5), 5, 6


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
    taught_errors: int = 0  # Suggestions that carry an error which a post-edit taught.
    is_harmful: bool = False
    time_saved: Estimate = Estimate(0.0)  # A share too, modelled by `seconds_per_word`.
    spreads_errors: bool = False  # Whether `taught_errors` are enough for a verdict of harm.

    @property
    def p_value(self) -> float:
        """The probability of so large a saving or loss of editing by chance."""
        return self.saving.p_value if self.saving else 1.0


def seconds_per_word(edit_rate: float) -> float:
    """Estimate how long a person takes over a translation that needs so many edits per word."""
    return next(seconds for most, seconds in SECONDS_PER_WORD if edit_rate <= most)


def evidence(scores: SegmentScores, carries_error: bool) -> tuple[float, ...]:
    """List what `judge` needs to know of a segment."""
    edits, words = (
        (scores.baseline.edits, scores.suggestion.edits),
        max(1, scores.suggestion.reference_words),
    )
    seconds = (words * seconds_per_word(each / words) for each in edits)
    return 1, *edits, *seconds, scores.clean_difference, carries_error


def judge(rows: Array, groups: Array) -> Verdict:
    """Judge the segments whose `evidence` is in `rows`, taking their `groups` as independent.

    Learning is harmful if it significantly adds editing or lowers the quality, or if it spreads
    translators' errors. So a translator who accepts bad suggestions hides no harm.
    """
    if not len(rows):
        return Verdict()
    total = rows.sum(axis=0)
    saving = _saved(rows[:, EDITS], groups) if total[EDITS][0] else None
    gain = jackknife(rows, groups, lambda sums: sums[CLEAN_DIFFERENCE] / sums[SEGMENTS])
    is_worse = any(each and each.is_significant and each.value < 0 for each in (saving, gain))
    excess = jackknife(rows, groups, lambda sums: sums[ERRORS] / sums[SEGMENTS] - HARMFUL_SHARE)
    spreads = excess.is_significant and excess.value > 0
    time_saved = _saved(rows[:, SECONDS], groups)
    return Verdict(saving, gain, int(total[ERRORS]), is_worse or spreads, time_saved, spreads)


def _saved(costs: Array, groups: Array) -> Estimate:
    """Estimate the share saved, from each segment's cost with the baseline and with learning."""
    return jackknife(costs, groups, lambda sums: editing_saved(*sums) or 0)
