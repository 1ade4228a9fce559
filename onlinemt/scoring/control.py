"""Measures what learning saves real people, by showing some of their segments as the baseline.

A post-edit leans toward the text that it was made from, so it says nothing of how much editing
another text would have needed. Only segments that were shown as the baseline can say that.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from onlinemt.arrays.kernels import Array
from onlinemt.scoring.significance import jackknife

FEWEST_SOURCES = 20  # With fewer different sources in an arm, the interval is too often wrong.
SOURCE_GROUPS = 101  # Sources are left out in so many random groups, which bounds the time.


def source_hash(source: str, salt: str = "") -> int:
    """Hash a source to 32 bits, regardless of its case and spacing."""
    return xxh3_64_intdigest(" ".join([salt, *source.casefold().split()]).encode()) >> 32


def is_control(profile: str, source: str, share: float) -> bool:
    """Draw whether a profile shows a source as the baseline. The draw is the same every time.

    The unit is the source's text, so that nobody sees the learned translation at one repeat of a
    sentence and copies it into another that is in the control.

    >>> round(sum(is_control("legal", f"Article {n}", 0.1) for n in range(50_000)) / 50_000, 2)
    0.1
    """
    return source_hash(source, profile) < share * 2**32


class Saving(msgspec.Struct, frozen=True):
    """The share of a cost that learning saved, with its 95% interval. Below 0, learning harmed."""

    share: float
    low: float
    high: float
    control: float  # The cost per source word, in each arm.
    learned: float


def estimate_saving(
    costs: Array, words: Array, shares: Array, in_control: Array, groupings: Sequence[Array]
) -> Saving | None:
    """Compare the arms' costs per source word, or return None if there is too little to go on.

    Each array has one value per segment: `shares` has the control's share when it was requested.
    The first of `groupings` tells the sources apart, and the others any segments that may gain or
    lose together. The interval is the widest that leaving out the groups of one grouping gives.
    """
    sources, *others = groupings
    groups, arms = sources % SOURCE_GROUPS, (in_control, ~in_control)
    if any(len(np.unique(sources[arm])) < FEWEST_SOURCES for arm in arms):
        return None
    # With these weights both arms stand for the same weeks, even if the share was changed.
    weights = 1 / np.where(in_control, shares, 1 - shares)
    rows = np.column_stack([weights * arm * each for arm in arms for each in (costs, words)])

    def log_ratio(sums: Array) -> float:
        return np.log((sums[2] / sums[3]) / (sums[0] / sums[1]))

    with np.errstate(all="ignore"):  # An arm may be left with no cost.
        by_source, *by_others = (jackknife(rows, each, log_ratio) for each in (groups, *others))
    margin = np.max([by_source.margin or np.nan, *(each.margin or 0 for each in by_others)])
    if not np.isfinite(margin):
        return None
    share, low, high = (1 - np.exp(by_source.value + np.array([0, margin, -margin]))).tolist()
    sums = rows.sum(axis=0).tolist()
    return Saving(share, low, high, sums[0] / sums[1], sums[2] / sums[3])
