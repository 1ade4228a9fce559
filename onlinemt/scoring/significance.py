"""Says how sure a gain is: a significance test, and a confidence interval."""

from collections.abc import Callable, Sequence
from statistics import NormalDist

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array

TRIALS = 10_000  # As in sacrebleu's own approximate randomisation.
# A long run gets fewer trials, so that it still ends promptly.
MOST_SWAPS = 200_000_000  # Trials times differences: all the trials up to 20,000 differences.
FEWEST_TRIALS = 999  # The fewest that can give p = 0.001.
SIGNS_AT_ONCE = 2_000_000  # Bounds the memory of one batch of trials.

CONFIDENCE = 0.95
FEWEST_GROUPS = 5  # From here on, `t_quantile` is right to three digits.


def p_value(differences: Sequence[float], seed: int = 0) -> float:
    """Test whether scores rose, by one-sided paired approximate randomisation.

    Swapping the two systems' outputs for a segment flips the sign of its difference.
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


def jackknife(statistics: Array, groups: Array, figure: Callable[[Array], float]) -> Estimate:
    """Estimate `figure` of the summed rows, with an interval from leaving out each group in turn.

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
    """Return the two-sided critical value of Student's t, by its Cornish-Fisher expansion.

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
