"""Compiles hot loops with Numba, caches them, and runs them on several threads.

A compiled loop is a kernel, made by the decorator `kernel`, `inlined` or `allocating`. Numba keys
its cache by the time and size of a kernel's own file. It then recompiles a whole file for a changed
comment, and misses a change in a constant or a kernel from another file. So here the key is a
`fingerprint` of what each kernel is made of.
"""

import dis
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

Array = NDArray[Any]
Records = Any  # A structured array...
Record = Any  # ...and one of its elements, whose fields kernels read as attributes.
T = TypeVar("T")
R = TypeVar("R")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class KernelCache(FunctionCache):
    """Names a kernel's files by its fingerprint, so that an edit leaves other kernels compiled."""

    def __init__(self, kernel: Dispatcher) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel
        module = kernel.py_func.__module__.rpartition(".")[2]
        self._stem = f"{module}.{kernel.py_func.__name__}.{sys.implementation.cache_tag}"
        del self._cache_file  # The fingerprint must wait until the kernel's callees are defined.

    @cached_property
    def _cache_file(self) -> IndexDataCacheFile:
        return IndexDataCacheFile(self.cache_path, f"{self._stem}.{fingerprint(self._kernel)}", 0)

    def save_overload(self, sig: Any, data: Any) -> None:
        for path in Path(self.cache_path).glob(f"{self._stem}.*"):
            if fingerprint(self._kernel) not in path.name:
                path.unlink(missing_ok=True)
        super().save_overload(sig, data)


@cache
def fingerprint(kernel: Dispatcher) -> str:
    """Hash a kernel's code and docstring, and the kernels, constants and named tuples it uses.

    The named tuples that it is given are found by its annotations.
    """
    function = kernel.py_func
    options = sorted(kernel.targetoptions.items())
    parts = [repr(options), *_describe(function.__code__, function)]
    parts += (part for kind in function.__annotations__.values() for part in _describe(kind))
    return xxh3_64_hexdigest("\n".join(parts).encode())


def _describe(value: Any, function: Any = None) -> Iterator[str]:
    """Yield what Numba compiles in of `value`. Code's global names are those of `function`."""
    if isinstance(value, CodeType) and function:
        yield repr((value.co_code, value.co_names, function.__defaults__))
        loads = (each for each in dis.get_instructions(value) if each.opname == "LOAD_GLOBAL")
        used = [function.__globals__.get(each.argval) for each in loads]
        modules = [vars(each) for each in used if isinstance(each, ModuleType)]
        used += [module.get(name) for module in modules for name in value.co_names]
        for each in *value.co_consts, *used:
            yield from _describe(each, function)
    elif isinstance(value, Dispatcher):
        yield "itself" if value.py_func is function else fingerprint(value)
    elif isinstance(value, _Intrinsic):  # It writes its code with any Python of its file.
        yield Path(inspect.getfile(inspect.unwrap(value))).read_text(encoding="utf-8")
    elif isinstance(value, type) and hasattr(value, "_fields"):
        yield repr((value, value._fields))
        for kind in getattr(value, "__annotations__", {}).values():
            yield from _describe(kind)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.tobytes()))
    elif isinstance(value, int | float | str | tuple | np.generic | np.dtype):
        yield repr(value)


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
inlined: Decorator = _compiler(_nrt=False, forceinline=True)  # A kernel copied into its callers.
allocating: Decorator = _compiler()  # A kernel that may make arrays.


def record(**fields: Any) -> np.dtype:
    """Make the dtype of a structured array. A field is a scalar type, or a type and a length."""
    return np.dtype(list(fields.items()), align=True)


def in_parallel(work: Callable[[T], R], jobs: Iterable[T], threads: int = 0) -> Iterator[R]:
    """Yield each job's result in order, using a thread for each core unless `threads` is given."""
    if threads == 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def grown(array: Array, size: int) -> Array:
    """Return `array` if it has `size` elements, or else a longer copy padded with zeros."""
    if size <= len(array):
        return array
    larger = np.zeros(size + size // 16, array.dtype)  # Little slack, for many profiles are held.
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)  # NumPy would go field by field.
    return larger
