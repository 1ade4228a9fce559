"""Scores the phrase pairs of an aligned corpus."""

import numpy as np

from onlinemt.arrays.hashing import mixed, number
from onlinemt.arrays.kernels import Array, in_parallel
from onlinemt.phrase_based import features
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.lm.kneser_ney import discounts
from onlinemt.phrase_based.phrases.extraction import TOKEN, UNALIGNED, Aligned, extract
from onlinemt.phrase_based.phrases.table import PAIR

BATCH = 200
ORIENTATION_PRIOR = 1.5  # How many observations a pair borrows from the pairs like it.


def aligned_corpus(source: Text, target: Text, links: Array) -> Aligned:
    """Turn both texts into `TOKEN`s, given the links between their positions."""
    return Aligned(
        _tokens(source, target, links[:, 0], links[:, 1]),
        _tokens(target, source, links[:, 1], links[:, 0]),
    )


def _tokens(text: Text, other: Text, here: Array, there: Array) -> Array:
    size = len(text.ids)
    partners = there - np.repeat(other.starts[:-1], np.diff(other.starts))[there]
    low, high = np.full(size, size), np.full(size, UNALIGNED)
    np.minimum.at(low, here, partners)
    np.maximum.at(high, here, partners)
    alone = high == UNALIGNED

    word_pairs, _ = number(mixed(text.ids[here], other.keys[other.ids[there]]))
    given = other.ids[there]
    probabilities = np.bincount(word_pairs)[word_pairs] / np.bincount(given)[given]
    lexical = np.bincount(here, probabilities, size) / np.bincount(here, None, size).clip(1)
    lexical[alone] = np.bincount(text.ids[alone])[text.ids[alone]] / max(1, alone.sum())

    tokens = np.zeros(size, TOKEN)
    tokens["word"], tokens["lexical"] = text.keys[text.ids], np.log(lexical)
    tokens["low"], tokens["high"] = np.where(alone, UNALIGNED, low), high
    return tokens


def estimate_pairs(corpus: Aligned, source: Text, target: Text) -> Array:
    """Extract and score every distinct `PAIR` of the corpus."""

    def extract_batch(first: int) -> Array:
        batch = slice(first, first + BATCH + 1)
        return extract(corpus, source.starts[batch], target.starts[batch])

    found = np.concatenate(list(in_parallel(extract_batch, range(0, len(source), BATCH))))
    places, firsts = number(mixed(found["source_key"], found["target_key"]))
    counts = np.bincount(places)
    pairs = np.zeros(len(firsts), PAIR)
    for side in ("source", "target"):
        for field in (f"{side}_key", f"{side}_start", f"{side}_length"):
            pairs[field] = found[field][firsts]
    sources, targets = number(pairs["source_key"])[0], number(pairs["target_key"])[0]
    pairs["source_count"] = np.bincount(sources, counts)[sources]

    def score(feature: int) -> None:
        pairs["scores"][:, feature] = estimators[feature]()

    def mean(field: str) -> Array:
        return np.bincount(places, found[field]) / counts

    estimators = {
        features.INVERSE_PHRASE: lambda: _kneser_ney(counts, targets, sources),
        features.DIRECT_PHRASE: lambda: _kneser_ney(counts, sources, targets),
        features.INVERSE_LEXICAL: lambda: mean("source_lexical"),
        features.DIRECT_LEXICAL: lambda: mean("target_lexical"),
        features.RARITY: lambda: 1 / counts,
        features.DROPPED: lambda: mean("dropped"),
        features.INSERTED: lambda: mean("inserted"),
    }
    list(in_parallel(score, estimators))
    for side, first in (("before", features.BEFORE), ("after", features.AFTER)):
        for how in range(3):
            seen = np.bincount(places, found[side] == how)
            pairs["scores"][:, first + how] = _orientation(seen, counts, sources, targets)
    return pairs


def _kneser_ney(counts: Array, given: Array, predicted: Array) -> Array:
    """Return log p(predicted | given), smoothed as in Foster et al. (2006)."""
    taken = discounts(counts)
    variety = np.bincount(predicted)[predicted] / len(counts)
    spare = np.bincount(given, taken)[given]
    return np.log((counts - taken + spare * variety) / np.bincount(given, counts)[given])


def _orientation(seen: Array, counts: Array, sources: Array, targets: Array) -> Array:
    """Return an orientation's log probability, backed off to that of the pair's phrases."""
    overall = (seen.sum() + 1) / (counts.sum() + 3)

    def of(phrases: Array) -> Array:
        smoothed = np.bincount(phrases, seen) + ORIENTATION_PRIOR * overall
        return (smoothed / (np.bincount(phrases, counts) + ORIENTATION_PRIOR))[phrases]

    prior = (of(sources) + of(targets)) / 2
    return np.log((seen + ORIENTATION_PRIOR * prior) / (counts + ORIENTATION_PRIOR))
