"""A Transformer's layers, general enough for T5 and for the BART family."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.neural.int8.operations import ACTIVATIONS, Visible, attend, normalize
from onlinemt.neural.linear import Linear


class Norm(NamedTuple):
    gain: Array
    bias: Array
    epsilon: float
    centered: bool

    def __call__(self, inputs: Array) -> Array:
        return normalize(inputs, *self)


class Attention(NamedTuple):
    norm: Norm
    query: Linear  # Includes any scaling of the dot products.
    key_value: Linear
    output: Linear

    def to_itself(self, x: Array, table: Array, visible: Visible, distance_bias: Array) -> Array:
        """The rows' own keys and values are written to the end of `table` first."""
        table[-len(x) :] = self.key_value(x)
        return self.to_table(x, table, visible, distance_bias)

    def to_table(self, x: Array, table: Array, visible: Visible, distance_bias: Array) -> Array:
        return self.output(attend(self.query(x), table, visible, distance_bias))


class FeedForward(NamedTuple):
    norm: Norm
    inner: Linear
    gated: Linear | None  # Multiplies the activations, in T5 1.1 and its descendants.
    output: Linear
    activation: str

    def apply(self, x: Array) -> Array:
        hidden = ACTIVATIONS[self.activation](self.inner(x))
        return self.output(hidden * self.gated(x) if self.gated else hidden)


class Layer(NamedTuple):
    attention: Attention
    cross_attention: Attention | None
    feed_forward: FeedForward


class Memory(NamedTuple):
    """The sources, as the decoder attends to them."""

    tables: Sequence[Array]  # One for each layer.
    visible: Visible


class Stack(NamedTuple):
    """An encoder or a decoder."""

    embeddings: Linear
    positions: Array | None  # Added to the embeddings.
    distance_bias: Array  # T5's relative positions. Otherwise a column of zeros.
    first_norm: Norm | None
    layers: list[Layer]
    last_norm: Norm | None
    normalizes_before: bool  # Each sublayer, as opposed to after adding its result.

    def empty_tables(self, slots: int) -> Array:
        """Room for the keys and values of self-attention in every layer."""
        columns = len(self.layers[0].attention.key_value.scales)
        return np.empty((len(self.layers), slots, columns), np.float32)

    def __call__(
        self, tokens: Array, tables: Array, visible: Visible, memory: Memory | None = None
    ) -> Array:
        """The last hidden states of `tokens`, which take the last slots of `tables`."""
        x = self.embeddings.rows(tokens)
        if self.positions is not None:
            x += self.positions[visible.positions]
        if self.first_norm:
            x = self.first_norm(x)
        no_bias = np.zeros((len(self.distance_bias), 1), np.float32)
        for number, (own, cross, feed_forward) in enumerate(self.layers):
            x = self._add(x, own.norm, own.to_itself, tables[number], visible, self.distance_bias)
            if cross and memory:
                table = memory.tables[number]
                x = self._add(x, cross.norm, cross.to_table, table, memory.visible, no_bias)
            x = self._add(x, feed_forward.norm, feed_forward.apply)
        return self.last_norm(x) if self.last_norm else x

    def _add(self, x: Array, norm: Norm, sublayer: Callable[..., Array], *rest: object) -> Array:
        """A residual connection."""
        if self.normalizes_before:
            return x + sublayer(norm(x), *rest)
        return norm(x + sublayer(x, *rest))


class Weights(NamedTuple):
    encoder: Stack
    decoder: Stack
    head: Linear  # From states to logits.
