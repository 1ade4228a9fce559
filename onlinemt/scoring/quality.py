"""Measures `Q`: how close each entry of an N-best list is to a post-edit, from 0 to 100.

Entries are compared as the decoder's lower-cased words, which spares writing each one out.
"""

from enum import StrEnum

import numpy as np

from onlinemt.arrays.hashing import SEED, empty_table, mix, probe, word_keys
from onlinemt.arrays.kernels import Array, Records, allocating, kernel, record
from onlinemt.scoring.bleu import ORDER
from onlinemt.scoring.chrf import chrf, chrf_statistics
from onlinemt.scoring.ter import ter, ter_statistics

LENGTH, REFERENCE_LENGTH, MATCHES, TOTALS, STATISTICS = 0, 1, 2, 2 + ORDER, 2 + 2 * ORDER
WANTED = record(key=np.int64, count=np.int32, matched=np.int32, row=np.int32)


class Quality(StrEnum):
    """The measures that can choose the pseudo-target: the list's entry to learn towards."""

    BLEUMIX = "bleumix"
    BLEU = "bleu"  # Sentence BLEU, with one added to the counts above unigrams.
    CHRF = "chrf"
    TER = "ter"  # Taken from 100, so that more is better.


@kernel
def _spell(path: Array, words: Array, word_starts: Array, spelled: Array) -> int:
    length = 0
    for phrase in path:
        for word in words[word_starts[phrase] : word_starts[phrase + 1]]:
            spelled[length] = word
            length += 1
    return length


@kernel
def _want(reference: Array, wanted: Records) -> None:
    for start in range(len(reference)):
        key = SEED
        for word in reference[start : start + ORDER]:
            key = mix(key, word)
            ngram = wanted[probe(wanted, key)]
            ngram.key, ngram.count = key, ngram.count + 1


@kernel
def _match(
    paths: Array,
    starts: Array,
    phrases: tuple[Array, Array],
    wanted: Records,
    room: Array,
    rows: Array,
) -> None:
    for row in range(len(rows)):
        length = _spell(paths[starts[row] : starts[row + 1]], phrases[0], phrases[1], room)
        rows[row, LENGTH] = length
        for start in range(length):
            key = SEED
            for n in range(min(ORDER, length - start)):
                key = mix(key, room[start + n])
                ngram = wanted[probe(wanted, key)]
                if ngram.key == 0:
                    break
                if ngram.row != row:
                    ngram.row, ngram.matched = row, 0
                ngram.matched += 1
                rows[row, MATCHES + n] += ngram.matched <= ngram.count
        for n in range(ORDER):
            rows[row, TOTALS + n] = max(0, length - n)


def bleu_statistics(phrases: list[str], paths: Array, starts: Array, reference: str) -> Array:
    """Count a row of BLEU's statistics for each entry, which is a path through `phrases`."""
    split, reference_keys = [phrase.split() for phrase in phrases], word_keys(reference.split())
    words = word_keys(word for phrase in split for word in phrase)
    word_starts = np.cumsum([0, *map(len, split)])
    wanted = empty_table(2 * ORDER * len(reference_keys), WANTED)
    _want(reference_keys, wanted)
    rows = np.zeros((len(starts) - 1, STATISTICS))
    room = np.empty(max(map(len, split)) * int(np.diff(starts).max()), np.int64)
    _match(
        paths.astype(np.int64), starts.astype(np.int64), (words, word_starts), wanted, room, rows
    )
    rows[:, REFERENCE_LENGTH] = len(reference_keys)
    return rows


@allocating
def _bleus(rows: Array, smoothing: float) -> Array:
    """Compute sentence BLEU up to each order. As in sacrebleu, a short entry skips long orders."""
    bleus = np.zeros((len(rows), ORDER))
    for k in range(len(rows)):
        row = rows[k]
        brevity = np.exp(min(0.0, 1 - row[REFERENCE_LENGTH] / max(1.0, row[LENGTH])))
        product, orders = 1.0, 0
        for n in range(ORDER if row[LENGTH] > 0 else 0):
            added = smoothing if n else 0.0
            matches, total = row[MATCHES + n] + added, row[TOTALS + n] + added
            if total > 0:
                product *= matches / total
                orders += 1
            bleus[k, n] = 100 * product ** (1 / orders) * brevity
    return bleus


def qualities(
    measure: Quality, phrases: list[str], paths: Array, starts: Array, reference: str
) -> Array:
    """Score each entry against `reference`. Entry k is `paths[starts[k] : starts[k + 1]]`."""
    if measure in (Quality.BLEUMIX, Quality.BLEU):
        rows = bleu_statistics(phrases, paths, starts, reference)
        if measure == Quality.BLEUMIX:
            return _bleus(rows, 0.0).sum(axis=1) / ORDER
        return _bleus(rows, 1.0)[:, -1]
    entries = [" ".join(phrases[k] for k in path) for path in np.split(paths, starts[1:-1])]
    if measure == Quality.CHRF:
        return chrf(np.array([chrf_statistics(entry, reference) for entry in entries]))
    edits = [ter_statistics(entry, reference, normalized=False) for entry in entries]
    return (100 - ter(np.array(edits))).clip(0)
