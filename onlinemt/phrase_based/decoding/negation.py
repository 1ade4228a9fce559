"""Keeps a negation out of the translation of a source that has none.

The entries of a long sentence's N-best list differ in few places, so all may share such an error.
"""

from onlinemt.phrase_based.decoding.adaptive_terms import Constraint
from onlinemt.text.negation import Negations, negation_words
from onlinemt.text.tokens import Sentence, detokenize


def negation_bans(source: Sentence, source_language: str, target_language: str) -> list[Constraint]:
    own, banned = negation_words(source_language), negation_words(target_language)
    if not (own and banned) or Negations(detokenize(source.words), own).explicit:
        return []
    words = Sentence(banned.negations, banned.negations)
    return [Constraint(0, len(source.words), words, is_ban=True)]
