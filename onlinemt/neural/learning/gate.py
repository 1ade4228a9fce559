"""Decides how far to trust each feature: a log-linear model that every post-edit retrains.

It makes one Newton step for each post-edit, with the curvature of all recent ones. So it needs no
learning rate, and the weights find their scale on any model and text.
"""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, kernel
from onlinemt.arrays.storable import Storable
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.datastore import NO_TOKEN, TOKEN
from onlinemt.neural.learning.evidence import Evidence, EvidenceFinder
from onlinemt.neural.learning.vectors import VectorSpace
from onlinemt.neural.search import Step
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Part

PRIOR_PRECISION = 30.0  # Set by hand, like the next two: the priors count for a few sentences.
DECAY = 0.995  # Of the curvature with each post-edit, so that the weights can follow the text.
LONGEST_CHANGE = 0.2  # Limits what one post-edit can do.
UPPER = np.triu_indices(f.COUNT)


class Choices(NamedTuple):
    """The gate's training data: the places where a post-edit's token was a candidate."""

    logits: Array  # The model's, of each candidate.
    features: Array
    chosen: Array  # The token's slot.

    @classmethod
    def of(cls, evidence: Evidence, logits: Array, target: Array) -> "Choices":
        rows, chosen = np.nonzero(evidence.tokens == target[:, None])
        return cls(evidence.select(logits)[rows], evidence.features[rows], chosen)

    @classmethod
    def joined(cls, parts: list["Choices"]) -> "Choices":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def probabilities(self, weights: Array) -> Array:
        scores = self.logits + np.einsum("rcf,f->rc", self.features, weights.astype(np.float32))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def derivatives(self, weights: Array) -> tuple[Array, Array]:
        """Return the gradient of the log likelihood, and its negated Hessian."""
        probabilities, rows = self.probabilities(weights), np.arange(len(self.chosen))
        centered = self.features - np.einsum("rc,rcf->rf", probabilities, self.features)[:, None]
        slope = centered[rows, self.chosen].sum(axis=0, dtype=float)
        weighted = probabilities[:, :, None] * centered
        # Unlike BLAS, einsum sums in the same order with any number of threads.
        return slope, np.einsum("rcf,rcg->fg", weighted, centered).astype(float)


class Gate(Storable):
    """The weights of the candidates' features, and the curvature that scales their steps."""

    weights: Array
    _curvature: Array

    def __init__(self, config: LearnerConfig) -> None:
        self.in_use = np.array([not each.part or config.uses(each.part) for each in f.FEATURES])
        self.weights = np.array([each.prior for each in f.FEATURES]) * self.in_use
        self._is_learned = self.in_use & config.uses(Part.DENSE_UPDATES)
        self._curvature = np.zeros((f.COUNT, f.COUNT))

    def study(self, choices: Choices) -> bytes:
        """Work out one Newton step: the change of weights, and the curvature's upper triangle."""
        slope, curvature = choices.derivatives(self.weights)
        precision = self._curvature + curvature + PRIOR_PRECISION * np.eye(f.COUNT)
        change, learned = np.zeros(f.COUNT), self._is_learned
        change[learned] = np.linalg.solve(precision[np.ix_(learned, learned)], slope[learned])
        change /= max(1.0, float(np.linalg.norm(change)) / LONGEST_CHANGE)
        return np.concatenate([change, curvature[UPPER]]).astype("<f4").tobytes()

    def apply(self, data: memoryview) -> None:
        if data:
            change, upper = np.split(np.frombuffer(data, "<f4"), [f.COUNT])
            curvature = np.zeros_like(self._curvature)
            curvature[UPPER] = curvature.T[UPPER] = upper
            self.weights = self.weights + change
            self._curvature = DECAY * self._curvature + curvature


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
