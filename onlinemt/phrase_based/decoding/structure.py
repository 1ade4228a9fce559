"""Keeps a translation to its source's structure, with walls and zones as Moses has them.

No word crosses a wall. A zone is a pair of marks with the words inside: it may move, but only as a
whole. An option may neither drop nor add a mark, or there would be nothing left to keep in place.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import Sums, sum_of, word_keys
from onlinemt.arrays.kernels import Array, Record, Records, inlined, record
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.text import marks
from onlinemt.text.tokens import GLUE, Sentence

NO_ZONE = -1
# The kinds of word that an option must keep. A sum of them has four bits for each kind's count.
OPENING, CLOSING, QUOTE, STOP, CAPITAL = (16**k for k in range(5))
PAIRED = STOP - 1  # The bits of the kinds that an option may not add either.
KINDS = {
    **dict.fromkeys(marks.BRACKETS, OPENING),
    **dict.fromkeys(marks.BRACKETS.values(), CLOSING),
    **dict.fromkeys(marks.QUOTATION_MARKS, QUOTE),
    **dict.fromkeys(".?!:。？！：", STOP),
}
# One for each word, and one for the end.
POSITION = record(
    wall=np.int32,  # The next position that no word may cross.
    zone=np.int32,  # Where the innermost zone opens that this one is in or closes.
    zone_end=np.int32,  # Where the zone closes that this one opens.
    kind=np.int32,
)


class Structure(NamedTuple):
    """The walls, zones and marks of one source."""

    positions: Records
    kinds: Array  # Of the target language's words, by their keys.
    is_plain: bool  # Then no option needs a look.


def _unstructured() -> Records:
    positions = np.zeros(MAX_PIECE_WORDS + 1, POSITION)
    positions["wall"], positions["zone"] = MAX_PIECE_WORDS, NO_ZONE
    return positions


PLAIN = Structure(_unstructured(), Sums().slots, True)
StructureOf = Callable[[Sentence, list[range]], Structure]


def no_structure(source: Sentence, fixed: list[range]) -> Structure:
    """Impose nothing. The tokens of a Moses model do not show which marks open or close."""
    return PLAIN


def word_kinds(forms: Mapping[str, str]) -> Array:
    """Make a table of the target words that count as marks or have a usual capital."""
    kinds = {word: CAPITAL for word, form in forms.items() if form != word and " " not in word}
    kinds |= {a + m + b: kind for m, kind in KINDS.items() for a in ("", GLUE) for b in ("", GLUE)}
    table = Sums()
    table.add(word_keys(list(kinds)), np.array(list(kinds.values()), np.float32))
    return table.slots


def structure_of(
    kinds: Callable[[], Array],
    find_acronyms: Callable[[Sentence], list[int]],
    source: Sentence,
    fixed: list[range],
) -> Structure:
    """Find a source's walls and zones.

    `fixed` are the spans whose translation is given. A pair of marks makes no zone if one of them
    is in such a span.
    """
    acronyms = find_acronyms(source)
    if not (acronyms or marks.has_structure(source)):
        return PLAIN
    positions, pairs = _unstructured(), marks.paired_marks(source)
    positions["kind"][acronyms] = CAPITAL
    for wall in reversed(list(marks.walls(source, pairs))):
        positions["wall"][: wall + 1] = wall
        positions["kind"][wall] = KINDS.get(source.words[wall].strip(GLUE), 0)
    _add_marks(positions, source.words, {position for pair in pairs for position in pair})
    taken = {position for span in fixed for position in span}
    for opening, closing in sorted(pair for pair in pairs if taken.isdisjoint(pair)):
        positions["zone"][opening + 1 : closing + 1] = opening
        positions["zone_end"][opening] = closing
    return Structure(positions, kinds(), False)


def _add_marks(positions: Records, words: Sequence[str], paired: set[int]) -> None:
    """Note the brackets and quotes. The apostrophe of "countries'" is no quotation mark."""
    for i, word in enumerate(words):
        if not 0 < (kind := KINDS.get(mark := word.strip(GLUE), 0)) <= PAIRED:
            continue
        if i in paired or mark not in marks.SINGLE_QUOTES or word[0] != GLUE:
            positions["kind"][i] = kind


@inlined
def keeps_marks(structure: Structure, option: Record, words: Array) -> bool:
    """Return whether an option, whose target is `words`, keeps the marks of its source span.

    An option from a post-edit may drop a capital, or a whole pair of marks.
    """
    needed = offered = 0
    for position in structure.positions[option.start : option.end]:
        needed += position.kind
    for word in words:
        offered += int(sum_of(structure.kinds, word))
    if needed // STOP % 16 and not offered // STOP % 16:
        return False
    if option.count:
        return _imbalance(needed) == _imbalance(offered)
    return (needed < CAPITAL or offered >= CAPITAL) and needed & PAIRED == offered & PAIRED


@inlined
def _imbalance(kinds: int) -> int:
    return 2 * (kinds // OPENING % 16 - kinds // CLOSING % 16) + kinds // QUOTE % 2


@inlined
def last_to_cover(positions: Records, start: int, end: int) -> int:
    """Return the end of a span, or of the outermost zone that it opens and leaves open."""
    zone = positions[end].zone
    while zone >= start:
        end, zone = positions[zone].zone_end + 1, positions[zone].zone
    return end


@inlined
def closes_early(positions: Records, hypothesis: Record, start: int, end: int) -> bool:
    """Return whether a span closes a zone in which a word has been skipped."""
    first, zone = start, positions[start].zone
    while zone != NO_ZONE and positions[zone].zone_end < end:
        first, zone = zone, positions[zone].zone
    for position in range(max(first, hypothesis.gap), start):
        if not hypothesis.window >> (position - hypothesis.gap) & 1:
            return True
    return False
