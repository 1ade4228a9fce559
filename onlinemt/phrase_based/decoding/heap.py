"""A max-heap of numbered items. Score and number share one integer, and place 0 holds the size."""

import numpy as np

from onlinemt.arrays.kernels import Array, inlined

NUMBER_BITS = 26
RESOLUTION = 2.0**16


@inlined
def push(heap: Array, score: float, number: int) -> None:
    entry = (np.int64(score * RESOLUTION) << NUMBER_BITS) - number - 1  # The earlier wins a tie.
    heap[0] += 1
    place = heap[0]
    while place > 1 and heap[place >> 1] < entry:
        heap[place] = heap[place >> 1]
        place >>= 1
    heap[place] = entry


@inlined
def best_score(heap: Array) -> float:
    return ((heap[1] >> NUMBER_BITS) + 1) / RESOLUTION


@inlined
def pop(heap: Array) -> int:
    best, entry, size, place = heap[1], heap[heap[0]], heap[0] - 1, 1
    heap[0] = size
    while 2 * place <= size:
        child = 2 * place
        child += heap[child + 1] > heap[child]  # Past the end lies `entry` itself.
        if heap[child] <= entry:
            break
        heap[place], place = heap[child], child
    heap[place] = entry
    return ~best & ((1 << NUMBER_BITS) - 1)
