"""Float arithmetic in a form that the compiler turns into vector instructions."""

from typing import Any

import numpy as np

from onlinemt.kernels import Array, _compiler

# May reorder sums, which is the same on every call, but must respect infinities.
REORDERING: Any = {"reassoc": True, "contract": True, "nsz": True}
vectorized = _compiler(fastmath=REORDERING)

LOG2_E, LN_2 = np.float32(np.log2(np.e)), np.float32(np.log(2))
LOWEST_EXPONENT = np.float32(-60)  # As good as minus infinity, and far from subnormal numbers.
TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
MAGNITUDE_BITS = 0x7FFFFFFF


@vectorized
def exp(x: np.float32) -> np.float32:
    """For x up to 88, to about six digits: a power of two times a short Taylor series."""
    clipped = x if x > LOWEST_EXPONENT else LOWEST_EXPONENT
    power = np.rint(clipped * LOG2_E)
    rest, series = clipped - power * LN_2, np.float32(0)
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@vectorized
def maximum(values: Array) -> np.float32:
    """Compares the floats as integers in the same order, since only those vectorize."""
    bits, best = values.view(np.int32), np.int32(-MAGNITUDE_BITS)
    for i in range(len(bits)):
        best = max(best, np.int32(bits[i] ^ (bits[i] >> 31 & MAGNITUDE_BITS)))
    return np.int32(best ^ (best >> 31 & MAGNITUDE_BITS)).view(np.float32)


@vectorized
def largest_magnitude(values: Array) -> np.float32:
    bits, best = values.view(np.int32), np.int32(0)
    for i in range(len(bits)):
        best = max(best, np.int32(bits[i] & MAGNITUDE_BITS))
    return np.int32(best).view(np.float32)


@vectorized
def log_sum_exp(values: Array) -> np.float32:
    best, total = maximum(values), np.float32(0)
    for i in range(len(values)):
        total += exp(values[i] - best)
    return best + np.log(total)
