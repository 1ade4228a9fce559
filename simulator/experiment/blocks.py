"""The text of an experiment: adjacent blocks of a corpus, in an order for each seed."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from onlinemt import InputError
from onlinemt.arrays.kernels import Array
from onlinemt.corpora import Pair
from onlinemt.errors import check_length
from onlinemt.scoring.significance import FEWEST_GROUPS
from simulator.translators.workload import document_starts, shuffled_order

STRETCHES = 20  # Our choice: long enough to be nearly independent, and enough for Student's t.


class Block(NamedTuple):
    """Adjacent pairs of a corpus, which a new profile plays."""

    name: str
    pairs: Sequence[Pair]
    positions: Sequence[int]  # Of each pair in the corpus.
    seed: int = 0

    def shuffled(self, seed: int, name: str) -> "Block":
        """The same pairs, with their documents in the order that `seed` draws."""
        order = shuffled_order(self.pairs, seed)
        pairs, positions = [self.pairs[k] for k in order], [self.positions[k] for k in order]
        return Block(name, pairs, positions, seed)


def cut(pairs: Iterable[Pair], count: int = 5, size: int = 1_000) -> list[Block]:
    """The first pairs of a corpus as `count` blocks. A short corpus gives fewer."""
    text = list(islice(pairs, count * size))
    if not text:
        raise InputError("The corpus has no usable pair.")
    for pair in text:
        check_length(pair.source)
        check_length(pair.target)
    return [
        Block(str(number), text[start : start + size], range(len(text))[start : start + size])
        for number, start in enumerate(range(0, len(text), size), 1)
    ]


class Sampling(NamedTuple):
    """The groups of segments that a confidence interval takes to be independent."""

    groups: Array  # By position in the corpus.
    description: str

    @classmethod
    def of(cls, text: Sequence[Pair]) -> "Sampling":
        starts, positions = document_starts(text), np.arange(len(text))
        if len(starts) + 1 >= FEWEST_GROUPS:
            return cls(np.searchsorted(starts, positions, "right"), f"{len(starts) + 1} documents")
        count = min(STRETCHES, len(text))
        return cls(positions * count // len(text), f"{count} stretches of adjacent segments")
