"""A profile's aligned post-edits, indexed so that phrase pairs can be extracted when asked for.

Keeping the sentences instead of their pairs takes a tenth of the memory, and leaves room for
pairs of any length.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.hashing import (
    NUMBERING,
    SEED,
    Table,
    mix,
    probe,
    sequence_key,
    with_spare_room,
)
from onlinemt.arrays.kernels import Array, Records, grown, inlined, kernel, record
from onlinemt.arrays.storable import Storable, array_in, parts
from onlinemt.phrase_based.phrases.extraction import TOKEN, Aligned

INDEXED = 3  # The longest n-grams in the index.
# Longer spans are found among the places of their first `INDEXED` words, so this many times more
# of those places are listed.
LONG_SPAN_FACTOR = 4
NONE = -1
SPELLING_BYTES = 130  # Roughly what Python takes for a word and its key.
SPARE_TOKENS = 1_000  # In a loaded index, so that the next few post-edits do not make it grow.
SEGMENT = record(source=np.int32, target=np.int32, retired=np.bool_)  # Where its sides start.
# Of each source word: the position before at which each of the n-grams that start here occurs.
PLACE = record(segment=np.int32, earlier=(np.int32, INDEXED))


class IndexedBitext(NamedTuple):
    """The arrays of a `BitextIndex`, as the kernels read them."""

    source: Records  # `TOKEN`s, end to end.
    target: Records
    segments: Records  # One more than there are, to mark the last one's end.
    places: Records
    latest: Records  # A table from an n-gram to its latest position.


@inlined
def segment_of(bitext: IndexedBitext, segment: int) -> Aligned:
    this, following = bitext.segments[segment], bitext.segments[segment + 1]
    return Aligned(
        bitext.source[this.source : following.source],
        bitext.target[this.target : following.target],
    )


@kernel
def narrow(
    bitext: IndexedBitext, words: Array, start: int, end: int, found: Array, size: int
) -> int:
    """List where a span occurs, latest first, and return how many places that is.

    `found[:size]` holds the places of the same span without its last word.
    """
    length, kept = end - start, 0
    if length <= INDEXED:
        slot = bitext.latest[probe(bitext.latest, sequence_key(words, start, end))]
        position = slot.number if slot.key != 0 else NONE
        room = len(found) if length == INDEXED else len(found) // LONG_SPAN_FACTOR
        while position != NONE and kept < room:
            found[kept] = position
            kept += not bitext.segments[bitext.places[position].segment].retired
            position = bitext.places[position].earlier[length - 1]
        return kept
    for position in found[:size]:
        limit = bitext.segments[bitext.places[position].segment + 1].source
        last = position + length - 1
        if last < limit and bitext.source[last].word == words[end - 1]:
            found[kept] = position
            kept += 1
    return kept


@kernel
def _index(bitext: IndexedBitext, first: int, last: int) -> int:
    """Index the segments from `first` up to `last`. Returns how many n-grams were new."""
    added = 0
    for segment in range(first, last):
        added += _index_segment(bitext, segment)
    return added


@inlined
def _index_segment(bitext: IndexedBitext, segment: int) -> int:
    added, end = 0, bitext.segments[segment + 1].source
    for position in range(bitext.segments[segment].source, end):
        place, key = bitext.places[position], SEED
        place.segment = segment
        for n in range(min(INDEXED, end - position)):
            key = mix(key, bitext.source[position + n].word)
            slot = bitext.latest[probe(bitext.latest, key)]
            place.earlier[n] = slot.number if slot.key != 0 else NONE
            added += slot.key == 0
            slot.key, slot.number = key, position
    return added


class BitextIndex(Storable):
    """Holds aligned post-edits, with an index from source n-grams to where they occur."""

    def __init__(self) -> None:
        self.spellings: dict[int, str] = {}  # Of the target words, by their keys.
        self._latest = Table(NUMBERING)
        tokens, segments = np.zeros(0, TOKEN), np.zeros(1, SEGMENT)
        self.arrays = IndexedBitext(
            tokens, tokens, segments, np.zeros(0, PLACE), self._latest.slots
        )
        self.size = 0

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays) + SPELLING_BYTES * len(self.spellings)

    def add(self, pair: Aligned, target_words: list[str]) -> None:
        old, segment = self.arrays, self.size
        s, t, _ = old.segments[segment].item()
        s_end, t_end = s + len(pair.source), t + len(pair.target)
        self._latest.reserve(INDEXED * len(pair.source))
        self.arrays = new = IndexedBitext(
            grown(old.source, s_end),
            grown(old.target, t_end),
            grown(old.segments, segment + 2),
            grown(old.places, s_end),
            self._latest.slots,
        )
        new.source[s:s_end], new.target[t:t_end] = pair
        new.segments[segment + 1] = s_end, t_end, False
        self._latest.size += _index(new, segment, segment + 1)
        self.spellings.update(zip(pair.target["word"].tolist(), target_words, strict=True))
        self.size += 1

    def retire(self, segment: int) -> None:
        """Stop offering the pairs of a post-edit that has been replaced."""
        self.arrays.segments["retired"][segment] = True

    def state(self) -> object:
        source, target, segments = self.arrays[:3]
        s, t, _ = segments[self.size].item()
        columns = [segments[name][: self.size + 1] for name in SEGMENT.names or ()]
        return [source[:s], target[:t], self.spellings, self.size, self._latest.size, *columns]

    def restore(self, state: msgspec.Raw) -> None:
        source, target, spellings, size, ngrams, *columns = parts(state)
        self.spellings = msgspec.msgpack.decode(spellings, type=dict[int, str])
        self.size = msgspec.msgpack.decode(size)
        self._latest = Table(NUMBERING, with_spare_room(msgspec.msgpack.decode(ngrams)))
        segments = np.zeros(self.size + 1, SEGMENT)
        for name, column in zip(SEGMENT.names or (), columns, strict=True):
            segments[name] = array_in(column, SEGMENT[name])
        sources, targets = (array_in(side, TOKEN, SPARE_TOKENS) for side in (source, target))
        places = np.zeros(len(sources), PLACE)
        self.arrays = IndexedBitext(sources, targets, segments, places, self._latest.slots)
        self._latest.size = _index(self.arrays, 0, self.size)
