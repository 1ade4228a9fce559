"""Float arithmetic in a form that the compiler turns into vector instructions."""

import numpy as np

from onlinemt.arrays.kernels import Array, allocating, inlined

LOG2_E, LN_2 = np.float32(np.log2(np.e)), np.float32(np.log(2))
LOWEST_EXPONENT = np.float32(-60)  # As good as minus infinity, and far from subnormal numbers.
TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
FIXED_ONE = np.float32(1 << 30)
MAGNITUDE_BITS = 0x7FFFFFFF


@inlined
def exp(x: np.float32) -> np.float32:
    """Compute e^x for x up to 88, to about six digits, as a power of two times a series."""
    clipped = x if x > LOWEST_EXPONENT else LOWEST_EXPONENT
    power = np.rint(clipped * LOG2_E)
    rest, series = clipped - power * LN_2, np.float32(0)
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@allocating
def maximum(values: Array) -> np.float32:
    """Return the largest value. Floats are compared as integers, since only those vectorize."""
    bits, best = values.view(np.int32), np.int32(-MAGNITUDE_BITS)
    for i in range(len(bits)):
        best = max(best, np.int32(bits[i] ^ (bits[i] >> 31 & MAGNITUDE_BITS)))
    return np.int32(best ^ (best >> 31 & MAGNITUDE_BITS)).view(np.float32)


@allocating
def largest_magnitude(values: Array) -> np.float32:
    bits, best = values.view(np.int32), np.int32(0)
    for i in range(len(bits)):
        best = max(best, np.int32(bits[i] & MAGNITUDE_BITS))
    return np.int32(best).view(np.float32)


@allocating
def log_sum_exp(values: Array) -> np.float32:
    """Compute log(sum(exp(values))) in fixed point, which gives one sum in any order."""
    best, total = maximum(values), 0
    for i in range(len(values)):
        total += np.int32(exp(values[i] - best) * FIXED_ONE).item()
    return best + np.float32(np.log(total / FIXED_ONE))
