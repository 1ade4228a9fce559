"""Computes TER (Snover et al. 2006) in kernels. A property test holds it equal to sacrebleu's.

TER counts the words inserted, deleted or replaced, and the phrases shifted. Shifts are chosen
greedily: the one that lowers the edit distance most is made, until none lowers it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics.ter import TER

from onlinemt.arrays.hashing import word_keys
from onlinemt.arrays.kernels import Array, allocating, inlined, kernel

# The limits of sacrebleu's search, on which its scores depend.
LONGEST_SHIFT = 10  # Words in the phrase.
FARTHEST_SHIFT = 50  # Words between its places in the two texts.
BEAM = 25  # Cells on each side of the diagonal.
MOST_CANDIDATES = 1_000  # Shifts tried for one segment.
OUTSIDE_BEAM = 2**30  # A distance that no path has.


class Alignment(NamedTuple):
    """The cheapest way to edit a translation into its reference, without shifts."""

    distances: Array  # Between each prefix of the translation and each of the reference.
    places: Array  # For each word of the reference, how many of the translation's come up to it.
    is_wrong: Array  # For each word of the translation.
    is_missing: Array  # For each word of the reference.


@cache
def ter_metric(normalized: bool = True) -> TER:
    """Return sacrebleu's TER. `normalized` splits off punctuation and Asian characters."""
    return TER(normalized=normalized, asian_support=normalized, references=[[""]])


def ter_statistics(translation: str, reference: str, normalized: bool = True) -> tuple[int, int]:
    """Count the edits and the reference's words, both of which add up over segments.

    >>> ter_statistics("hoy se levanta la sesión", "se levanta la sesión hoy")
    (1, 5)
    """
    tokenize = ter_metric(normalized).tokenizer
    words = word_keys(tokenize(translation.rstrip()).split())
    # sacrebleu tokenises a reference twice, and the second pass can split more.
    wanted = word_keys(tokenize(tokenize(reference.rstrip())).split())
    if not (len(words) and len(wanted)):
        return len(words) + len(wanted), len(wanted)
    return _edits(words, wanted), len(wanted)


def ter(statistics: Array) -> Array:
    """Compute TER in percent, from `ter_statistics` or their sums along the last axis."""
    edits, length = np.moveaxis(statistics, -1, 0)
    return 100 * np.where(length > 0, edits / np.maximum(length, 1), edits > 0)


@inlined
def _fill_row(words: Array, wanted: Array, i: int, above: Array, row: Array) -> None:
    """Fill in the distances from the first `i` words to each prefix of `wanted`, in the beam."""
    slope = len(wanted) / len(words)
    beam = int(np.ceil(slope / 2 + BEAM)) if slope / 2 > BEAM else BEAM
    start, end = max(0, int(i * slope) - beam), min(len(row), int(i * slope) + beam)
    row[:] = OUTSIDE_BEAM
    if start == 0:
        row[0] = above[0] + 1
    word, left = words[i - 1], row[0] if start == 0 else OUTSIDE_BEAM
    for j in range(max(1, start), end):
        left = min(above[j - 1] + (word != wanted[j - 1]), above[j] + 1, left + 1)
        row[j] = left


@kernel
def _align(words: Array, wanted: Array, alignment: Alignment) -> int:
    """Fill in `alignment` and return the edit distance. Ties go to replacing, then deleting."""
    distances, places, is_wrong, is_missing = alignment
    for i in range(1, len(words) + 1):
        _fill_row(words, wanted, i, distances[i - 1], distances[i])
    i, j = len(words), len(wanted)
    while i or j:
        differs = i > 0 and j > 0 and words[i - 1] != wanted[j - 1]
        if i and j and distances[i, j] == distances[i - 1, j - 1] + differs:
            places[j - 1], is_wrong[i - 1], is_missing[j - 1] = i, differs, differs
            i, j = i - 1, j - 1
        elif i and distances[i, j] == distances[i - 1, j] + 1:
            is_wrong[i - 1] = True
            i -= 1
        else:
            places[j - 1], is_missing[j - 1] = i, True
            j -= 1
    return distances[-1, -1]


@kernel
def _shift(words: Array, start: int, length: int, place: int, shifted: Array) -> int:
    """Move a phrase to stand before the word at `place`. Returns how many first words stay."""
    new_start = place - length if place > start + length else min(place, len(words) - length)
    for k in range(len(words) - length):
        shifted[k + length * (k >= new_start)] = words[k + length * (k >= start)]
    for k in range(length):
        shifted[new_start + k] = words[start + k]
    return min(start, new_start)


@kernel
def _distance(words: Array, wanted: Array, known: int, distances: Array, rows: Array) -> int:
    """Return the edit distance, reusing the `distances` of the `known` first words."""
    above = distances[known]
    for i in range(known + 1, len(words) + 1):
        _fill_row(words, wanted, i, above, rows[i % 2])
        above = rows[i % 2]
    return above[-1]


@allocating
def _candidates(words: Array, wanted: Array, alignment: Alignment) -> list[tuple[int, int, int]]:
    """List the shifts that move a misplaced phrase to where the reference needs it."""
    _, places, is_wrong, is_missing = alignment
    found = []
    for i in range(len(words)):
        for j in range(max(0, i - FARTHEST_SHIFT), min(len(wanted), i + FARTHEST_SHIFT + 1)):
            has_error = is_lacking = False
            for k in range(min(LONGEST_SHIFT, len(words) - i, len(wanted) - j)):
                if words[i + k] != wanted[j + k]:
                    break
                has_error, is_lacking = has_error | is_wrong[i + k], is_lacking | is_missing[j + k]
                if has_error and is_lacking and not i < places[j] <= i + k + 1:
                    previous = -1
                    for before in range(j - 1, j + k + 1):
                        place = places[before] if before >= 0 else 0
                        if place != previous:
                            found.append((i, k + 1, place))
                        previous = place
        if len(found) >= MOST_CANDIDATES:
            break
    return found


@allocating
def _edits(words: Array, wanted: Array) -> int:
    distances = np.empty((len(words) + 1, len(wanted) + 1), np.int32)
    for j in range(len(wanted) + 1):
        distances[0, j] = j
    marks = np.empty(len(words), np.bool_), np.empty(len(wanted), np.bool_)
    alignment = Alignment(distances, np.empty(len(wanted), np.int64), marks[0], marks[1])
    shifted, rows = np.empty_like(words), np.empty((2, len(wanted) + 1), np.int32)
    shifts = tried = 0
    while True:
        distance = _align(words, wanted, alignment)
        candidates = _candidates(words, wanted, alignment)
        tried += len(candidates)
        if tried >= MOST_CANDIDATES:
            return shifts + distance
        best = (distance, 0, 0, 0)  # Of equals, the longest phrase wins, and then the earliest.
        for start, length, place in candidates:
            known = _shift(words, start, length, place, shifted)
            after = _distance(shifted, wanted, known, distances, rows)
            if (after, -length, start, place) < best:
                best = after, -length, start, place
        if best[0] == distance:
            return shifts + distance
        _shift(words, best[2], -best[1], best[3], shifted)
        words, shifted, shifts = shifted, words, shifts + 1
