"""Ordering dated pairs so that a source's newest translation is learned last, and so wins."""

from collections.abc import Iterable, Iterator

import numpy as np

from onlinemt.formats.corpora.pair import Pair

# Hashes stand in for the texts, so that a large memory need not be held.
RECORD = np.dtype([("source", "i8"), ("target", "i8"), ("time", "f8"), ("position", "i8")])


def find_moves(pairs: Iterable[Pair]) -> dict[int, int]:
    """The position of each newest translation that an older one follows, and of the last such."""
    dated = np.fromiter(
        (
            (hash((pair.source, pair.context)), hash(pair.target), pair.time, position)
            for position, pair in enumerate(pairs)
            if pair.time is not None
        ),
        RECORD,
    )
    if not len(dated):
        return {}
    # Both sorts are stable, so pairs that tie stay in the order of the file.
    by_position = np.argsort(dated["source"], kind="stable")
    by_time = np.lexsort((dated["time"], dated["source"]))
    sources = dated["source"][by_position]
    ends = np.append(sources[1:] != sources[:-1], True)
    newest, last = by_time[ends], by_position[ends]
    differ = dated["target"][newest] != dated["target"][last]
    positions = dated["position"]
    return dict(
        zip(positions[newest[differ]].tolist(), positions[last[differ]].tolist(), strict=True)
    )


def moved(pairs: Iterable[Pair], moves: dict[int, int]) -> Iterator[Pair]:
    """The pairs, each of those in `moves` held back until just after its new position."""
    held: dict[int, Pair] = {}
    for position, pair in enumerate(pairs):
        if position in moves:
            held[moves[position]] = pair
        else:
            yield pair
        if position in held:
            yield held.pop(position)
