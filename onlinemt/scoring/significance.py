"""Whether a gain could be chance."""

from collections.abc import Sequence

import numpy as np

TRIALS = 10_000  # As in sacrebleu's own approximate randomisation.
SIGNS_AT_ONCE = 2_000_000  # Bounds the memory of one batch of trials.


def p_value(differences: Sequence[float], seed: int = 0, trials: int = TRIALS) -> float:
    """One-sided paired approximate randomisation over per-segment differences in score.

    Swapping the two systems' outputs for a segment flips the sign of its difference.
    """
    gains = np.asarray(differences, dtype=np.float64)
    gains = gains[gains != 0]
    random = np.random.default_rng(seed)
    batch = max(1, SIGNS_AT_ONCE // max(1, len(gains)))
    as_large = 0
    for done in range(0, trials, batch):
        swapped = random.integers(2, size=(min(batch, trials - done), len(gains)), dtype=np.bool_)
        # A trial's sum is as large as the real one if the swapped differences sum to zero or less.
        as_large += int(np.count_nonzero(swapped @ gains <= 1e-9))
    return (as_large + 1) / (trials + 1)
