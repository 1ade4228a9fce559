"""What a profile may learn."""

from enum import StrEnum


class Mode(StrEnum):
    STATIC = "static"  # Nothing.
    RERANK = "rerank"  # Weights, applied to the baseline's N-best list.
    WEIGHTS = "weights"  # Weights, applied inside the search.
    ORACLE = "oracle"  # Weights and the oracular table; experiments only.
    GROW = "grow"  # Weights, and phrase pairs aligned on the fly.
    FULL = "full"  # `grow`, adaptive features, an adaptive language model and a memory.
