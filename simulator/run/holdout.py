"""Splits a corpus into an earlier part to train on, and the rest to play."""

from collections.abc import Iterable

from onlinemt.corpora import Pair
from onlinemt.errors import InputError
from simulator.translators.shards import document_starts, nearest

PLAYED_SHARE = 0.2  # The usual 80/20 split.
MOST_PLAYED = 10_000  # Our choice: enough for a clear result, in minutes.


def split_point(corpus: Iterable[Pair]) -> int:
    """How many pairs to train on. The cut falls between documents, if two meet near enough."""
    total = sum(1 for _ in corpus)
    if total < 2:
        raise InputError(
            f"The corpus has {total} usable pairs, too few to train on a part and play the rest. "
            "Give a model with --model."
        )
    played = min(MOST_PLAYED, max(1, round(total * PLAYED_SHARE)))
    cut = total - played
    between = nearest(document_starts(corpus), cut)
    return between if abs(between - cut) <= played / 2 else cut
