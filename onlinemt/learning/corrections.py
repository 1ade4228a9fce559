"""Tells which words of a post-edit the translator put there on purpose."""

from onlinemt.alignment.lexicon import stem_key
from onlinemt.phrases.archive import CORRECTED, ENTRY, KEPT, TERM
from onlinemt.text.tokens import Sentence

LEAST_LETTERS = 4  # Shorter words are mostly grammar.
MOST_TERM_WORDS = 3
MOST_ENTRY_WORDS = 4


def mark_corrections(suggestion: Sentence, post_edit: Sentence) -> bytes:
    """A new word is a term if the translator brought in little else."""
    stems = set(map(stem_key, suggestion.words))
    new = [
        len(word) >= LEAST_LETTERS and word.isalpha() and stem_key(word) not in stems
        for word in post_edit.words
    ]
    mark = TERM if sum(new) <= MOST_TERM_WORDS else CORRECTED
    return bytes(mark if is_new else KEPT for is_new in new)


def mark_given(source: Sentence, target: Sentence) -> bytes:
    """A short pair that was given without a suggestion is a glossary's entry."""
    return bytes([ENTRY if len(source.words) <= MOST_ENTRY_WORDS else KEPT]) * len(target.words)
