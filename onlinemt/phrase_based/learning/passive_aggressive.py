"""The PA-I update of Crammer et al. (2006), on an N-best list."""

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.profile.update_rule import UpdateStep


def passive_aggressive(
    features: Array, scores: Array, qualities: Array, shown: int, c: float, constraints: int = 1
) -> UpdateStep:
    """Make the pseudo-target outscore other entries by as much as it is better.

    The first constraint is against the entry shown, and each further one against the entry that
    then fails worst. The size is τ summed over them, and is at most `c`.

    >>> passive_aggressive(np.eye(2), np.array([1.0, 0.0]), np.array([0.0, 3.0]), 0, c=10)
    UpdateStep(change=array([-2.,  2.]), loss=4.0, size=2.0, note=None)
    """
    target = int(np.argmax(qualities))
    differences = features[target] - features
    losses = qualities[target] - qualities - (scores[target] - scores)
    norms = np.einsum("ij,ij->i", differences, differences)
    change, size, loss = np.zeros(features.shape[1]), 0.0, max(0.0, float(losses[shown]))
    rival, open_ = shown, norms > 0
    for _ in range(constraints):
        if open_[rival] and losses[rival] > 0:
            step = min(c / constraints, float(losses[rival] / norms[rival]))
            change += step * differences[rival]
            losses -= step * (differences @ differences[rival])
            size += step
        open_[rival] = False
        rival = int(np.argmax(np.where(open_, losses, -np.inf)))
    return UpdateStep(change, loss, size)
