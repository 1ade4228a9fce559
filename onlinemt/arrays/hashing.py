"""Hashes words, phrases and n-grams to 64-bit keys, and keeps them in open-addressing tables.

A table is a structured array with a `key` field, in which zero marks a free slot. Stored models
and lessons hold keys, so the hash functions are part of their formats.
"""

from collections.abc import Iterable
from functools import lru_cache

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from onlinemt.arrays.kernels import Array, Record, Records, inlined, kernel, record
from onlinemt.arrays.storable import Storable, array_in

SEED = 0x2545F4914F6CDD1D  # The key of the empty sequence.
NUMBERING = record(key=np.int64, number=np.int32)


@lru_cache(2**12)  # A segment's words are hashed again at every stage, some 400 times in all.
def word_key(word: str) -> int:
    """Hash a word. A key is odd, so that it is never taken for a free slot."""
    return xxh3_64_intdigest(word.encode(errors="surrogatepass")) >> 1 | 1


def word_keys(words: Iterable[str]) -> Array:
    return np.fromiter(map(word_key, words), np.int64)


@inlined
def mix(key: int, following: int) -> int:
    """The key of a sequence, from the key of all but its last element."""
    x = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(following)
    x = (x ^ (x >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(x ^ (x >> np.uint64(29))) | 1  # type: ignore[return-value]


@inlined
def sequence_key(words: Array, start: int, end: int) -> int:
    key = SEED
    for position in range(start, end):
        key = mix(key, words[position])
    return key


@inlined
def probe(table: Records, key: int) -> int:
    """The slot that holds `key`, or else the free one where it belongs."""
    slot = (((key >> 31) & 0x7FFFFFFF) * len(table)) >> 31
    while table[slot].key != key and table[slot].key != 0:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def _mix_all(keys: Array, following: Array, mixed: Array) -> None:
    for i in range(len(keys)):
        mixed[i] = mix(keys[i], following[i])


@kernel
def _probe_all(table: Records, keys: Array, slots: Array) -> None:
    for i in range(len(keys)):
        slots[i] = probe(table, keys[i])


@kernel
def _claim_all(table: Records, keys: Array, slots: Array) -> int:
    added = 0
    for i in range(len(keys)):
        slots[i] = probe(table, keys[i])
        added += table[slots[i]].key == 0
        table[slots[i]].key = keys[i]
    return added


@kernel
def _insert_all(table: Records, records: Records) -> None:
    for i in range(len(records)):
        table[probe(table, records[i].key)] = records[i]


@kernel
def _add_all(sums: Records, keys: Array, values: Array) -> int:
    added = 0
    for i in range(len(keys)):
        slot = sums[probe(sums, keys[i])]
        added += slot.key == 0
        slot.key, slot.value = keys[i], slot.value + values[i]
    return added


@kernel
def _number_all(table: Records, keys: Array, numbers: Array, firsts: Array) -> int:
    distinct = 0
    for i in range(len(keys)):
        slot = table[probe(table, keys[i])]
        if slot.key == 0:
            slot.key, slot.number = keys[i], distinct
            firsts[distinct] = i
            distinct += 1
        numbers[i] = slot.number
    return distinct


def _packed(keys: Array) -> Array:
    """Return the keys as contiguous int64, the one layout that the kernels are compiled for."""
    is_packed = keys.dtype == np.int64 and keys.flags.carray
    return keys if is_packed else np.array(keys, np.int64, order="C")


def mixed(keys: Array, following: Array) -> Array:
    """Apply `mix` to each key and the one that follows it."""
    result = np.empty(len(keys), np.int64)
    _mix_all(_packed(keys), _packed(following), result)
    return result


def pair_key(source: list[str], target: list[str]) -> int:
    sides = word_keys(source), word_keys(target)
    return mix(*(sequence_key(words, 0, len(words)) for words in sides))


def empty_table(size: int, dtype: np.dtype) -> Array:
    """Make a table with room for `size` keys, which then fill two thirds of its slots."""
    return np.zeros(size + size // 2 + 2, dtype)


def find(table: Records, keys: Array) -> Array:
    """Look up the record of each key. A key that the table lacks gets one of zeros."""
    slots = np.empty(len(keys), np.int64)
    _probe_all(table, _packed(keys), slots)
    return table.take(slots)


def number(keys: Array) -> tuple[Array, Array]:
    """Number the distinct keys. Return each key's number, and where each number first appears.

    >>> [each.tolist() for each in number(word_keys(["la", "la", "ley", "la"]))]
    [[0, 0, 1, 0], [0, 2]]
    """
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    distinct = _number_all(empty_table(len(keys), NUMBERING), _packed(keys), numbers, firsts)
    return numbers, firsts[:distinct].copy()


def table_of(records: Array) -> Array:
    """Make a table that holds `records`, whose keys must differ."""
    table = Table(records.dtype, len(records))
    table.slots[table.claim(records["key"])] = records
    return table.slots


class Table:
    """A hash table that grows as keys are added. Kernels are given its array `slots`."""

    def __init__(self, dtype: np.dtype, size: int = 0) -> None:
        self.slots = empty_table(size, dtype)
        self.size = 0

    def records(self) -> Array:
        return self.slots.take(np.flatnonzero(self.slots["key"]))

    def reserve(self, more: int) -> None:
        """Make room for `more` new keys. Slots may move."""
        needed = self.size + more
        if needed + needed // 2 + 2 > len(self.slots):
            records = self.records()
            self.slots = empty_table(needed + needed // 2, records.dtype)
            _insert_all(self.slots, records)

    def claim(self, keys: Array) -> Array:
        """Return the slot of each key, adding the keys that are new."""
        self.reserve(len(keys))
        slots = np.empty(len(keys), np.int64)
        self.size += _claim_all(self.slots, _packed(keys), slots)
        return slots


SUM = record(key=np.int64, value=np.float64)


class Sums(Table):
    """A table of running totals by key. A key that was never added to has the total zero.

    >>> counts = Sums()
    >>> counts.add(word_keys(["la", "ley", "la"]), np.ones(3))
    >>> counts[word_keys(["la", "casa"])].tolist()
    [2.0, 0.0]
    """

    def __init__(self) -> None:
        super().__init__(SUM)

    def add(self, keys: Array, values: Array) -> None:
        self.reserve(len(keys))
        self.size += _add_all(self.slots, _packed(keys), values.astype(np.float64))

    def __getitem__(self, keys: Array) -> Array:
        return find(self.slots, keys)["value"]


@inlined
def sum_of(sums: Records, key: int) -> float:
    return sums[probe(sums, key)].value


SHORT_SUM = record(key=np.uint32, value=np.float32)
FULLEST = 0.8  # The share of its slots that a profile's table fills before it grows.


def more_slots(size: int) -> int:
    """Return how many slots a profile's table grows to, when it must hold `size` keys."""
    return int(1.15 * size / FULLEST) + 2


@inlined
def _short_slot(sums: Records, key: int) -> Record:
    key &= 0xFFFFFFFF
    slot = (key * len(sums)) >> 32
    while sums[slot].key != key and sums[slot].key != 0:
        slot = slot + 1 if slot + 1 < len(sums) else 0
    return sums[slot]


@inlined
def short_sum_of(sums: Records, key: int) -> float:
    return _short_slot(sums, key).value


@inlined
def add_short(sums: Records, key: int, value: float) -> bool:
    """Add to a key's total, and return whether the key is new. The table must have room."""
    slot = _short_slot(sums, key)
    is_new = slot.key == 0
    slot.key, slot.value = key, slot.value + value
    return is_new


@kernel
def _add_all_short(sums: Records, keys: Array, values: Array) -> int:
    added = 0
    for i in range(len(keys)):
        added += add_short(sums, keys[i], values[i])
    return added


@kernel
def _read_all_short(sums: Records, keys: Array, values: Array) -> None:
    for i in range(len(keys)):
        values[i] = short_sum_of(sums, keys[i])


class ShortSums(Storable):
    """Running totals in a third of the room of `Sums`, for a profile's weights and counts.

    Only the low 32 bits of a key are kept. Among a million keys, one in 2,000 shares its total.

    >>> counts = ShortSums()
    >>> counts.add(word_keys(["la", "ley", "la"]), np.ones(3))
    >>> counts[word_keys(["la", "casa"])].tolist()
    [2.0, 0.0]
    """

    def __init__(self) -> None:
        self.slots, self.size = np.zeros(1, SHORT_SUM), 0

    def reserve(self, more: int) -> None:
        """Make room for `more` new keys. Slots may move."""
        if self.size + more > FULLEST * len(self.slots):
            self._fill(self._records(), more_slots(self.size + more))

    def _records(self) -> Array:
        return self.slots.take(np.flatnonzero(self.slots["key"]))

    def _fill(self, records: Array, slots: int) -> None:
        self.slots = np.zeros(slots, SHORT_SUM)
        self.size = _add_all_short(self.slots, _packed(records["key"]), records["value"].copy())

    def add(self, keys: Array, values: Array) -> None:
        keys, values, first = _packed(keys), values.astype(np.float32), 0
        while first < len(keys):  # In parts, or keys that repeat would leave it mostly empty.
            part = slice(first, first := first + 64 + self.size // 64)
            self.reserve(len(keys[part]))
            self.size += _add_all_short(self.slots, keys[part], values[part])

    def __getitem__(self, keys: Array) -> Array:
        values = np.empty(len(keys))
        _read_all_short(self.slots, _packed(keys), values)
        return values

    def state(self) -> object:
        records = self._records()
        return records.take(records["key"].argsort())

    def restore(self, state: msgspec.Raw) -> None:
        records = array_in(state, SHORT_SUM)
        self._fill(records, more_slots(len(records)))
