"""What a profile may learn."""

from enum import StrEnum

import msgspec

from onlinemt.errors import MAX_NBEST, InputError
from onlinemt.scoring.quality import Quality


class Mode(StrEnum):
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
    # The neural learner's own.
    LINEAR_UPDATES = "linear-updates"
    KERNEL_UPDATES = "kernel-updates"
    NEIGHBOURS = "neighbours"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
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
