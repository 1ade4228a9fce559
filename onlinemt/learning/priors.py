"""Where the adaptive features' weights start, and how fast each weight moves."""

from typing import NamedTuple

import numpy as np

from onlinemt import features
from onlinemt.kernels import Array
from onlinemt.model import Model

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
        "inverse_phrase": (0.0, 0.14),
        "inverse_lexical": (0.0, 0.1),
        "direct_phrase": (0.0, 0.36),
        "direct_lexical": (0.0, -0.04),
        "rarity": (0.0, -0.27),
        "dropped": (0.0, 0.07),
        "inserted": (0.0, 0.25),
        "before_monotone": (0.0, 0.34),
        "before_swapped": (0.0, -0.06),
        "before_apart": (0.0, 0.14),
        "after_monotone": (0.0, 0.37),
        "after_swapped": (0.0, 0.05),
        "after_apart": (0.0, 0.17),
        "phrases": (0.0, 0.11),
        "words": (0.0, 0.36),
        "distortion": (0.0, -0.11),
        "language_model": (0.0, 0.33),
        "own_language_model": (0.23, 0.42),
        "own_phrase": (0.09, 0.34),
        "pooled": (0.32, 0.08),
        "seen": (-0.14, 0.04),
        "seen_words": (0.12, 0.16),
        "new": (-0.27, -0.11),
        "new_words": (-0.14, -0.09),
        "repeated": (-0.21, 0.11),
        "latest": (-0.07, 0.14),
        "recent": (0.4, 0.25),
        "similar": (0.21, 0.1),
        "context": (0.13, 0.14),
        "passed_over": (0.12, -0.0),
        "corrected": (0.16, -0.03),
    }
)
RERANKING = Priors.of(
    {"own_language_model": (0.3, 0), "own_phrase": (0.1, 0.2), "pooled": (0.1, 0), "new": (-0.5, 0)}
)

# A feature that varies less between a list's entries takes longer steps.
SCALES = np.full(features.COUNT, 0.1, np.float32)
SCALES[features.COPIED], SCALES[features.TERM] = 0, 6


def of(model: Model) -> Priors:
    return RERANKING if model.manifest.engine else DECODING
