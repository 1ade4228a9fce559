"""A Transformer's arithmetic apart from its matrix products. Each row is computed by itself."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from onlinemt.kernels import Array
from onlinemt.neural.mathematics import exp, maximum, vectorized


class Visible(NamedTuple):
    """Row `r` attends to `slots[r, :counts[r]]` in a table of keys and values."""

    slots: Array
    counts: Array
    positions: Array  # Each row's own place in its sequence.


@vectorized
def normalize(inputs: Array, gain: Array, bias: Array, epsilon: float, centered: bool) -> Array:
    """Layer normalization, or T5's root-mean-square kind if not `centered`."""
    outputs, width = np.empty_like(inputs), inputs.shape[1]
    for row in range(len(inputs)):
        values, result = inputs[row], outputs[row]
        mean = squares = np.float32(0)
        if centered:
            for i in range(width):
                mean += values[i]
            mean /= np.float32(width)
        for i in range(width):
            squares += (values[i] - mean) * (values[i] - mean)
        scale = np.float32(1 / math.sqrt(squares / width + epsilon))
        for i in range(width):
            result[i] = (values[i] - mean) * scale * gain[i] + bias[i]
    return outputs


@vectorized
def attend(queries: Array, table: Array, visible: Visible, distance_bias: Array) -> Array:
    """`table` has a key and then a value in each row. `distance_bias` is [heads, distances].

    Its middle column is for a distance of 0, and its ends also serve for all greater distances.
    """
    heads, distances = distance_bias.shape
    width = queries.shape[1]
    size = width // heads
    outputs = np.zeros_like(queries)
    scores = np.empty((heads, visible.slots.shape[1]), np.float32)
    for row in range(len(queries)):
        count = visible.counts[row]
        for k in range(count):
            slot = visible.slots[row, k]
            column = min(max(k - visible.positions[row] + distances // 2, 0), distances - 1)
            for head in range(heads):
                total, first = distance_bias[head, column], np.uint64(head * size)
                for i in range(first, first + np.uint64(size)):  # Unsigned: no negative indices.
                    total += queries[row, i] * table[slot, i]
                scores[head, k] = total
        for head in range(heads):
            _softmax(scores[head, :count])
        for k in range(count):
            slot = visible.slots[row, k]
            for head in range(heads):
                weight, first = scores[head, k], np.uint64(head * size)
                for i in range(first, first + np.uint64(size)):
                    outputs[row, i] += weight * table[slot, np.uint64(width) + i]
    return outputs


@vectorized
def _softmax(values: Array) -> None:
    best, total = maximum(values), np.float32(0)
    for i in range(len(values)):
        values[i] = exp(values[i] - best)
        total += values[i]
    for i in range(len(values)):
        values[i] /= total


def _relu(x: Array) -> Array:
    return np.maximum(x, 0)


def _swish(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(0.5 * x))


def _gelu_tanh(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


@vectorized
def _gelu(x: Array) -> Array:
    outputs = np.empty_like(x)
    for place, value in np.ndenumerate(x):
        outputs[place] = 0.5 * value * (1 + math.erf(value / math.sqrt(2)))
    return outputs


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {  # By their names in transformers.
    "relu": _relu,
    "swish": _swish,
    "silu": _swish,
    "gelu": _gelu,
    "gelu_new": _gelu_tanh,
}
