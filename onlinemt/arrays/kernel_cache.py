"""Numba's cache of compiled kernels, keyed by what each kernel is made of.

Numba keys its cache by the time and size of a kernel's own file. It then recompiles a whole file
for a changed comment, and misses a change in a constant or a kernel from another file.
"""

import dis
import inspect
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from xxhash import xxh3_64_hexdigest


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
    """A hash of a kernel's code, and of the kernels, constants and named tuples that it uses.

    The named tuples that it is given are found by its annotations.
    """
    function = kernel.py_func
    options = sorted(kernel.targetoptions.items())
    parts = [repr(options), *_describe(function.__code__, function)]
    parts += (part for kind in function.__annotations__.values() for part in _describe(kind))
    return xxh3_64_hexdigest("\n".join(parts).encode())


def _describe(value: Any, function: Any = None) -> Iterator[str]:
    """What Numba compiles into a kernel about `value`. Code is looked up in its `function`."""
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
