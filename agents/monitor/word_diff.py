"""Marks the words in which two translations differ."""

import regex
from rapidfuzz.distance import Indel

from onlinemt.text.languages import UNSPACED

# Scripts without spaces are compared character by character. Spaces go with what they follow.
WORD = regex.compile(rf"(?:[^\W{UNSPACED}]+|\X)\s*")

Pieces = list[tuple[str, bool]]


def word_diff(text: str, other: str) -> Pieces:
    """Split `text` into pieces, and mark those that `other` lacks.

    >>> word_diff("Se cierra la sesión.", "Se levanta la sesión.")
    [('Se ', False), ('cierra', True), (' la sesión.', False)]
    """
    words, others = WORD.findall(text), WORD.findall(other)
    blocks = Indel.editops([w.strip() for w in words], [w.strip() for w in others])
    pieces: Pieces = []
    done = 0
    for block in blocks.as_matching_blocks():
        changed = "".join(words[done : block.a])
        done = block.a + block.size
        kept = changed[len(changed.rstrip()) :] + "".join(words[block.a : done])
        pieces += [(changed.rstrip(), True), (kept, False)]
    return [piece for piece in pieces if piece[0]]
