"""Edits to a text, which all refer to its original positions and are then made together."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import regex

from onlinemt.text.scripts import word_edges

# Before a word, or before the marks that end the text. A group of digits is no word.
WORD_BOUNDARY = regex.compile(
    r"\A|(?<=\s)(?=\S)(?!(?<=\d\s)\d)|(?<![.?!:。？！：])(?=[.?!:。？！：]*+\Z)"
)


class Edit(NamedTuple):
    """Replaces the characters from `start` to `end` by `text`."""

    start: int
    end: int
    text: str


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Apply the edits. Of two that overlap, only the one that starts first is made."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start >= done:
            parts += [text[done:start], new]
            done = end
    return "".join(parts) + text[done:]


def with_edges_of(source: str, translation: str) -> str:
    r"""Give a translation the white space that is around its source.

    >>> with_edges_of("\tThe disk is full\n", "El disco está lleno ")
    '\tEl disco está lleno\n'
    """
    before, _, after = source.partition(source.strip() or source or " ")
    return before + translation.strip() + after if translation.strip() else ""


class Insertions:
    """Finds places between a translation's words, to put back what the translation has lost."""

    def __init__(self, text: str, whole: Iterable[tuple[int, int]] = ()) -> None:
        """Find the word boundaries, leaving out any inside the spans that must stay `whole`."""
        self._text = text = edited(text, (Edit(a, b, "x" * (b - a)) for a, b in whole))
        self._unspaced = word_edges(text) - {0}
        spaced = (found.start() for found in WORD_BOUNDARY.finditer(text))
        self._boundaries = sorted({*spaced, *self._unspaced})

    def _place(self, share: float) -> int:
        """Return the boundary that is nearest to this share of the way through the text."""
        wanted = share * len(self._text)
        after = bisect_left(self._boundaries, wanted)
        return min(self._boundaries[max(0, after - 1) : after + 1], key=lambda b: abs(b - wanted))

    def at(self, share: float, new: str) -> Edit:
        """Return the edit that inserts `new` at about this share of the way through the text."""
        place = self._place(share)
        if place in self._unspaced and not new[-1:].isdigit() and self._text[place - 1] != " ":
            return Edit(place, place, new)
        is_last = place == self._boundaries[-1] and not self._text[:place].endswith(" ")
        return Edit(place, place, f" {new}" if is_last else f"{new} ")


def share_before(start: int, end: int, text: str) -> float:
    """Return where a span lies, from 0 at the text's start to 1 at its end."""
    return start / max(1, len(text) - (end - start))
