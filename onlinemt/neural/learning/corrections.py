"""Finds the terms that a translator corrected in a sentence that was otherwise accepted."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Prefix

from onlinemt.kernels import Array
from onlinemt.neural.learning.updates import NO_TOKEN
from onlinemt.neural.vocabulary import Vocabulary

# In a sentence that was rewritten, a changed word says little about the next sentence.
MOST_EDITS = 1
LEAST_WORDS_KEPT = 3
MOST_TERM_WORDS = 3
TERM_LETTERS = 4  # Shorter words are mostly grammar, as is a change after so many letters.


class Replacement(NamedTuple):
    start: int  # In the post-edit's words.
    old: list[str]
    new: list[str]


def replacements(suggestion: str, post_edit: str) -> list[Replacement]:
    """Every edit, by words.

    >>> replacements("Ouvrez le fichier ici", "Ouvrez le document ici")
    [Replacement(start=2, old=['fichier'], new=['document'])]
    """
    old, new = suggestion.split(), post_edit.split()
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [Replacement(c, old[a:b], new[c:d]) for kind, a, b, c, d in edits if kind != "equal"]


def mark_corrections(
    suggestion: str, post_edit: str, size: int, vocabulary: Vocabulary
) -> tuple[Array, Array]:
    """The `replaced` and the `offset` of each of the post-edit's `size` tokens."""
    replaced, offsets, words = np.full(size, NO_TOKEN), np.zeros(size, int), post_edit.split()
    for start, old, new in _corrected_terms(suggestion, post_edit):
        before, after = (vocabulary.encode(" ".join(words[:start] + each)) for each in (old, new))
        first = Prefix.similarity(before, after)
        end = min(len(vocabulary.encode(_without_last_marks(" ".join(words[:start] + new)))), size)
        if first < min(len(before), end):
            replaced[first:end], offsets[first:end] = before[first], range(end - first)
    return replaced, offsets


def _without_last_marks(text: str) -> str:
    return regex.sub(r"\p{P}+$", "", text)


def _corrected_terms(suggestion: str, post_edit: str) -> Iterator[Replacement]:
    edits = replacements(suggestion, post_edit)
    for start, old, new in edits if len(edits) <= MOST_EDITS else ():
        while len(old) > 1 and len(new) > 1 and max(len(old[0]), len(new[0])) < TERM_LETTERS:
            start, old, new = start + 1, old[1:], new[1:]  # An article that changed with its noun.
        stems = ["".join(filter(str.isalpha, "".join(side))).lower() for side in (old, new)]
        is_term = min(map(len, stems)) >= TERM_LETTERS > Prefix.similarity(*stems)
        # Where the old words stay, the model wants them again after the new: a rule would loop.
        is_replaced = stems[0] not in stems[1]
        is_accepted = len(post_edit.split()) - len(new) >= LEAST_WORDS_KEPT
        if is_term and is_replaced and is_accepted and max(len(old), len(new)) <= MOST_TERM_WORDS:
            yield Replacement(start, old, new)
