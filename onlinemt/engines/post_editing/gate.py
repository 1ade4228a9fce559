"""The gate: how likely a change is to save editing, judged by its precedents."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from math import log, log1p
from typing import NamedTuple

import msgspec
import numpy as np
import regex

from onlinemt.arrays.kernels import Array, Records, allocating
from onlinemt.arrays.storable import Storable
from onlinemt.engines.post_editing.rules import Change, TokenizedText, likeness

PRIORS = files("onlinemt.engines.post_editing") / "priors.json"

# All chosen on the development logs, by `benchmarks/post_editing.py dev`.
# How far a profile may move from the priors: for a feature, for their verdict, and for the bias.
VARIANCES = 0.01, 0.02, 0.2
DRIFT = 3e-4  # The share of that variance which returns with each segment, since people change.
NEEDLESS = 0.3  # The cost, in edits, of a change that neither helps nor hurts.
# People expect a word that they corrected to be right the next time, though on the development
# logs it mostly is not. So that feature starts with this weight, and a few refusals take it away.
CORRECTION_WEIGHT, CORRECTION_VARIANCE = 4.0, 4.0
LONG_WORD = regex.compile(r"\p{L}{4,}|\p{Lo}+")
MOST_EDITS = 3  # No change counts for more.


def features(
    source: str,
    draft: TokenizedText,
    changes: Sequence[Change],
    precedents: Records,
    usage: Array,
    effort: float,
) -> Array:
    """Return a row for each change. `effort` is the profile's recent edits for each token.

    The last column says whether a change is a correction of one word. The priors do not see it.
    """
    gain, age, overlap, left, right = (
        precedents[name] for name in ("gain", "age", "overlap", "left", "right")
    )
    helped, failed = gain > 0, (age > 0) & (gain <= 0)
    # The precedents are counted in several ways, each of which trusts other ones most.
    weightings = np.array([
        np.ones_like(age), left > 0, right > 0, left * right > 0, precedents["is_alike"],
        precedents["fits"].all(axis=-1) | failed,
        (np.minimum(left, 4) + np.minimum(right, 4)) ** 2 / 32,
        overlap**2, overlap > 0.98,
        1 / (1 + age / 10), 1 / (1 + age / 100),
        np.broadcast_to(0.6 ** np.arange(age.shape[1]), age.shape),
    ], np.float32)  # fmt: skip
    outcomes = np.array([helped, failed * np.where(gain < 0, 1, 0.5)], np.float32)
    counts = np.log(np.einsum("wcp,ocp->woc", weightings, outcomes) + 0.1)
    # The nearest precedent on each side of the question, by four measures of nearness.
    nearness = np.array(
        [overlap, np.log1p(left) + np.log1p(right), (age + 1) ** -0.5, precedents["rarest"]]
    )
    nearest = (nearness[:, None] * (outcomes > 0)).max(axis=-1, initial=0)
    sizes = np.array([precedents["effort"] * helped, gain * helped, -gain * failed]).sum(axis=-1)
    means = np.log1p(sizes / np.maximum(1, (outcomes > 0).sum(axis=-1))[[0, 0, 1]])
    balance = np.clip(gain.sum(axis=1) / (np.count_nonzero(age, axis=1) + 1), -2, 2)
    return np.column_stack([
        *(each.reshape(-1, len(changes)).T for each in (counts, nearest, means, balance)),
        np.log1p(usage[..., 0]).reshape(len(changes), -1),
        usage[:, :2, :, 1].reshape(len(changes), -1),
        [_shape_features(source.lower(), draft, change, effort) for change in changes],
        [_is_correction(draft, *each) for each in zip(changes, precedents, strict=True)],
    ])  # fmt: skip


def _shape_features(
    source: str, draft: TokenizedText, change: Change, effort: float
) -> list[float]:
    start, end, keys = change
    old, new = " ".join(draft.keys[start:end]).lower(), " ".join(keys).lower()
    return [
        not old,
        not new,
        old == new,
        not any(map(str.isalnum, old + new)),
        likeness(old, new),
        len(old) > 3 and old in source,
        len(new) > 3 and new in source,
        start == 1 or end == len(draft.keys) - 1,
        *map(log1p, (end - start, len(keys), len(old), len(draft.keys))),
        log(effort + 0.01),
    ]


def _is_correction(draft: TokenizedText, change: Change, precedents: Records) -> bool:
    """Return whether a word inside a sentence became another, and was all that anyone changed."""
    if not len(precedents) or precedents[0]["gain"] <= 0 or precedents[0]["others"] > 1:
        return False
    old, new = draft.keys[change.start : change.end], change.keys
    are_words = all(
        len(keys) <= 4 and any(LONG_WORD.fullmatch(k) for k in keys) for keys in (old, new)
    )
    is_other = likeness(" ".join(old), " ".join(new)) < 0.8
    return are_words and is_other and change.start > 1 and precedents["gain"].sum() > 0


def importance(gains: Array) -> Array:
    """Weigh a segment's changes by the edits at stake. Several that helped share one weight."""
    return np.clip(np.abs(gains), NEEDLESS, MOST_EDITS) / np.sqrt(np.count_nonzero(gains > 0) or 1)


class GatePriors(NamedTuple):
    """What holds for post-editors in general: a network with one hidden layer."""

    mean: Array
    deviation: Array
    hidden: Array  # From the features, and a constant.
    output: Array  # From the hidden layer, the features, and a constant.

    def inputs(self, rows: Array) -> Array:
        return np.column_stack([(rows[:, :-1] - self.mean) / self.deviation, np.ones(len(rows))])

    def log_odds(self, inputs: Array) -> Array:
        return np.column_stack([np.maximum(0, inputs @ self.hidden), inputs]) @ self.output


@cache
def stored_priors() -> GatePriors:
    stored = msgspec.json.decode(PRIORS.read_bytes())
    return GatePriors(*(np.array(stored[name]) for name in GatePriors._fields))


class ChangeGate(Storable):
    """Logistic regression on top of the priors, with one Newton step for each change it sees."""

    _weights: Array
    _covariance: Array

    def __init__(self, priors: GatePriors) -> None:
        self._priors = priors
        variances = np.repeat(VARIANCES, [len(priors.mean), 1, 1])
        self._variances = np.diag([*variances, CORRECTION_VARIANCE])
        self._weights = np.array([*np.zeros(len(priors.mean)), 1, 0, CORRECTION_WEIGHT])
        self._covariance = self._variances.copy()

    @property
    def nbytes(self) -> int:
        return self._covariance.nbytes + self._variances.nbytes

    def chances(self, rows: Array) -> Array:
        """Return for each change the share of the edits at stake that it is expected to save."""
        return 0.5 + 0.5 * np.tanh(0.5 * self._inputs(rows) @ self._weights)

    def learn(self, rows: Array, gains: Array) -> None:
        """Learn from the edits that each change of one segment would have saved."""
        _newton_steps(
            self._weights, self._covariance, self._inputs(rows), gains > 0, importance(gains)
        )
        self._covariance += DRIFT * self._variances

    def _inputs(self, rows: Array) -> Array:
        inputs = self._priors.inputs(rows)
        return np.column_stack(
            [inputs[:, :-1], self._priors.log_odds(inputs), inputs[:, -1], rows[:, -1]]
        )


@allocating
def _newton_steps(
    weights: Array, covariance: Array, rows: Array, helped: Array, importances: Array
) -> None:
    for x, y, weight in zip(rows, helped, importances):  # noqa: B905
        p = 1 / (1 + np.exp(-np.sum(x * weights)))
        if p < 0.03 and not y:  # Most changes are hopeless, and would move nothing.
            continue
        # A floor on the curvature keeps a surprise from making a leap.
        curvature, direction = weight * max(p * (1 - p), 0.05), (covariance * x).sum(axis=1)
        damping = 1 / (1 + curvature * np.sum(x * direction))
        weights += damping * weight * (y - p) * direction
        covariance -= curvature * damping * direction[:, None] * direction
