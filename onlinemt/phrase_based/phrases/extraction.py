"""Finds the phrase pairs that an alignment allows. Spans include their start but not their end."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import SEED, mix, word_key
from onlinemt.arrays.kernels import Array, Record, Records, inlined, kernel, record
from onlinemt.text.tokens import SLOTS

MAX_SOURCE_WORDS, MAX_TARGET_WORDS = 5, 7
MONOTONE, SWAPPED, APART = range(3)
SLOT_KEYS = tuple(map(word_key, SLOTS))
UNALIGNED = -1

# A word of an aligned pair: its key, its first and last partner on the other side, and the
# logarithm of its lexical probability given its partners.
TOKEN = record(word=np.int64, low=np.int16, high=np.int16, lexical=np.float32)
# One phrase pair where it occurs. `before` and `after` are its orientations to its neighbours.
OCCURRENCE = record(
    source_key=np.int64,
    target_key=np.int64,
    source_start=np.int32,
    target_start=np.int32,
    source_lexical=np.float32,
    target_lexical=np.float32,
    source_length=np.uint8,
    target_length=np.uint8,
    dropped=np.uint8,  # Source words without a partner.
    inserted=np.uint8,  # Target words without one.
    before=np.uint8,
    after=np.uint8,
)
MOST_PER_SPAN = MAX_TARGET_WORDS * (MAX_TARGET_WORDS + 1) // 2


class Aligned(NamedTuple):
    """Both sides of a pair, or of many end to end, as arrays of `TOKEN`."""

    source: Records
    target: Records


@inlined
def is_slot(word: int) -> bool:
    return (
        word == SLOT_KEYS[0] or word == SLOT_KEYS[1] or word == SLOT_KEYS[2] or word == SLOT_KEYS[3]
    )


@inlined
def partner_span(tokens: Records, start: int, end: int) -> tuple[int, int]:
    """Return the shortest span that holds all the partners of a span; empty if it has none."""
    low, high = 1 << 30, UNALIGNED
    for position in range(start, end):
        if tokens[position].low != UNALIGNED:
            low, high = min(low, tokens[position].low), max(high, tokens[position].high)
    return low, high + 1


@inlined
def _summarise(tokens: Records, start: int, end: int) -> tuple[int, int, float, int]:
    """Return a span's key, its slots' key, its lexical score and its unaligned word count."""
    key, slots, lexical, unaligned = SEED, SEED, 0.0, 0
    for position in range(start, end):
        token = tokens[position]
        key = mix(key, token.word)
        if is_slot(token.word):
            slots = mix(slots, token.word)
        lexical += token.lexical
        unaligned += token.low == UNALIGNED
    return key, slots, lexical, unaligned


@inlined
def _orientation(pair: Aligned, start: int, end: int, neighbour: int, step: int) -> int:
    """Return a span's orientation to the next aligned target word, on the side `step`."""
    while 0 <= neighbour < len(pair.target) and pair.target[neighbour].low == UNALIGNED:
        neighbour += step
    left, right = start - 1, end
    while left >= 0 and pair.source[left].low == UNALIGNED:
        left -= 1
    while right < len(pair.source) and pair.source[right].low == UNALIGNED:
        right += 1
    if not 0 <= neighbour < len(pair.target):
        return MONOTONE if (left < 0 if step < 0 else right == len(pair.source)) else APART
    if pair.target[neighbour].high == left:
        return MONOTONE if step < 0 else SWAPPED
    if pair.target[neighbour].low == right:
        return SWAPPED if step < 0 else MONOTONE
    return APART


@inlined
def _slots_keep_order(tokens: Records, start: int, end: int) -> bool:
    reached = UNALIGNED
    for position in range(start, end):
        if is_slot(tokens[position].word) and tokens[position].low != UNALIGNED:
            if tokens[position].high < reached:
                return False
            reached = tokens[position].low
    return True


@kernel
def describe(pair: Aligned, start: int, end: int, low: int, high: int, found: Record) -> bool:
    """Fill an `OCCURRENCE`. It is usable only if both sides hold the same slots, in order."""
    found.source_key, source_slots, found.source_lexical, found.dropped = _summarise(
        pair.source, start, end
    )
    found.target_key, target_slots, found.target_lexical, found.inserted = _summarise(
        pair.target, low, high
    )
    found.source_start, found.source_length = start, end - start
    found.target_start, found.target_length = low, high - low
    found.before = _orientation(pair, start, end, low - 1, -1)
    found.after = _orientation(pair, start, end, high, 1)
    return source_slots == target_slots and _slots_keep_order(pair.source, start, end)


@kernel
def extract_span(pair: Aligned, start: int, end: int, longest: int, found: Array) -> int:
    """List the translations of one source span, the tightest first. Returns how many."""
    low, high = partner_span(pair.source, start, end)
    if low >= high:
        return 0
    back_start, back_end = partner_span(pair.target, low, high)
    if back_start < start or back_end > end:
        return 0
    size, left = 0, low
    while left >= 0 and (left == low or pair.target[left].low == UNALIGNED):
        right = high
        while right - left <= longest and size < len(found):
            size += describe(pair, start, end, left, right, found[size])
            if right == len(pair.target) or pair.target[right].low != UNALIGNED:
                break
            right += 1
        left -= 1
    return size


@kernel
def _extract_pair(pair: Aligned, found: Array) -> int:
    size = 0
    for start in range(len(pair.source)):
        for end in range(start + 1, min(start + MAX_SOURCE_WORDS, len(pair.source)) + 1):
            size += extract_span(pair, start, end, MAX_TARGET_WORDS, found[size:])
    return size


@kernel
def _extract_all(corpus: Aligned, source_starts: Array, target_starts: Array, found: Array) -> int:
    size = 0
    for k in range(len(source_starts) - 1):
        s, t = source_starts[k], target_starts[k]
        pair = Aligned(
            corpus.source[s : source_starts[k + 1]], corpus.target[t : target_starts[k + 1]]
        )
        first, size = size, size + _extract_pair(pair, found[size:])
        for occurrence in found[first:size]:
            occurrence.source_start += s
            occurrence.target_start += t
    return size


def extract(corpus: Aligned, source_starts: Array, target_starts: Array) -> Array:
    """Return every `OCCURRENCE` in the sentence pairs that start at these positions."""
    spans = (source_starts[-1] - source_starts[0]) * MAX_SOURCE_WORDS
    found = np.empty(spans * MOST_PER_SPAN, OCCURRENCE)
    return found[: _extract_all(corpus, source_starts, target_starts, found)].copy()
