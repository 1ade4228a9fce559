"""Where the adaptive features' weights start, and how fast each weight moves."""

from typing import NamedTuple

import numpy as np

from onlinemt.kernels import Array
from onlinemt.model import Model
from onlinemt.phrase_based import features

HALF_TRUST = 0.06
TERM = 20.0  # Not tuned: a corrected term must win, until the translator shows otherwise.


def trust(novelty: float) -> float:
    """Where the post-edits predict nothing that the model did not, their pairs are only noise."""
    return novelty / (novelty + HALF_TRUST)


class Priors(NamedTuple):
    """What a profile adds to its model's weights. `benchmarks/priors.py` tunes them."""

    familiar: Array  # Times `trust`.
    foreign: Array  # Times the novelty: the share of the text that training does not explain.

    def at(self, novelty: float) -> Array:
        weights = np.float32(trust(novelty)) * self.familiar + np.float32(novelty) * self.foreign
        weights[features.TERM] = TERM
        return weights

    @classmethod
    def of(cls, weights: dict[str, tuple[float, float]]) -> "Priors":
        return cls(*(features.vector({n: w[side] for n, w in weights.items()}) for side in (0, 1)))


DECODING = Priors.of(
    {
        "inverse_phrase": (0.0, 0.19),
        "inverse_lexical": (0.0, 0.09),
        "direct_phrase": (0.0, 0.3),
        "direct_lexical": (0.0, 0.04),
        "rarity": (0.0, -0.2),
        "dropped": (0.0, 0.06),
        "inserted": (0.0, 0.29),
        "before_monotone": (0.0, 0.27),
        "before_swapped": (0.0, -0.02),
        "before_apart": (0.0, 0.21),
        "after_monotone": (0.0, 0.26),
        "after_swapped": (0.0, 0.1),
        "after_apart": (0.0, 0.13),
        "phrases": (0.0, 0.04),
        "words": (0.0, 0.22),
        "distortion": (0.0, -0.06),
        "language_model": (0.0, 0.35),
        "own_language_model": (0.26, 0.31),
        "own_phrase": (0.15, 0.24),
        "pooled": (0.1, -0.01),
        "seen": (-0.15, 0.01),
        "seen_words": (0.11, 0.16),
        "new": (-0.15, -0.06),
        "new_words": (-0.26, -0.05),
        "repeated": (-0.15, 0.03),
        "latest": (0.02, 0.13),
        "recent": (0.3, 0.08),
        "similar": (0.12, 0.11),
        "context": (0.17, 0.08),
        "passed_over": (0.09, -0.02),
        "corrected": (-0.06, -0.03),
        "agreement": (0.16, 0.08),
        "rare_agreement": (0.11, 0.04),
        "topic": (0.37, -0.01),
    }
)
RERANKING = Priors.of(
    {
        "direct_phrase": (0.0, 0.64),
        "words": (0.0, 0.27),
        "language_model": (0.0, 0.29),
        "own_language_model": (0.2, 0.21),
        "own_phrase": (-0.09, 0.05),
        "pooled": (-0.26, -0.05),
        "seen": (0.01, -0.2),
        "seen_words": (0.25, -0.11),
        "new": (0.1, 0.03),
        "new_words": (0.21, 0.05),
        "repeated": (-0.02, -0.12),
        "latest": (0.05, -0.14),
        "recent": (0.28, 0.16),
        "similar": (-0.01, -0.0),
        "context": (0.09, -0.01),
        "passed_over": (-0.16, 0.21),
        "corrected": (-0.05, -0.02),
        "agreement": (0.54, 0.2),
        "rare_agreement": (0.41, 0.17),
        "topic": (0.03, -0.31),
    }
)

# A feature that varies less between a list's entries takes longer steps.
SCALES = np.full(features.COUNT, 0.1, np.float32)
SCALES[features.COPIED], SCALES[features.TERM] = 0, 6


def of(model: Model) -> Priors:
    return RERANKING if model.manifest.engine else DECODING
