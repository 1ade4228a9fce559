"""A learner's dense features: their names, their prior weights, and how fast the weights move."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based import features
from onlinemt.profile.settings import Part

HALF_TRUST = 0.06  # The novelty at which the `familiar` priors count for half.


def trust(novelty: float) -> float:
    """Return how far to trust a profile's own pairs, from 0 to 1.

    Where the post-edits predict nothing that the model did not, their pairs are only noise.
    """
    return novelty / (novelty + HALF_TRUST)


class Feature(NamedTuple):
    """What a profile adds to the model's weight for one feature, before any PA step.

    The novelty is the share of the post-edits' text that the trained model does not explain.
    """

    familiar: float = 0.0  # Times `trust`.
    foreign: float = 0.0  # Times the novelty.
    constant: float = 0.0
    # Scales the feature in PA steps. Dense values differ between a list's entries by far more than
    # the pairs' counts do, and unscaled they would take the whole of each step.
    rate: float = 0.1
    part: Part | None = None  # The part of `full` without which the feature is unused.


def feature_keys(names: Iterable[str]) -> bytes:
    """Hash feature names. Stored values carry these labels, so features may come and go."""
    return np.array([crc32(name.encode()) for name in names], "<u4").tobytes()


class DenseFeatures:
    """The features of one learner, in the order of its columns."""

    def __init__(
        self, features: Mapping[str, Feature], former_names: Mapping[str, str] | None = None
    ) -> None:
        self.names, self.keys = tuple(features), feature_keys(features)
        self.familiar, self.foreign, self.constant, self.rates = np.array(
            [each[:4] for each in features.values()], np.float32
        ).T
        self._parts = [each.part for each in features.values()]
        current = {name: name for name in features} | dict(former_names or {})
        self._columns = {feature_keys([old]): self.names.index(current[old]) for old in current}
        self._placement = lru_cache(8)(self._place)

    def priors(self, novelty: float) -> Array:
        scaled = np.float32(trust(novelty)) * self.familiar + np.float32(novelty) * self.foreign
        return scaled + self.constant

    def in_use(self, without: frozenset[Part]) -> Array:
        return np.array([part not in without for part in self._parts])

    def in_columns(self, keys: bytes, stored: Array) -> Array:
        """Rearrange stored values, whose last axis follows `keys`, into the current columns."""
        if keys == self.keys:
            return stored
        values = np.zeros((*stored.shape[:-1], len(self.names)), stored.dtype)
        places, columns = self._placement(keys)
        values[..., columns] = stored[..., places]
        return values

    def _place(self, keys: bytes) -> tuple[Sequence[int], Sequence[int]]:
        each = [key.tobytes() for key in np.frombuffer(keys, "<u4")]
        places = [place for place, key in enumerate(each) if key in self._columns]
        return places, [self._columns[each[place]] for place in places]


# A pair of `Feature.familiar` and `Feature.foreign` for each, as benchmarks/priors.py prints them.
TUNED = {
    "inverse_phrase": (0.0, 0.21),
    "inverse_lexical": (0.0, 0.1),
    "direct_phrase": (0.0, 0.23),
    "direct_lexical": (0.0, 0.02),
    "rarity": (0.0, -0.17),
    "dropped": (0.0, -0.03),
    "inserted": (0.0, 0.17),
    "before_monotone": (0.0, 0.38),
    "before_swapped": (0.0, -0.01),
    "before_apart": (0.0, 0.13),
    "after_monotone": (0.0, 0.34),
    "after_swapped": (0.0, 0.08),
    "after_apart": (0.0, 0.13),
    "phrases": (0.0, 0.02),
    "words": (0.0, 0.2),
    "distortion": (0.0, -0.06),
    "language_model": (0.0, 0.32),
    "adaptive_language_model": (0.32, 0.22),
    "adaptive_phrase": (0.13, 0.36),
    "pooled": (0.03, -0.02),
    "seen": (-0.24, -0.02),
    "seen_words": (0.21, 0.18),
    "new": (-0.19, -0.1),
    "new_words": (-0.16, -0.09),
    "repeated": (-0.16, 0.1),
    "latest": (-0.02, -0.02),
    "recent": (0.34, 0.1),
    "similar": (0.11, 0.07),
    "context": (0.1, 0.17),
    "passed_over": (-0.01, -0.04),
    "agreement": (0.1, 0.07),
    "rare_agreement": (0.12, 0.03),
    "topic": (0.32, -0.12),
}
UNTUNED = {
    "copied": Feature(rate=0),  # Copying must stay the last resort.
}


def with_priors(
    names: Iterable[str], tuned: Mapping[str, tuple[float, float]], part: Part | None = None
) -> dict[str, Feature]:
    return {name: UNTUNED.get(name) or Feature(*tuned[name], part=part) for name in names}


DECODER_FEATURES = DenseFeatures(
    with_priors(features.NAMES[: features.STATIC], TUNED)
    | with_priors(["adaptive_language_model"], TUNED, Part.LANGUAGE_MODEL)
    | with_priors(features.NAMES[features.ADAPTIVE_PHRASE :], TUNED, Part.PHRASE_FEATURES)
)
