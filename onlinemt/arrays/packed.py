"""Lists and indexes that lie in a few arrays, so that they are small and load as fast as a copy."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar, overload

import msgspec
import numpy as np
from msgspec.msgpack import Decoder, encode

from onlinemt.arrays.kernels import Array, kernel
from onlinemt.arrays.storable import Storable, array_in, parts

T = TypeVar("T")
FEWEST_MERGED = 64  # Recent keys of an index. More wait, up to a sixteenth of those before them.
RECENT_KEY_BYTES = 200  # Roughly what Python takes for one of them.
BLOCK = 256  # Bytes.


@kernel
def _rfind(data: Array, wanted: Array, start: int, end: int) -> int:
    """Do as `bytes.rfind`, but skip whole blocks by a test that the compiler vectorises."""
    last, stop = len(wanted) - 1, end - len(wanted) + 1
    if last < 0:
        return end
    while stop > start:
        first, is_possible = max(start, stop - BLOCK), False
        heads, middles, tails = data[first:stop], data[first + last // 2 :], data[first + last :]
        head, middle, tail = wanted[0], wanted[last // 2], wanted[last]
        for k in range(len(heads)):
            is_possible |= (heads[k] == head) & (middles[k] == middle) & (tails[k] == tail)
        for place in range(stop - 1, first - 1 if is_possible else stop, -1):
            same = 0
            while same <= last and data[place + same] == wanted[same]:
                same += 1
            if same > last:
                return place
        stop = first
    return -1


class PackedList(Sequence[T]):
    """A list that only grows, kept as MessagePack. An item is decoded each time that it is read.

    >>> words = PackedList(str, ["ley", "casa", "leyes"])
    >>> words[-1], list(words.having("ley")), list(PackedList.load(str, words.to_bytes()))
    ('leyes', [2, 0], ['ley', 'casa', 'leyes'])
    """

    def __init__(self, kind: type[T], items: Iterable[T] = ()) -> None:
        self._decode = Decoder(kind).decode
        self._data, self._starts = bytearray(), array("q", [0])
        for item in items:
            self.append(item)

    @classmethod
    def load(cls, kind: type[T], stored: bytes | memoryview | msgspec.Raw) -> "PackedList[T]":
        """Copy a MessagePack array, without checking that its items are of this kind."""
        packed = cls(kind)
        packed._starts.extend(accumulate(map(len, parts(memoryview(stored)))))
        packed._data += memoryview(stored)[len(stored) - packed._starts[-1] :]
        return packed

    def to_bytes(self) -> bytes:
        header = encode([None] * len(self))  # Each None takes one byte.
        return b"".join([header[: len(header) - len(self)], self._data])

    @property
    def nbytes(self) -> int:
        return len(self._data) + self._starts.itemsize * len(self._starts)

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, position: int) -> T: ...
    @overload
    def __getitem__(self, position: slice) -> list[T]: ...
    def __getitem__(self, position: int | slice) -> T | list[T]:
        chosen = range(len(self._starts) - 1)[position]
        return self._item(chosen) if isinstance(chosen, int) else list(map(self._item, chosen))

    def __iter__(self) -> Iterator[T]:
        return map(self._item, range(len(self)))

    def append(self, item: T) -> None:
        self._data += encode(item)
        self._starts.append(len(self._data))

    def having(self, text: str, first: int = 0) -> Iterator[int]:
        """Yield the positions of the items with `text` in any field, from the last to `first`."""
        wanted, position = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8), len(self)
        start = self._starts[first]
        while position > first:
            end = self._starts[position]  # The data could not grow if a view of it were kept.
            found = _rfind(np.frombuffer(self._data, np.uint8), wanted, start, end)
            if found < 0:
                return
            position = min(position, bisect_right(self._starts, found)) - 1
            yield position

    def _item(self, position: int) -> T:
        return self._decode(self._data[self._starts[position] : self._starts[position + 1]])


class PositionIndex(Storable):
    """Finds the positions that have a key: in a large sorted part, and in a small recent one.

    >>> index = PositionIndex()
    >>> for position, key in enumerate([7, 3, 7]):
    ...     index.add(key, position)
    >>> index.find(7), index.find(5)
    ([0, 2], [])
    """

    def __init__(self) -> None:
        self._keys, self._positions = array("q"), array("i")
        self._recent: dict[int, list[int]] = {}

    @property
    def nbytes(self) -> int:
        return 12 * len(self._keys) + RECENT_KEY_BYTES * len(self._recent)

    def add(self, key: int, position: int) -> None:
        """Add a key of 63 bits, for a position that is later than the key's others."""
        self._recent.setdefault(key, []).append(position)
        if len(self._recent) > max(FEWEST_MERGED, len(self._keys) // 16):
            self._hold(*self._merged())

    def find(self, key: int) -> list[int]:
        end = bisect_right(self._keys, key)
        is_held = end and self._keys[end - 1] == key
        held = self._positions[bisect_right(self._keys, key - 1) : end] if is_held else ()
        return [*held, *self._recent.get(key, ())]

    def state(self) -> object:
        return self._merged()

    def restore(self, state: msgspec.Raw) -> None:
        self._hold(*map(array_in, parts(state), (np.int64, np.int32)))

    def _merged(self) -> tuple[np.ndarray, np.ndarray]:
        recent = [(key, each) for key in sorted(self._recent) for each in self._recent[key]]
        keys, positions = np.array(recent, np.int64).reshape(-1, 2).T
        places = np.searchsorted(self._keys, keys, side="right")
        return np.insert(self._keys, places, keys), np.insert(self._positions, places, positions)

    def _hold(self, keys: np.ndarray, positions: np.ndarray) -> None:
        self._keys, self._positions = array("q", keys.tobytes()), array("i", positions.tobytes())
        self._recent = {}
