"""What an update rule is given and what it returns. Ours is in `passive_aggressive`."""

from typing import Any, NamedTuple, Protocol

from onlinemt.arrays.kernels import Array


class ScoredList(NamedTuple):
    """A suggestion's N-best list, once its post-edit is known."""

    features: Array  # A row for each entry: counts of phrase pairs, and then any dense features.
    keys: Array  # An integer for each column, which stands for the same feature in every list.
    scores: Array  # Of each entry, by the model's weights and those learned so far.
    qualities: Array  # `Q`: how close each entry is to the post-edit. Higher is better.
    shown: int  # Which entry the suggestion was.


class UpdateStep(NamedTuple):
    change: Array  # To add to the weights: one number for each column.
    loss: float = 0.0  # Of the entry that was shown. This and the size are only reported.
    size: float = 0.0
    note: Any = None  # Stored with the step, and given to the rule's `apply`.


class UpdateRule(Protocol):
    def update(self, nbest: ScoredList) -> UpdateStep:
        """Changes nothing, not even the rule."""
        ...

    def apply(self, note: bytes) -> None:
        """Take in the note of a step that is taken, or that is replayed as a profile loads."""
        ...
