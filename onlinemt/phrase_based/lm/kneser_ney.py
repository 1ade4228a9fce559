"""Estimates an interpolated modified Kneser-Ney model (Chen and Goodman, 1998)."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import mixed, number
from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.lm.ngrams import MARKERS, NGRAM

FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


class Order(NamedTuple):
    """The distinct n-grams of one order. Contexts and suffixes are places in the order below."""

    words: Array
    contexts: Array
    suffixes: Array
    counts: Array
    initial: Array  # Whether the n-gram starts a sentence.


def discounts(counts: Array) -> Array:
    """Return the discount of each count, estimated from the counts of counts."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5].astype(np.float64)
    amounts = FALLBACK_DISCOUNTS
    if n.all():
        k = np.arange(1, 4)
        estimated = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if (estimated > 0).all():
            amounts = np.append(0.0, estimated)
    return amounts[np.minimum(counts, 3)]


def estimate(text: Text, order: int, least_words: int = 0) -> Array:
    """Estimate the `NGRAM`s of `text`. The three `MARKERS` are numbered after its vocabulary.

    The language is taken to have `least_words` words, so that a small text leaves room for others.
    """
    orders = _count(text, order)
    ngrams = np.zeros(1 + sum(len(each.words) for each in orders), NGRAM)
    lower = np.array([1 / max(least_words, len(orders[0].words) - 1)])  # All but the start marker.
    below, first = 0, 1
    for n, this in enumerate(orders, 1):
        counts = this.counts
        if n < order:
            continuations = np.bincount(orders[n].suffixes, minlength=len(counts))
            counts = np.where(this.initial, counts, continuations)
        taken = discounts(counts)
        totals = np.bincount(this.contexts, counts, len(lower))
        spare = np.bincount(this.contexts, taken, len(lower))
        spare = np.divide(spare, totals, out=np.ones(len(lower)), where=totals > 0)
        backed_off = spare[this.contexts] * lower[this.suffixes]
        lower = (counts - taken) / totals[this.contexts] + backed_off
        ngrams["back_off"][below:first] = np.log(spare)
        rows = ngrams[first : first + len(counts)]
        rows["word"], rows["log_p"] = this.words, np.log(lower)
        rows["context"], rows["suffix"] = below + this.contexts, below + this.suffixes
        below, first = first, first + len(counts)
    return ngrams


def _count(text: Text, order: int) -> list[Order]:
    size = len(text.vocabulary) + len(MARKERS)
    start, end = len(text.vocabulary), len(text.vocabulary) + 1
    edges = np.column_stack([text.starts[:-1], text.starts[1:]]).ravel()
    words = np.insert(text.ids, edges, np.tile([start, end], len(text)))
    lengths = np.diff(text.starts) + 2
    depths = np.arange(len(words)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    nowhere = np.zeros(size, np.int32)
    counts = np.bincount(words[depths > 0], minlength=size)
    orders = [Order(np.arange(size), nowhere, nowhere, counts, np.zeros(size, bool))]
    ending_at = words  # The place of the n-gram that ends at each position.
    for n in range(2, order + 1):
        ends = np.flatnonzero(depths >= n - 1)
        places, firsts = number(mixed(ending_at[ends - 1], mixed(words[ends], words[ends])))
        at = ends[firsts]
        counts = np.bincount(places)
        orders.append(
            Order(words[at], ending_at[at - 1], ending_at[at], counts, depths[at] == n - 1)
        )
        ending_at = np.zeros(len(words), np.int32)
        ending_at[ends] = places
    return orders
