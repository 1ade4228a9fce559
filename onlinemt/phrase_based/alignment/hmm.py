"""The posterior probability of each link in one direction, under two models of position."""

import numpy as np

from onlinemt.arrays.kernels import Array, allocating, inlined
from onlinemt.phrase_based.alignment.lexicon import Emissions

MAX_JUMP = 8  # Longer jumps share the probability at either end of the table.
UNLINKED = 0.12  # The prior probability that a word translates nothing.
DIAGONAL_TENSION = 3.0


def even_jumps() -> Array:
    """Return the jump probabilities that training starts from: mostly one word ahead."""
    jumps = 0.55 ** np.abs(np.arange(-MAX_JUMP, MAX_JUMP + 1) - 1)
    return jumps / jumps.sum()


@inlined
def jump_place(distance: int) -> int:
    return min(max(distance, -MAX_JUMP), MAX_JUMP) + MAX_JUMP


@allocating
def diagonal_posteriors(emissions: Emissions) -> Array:
    """Compute link posteriors by IBM Model 1, with a prior that favours the diagonal."""
    words, positions = emissions.linked.shape
    posteriors = np.empty((words, positions), np.float32)
    for j in range(words):
        prior = total = 0.0
        for i in range(positions):
            away = DIAGONAL_TENSION * abs((i + 0.5) / positions - (j + 0.5) / words)
            closeness = 1 / (1 + away) ** 2
            posteriors[j, i] = closeness * emissions.linked[j, i]
            prior += closeness
            total += posteriors[j, i]
        total += prior * UNLINKED * emissions.unlinked[j]
        for i in range(positions):
            posteriors[j, i] /= total
    return posteriors


@allocating
def _transitions(jumps: Array, positions: int) -> tuple[Array, Array]:
    """Return the matrix of jumps between positions, and its transpose.

    The last row holds the jumps from the start of the sentence.
    """
    onward = np.empty((positions + 1, positions), np.float32)
    backward = np.empty((positions, positions + 1), np.float32)
    for row in range(positions + 1):
        origin, total = row if row < positions else -1, 0.0
        for i in range(positions):
            sharers = 1
            if abs(i - origin) >= MAX_JUMP:
                sharers = (positions - origin if i > origin else origin + 1) - MAX_JUMP
            onward[row, i] = jumps[jump_place(i - origin)] / sharers
            total += onward[row, i]
        for i in range(positions):
            onward[row, i] *= (1 - UNLINKED) / total
            backward[i, row] = onward[row, i]
    return onward, backward


@inlined
def _add_row(sums: Array, row: int, matrix: Array, of: int, factor: float) -> None:
    for i in range(matrix.shape[1]):
        sums[row, i] += np.float32(factor) * matrix[of, i]


@allocating
def hmm_posteriors(emissions: Emissions, jumps: Array) -> Array:
    """Compute link posteriors by the HMM of Vogel et al. (1996).

    An unlinked word keeps the position of the word before it.
    """
    words, positions = emissions.linked.shape
    onward, backward = _transitions(jumps, positions)
    linked = np.zeros((words, positions), np.float32)
    alpha = np.zeros((words + 1, positions + 1), np.float32)
    scales = np.zeros(words, np.float32)
    alpha[0, positions] = 1
    for j in range(words):
        for origin in range(positions + 1):
            if alpha[j, origin] > 1e-7:
                _add_row(linked, j, onward, origin, alpha[j, origin])
            alpha[j + 1, origin] = alpha[j, origin] * UNLINKED * emissions.unlinked[j]
        scales[j] = UNLINKED * emissions.unlinked[j]
        for i in range(positions):
            linked[j, i] *= emissions.linked[j, i]
            alpha[j + 1, i] += linked[j, i]
            scales[j] += linked[j, i]
        for i in range(positions + 1):
            alpha[j + 1, i] = alpha[j + 1, i] / scales[j] if alpha[j + 1, i] > 1e-20 else 0
    beta = np.zeros((words + 1, positions + 1), np.float32)
    for origin in range(positions + 1):
        beta[words, origin] = 1
    for j in range(words - 1, -1, -1):
        for origin in range(positions + 1):
            beta[j, origin] = beta[j + 1, origin] * UNLINKED * emissions.unlinked[j] / scales[j]
        for i in range(positions):
            linked[j, i] *= beta[j + 1, i] / scales[j]
            if linked[j, i] > 1e-7:
                _add_row(beta, j, backward, i, emissions.linked[j, i] * beta[j + 1, i] / scales[j])
    return linked
