"""A Transformer's arithmetic apart from its matrix products. Each row is computed by itself."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, allocating, kernel
from onlinemt.neural.int8.simd import dot, prefetch
from onlinemt.neural.mathematics import exp, maximum

KEY, VALUE = 0, 1
SLOTS_AHEAD = 2  # A table's slots are scattered, so the processor must be told what comes next.
LINE = 16  # The floats in a cache line.


class Visible(NamedTuple):
    """Row `r` attends to `slots[r, :counts[r]]` in a table of keys and values."""

    slots: Array
    counts: Array
    positions: Array  # Each row's own place in its sequence.


@allocating
def normalize(inputs: Array, gain: Array, bias: Array, epsilon: float, centered: bool) -> Array:
    """Apply layer normalization, or T5's root-mean-square kind if not `centered`."""
    outputs, width = np.empty_like(inputs), inputs.shape[1]
    for row in range(len(inputs)):
        values, result = inputs[row], outputs[row]
        mean = np.float32(values.mean() if centered else 0)
        for i in range(width):
            result[i] = values[i] - mean
        scale = np.float32(1 / math.sqrt(dot(result, result) / width + epsilon))
        for i in range(width):
            result[i] = result[i] * scale * gain[i] + bias[i]
    return outputs


@allocating
def attend(queries: Array, table: Array, visible: Visible, distance_bias: Array) -> Array:
    """Apply multi-head attention to `table`, which has a key and then a value in each row.

    `distance_bias` is [heads, distances]. Its middle column is for a distance of 0, and its ends
    also serve for all greater distances.
    """
    rows, heads = len(queries), len(distance_bias)
    by_head = queries.reshape(rows, heads, -1)
    entries = table.reshape(len(table), 2, heads, -1)
    outputs = np.zeros_like(by_head)
    weights = np.empty((heads, visible.slots.shape[1]), np.float32)
    for row in range(rows):
        slots = visible.slots[row, : visible.counts[row]]
        _weigh(by_head[row], entries, slots, visible.positions[row], distance_bias, weights)
        _mix(entries, slots, weights, outputs[row])
    return outputs.reshape(queries.shape)


@kernel
def _weigh(
    query: Array, entries: Array, slots: Array, position: int, distance_bias: Array, weights: Array
) -> None:
    heads, distances = distance_bias.shape
    for k, slot in enumerate(slots):
        keys, later = entries[slot, KEY], entries[slots[min(k + SLOTS_AHEAD, len(slots) - 1)]]
        for i in range(0, later.size, LINE):
            prefetch(later, i)
        column = min(max(k - position + distances // 2, 0), distances - 1)
        for head in range(heads):
            weights[head, k] = dot(query[head], keys[head]) + distance_bias[head, column]
    for head in range(heads):
        _softmax(weights[head, : len(slots)])


@kernel
def _mix(entries: Array, slots: Array, weights: Array, output: Array) -> None:
    for k, slot in enumerate(slots):
        values = entries[slot, VALUE]
        for head in range(len(output)):
            weight = weights[head, k]
            for i in range(output.shape[1]):
                output[head, i] += weight * values[head, i]


@allocating
def _softmax(values: Array) -> None:
    best = maximum(values)
    for i in range(len(values)):
        values[i] = exp(values[i] - best)
    total = values.sum()
    for i in range(len(values)):
        values[i] /= total


def _relu(x: Array) -> Array:
    return np.maximum(x, 0)


def _swish(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(0.5 * x))


def _gelu_tanh(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


@allocating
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
