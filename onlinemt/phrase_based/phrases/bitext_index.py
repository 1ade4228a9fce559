"""Finds where a source span occurs in a profile's post-edits, so that its pairs can be extracted.

Keeping the sentences instead of their pairs takes a small part of the memory, and leaves room for
pairs of any length.
"""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, Records, inlined, kernel
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based.indexed_text import (
    COST_SCALE,
    NO_PARTNER,
    NOWHERE,
    IndexedText,
    is_retired,
    key_at,
    number_of,
)
from onlinemt.phrase_based.phrases.extraction import TOKEN, UNALIGNED, Aligned, partner_span

# A span of up to this many words is looked for among its rarest word's latest occurrences...
SHORT_SPAN = 3
OCCURRENCES_READ = 512  # ...of which this many are read, so that a large profile is no slower.
# Longer spans are found among the places of their first `SHORT_SPAN` words, so this many times
# more of those places are listed.
LONG_SPAN_FACTOR = 4


class IndexedBitext(NamedTuple):
    """A profile's aligned post-edits, as the kernels read them."""

    source: IndexedText
    target: IndexedText


def room_for_pair() -> Aligned:
    return Aligned(np.zeros(MAX_PIECE_WORDS, TOKEN), np.zeros(MAX_PIECE_WORDS, TOKEN))


@inlined
def _unpack(text: IndexedText, segment: int, start: int, end: int, room: Records) -> int:
    """Unpack a span of a sentence, and its neighbours up to an aligned one on each side.

    Return the sentence's length.
    """
    first = text.starts[segment] + 1
    stored = text.tokens[first : text.starts[segment + 1] - 1]
    while start > 0 and stored[start - 1].low == NO_PARTNER:
        start -= 1
    while end < len(stored) and stored[end].low == NO_PARTNER:
        end += 1
    for k in range(max(0, start - 1), min(end + 1, len(stored))):
        token, is_alone = room[k], stored[k].low == NO_PARTNER
        token.word, token.lexical = key_at(text, first + k), stored[k].cost * (-1 / COST_SCALE)
        token.low = UNALIGNED if is_alone else stored[k].low
        token.high = UNALIGNED if is_alone else stored[k].high
    return len(stored)


@inlined
def pair_around(
    bitext: IndexedBitext, segment: int, start: int, end: int, room: Aligned
) -> Aligned:
    """Return a segment as `TOKEN`s, of which only those that a source span's pairs need are set."""
    source = room.source[: _unpack(bitext.source, segment, start, end, room.source)]
    low, high = (
        (0, MAX_PIECE_WORDS) if end - start == len(source) else partner_span(source, start, end)
    )
    length = _unpack(bitext.target, segment, min(low, high), high, room.target)
    return Aligned(source, room.target[:length])


@kernel
def narrow(text: IndexedText, words: Array, start: int, end: int, found: Array, size: int) -> int:
    """List where a span occurs, latest first, and return how many places that is.

    `found[:size]` holds the places of the same span without its last word.
    """
    if end - start <= SHORT_SPAN:
        room = len(found) if end - start == SHORT_SPAN else len(found) // LONG_SPAN_FACTOR
        return _find_short(text, words[start:end], found[:room])
    kept = 0
    for position in found[:size]:
        found[kept] = position
        kept += key_at(text, position + end - start - 1) == words[end - 1]
    return kept


@inlined
def _find_short(text: IndexedText, words: Array, found: Array) -> int:
    offset, rarest = 0, text.vocabulary[number_of(text, words[0])]
    for k in range(1, len(words)):
        word = text.vocabulary[number_of(text, words[k])]
        if word.count < rarest.count:
            offset, rarest = k, word
    kept, position = 0, rarest.latest
    for _ in range(OCCURRENCES_READ):
        if position == NOWHERE or kept == len(found):
            break
        first, same = position - offset, 0
        while same < len(words) and (same == offset or key_at(text, first + same) == words[same]):
            same += 1
        found[kept] = first
        kept += same == len(words) and not is_retired(text, position)
        position = text.tokens[position].earlier
    return kept
