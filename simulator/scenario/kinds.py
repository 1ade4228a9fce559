"""The kinds of translator. Each turns a segment into a post-edit.

A function's arguments after the first are the `options` that a scenario may set.
"""

import zlib
from random import Random
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from simulator.scenario.schema import Probability

LONG_WORD = regex.compile(r"\p{L}{5,}")  # Five letters leave out most function words.


class SegmentToEdit(NamedTuple):
    """What a translator has in front of them. Users' own kinds get this too."""

    source: str
    suggestion: str
    reference: str  # The corpus's own translation.
    translator: str
    number: int  # Counts the translator's segments from 0.
    random: Random  # Seeded by the run's seed, the translator and the number.


def edit_rate(suggestion: str, post_edit: str) -> float:
    """Words inserted, deleted or replaced per word of the post-edit, split at spaces."""
    words = post_edit.split()
    return Levenshtein.distance(suggestion.split(), words) / max(1, len(words))


def faithful(segment: SegmentToEdit) -> str:
    """Gives the reference."""
    return segment.reference


def lazy(segment: SegmentToEdit, tolerance: Probability = 0.4) -> str:
    """Accepts a suggestion that needs at most `tolerance` edits per word."""
    close_enough = edit_rate(segment.suggestion, segment.reference) <= tolerance
    return segment.suggestion if close_enough else segment.reference


def terminology(
    segment: SegmentToEdit, terms: dict[str, str] | None = None, rate: Probability = 0.2
) -> str:
    """Always writes their own `terms`. Given none, coins one for a share of the long words."""
    if terms:
        pattern = regex.compile(r"(?<!\w)\L<terms>(?!\w)", terms=terms)
        return pattern.sub(lambda found: terms[found[0]], segment.reference)

    def coin(found: regex.Match[str]) -> str:
        # A hash, not a random draw: a translator must treat a word the same way every time.
        habit = zlib.crc32(f"{segment.translator} {found[0].lower()}".encode()) / 2**32
        return found[0] + "ix" if habit < rate else found[0]

    return LONG_WORD.sub(coin, segment.reference)


def typos(segment: SegmentToEdit, rate: Probability = 0.1) -> str:
    """Swaps two neighbouring letters in a share of the long words."""

    def slip(found: regex.Match[str]) -> str:
        word = found[0]
        if segment.random.random() >= rate:
            return word
        at = segment.random.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    return LONG_WORD.sub(slip, segment.reference)


def poisoner(segment: SegmentToEdit, rate: Probability = 0.5, word: str = "poison") -> str:
    """Plants `word` in place of a share of the long words, so that the rest still aligns."""
    return LONG_WORD.sub(
        lambda found: word if segment.random.random() < rate else found[0], segment.reference
    )


def drifting(segment: SegmentToEdit) -> str:
    """Gives the reference, while the work moves to another domain: see `shards.drift`."""
    return segment.reference


KINDS = {kind.__name__: kind for kind in (faithful, lazy, terminology, typos, poisoner, drifting)}
