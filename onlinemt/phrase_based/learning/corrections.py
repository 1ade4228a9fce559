"""Tells which words of a post-edit the translator put there on purpose, and for which source."""

import numpy as np
from rapidfuzz.distance import Levenshtein

from onlinemt.kernels import Array
from onlinemt.memory.glossary import MOST_ENTRY_WORDS
from onlinemt.phrase_based.alignment.lexicon import stem_key
from onlinemt.phrase_based.phrases.bitext_index import CORRECTED, ENTRY, KEPT, TERM
from onlinemt.text.tokens import Sentence

LEAST_LETTERS = 4  # Shorter words are mostly grammar.
MOST_TERM_WORDS = 3
LIGHT_EDITS, LIGHT_SHARE = 4, 0.2  # A light post-edit changes so many words, or such a share.


def mark_corrections(suggestion: Sentence, post_edit: Sentence) -> bytes:
    """A new word is a term if the translator changed little else."""
    stems = set(map(stem_key, suggestion.words))
    new = [_is_content(word) and stem_key(word) not in stems for word in post_edit.words]
    edits = Levenshtein.distance(suggestion.words, post_edit.words)
    is_light = edits <= max(LIGHT_EDITS, LIGHT_SHARE * len(new)) and sum(new) <= MOST_TERM_WORDS
    return bytes((TERM if is_light else CORRECTED) if is_new else KEPT for is_new in new)


def mark_given(source: Sentence, target: Sentence) -> bytes:
    """A short pair that was given without a suggestion is a glossary's entry."""
    return bytes([ENTRY if len(source.words) <= MOST_ENTRY_WORDS else KEPT]) * len(target.words)


def link_terms(
    suggestion: Sentence, shown_links: Array, post_edit: Sentence, links: Array, marks: bytes
) -> Array:
    """A term translates what the words that it replaced did, however unlikely a pair they make."""
    for low, high, start, end in _changes(suggestion, post_edit):
        replaced = [j for j in range(low, high) if _is_content(suggestion.words[j])]
        partners = np.unique(shown_links[np.isin(shown_links[:, 1], replaced), 0])
        terms = [j for j in range(start, end) if marks[j] == TERM]
        from_partners, to_terms = np.isin(links[:, 0], partners), np.isin(links[:, 1], terms)
        if len(partners) and terms and not (from_partners & to_terms).any():
            added = [(i, j) for i in partners for j in terms]
            links = np.vstack([links[~(from_partners | to_terms)], added])
    return links


def _changes(before: Sentence, after: Sentence) -> list[tuple[int, int, int, int]]:
    """The spans of both that lie between the runs of words that they share."""
    shared = Levenshtein.opcodes(before.words, after.words).as_matching_blocks()
    ends = [(0, 0), *((run.a + run.size, run.b + run.size) for run in shared)]
    return [(a, run.a, b, run.b) for (a, b), run in zip(ends, shared, strict=False)]


def _is_content(word: str) -> bool:
    return len(word) >= LEAST_LETTERS and word.isalpha()
