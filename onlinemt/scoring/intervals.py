"""How far a figure could be off, had other text of the same kind been drawn."""

from collections.abc import Callable
from statistics import NormalDist

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array

CONFIDENCE = 0.95
FEWEST_GROUPS = 5  # From here on, `t_quantile` is right to three digits.


class Estimate(msgspec.Struct, frozen=True):
    """A figure, whose confidence interval reaches `margin` to either side."""

    value: float
    margin: float | None = None  # None where there is too little text to say.


def jackknife(statistics: Array, groups: Array, figure: Callable[[Array], float]) -> Estimate:
    """`figure` of the summed rows, with an interval from leaving out one group at a time.

    The segments of a document gain or lose together, so resampling single ones would give far too
    narrow an interval. With few documents, a bootstrap's is too narrow as well.

    >>> rows = np.array([[1, 2.0], [1, 4.0], [1, 6.0], [1, 8.0], [1, 10.0]])
    >>> mean = jackknife(rows, np.arange(5), lambda total: total[1] / total[0])
    >>> mean.value, round(mean.margin, 1)
    (6.0, 3.9)
    """
    names, places = np.unique(groups, return_inverse=True)
    count, sums = len(names), np.zeros((len(names), statistics.shape[1]))
    np.add.at(sums, places, statistics)
    total = sums.sum(axis=0)
    if count < FEWEST_GROUPS:
        return Estimate(float(figure(total)))
    error = np.sqrt((count - 1) * np.var([figure(total - left_out) for left_out in sums]))
    return Estimate(float(figure(total)), float(t_quantile(count - 1) * error))


def t_quantile(degrees: int) -> float:
    """The two-sided critical value of Student's t, by its Cornish-Fisher expansion.

    >>> [round(t_quantile(degrees), 2) for degrees in (4, 10, 1000)]
    [2.78, 2.23, 1.96]
    """
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))
