"""Combines the link posteriors of the two directions into one word alignment."""

import numpy as np

from onlinemt.arrays.kernels import Array, Records, allocating, inlined, kernel
from onlinemt.phrase_based.phrases.extraction import UNALIGNED

LEAST_POSTERIOR = 0.3


@allocating
def best_partners(posteriors: Array) -> Array:
    """Return each word's most probable partner, or `UNALIGNED` if none is probable enough."""
    partners = np.empty(len(posteriors), np.int64)
    for j in range(len(posteriors)):
        partners[j], best = UNALIGNED, LEAST_POSTERIOR
        for i in range(posteriors.shape[1]):
            if posteriors[j, i] > best:
                partners[j], best = i, posteriors[j, i]
    return partners


@allocating
def grow_diag_final_and(of_source: Array, of_target: Array) -> Array:
    """Symmetrise each side's partners (Koehn et al., 2003) into a matrix of ones and zeros."""
    links = np.zeros((len(of_source), len(of_target)), np.float32)
    source_free = np.ones(len(of_source), np.bool_)
    target_free = np.ones(len(of_target), np.bool_)
    for i, j in enumerate(of_source):
        if j != UNALIGNED and of_target[j] == i:
            links[i, j], source_free[i], target_free[j] = 1, False, False
    growing, final = True, False
    while not final:
        growing, final = False, not growing
        for k in range(len(of_source) + len(of_target)):
            j = k if k < len(of_target) else of_source[k - len(of_target)]
            i = of_target[k] if k < len(of_target) else k - len(of_target)
            if i == UNALIGNED or j == UNALIGNED or not (source_free[i] or target_free[j]):
                continue
            if (source_free[i] and target_free[j]) if final else _touches(links, i, j):
                links[i, j], source_free[i], target_free[j] = 1, False, False
                growing = True
    return links


@inlined
def _touches(links: Array, i: int, j: int) -> bool:
    for row in range(max(0, i - 1), min(i + 2, links.shape[0])):
        for column in range(max(0, j - 1), min(j + 2, links.shape[1])):
            if links[row, column]:
                return True
    return False


@kernel
def mark_partners(links: Array, source: Records, target: Records) -> None:
    """Set the tokens' `low` and `high` from rows of (source position, target position)."""
    for tokens in (source, target):
        for token in tokens:
            token.low = token.high = UNALIGNED
    for k in range(len(links)):
        i, j = links[k, 0], links[k, 1]
        for token, partner in ((source[i], j), (target[j], i)):
            token.low = partner if token.low == UNALIGNED else min(token.low, partner)
            token.high = max(token.high, partner)
