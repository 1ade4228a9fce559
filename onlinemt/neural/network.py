"""What the search needs of an encoder-decoder model, whichever runtime computes it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import msgspec

from onlinemt.arrays.kernels import Array

DESCRIPTION = "description.json"


class Description(msgspec.Struct, kw_only=True):
    """What is known of a converted model without loading transformers, which takes seconds."""

    revision: str | None  # The hub's commit, unless the model came from a folder.
    is_quantized: bool
    width: int  # Of a hidden state.
    outputs: int  # The number of logits.
    positions: int  # The longest sequence.
    before_source: list[int]  # The special tokens around a source...
    after_source: list[int]
    before_target: list[int]  # ...and those that the decoder starts with.
    end: int
    unknown: int
    special: list[int]  # Tokens that are not text.
    language_tokens: dict[str, int]
    source_language: str  # As OPUS-MT names them. Otherwise empty.
    target_language: str
    task_prefixes: dict[str, str]  # T5's, by names such as `en to fr`.


Tokens = tuple[int, ...]


class Output(NamedTuple):
    """The decoder's result, with one row for each place where a token is to be chosen."""

    states: Array  # The decoder's last hidden states.
    logits: Array


class Decoding(Protocol):
    """A batch of hypotheses that the decoder extends one token at a time."""

    def step(self, parents: Array, tokens: Array) -> Output:
        """Extend the previous step's rows `parents` by `tokens`. At first, rows are sources."""
        ...


class Network(Protocol):
    """A runtime for a model: the 8-bit one for CPUs, or PyTorch."""

    is_batch_invariant: bool  # Whether a row's output is the same whatever the other rows are.

    def start(self, sources: Sequence[Tokens]) -> Decoding: ...

    def force(self, source: Tokens, inputs: Tokens) -> Output:
        """Return the output after each of the decoder's inputs, in one pass."""
        ...

    def output_embeddings(self, tokens: Array) -> Array: ...
