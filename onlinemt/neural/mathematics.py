"""Float arithmetic in a form that the compiler turns into vector instructions."""

import numpy as np

from onlinemt.arrays.kernels import Array, allocating, inlined

LOG2_E, LN_2 = np.float32(np.log2(np.e)), np.float32(np.log(2))
LOWEST_EXPONENT = np.float32(-60)  # As good as minus infinity, and far from subnormal numbers.
TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
FIXED_ONE = np.float32(1 << 30)
NEGLIGIBLE = 21.0  # So far below the largest value, an exponential is 0 in that fixed point.
MAGNITUDE_BITS = 0x7FFFFFFF
BLOCK = 128  # Values that are passed over together when none of them is large enough.


@inlined
def exp(x: np.float32) -> np.float32:
    """Compute e^x for x up to 88, to about six digits, as a power of two times a series."""
    clipped = x if x > LOWEST_EXPONENT else LOWEST_EXPONENT
    power = np.rint(clipped * LOG2_E)
    rest, series = clipped - power * LN_2, np.float32(0)
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@inlined
def _maximum(bits: Array, start: int, stop: int) -> np.float32:
    """Return the largest float in a range. They are compared as integers, which vectorize."""
    best = np.int32(-MAGNITUDE_BITS)
    for i in range(np.uint64(start), np.uint64(stop)):  # Unsigned, an index needs no wraparound.
        best = max(best, np.int32(bits[i] ^ (bits[i] >> 31 & MAGNITUDE_BITS)))
    return np.int32(best ^ (best >> 31 & MAGNITUDE_BITS)).view(np.float32)


@allocating
def maximum(values: Array) -> np.float32:
    return _maximum(values.view(np.int32), 0, len(values))


@allocating
def largest_magnitude(values: Array) -> np.float32:
    bits, best = values.view(np.int32), np.int32(0)
    for i in range(len(bits)):
        best = max(best, np.int32(bits[i] & MAGNITUDE_BITS))
    return np.int32(best).view(np.float32)


@allocating
def largest(values: Array, count: int, floor: float) -> tuple[Array, Array]:
    """Return the places and values of the largest above `floor`, in order. Earlier wins ties."""
    bits = values.view(np.int32)
    best, places = np.full(count, floor, np.float32), np.full(count, -1)
    for first in range(0, len(values), BLOCK):
        if _maximum(bits, first, min(first + BLOCK, len(values))) <= best[count - 1]:
            continue
        for place in range(first, min(first + BLOCK, len(values))):
            value, rank = values[place], count - 1
            if value > best[rank]:
                while rank and value > best[rank - 1]:
                    best[rank], places[rank] = best[rank - 1], places[rank - 1]
                    rank -= 1
                best[rank], places[rank] = value, place
    found = np.count_nonzero(places >= 0)
    return places[:found], best[:found]


@allocating
def log_sum_exp(values: Array) -> np.float32:
    """Compute log(sum(exp(values))) in fixed point, which gives one sum in any order."""
    bits, best, total = values.view(np.int32), maximum(values), 0
    for first in range(0, len(values), BLOCK):
        stop = min(first + BLOCK, len(values))
        if _maximum(bits, first, stop) > best - NEGLIGIBLE:
            for i in range(np.uint64(first), np.uint64(stop)):
                total += np.int32(exp(values[i] - best) * FIXED_ONE).item()
    return best + np.float32(np.log(total / FIXED_ONE))
