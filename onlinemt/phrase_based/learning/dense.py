"""A learner's dense features: their names, where their weights start, and how fast they move."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.profile.settings import Part

HALF_TRUST = 0.06  # The novelty at which the `familiar` priors count for half.


def trust(novelty: float) -> float:
    """Where the post-edits predict nothing that the model did not, their pairs are only noise."""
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
    """Stored values are labelled by their features' hashed names, so features may come and go."""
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
        """Stored values, whose last axis follows `keys`, in today's columns."""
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
