"""Says how sure a figure is, by a test and an interval that never disagree."""

from collections.abc import Callable, Sequence
from functools import cache
from math import atan2, cos, pi, sin, sqrt
from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array

TRIALS = 10_000  # As in sacrebleu's own approximate randomisation.
# A long run gets fewer trials, so that it still ends promptly.
MOST_SWAPS = 200_000_000  # Trials times differences: all the trials up to 20,000 differences.
FEWEST_TRIALS = 999  # The fewest that can give p = 0.001.
SIGNS_AT_ONCE = 2_000_000  # Bounds the memory of one batch of trials.

CONFIDENCE = 0.95
FEWEST_GROUPS = 5  # Our choice: fewer say too little of how much groups vary.
STRETCHES = 20  # Our choice: long enough to be nearly independent, and enough for Student's t.


def p_value(differences: Sequence[float], seed: int = 0) -> float:
    """Test whether scores rose, by one-sided paired approximate randomisation.

    Swapping the two systems' outputs for a segment flips the sign of its difference. This is the
    published study's test. It takes segments to be independent, so no verdict rests on it.
    """
    gains = np.asarray(differences, dtype=np.float64)
    trials = min(TRIALS, max(FEWEST_TRIALS, MOST_SWAPS // max(1, len(gains))))
    gains = gains[gains != 0]
    random = np.random.default_rng(seed)
    batch = max(1, SIGNS_AT_ONCE // max(1, len(gains)))
    as_large = 0
    for done in range(0, trials, batch):
        swapped = random.integers(2, size=(min(batch, trials - done), len(gains)), dtype=np.bool_)
        # A trial's sum is as large as the real one if the swapped differences sum to zero or less.
        as_large += int(np.count_nonzero(swapped @ gains <= 1e-9))
    return (as_large + 1) / (trials + 1)


class Estimate(msgspec.Struct, frozen=True):
    """A figure, whose confidence interval reaches `margin` to either side."""

    value: float
    margin: float | None = None  # None where there is too little text to say.
    p_value: float = 1.0  # Two-sided, against zero. It is below 0.05 if the interval excludes zero.

    @property
    def is_significant(self) -> bool:
        return self.margin is not None and abs(self.value) > self.margin


class Sampling(NamedTuple):
    """The groups of segments that the test and the interval take to be independent."""

    groups: Array  # Each segment's group.
    description: str

    @classmethod
    def of(
        cls, sources: Sequence[object] | Array, documents: Sequence[object] | Array
    ) -> "Sampling":
        """Group segments by document, or by stretches of the text if there are few documents.

        A source that comes again stays in the group where it first came, whoever plays it and
        whatever its document is then called. So repeats add no certainty.

        >>> Sampling.of([*"abcdea"], [*"123456"])
        Sampling(groups=array([0, 1, 2, 3, 4, 0]), description='5 documents')
        """
        _, firsts, texts = np.unique(_hashes(sources), return_index=True, return_inverse=True)
        groups = _in_order_of_coming(_hashes(documents)[firsts[texts]])
        if (count := groups.max(initial=-1) + 1) >= FEWEST_GROUPS:
            return cls(groups, f"{count} documents")
        count = min(STRETCHES, len(firsts))
        stretches = _in_order_of_coming(texts) * count // max(1, len(firsts))
        return cls(stretches, f"{count} stretches of adjacent segments")


def _hashes(values: Sequence[object] | Array) -> Array:
    return values if isinstance(values, np.ndarray) else np.array([*map(hash, values)], np.int64)


def _in_order_of_coming(values: Array) -> Array:
    """Number the values from 0 as they first come, with the same number for equal values."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[places]


def jackknife(statistics: Array, groups: Array, figure: Callable[[Array], float]) -> Estimate:
    """Estimate `figure` of the summed rows, with an interval from leaving out each group in turn.

    The segments of a document gain or lose together, so resampling single ones would give far too
    narrow an interval. With few documents, a bootstrap's is too narrow as well.

    >>> rows = np.array([[1, 2.0], [1, 4.0], [1, 6.0], [1, 8.0], [1, 10.0]])
    >>> mean = jackknife(rows, np.arange(5), lambda total: total[1] / total[0])
    >>> mean.value, round(mean.margin, 1), round(mean.p_value, 3)
    (6.0, 3.9, 0.013)
    """
    names, places = np.unique(groups, return_inverse=True)
    count, sums = len(names), np.zeros((len(names), statistics.shape[1]))
    np.add.at(sums, places, statistics)
    total = sums.sum(axis=0)
    value = float(figure(total))
    if count < FEWEST_GROUPS:
        return Estimate(value)
    error = sqrt((count - 1) * np.var([figure(total - left_out) for left_out in sums]))
    # Groups of unequal size are worth fewer equal ones: this is Kish's effective count.
    degrees = max(FEWEST_GROUPS - 2, int(len(places) ** 2 // (np.bincount(places) ** 2).sum()) - 1)
    return Estimate(value, t_quantile(degrees) * error, t_tails(value, error, degrees))


def t_tails(value: float, error: float, degrees: int) -> float:
    """Return the two-sided p-value of Student's t, by Abramowitz and Stegun's 26.7.3 and 26.7.4."""
    angle, is_odd = atan2(abs(value), error * sqrt(degrees)), degrees % 2
    powers = np.arange(is_odd + 2, degrees - 1, 2)
    series = (degrees > 1) + np.cumprod(cos(angle) ** 2 * (powers - 1) / powers).sum()
    inside = 2 / pi * (angle + sin(angle) * cos(angle) * series) if is_odd else sin(angle) * series
    return max(0.0, 1 - float(inside))


@cache
def t_quantile(degrees: int) -> float:
    """Return the two-sided critical value of Student's t, by bisecting `t_tails`.

    >>> [round(t_quantile(degrees), 2) for degrees in (1, 4, 9, 1000)]
    [12.71, 2.78, 2.26, 1.96]
    """
    low, high = 0.0, 16.0
    while high - low > 1e-12:
        middle = (low + high) / 2
        low, high = (
            (middle, high) if t_tails(middle, 1, degrees) > 1 - CONFIDENCE else (low, middle)
        )
    return high
