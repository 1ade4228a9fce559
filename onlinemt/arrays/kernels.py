"""How hot loops are compiled and run."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from onlinemt.arrays.kernel_cache import KernelCache

Array = NDArray[Any]
Records = Any  # A structured array...
Record = Any  # ...and one of its elements, whose fields kernels read as attributes.
T = TypeVar("T")
R = TypeVar("R")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _compiler(**options: bool) -> Decorator:
    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        jit: Any = numba.njit
        compiled = jit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        compiled._cache = KernelCache(compiled)
        return compiled

    return compile_lazily


# A kernel fills arrays that its caller owns. Allocating nothing, it needs no reference counts,
# whose atomic updates would otherwise cost more than the search itself.
kernel: Decorator = _compiler(_nrt=False)
inlined: Decorator = _compiler(_nrt=False, forceinline=True)
allocating: Decorator = _compiler()


def record(**fields: Any) -> np.dtype:
    """A structured type. A field is a scalar type, or a pair of one and a length."""
    return np.dtype(list(fields.items()), align=True)


def in_parallel(work: Callable[[T], R], jobs: Iterable[T], threads: int = 0) -> Iterator[R]:
    """The results in the jobs' order, from every core unless `threads` says otherwise."""
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def grown(array: Array, size: int) -> Array:
    """`array`, or a zero-padded copy with room for at least `size` elements."""
    if size <= len(array):
        return array
    larger = np.zeros(size + size // 2, array.dtype)
    larger[: len(array)] = array
    return larger
