"""Splits a corpus into one shard for each translator. Nothing here depends on timing."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise
from random import Random

from onlinemt.corpora import Pair
from simulator.scenario.schema import Drift

SHUFFLED_RUN = 25  # Our choice: about a page, so that a segment keeps its context.


class ShardedCorpus:
    """A corpus in adjacent shards, cut between documents if that leaves every shard enough."""

    def __init__(self, pairs: Sequence[Pair], translators: int, segments: int | None) -> None:
        self.pairs = pairs
        self.cuts = _cuts(pairs, translators, segments)
        self.reused = 0  # Segments that were handed out before, to anyone.
        self._handed_out = bytearray(len(pairs))

    def length(self, index: int) -> int:
        return max(1, self.cuts[index + 1] - self.cuts[index])

    def stream(self, index: int, offset: int = 0) -> Iterator[Pair]:
        """The pairs of shard `index`, and then on round the corpus for ever."""
        for position in count(self.cuts[index] + offset):
            position %= len(self.pairs)
            self.reused += self._handed_out[position]
            self._handed_out[position] = 1
            yield self.pairs[position]


def drift(
    old: Iterator[Pair], new: Iterator[Pair], change: Drift, random: Random
) -> Iterator[Pair]:
    """Pairs from the old domain, then a growing share from the new one, then only those."""
    for number in count():
        share = (number - change.after + 1) / (change.over + 1)
        yield next(new if random.random() < share else old)


def shuffle_documents(pairs: Sequence[Pair], seed: int) -> list[Pair]:
    return [pairs[place] for place in shuffled_order(pairs, seed)]


def shuffled_order(pairs: Sequence[Pair], seed: int) -> list[int]:
    """The pairs' places, with the documents in an order drawn from `seed` and each one whole.

    A corpus that is not divided into documents is shuffled in runs of adjacent pairs.
    """
    starts = document_starts(pairs) or range(SHUFFLED_RUN, len(pairs), SHUFFLED_RUN)
    bounds = [0, *starts, len(pairs)]
    documents = [range(start, end) for start, end in pairwise(bounds)]
    Random(f"{seed} documents").shuffle(documents)
    return [place for document in documents for place in document]


def document_starts(pairs: Iterable[Pair]) -> list[int]:
    """Where each document after the first begins."""
    return [at for at, (a, b) in enumerate(pairwise(pairs), 1) if a.document != b.document]


def nearest(starts: Sequence[int], position: int) -> int:
    """The closest of the sorted `starts` to `position`, or `position` if there are none."""
    at = bisect_left(starts, position)
    around = starts[max(0, at - 1) : at + 1]
    return min(around, key=lambda start: abs(start - position), default=position)


def _cuts(pairs: Sequence[Pair], translators: int, segments: int | None) -> list[int]:
    """The shards' bounds. Enough is `segments`, or without it half of an even share."""
    even = [index * len(pairs) // translators for index in range(translators + 1)]
    starts = [0, *document_starts(pairs), len(pairs)]
    by_document = [nearest(starts, cut) for cut in even]
    shortest = min(end - start for start, end in pairwise(by_document))
    return by_document if shortest >= (segments or len(pairs) / translators / 2) else even
