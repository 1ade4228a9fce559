"""The hypotheses of one search, and its working arrays."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import NUMBERING
from onlinemt.arrays.kernels import Array, Record, Records, inlined, record
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based.decoding.inputs import Search
from onlinemt.phrase_based.phrases.extraction import APART, MONOTONE, SWAPPED

NONE = -1
EMPTY = 0  # The hypothesis that covers nothing.

# The words covered are those before `gap`, and those whose distance from it is a bit of `window`.
HYPOTHESIS = record(
    adaptive_state=np.int64,
    score=np.float32,
    future=np.float32,
    option=np.int32,
    back=np.int32,  # The hypothesis that this one extends.
    other=np.int32,  # The next best that was recombined with it.
    worse=np.int32,  # The next best in its group: those with the same coverage and last position.
    state=np.int32,
    gap=np.int32,
    window=np.int32,
    log_p=np.float32,  # The language models' features for its option.
    adaptive_gain=np.float32,
)
# A cell in the grid of a group's hypotheses and a span's options.
CELL = record(
    back=np.int32,
    rank=np.int32,
    first_rank=np.int32,
    last_rank=np.int32,
    gap=np.int32,
    window=np.int32,
    future=np.float32,
)


class Lattice(NamedTuple):
    hypotheses: Records
    groups: Array  # The best hypothesis of each group, stack after stack.
    stacks: Array  # Where each stack's groups start.
    cells: Records
    heap: Array
    table: Records  # One stack's hypotheses by state, and then by group.


def make_lattice(search: Search) -> Lattice:
    hypotheses = MAX_PIECE_WORDS * search.pops + 1
    cells = search.pops * (search.distortion_limit**2 + MAX_PIECE_WORDS + 2)
    return Lattice(
        np.zeros(hypotheses, HYPOTHESIS),
        np.zeros(hypotheses, np.int32),
        np.zeros(MAX_PIECE_WORDS + 2, np.int32),
        np.zeros(cells, CELL),
        np.zeros(cells + 2, np.int64),
        np.zeros(2 * search.pops + 1, NUMBERING),
    )


@inlined
def orientation(previous: Record, option: Record) -> int:
    if option.start == previous.end:
        return MONOTONE
    return SWAPPED if option.end == previous.start else APART
