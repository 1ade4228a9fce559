"""How a profile learns: its mode, its settings, and the interface of an update rule."""

from enum import StrEnum
from typing import Any, NamedTuple, Protocol

import msgspec

from onlinemt.arrays.kernels import Array
from onlinemt.errors import MAX_NBEST, InputError
from onlinemt.scoring.quality import Quality


class Mode(StrEnum):
    """What a profile may learn."""

    STATIC = "static"  # Nothing.
    RERANK = "rerank"  # Weights, applied to the baseline's N-best list.
    WEIGHTS = "weights"  # Weights, applied inside the search.
    ORACLE = "oracle"  # Weights and the oracular table; experiments only.
    GROW = "grow"  # Weights, and phrase pairs aligned on the fly.
    FULL = "full"  # `grow`, adaptive features, an adaptive language model and a memory.


class Part(StrEnum):
    """What `full` learns by. A learner ignores the parts that it does not have."""

    PHRASE_FEATURES = "phrase-features"
    LANGUAGE_MODEL = "language-model"
    MEMORY = "memory"
    DENSE_UPDATES = "dense-updates"
    STATIC_PRIORS = "static-priors"
    TERMS = "terms"
    TRUST = "trust"  # With each person's own wording.
    # The neural learner's own.
    LINEAR_UPDATES = "linear-updates"
    KERNEL_UPDATES = "kernel-updates"
    NEIGHBOURS = "neighbours"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The learner's settings, in the symbols of docs/method.md."""

    quality: Quality = Quality.BLEUMIX  # Q
    aggressiveness: float | None = None  # C, the longest step. The default depends on the mode.
    nbest: int = 100
    constraints: int | None = None  # For each post-edit. The default depends on the mode.
    without: frozenset[Part] = frozenset()  # For ablation.

    def __post_init__(self) -> None:
        for chosen, choices in ([self.quality], list(Quality)), (self.without, list(Part)):
            if unknown := [choice for choice in chosen if choice not in choices]:
                raise InputError(f"{unknown[0]!r} is none of {', '.join(choices)}.")
        if self.aggressiveness is not None and not 0 < self.aggressiveness < float("inf"):
            raise InputError(f"C must be above zero, not {self.aggressiveness}.")
        for name, value in ("N-best size", self.nbest), ("number of constraints", self.constraints):
            if value is not None and not 1 <= value <= MAX_NBEST:
                raise InputError(f"The {name} must be from 1 to {MAX_NBEST:,}, not {value}.")


class ScoredList(NamedTuple):
    """A suggestion's N-best list, once its post-edit is known."""

    features: Array  # A row for each entry: counts of phrase pairs, and then any dense features.
    keys: Array  # An integer for each column, which stands for the same feature in every list.
    scores: Array  # Of each entry, by the model's weights and those learned so far.
    qualities: Array  # `Q`: how close each entry is to the post-edit. Higher is better.
    shown: int  # Which entry the suggestion was.


class UpdateStep(NamedTuple):
    """A change of the weights, as an update rule returns it."""

    change: Array  # To add to the weights: one number for each column.
    loss: float = 0.0  # Of the entry that was shown. This and the size are only reported.
    size: float = 0.0
    note: Any = None  # Stored with the step, and given to the rule's `apply`.


class UpdateRule(Protocol):
    """A rule that takes the place of the passive-aggressive update."""

    def update(self, nbest: ScoredList) -> UpdateStep:
        """Return the step for one post-edit, and change nothing, not even the rule."""
        ...

    def apply(self, note: bytes) -> None:
        """Take in the note of a step that is taken, or that is replayed as a profile loads."""
        ...
