"""Adds what a profile has learned to the logits, at each step of the beam search."""

import numpy as np

from onlinemt.arrays.kernels import Array, kernel
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.evidence import EvidenceFinder
from onlinemt.neural.learning.updates import NO_TOKEN, TOKEN
from onlinemt.neural.learning.vectors import VectorSpace
from onlinemt.neural.search import Step

CANDIDATE_BONUS = 10.0  # The gate compares candidates only, so all go ahead of the other tokens.


class LogitAdjuster:
    """The hook of one search. It follows the hypotheses, and adds the gate's bonuses."""

    def __init__(
        self, finder: EvidenceFinder, space: VectorSpace, weights: Array, end: int
    ) -> None:
        self._finder, self._space, self._weights = finder, space, weights
        self._prefixes = np.array([[end]], TOKEN)

    def __call__(self, step: Step) -> None:
        if step.position:
            last = step.tokens[:, None].astype(TOKEN)
            self._prefixes = np.concatenate([self._prefixes[step.parents], last], axis=1)
        queries = self._space.queries(step.states)
        lengths = np.full(len(queries), step.position + 1)
        evidence = self._finder(queries, step.logits, self._prefixes, lengths)
        _add_bonuses(step.logits, *evidence, self._weights)


@kernel
def _add_bonuses(logits: Array, tokens: Array, features: Array, weights: Array) -> None:
    for row in range(len(logits)):
        for slot, token in enumerate(tokens[row]):
            if token != NO_TOKEN:
                bonus = CANDIDATE_BONUS
                for feature in range(f.COUNT):
                    bonus += weights[feature] * features[row, slot, feature]
                logits[row, token] += bonus
