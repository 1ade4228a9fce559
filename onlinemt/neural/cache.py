"""A cache for results that are cheaper to compute several at a time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from threading import Lock
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class BatchCache(Generic[K, V]):
    """Keeps the `size` results that were last asked for. Any thread may use it.

    >>> cache = BatchCache(2)
    >>> def shout(words):
    ...     print("Computing", words)
    ...     return map(str.upper, words)
    >>> cache.get(["a", "b", "a"], shout)
    Computing ['a', 'b']
    ['A', 'B', 'A']
    >>> cache.get(["a", "c"], shout), cache.get(["a", "b"], shout)
    Computing ['c']
    Computing ['b']
    (['A', 'C'], ['A', 'B'])
    """

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._values: dict[K, V] = {}  # The latest last.

    def get(self, keys: Sequence[K], compute: Callable[[list[K]], Iterable[V]]) -> list[V]:
        """Return each key's value. `compute` is called once, with the keys that have none yet."""
        with self._lock:
            found = {key: self._values[key] for key in keys if key in self._values}
        new = [key for key in dict.fromkeys(keys) if key not in found]
        found.update(zip(new, compute(new), strict=True))
        with self._lock:
            for key, value in found.items():
                self._values.pop(key, None)
                self._values[key] = value
            while len(self._values) > self._size:
                del self._values[next(iter(self._values))]
        return [found[key] for key in keys]
