"""What the search needs of an encoder-decoder model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from onlinemt.arrays.kernels import Array

Tokens = tuple[int, ...]


class Output(NamedTuple):
    """One row for each place where a token is to be chosen."""

    states: Array  # The decoder's last hidden states.
    logits: Array


class Decoding(Protocol):
    def step(self, parents: Array, tokens: Array) -> Output:
        """Add a token to each of the last step's rows in `parents`: at first, to the sources."""
        ...


class Network(Protocol):
    is_batch_invariant: bool  # Whether a row's output is the same whatever the other rows are.

    def start(self, sources: Sequence[Tokens]) -> Decoding: ...

    def force(self, source: Tokens, inputs: Tokens) -> Output:
        """The output after each of the decoder's inputs, in one pass."""
        ...

    def output_embeddings(self, tokens: Array) -> Array: ...
