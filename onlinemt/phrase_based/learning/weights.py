"""A profile's online weights: one for each phrase pair, and in `full` one for each feature."""

import numpy as np

from onlinemt.hashing import Sums
from onlinemt.kernels import Array
from onlinemt.modes import Mode
from onlinemt.phrase_based import features
from onlinemt.phrase_based.learning.passive_aggressive import passive_aggressive
from onlinemt.phrase_based.learning.priors import SCALES, Priors
from onlinemt.phrase_based.learning.records import Candidates, Update
from onlinemt.scoring.quality import qualities
from onlinemt.settings import Part, Settings

PLAIN_C, PLAIN_CONSTRAINTS = 0.2, 1
FULL_C, FULL_CONSTRAINTS = 0.02, 3
KEPT = np.float32(0.99)  # Of the features' learned weights at each step, so that noise dies away.


class OnlineWeights:
    def __init__(self, mode: Mode, settings: Settings, priors: Priors) -> None:
        self._priors = priors
        self.pairs = Sums()
        self._dense = np.zeros(features.COUNT, np.float32)
        is_full, without = mode is Mode.FULL, settings.without
        self._quality = settings.quality
        self._c = settings.aggressiveness or (FULL_C if is_full else PLAIN_C)
        self._constraints = settings.constraints or (
            FULL_CONSTRAINTS if is_full else PLAIN_CONSTRAINTS
        )
        self._in_use = np.full(features.COUNT, is_full)
        self._in_use[features.OWN_LANGUAGE_MODEL] &= Part.LANGUAGE_MODEL not in without
        self._in_use[features.OWN_PHRASE :] &= Part.PHRASE_FEATURES not in without
        self._scales = SCALES * self._in_use * (Part.DENSE_UPDATES not in without)

    def dense(self, novelty: float) -> Array:
        """What to add to the model's weights."""
        return (self._priors.at(novelty) + self._dense) * self._in_use

    def best(self, candidates: Candidates) -> int:
        """The entry that the pairs' weights prefer; of equals, the first."""
        added = np.add.reduceat(
            self.pairs[candidates.keys][candidates.paths], candidates.starts[:-1]
        )
        return int(np.argmax(np.minimum.accumulate(candidates.scores) + added))

    def study(self, candidates: Candidates, shown: int, post_edit: str, novelty: float) -> Update:
        paths, starts = candidates.paths, candidates.starts
        quality = qualities(self._quality, candidates.targets, paths, starts, post_edit)
        keys, columns = np.unique(candidates.keys, return_inverse=True)
        cells = np.repeat(np.arange(len(quality)) * len(keys), np.diff(starts)) + columns[paths]
        counts = np.bincount(cells, minlength=len(quality) * len(keys))
        values: Array = counts.reshape(len(quality), -1).astype(np.float64)
        scores: Array = candidates.scores + values @ self.pairs[keys]
        if candidates.packed_features:
            dense = candidates.features.astype(np.float64)
            scores += dense @ self.dense(novelty)
            values = np.hstack([values, dense * self._scales])
        step = passive_aggressive(values, scores, quality, shown, self._c, self._constraints)
        pairs, others = np.split(step.change, [len(keys)])
        return Update(
            step.loss,
            step.size,
            float(quality[shown]),
            float(quality.max()),
            keys[pairs != 0].astype("<i8").tobytes(),
            pairs[pairs != 0].astype("<f4").tobytes(),
            (others * self._scales).astype("<f4").tobytes() if others.any() else b"",
        )

    def apply(self, update: Update) -> None:
        if update.pair_keys:
            self.pairs.add(*update.pairs)
        if update.dense_changes:
            self._dense = KEPT * self._dense + np.frombuffer(update.dense_changes, "<f4")
