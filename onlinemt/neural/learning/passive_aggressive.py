"""The PA-I update of Crammer et al. (2006), on each token of a post-edit."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, allocating
from onlinemt.arrays.storable import Storable
from onlinemt.neural.int8.simd import dot
from onlinemt.neural.learning.datastore import Example
from onlinemt.neural.learning.vectors import VectorSpace, unpack_keys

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
    """Find the rival, the loss and the step for each token of a post-edit.

    `own` scores the target's tokens, and `scores` each position's candidate `tokens`.

    >>> tokens, scores = np.array([[7, 8], [7, 8]]), np.array([[1.0, 0.0], [5.0, 0.0]])
    >>> token_steps(np.array([0.0, 5.0]), tokens, scores, np.array([8, 7]), c=2)
    TokenSteps(rivals=array([7, 8]), losses=array([3., 0.]), steps=array([1.5, 0. ]))
    """
    others, rows = np.where(tokens == target[:, None], -np.inf, scores), np.arange(len(target))
    slots = others.argmax(axis=1)
    losses = np.maximum(0, MARGIN - own + others[rows, slots])
    steps = np.minimum(c, losses / SQUARED_NORM)
    return TokenSteps(tokens[rows, slots], losses, steps / max(1, steps.sum() / (FULL_STEPS * c)))


LINEAR_SHARE = 0.25  # Its kernel's weight beside the exponential one's. Twice this does as well.


class StateMap(Storable):
    """The linear part of the passive-aggressive model: a matrix from states to embeddings.

    It learns what holds throughout a profile's text, such as its style, where the kernel part
    learns what holds near one state.
    """

    _matrix: Array

    def __init__(self, space: VectorSpace) -> None:
        self._space = space
        self._matrix = np.zeros((space.width, space.width), np.float32)

    @property
    def nbytes(self) -> int:
        return self._matrix.nbytes

    def add(self, example: Example, sign: int = 1) -> None:
        """Take the example's steps, or with a sign of -1 take them back."""
        embeddings, is_update = self._space.embeddings, example.values["step"] > 0
        values = example.values[is_update]
        wanted = embeddings[example.target[values["position"]]].astype(np.float32)
        steps = values["step"] * np.float32(sign * LINEAR_SHARE * self._space.embedding_scale)
        changes = (wanted - embeddings[values["rival"]]) * steps[:, None]
        keys = unpack_keys(example.packed_keys, self._space.width)[is_update]
        _add_outer_products(self._matrix, changes, keys)

    def scores(self, queries: Array, tokens: Array) -> Array:
        """Return what the matrix adds to the logits of each query's row of tokens."""
        space = self._space
        return _scores(self._matrix, queries, tokens, space.embeddings, space.embedding_scale)


@allocating
def _add_outer_products(matrix: Array, changes: Array, keys: Array) -> None:
    for i in range(len(matrix)):
        row = matrix[i]
        for number in range(len(keys)):
            change, key = changes[number, i], keys[number]
            for j in range(len(row)):
                row[j] += change * key[j]


@allocating
def _scores(matrix: Array, queries: Array, tokens: Array, embeddings: Array, scale: float) -> Array:
    mapped, scores = np.empty_like(queries), np.zeros(tokens.shape, np.float32)
    for i in range(len(matrix)):
        for row in range(len(queries)):
            mapped[row, i] = dot(matrix[i], queries[row])
    for row in range(len(queries)):
        for slot, token in enumerate(tokens[row]):
            if token >= 0:
                scores[row, slot] = scale * dot(embeddings[token].astype(np.float32), mapped[row])
    return scores
