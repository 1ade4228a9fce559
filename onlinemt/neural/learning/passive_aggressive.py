"""The PA-I update of Crammer et al. (2006), on each token of a post-edit."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array

# On development text, a margin of 3.5 and a C of 1 or 2 predict the next token less well.
MARGIN = 2.0  # By which a post-edit's token should outscore its best rival.
AGGRESSIVENESS = 4.0  # C, the longest step, unless the settings give one.
SQUARED_NORM = 2.0  # Of an update, which moves the scores of two tokens.
FULL_STEPS = 24  # A sentence's steps add up to at most so many times C, which limits a poisoner.


class TokenSteps(NamedTuple):
    rivals: Array
    losses: Array
    steps: Array


def token_steps(own: Array, tokens: Array, scores: Array, target: Array, c: float) -> TokenSteps:
    """`own` scores the target's tokens, and `scores` each position's candidate `tokens`.

    >>> tokens, scores = np.array([[7, 8], [7, 8]]), np.array([[1.0, 0.0], [5.0, 0.0]])
    >>> token_steps(np.array([0.0, 5.0]), tokens, scores, np.array([8, 7]), c=2)
    TokenSteps(rivals=array([7, 8]), losses=array([3., 0.]), steps=array([1.5, 0. ]))
    """
    others, rows = np.where(tokens == target[:, None], -np.inf, scores), np.arange(len(target))
    slots = others.argmax(axis=1)
    losses = np.maximum(0, MARGIN - own + others[rows, slots])
    steps = np.minimum(c, losses / SQUARED_NORM)
    return TokenSteps(tokens[rows, slots], losses, steps / max(1, steps.sum() / (FULL_STEPS * c)))
