"""Computes chrF (Popović 2015) in a kernel. A property test holds it equal to sacrebleu's."""

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from onlinemt.arrays.hashing import SEED, empty_table, mix, probe
from onlinemt.arrays.kernels import Array, Records, kernel, record

CHRF_METRIC = CHRF(references=[[""]])  # For its signature, which counts the references.
ORDER, BETA = CHRF.CHAR_ORDER, CHRF.BETA
UNMATCHED = record(key=np.int64, count=np.int32)


def chrf_statistics(translation: str, reference: str) -> tuple[int, ...]:
    """Count, for each order, the translation's n-grams, the reference's, and their matches."""
    written, wanted = _characters(translation), _characters(reference)
    matches = np.zeros(ORDER, np.int64)
    _match(written, wanted, empty_table(ORDER * len(wanted), UNMATCHED), matches)
    return (
        *(max(0, len(written) - n) if len(wanted) > n else 0 for n in range(ORDER)),
        *(max(0, len(wanted) - n) for n in range(ORDER)),
        *matches.tolist(),
    )


def chrf(statistics: Array) -> Array:
    """Compute chrF, from 0 to 100, from `chrf_statistics` or their sums along the last axis.

    >>> float(chrf(np.array(chrf_statistics("la sesión", "lasesión"))))
    100.0
    """
    written, wanted, matches = np.split(statistics, 3, axis=-1)
    orders = np.maximum(1, np.count_nonzero(written * wanted, axis=-1))
    precision = (matches / np.maximum(1, written)).sum(axis=-1) / orders
    recall = (matches / np.maximum(1, wanted)).sum(axis=-1) / orders
    weighted = BETA**2 * precision + recall
    return 100 * (1 + BETA**2) * precision * recall / np.where(weighted, weighted, 1)


def _characters(text: str) -> Array:
    return np.frombuffer("".join(text.split()).encode("utf-32-le", "surrogatepass"), np.int32)


@kernel
def _match(written: Array, wanted: Array, unmatched: Records, matches: Array) -> None:
    for start in range(len(wanted)):
        key = SEED
        for character in wanted[start : start + ORDER]:
            key = mix(key, character)
            ngram = unmatched[probe(unmatched, key)]
            ngram.key, ngram.count = key, ngram.count + 1
    for start in range(len(written)):
        key = SEED
        for n, character in enumerate(written[start : start + ORDER]):
            key = mix(key, character)
            ngram = unmatched[probe(unmatched, key)]
            if ngram.count > 0:
                ngram.count -= 1
                matches[n] += 1
