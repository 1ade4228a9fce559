"""A profile's online weights, and the PA-I update of Crammer et al. (2006) that moves them."""

from collections.abc import Sequence

import msgspec
import numpy as np

from onlinemt.arrays.hashing import ShortSums
from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import Storable
from onlinemt.phrase_based.learning.candidates import Candidates
from onlinemt.phrase_based.learning.priors import DenseFeatures
from onlinemt.profile.learner import LearnerConfig
from onlinemt.profile.settings import Mode, Part, ScoredList, UpdateStep


def passive_aggressive(
    features: Array, scores: Array, qualities: Array, shown: int, c: float, constraints: int = 1
) -> UpdateStep:
    """Make the pseudo-target outscore other entries by as much as it is better.

    The first constraint is against the entry shown, and each further one against the entry that
    then fails worst. The size is τ summed over them, and is at most `c`.

    >>> passive_aggressive(np.eye(2), np.array([1.0, 0.0]), np.array([0.0, 3.0]), 0, c=10)
    UpdateStep(change=array([-2.,  2.]), loss=4.0, size=2.0, note=None)
    """
    target = int(np.argmax(qualities))
    differences = features[target] - features
    losses = qualities[target] - qualities - (scores[target] - scores)
    norms = np.einsum("ij,ij->i", differences, differences)
    change, size, loss = np.zeros(features.shape[1]), 0.0, max(0.0, float(losses[shown]))
    rival, open_ = shown, norms > 0
    for _ in range(constraints):
        if open_[rival] and losses[rival] > 0:
            step = min(c / constraints, float(losses[rival] / norms[rival]))
            change += step * differences[rival]
            losses -= step * (differences @ differences[rival])
            size += step
        open_[rival] = False
        rival = int(np.argmax(np.where(open_, losses, -np.inf)))
    return UpdateStep(change, loss, size)


# The defaults of C and of the number of constraints, chosen on the development text that
# docs/method.md names. The plain modes keep to the published single constraint. `full` starts from
# tuned priors, so it has less to correct: it takes a tenth of the step, spread over three rivals.
PLAIN_C, PLAIN_CONSTRAINTS = 0.2, 1
FULL_C, FULL_CONSTRAINTS = 0.02, 3
# What is left of the learned dense weights after each step on them. They return to their priors
# with a half-life of about 70 steps, so that noise cannot add up. Stored updates are replayed
# with it, so changing it needs a new update format, as changing a learner's dense features does.
DENSE_DECAY = np.float32(0.99)
MOST_CHANGE = float(np.finfo(np.float16).max)


class WeightChanges(msgspec.Struct, frozen=True, array_like=True):
    """What one step adds to the weights, packed for storing.

    A pair's key has the 32 bits that `ShortSums` keeps, and the dense changes have half precision.
    Earlier releases stored 64 bits, and single precision in the columns of `feature_keys`.
    """

    pair_keys: bytes = b""
    pair_changes: bytes = b""
    feature_keys: bytes = b""
    dense_changes: bytes = b""
    note: bytes = b""  # From an update rule that keeps a state of its own.

    @property
    def pairs(self) -> tuple[Array, Array]:
        step = len(self.pair_keys) // max(1, len(self.pair_changes)) or 1
        return np.frombuffer(self.pair_keys, "<u4")[::step], np.frombuffer(self.pair_changes, "<f4")

    def dense(self, features: DenseFeatures) -> Array:
        if not self.feature_keys:
            return np.frombuffer(self.dense_changes, "<f2")
        return features.in_columns(self.feature_keys, np.frombuffer(self.dense_changes, "<f4"))


class OnlineWeights(Storable):
    """A weight for each phrase pair, and in mode `full` one for each dense feature.

    They are added to the model's own scores. `study` turns an N-best list into a matrix of features
    and takes a passive-aggressive step on it, or the step of a user's update rule.
    """

    pairs: ShortSums
    _dense: Array

    def __init__(self, config: LearnerConfig, features: DenseFeatures) -> None:
        self.pairs, self._features = ShortSums(), features
        self._dense = np.zeros(len(features.names), np.float32)
        is_full, settings = config.mode is Mode.FULL, config.settings
        self._c = settings.aggressiveness or (FULL_C if is_full else PLAIN_C)
        self._constraints = settings.constraints or (
            FULL_CONSTRAINTS if is_full else PLAIN_CONSTRAINTS
        )
        self.rule = config.model.make_rule() if config.model.make_rule else None  # Or else PA.
        self._in_use = features.in_use(settings.without) & is_full
        is_static = features.in_use(frozenset(Part))  # The baseline's own belong to no part.
        self._has_prior = ~is_static | config.uses(Part.STATIC_PRIORS)
        self._rates = features.rates * self._in_use * config.uses(Part.DENSE_UPDATES)

    def dense(self, novelty: float) -> Array:
        """Return what to add to the model's dense weights: the priors, and what was learned."""
        return (self._features.priors(novelty) * self._has_prior + self._dense) * self._in_use

    def ranked(self, candidates: Candidates) -> list[int]:
        """Rank a list's entries with the pairs' weights added. Equals keep their order."""
        added = np.add.reduceat(
            self.pairs[candidates.keys][candidates.paths], candidates.starts[:-1]
        )
        # The running minimum undoes rounding, which could lift an entry above the one before it.
        scores = np.minimum.accumulate(candidates.scores) + added
        return np.argsort(-scores, kind="stable").tolist()

    def study(
        self, candidates: Candidates, qualities: Array, novelty: float
    ) -> tuple[UpdateStep, WeightChanges]:
        """Work out the step for a list, given how close each entry is to the post-edit."""
        keys, values = _pair_counts(candidates)
        scores: Array = candidates.scores + values @ self.pairs[keys]
        columns = keys
        if candidates.feature_keys:
            columns = np.append(keys, np.frombuffer(self._features.keys, "<u4"))
            stored = self._features.in_columns(candidates.feature_keys, candidates.features)
            dense = stored.astype(np.float64)
            scores += dense @ self.dense(novelty)
            values = np.hstack([values, dense * self._rates])
        shown = candidates.shown
        if self.rule:
            step = self.rule.update(ScoredList(values, columns, scores, qualities.copy(), shown))
        else:
            step = passive_aggressive(values, scores, qualities, shown, self._c, self._constraints)
        pairs, others = np.split(step.change, [len(keys)])
        dense = (others * self._rates).clip(-MOST_CHANGE, MOST_CHANGE) if len(others) else others
        return step, WeightChanges(
            keys[pairs != 0].astype("<u4").tobytes(),
            pairs[pairs != 0].astype("<f4").tobytes(),
            b"",
            dense.astype("<f2").tobytes() if others.any() else b"",
            step.note or b"",
        )

    def apply(self, steps: Sequence[WeightChanges]) -> None:
        if pairs := [changes.pairs for changes in steps if changes.pair_keys]:
            self.pairs.add(*map(np.concatenate, zip(*pairs, strict=True)))
        for changes in steps:
            self.pass_note(changes)
            if changes.dense_changes:
                self._dense = DENSE_DECAY * self._dense + changes.dense(self._features)

    def pass_note(self, changes: WeightChanges) -> None:
        """Give a user's update rule the state that it stored with a step."""
        if self.rule and changes.note:
            self.rule.apply(changes.note)


def _pair_counts(candidates: Candidates) -> tuple[Array, Array]:
    """Return the keys of a list's distinct pairs, and how often each entry uses each."""
    keys = np.array(sorted(set(candidates.keys.tolist())))
    columns = keys.searchsorted(candidates.keys)
    sizes = np.diff(candidates.starts)
    cells = np.repeat(np.arange(len(sizes)) * len(keys), sizes) + columns[candidates.paths]
    counts = np.bincount(cells, minlength=len(sizes) * len(keys))
    return keys, counts.reshape(len(sizes), -1).astype(np.float64)
