"""A matrix product with 8-bit weights, whose result for a row never depends on the other rows."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, allocating, kernel
from onlinemt.neural.int8.simd import DEPTH, TILE_COLUMNS, TILE_ROWS, multiply_tile
from onlinemt.neural.mathematics import largest_magnitude

LARGEST = 127
SMALLEST_SCALE = 1e-30  # For a row of zeros.
ZERO = 128  # Weights are stored unsigned, as the instruction needs one side to be.


class Linear(NamedTuple):
    """`inputs @ matrix.T + bias`. Each row of the matrix and of the inputs has its own scale.

    >>> Linear.of(np.eye(3))(np.array([[2, 0, -2]], np.float32)).round(3).tolist()
    [[2.0, 0.0, -2.0]]
    """

    panels: Array  # uint8 [outputs / TILE_COLUMNS, inputs / DEPTH, TILE_COLUMNS, DEPTH], padded.
    scales: Array
    bias: Array
    threads: int = 1  # That share the outputs between them.

    @classmethod
    def of(cls, matrix: Array, bias: Array | None = None) -> "Linear":
        outputs, inputs = matrix.shape
        scales = (np.abs(matrix).max(axis=1) / LARGEST).astype(np.float32)
        rounded = np.rint(matrix / np.where(scales, scales, 1)[:, None]) + ZERO
        padding = (0, -outputs % TILE_COLUMNS), (0, -inputs % DEPTH)
        padded = np.pad(rounded.astype(np.uint8), padding, constant_values=ZERO)
        panels = padded.reshape(-1, TILE_COLUMNS, padded.shape[1] // DEPTH, DEPTH).swapaxes(1, 2)
        bias = np.zeros(outputs) if bias is None else bias
        return cls(np.ascontiguousarray(panels), scales, bias.astype(np.float32))

    def __call__(self, inputs: Array) -> Array:
        if self.threads == 1:
            return _product(inputs, self.panels, self.scales, self.bias)
        share = -(-len(self.panels) // self.threads)
        first, *others = (self._part(k, k + share) for k in range(0, len(self.panels), share))
        futures = [_pool(self.threads - 1).submit(part.__call__, inputs) for part in others]
        return np.hstack([first(inputs), *(future.result() for future in futures)])

    def rows(self, numbers: Array) -> Array:
        """Return some rows of the matrix, so that it can serve as a table of embeddings."""
        panels, columns = np.divmod(numbers, TILE_COLUMNS)
        stored = self.panels[panels, :, columns].reshape(len(numbers), -1)
        return (stored.astype(np.float32) - ZERO) * self.scales[numbers, None]

    def _part(self, first_panel: int, end_panel: int) -> "Linear":
        outputs = slice(first_panel * TILE_COLUMNS, end_panel * TILE_COLUMNS)
        return Linear(self.panels[first_panel:end_panel], self.scales[outputs], self.bias[outputs])


_pool = cache(ThreadPoolExecutor)


@allocating
def _product(inputs: Array, panels: Array, scales: Array, bias: Array) -> Array:
    rows = len(inputs)
    rounded = np.zeros((rows, panels.shape[1] * DEPTH), np.int8)
    row_scales, offsets = np.empty(rows, np.float32), np.empty(rows, np.int32)
    for row in range(rows):
        row_scales[row], offsets[row] = _quantize(inputs[row], rounded[row])
    outputs = np.empty((rows, len(scales)), np.float32)
    sums = np.empty((TILE_ROWS, TILE_COLUMNS), np.int32)
    _multiply(rounded, row_scales, offsets, panels, scales, bias, sums, outputs)
    return outputs


@allocating
def _quantize(values: Array, rounded: Array) -> tuple[np.float32, np.int32]:
    """Fill `rounded`. Returns its scale, and what the weights' `ZERO` adds to each of its sums."""
    scale = np.float32(largest_magnitude(values) / LARGEST + SMALLEST_SCALE)
    inverse, total = np.float32(1) / scale, np.int32(0)
    for i in range(len(values)):
        value = np.int32(np.rint(values[i] * inverse))
        rounded[i] = value
        total = np.int32(total + value)
    return scale, total * ZERO


@kernel
def _multiply(
    rounded: Array,
    row_scales: Array,
    offsets: Array,
    panels: Array,
    scales: Array,
    bias: Array,
    sums: Array,
    outputs: Array,
) -> None:
    rows = len(rounded)
    tiles = -(-rows // TILE_ROWS)
    for first in range(0, len(scales), TILE_COLUMNS):
        tile = panels[first // TILE_COLUMNS]
        own_scales, own_bias = scales[first : first + TILE_COLUMNS], bias[first:]
        for number in range(tiles):
            low, high = rows * number // tiles, rows * (number + 1) // tiles
            multiply_tile(rounded[low:high], tile, sums, number, tiles)
            for row in range(low, high):
                found, result = sums[row - low], outputs[row, first:]
                offset, scale = offsets[row], row_scales[row]
                for k in range(len(own_scales)):
                    total = np.float32(np.int32(found[k] - offset))
                    result[k] = total * scale * own_scales[k] + own_bias[k]
