"""How often two stems translate each other, and the probabilities that follow.

One table of sums serves both directions. Beside the counts of pairs it holds, under reserved
partners, each stem's total and how often it had no partner.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import mix, short_sum_of, sum_of, word_key
from onlinemt.arrays.kernels import Array, inlined, kernel
from onlinemt.text.tokens import GLUE

STEM_LETTERS, SOUND_LETTERS = 5, 4
SOUND_BITS = 2**16 - 1
ACCENTS = re.compile("[\u0300-\u036f]")
SOUNDS = str.maketrans("ykqzmx", "icccnj")
SILENT = re.compile(r"h|(\w)(?=\1)|^e(?=s[cpt])")  # As in thermal, efficacy and espectro.
ANY, NOTHING = word_key(" any"), word_key(" nothing")
PRIOR = 1.0  # How many observations the prior counts for.
ALIKE = 0.3  # The prior's share for a partner that sounds alike, as a cognate does.
UNSEEN = 2e-5  # The least probability of a stem.
PROFILE_WEIGHT = 4.0  # How many of the corpus's observations one of a profile's counts for.


class Lexicon(NamedTuple):
    corpus: Array
    profile: Array  # What a profile has added.


class Emissions(NamedTuple):
    """The probability of each word of one side, given each word of the other or none."""

    linked: Array
    unlinked: Array


@lru_cache(2**15)
def stem_key(word: str) -> int:
    """Hash a word's first letters, which pools inflections. The low bits hash their sound."""
    letters = ACCENTS.sub("", unicodedata.normalize("NFD", word.strip(GLUE)))
    letters = letters[:STEM_LETTERS]
    sounds = SILENT.sub("", letters.replace("ph", "f").translate(SOUNDS))
    sound = word_key(sounds[:SOUND_LETTERS] if len(sounds) >= SOUND_LETTERS else letters)
    return word_key(letters) & ~SOUND_BITS | sound & SOUND_BITS


def stem_keys(words: list[str]) -> Array:
    starts = [start if (start := word[:STEM_LETTERS]).isalpha() else word for word in words]
    return np.fromiter(map(stem_key, starts), np.int64, len(words))  # Far fewer differ, to cache.


@inlined
def _count(lexicon: Lexicon, source: int, target: int) -> float:
    key = mix(source, target)
    own = PROFILE_WEIGHT * short_sum_of(lexicon.profile, key)
    return max(0.0, sum_of(lexicon.corpus, key) + own)


@inlined
def _prior(source: int, target: int) -> float:
    return PRIOR * ALIKE * ((source ^ target) & SOUND_BITS == 0)


@inlined
def _count_from(lexicon: Lexicon, stem: int, partner: int, is_source: bool) -> float:
    return _count(lexicon, stem, partner) if is_source else _count(lexicon, partner, stem)


@kernel
def probability(lexicon: Lexicon, stem: int, given: int, is_source: bool) -> float:
    """Return the probability of a stem, given one of the other side or `NOTHING`."""
    count = _count_from(lexicon, stem, given, is_source)
    total = _count_from(lexicon, ANY, given, is_source)
    if given == NOTHING:
        return _smooth(count, total, 0.0) + UNSEEN / 10
    frequency = _count_from(lexicon, stem, ANY, is_source) / (_count(lexicon, ANY, ANY) + 1)
    return _smooth(count + _prior(stem, given), total, frequency)


@kernel
def fill_emissions(
    lexicon: Lexicon, source: Array, target: Array, forward: Emissions, backward: Emissions
) -> None:
    """Fill `forward` with p(target word | source word), and `backward` with the reverse."""
    links = _count(lexicon, ANY, ANY) + 1
    for j in range(len(target)):
        # A stem's total waits here until the pairs are done. A repeat has ~ the first one's place.
        first = _first_of(target, j)
        forward.unlinked[j] = _count(lexicon, ANY, target[j]) if first == j else ~first
    for i in range(len(source)):
        first = _first_of(source, i)
        if first < i:
            for j in range(len(target)):
                forward.linked[j, i] = forward.linked[j, first]
                backward.linked[i, j] = backward.linked[first, j]
            backward.unlinked[i] = backward.unlinked[first]
            continue
        source_total = _count(lexicon, source[i], ANY)
        for j in range(len(target)):
            target_total = forward.unlinked[j]
            if target_total < 0:
                forward.linked[j, i] = forward.linked[~int(target_total), i]
                backward.linked[i, j] = backward.linked[i, ~int(target_total)]
                continue
            count = _count(lexicon, source[i], target[j]) + _prior(source[i], target[j])
            forward.linked[j, i] = _smooth(count, source_total, target_total / links)
            backward.linked[i, j] = _smooth(count, target_total, source_total / links)
        backward.unlinked[i] = probability(lexicon, source[i], np.int64(NOTHING), np.bool_(True))
    for j in range(len(target)):
        forward.unlinked[j] = probability(lexicon, target[j], np.int64(NOTHING), np.bool_(False))


@inlined
def _first_of(stems: Array, place: int) -> int:
    first = np.int64(0)
    while stems[first] != stems[place]:
        first += 1
    return first  # type: ignore[return-value]


@inlined
def _smooth(count: float, total: float, frequency: float) -> float:
    return (count + PRIOR * (0.1 * frequency + UNSEEN)) / (total + PRIOR)


@inlined
def _note(keys: Array, counts: Array, size: int, source: int, target: int, count: float) -> int:
    keys[size], counts[size] = mix(source, target), count
    return size + 1


@kernel
def list_counts(
    source: Array, target: Array, shares: Array, floor: float, keys: Array, counts: Array
) -> int:
    """List what a pair adds to a lexicon, given each link's share. Returns how many entries."""
    size, links = 0, 0.0
    source_alone = target_alone = 0.0
    for i in range(len(source)):
        total = 0.0
        for j in range(len(target)):
            if shares[i, j] > floor:
                size = _note(keys, counts, size, source[i], target[j], shares[i, j])
            total += shares[i, j]
        size = _note(keys, counts, size, source[i], ANY, total)
        size = _note(keys, counts, size, source[i], NOTHING, max(0.0, 1 - total))
        source_alone += max(0.0, 1 - total)
        links += total
    for j in range(len(target)):
        total = 0.0
        for i in range(len(source)):
            total += shares[i, j]
        size = _note(keys, counts, size, ANY, target[j], total)
        size = _note(keys, counts, size, NOTHING, target[j], max(0.0, 1 - total))
        target_alone += max(0.0, 1 - total)
    size = _note(keys, counts, size, ANY, NOTHING, source_alone)
    size = _note(keys, counts, size, NOTHING, ANY, target_alone)
    return _note(keys, counts, size, ANY, ANY, links)


@inlined
def most_counts(source_words: int, target_words: int) -> int:
    """Return the room that `list_counts` needs for a pair of these lengths."""
    return (source_words + 2) * (target_words + 2)
