"""What a source's capitals mean, judged by what a table of lower-cased words knows."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from onlinemt.arrays.hashing import find, sequence_key, word_keys
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based.parts import Parts
from onlinemt.protection.names import emphasised, is_misread_acronym
from onlinemt.text.casing import Truecaser, in_capitals
from onlinemt.text.tokens import Sentence, detokenize, tokenize

PHRASES_CACHED = 20_000


class CapitalsReader:
    def __init__(self, parts: Parts, decode: Callable[[Sentence], Sentence], language: str) -> None:
        self._parts, self._decode, self.language = parts, decode, language
        self._translate = lru_cache(PHRASES_CACHED)(self._translate_afresh)

    def translate(self, words: str) -> str:
        """With the capitals that the model knows, and none from the source."""
        return self._translate(words.lower())

    def frequency(self, word: str) -> int:
        key = sequence_key(word_keys([word]), 0, 1)
        return int(find(self._parts.table.sources, np.array([key]))["count"][0])

    def acronyms(self, source: Sentence) -> list[int]:
        """The positions of those that the table would take for common words."""
        forms = enumerate(source.forms)
        misread = [i for i, form in forms if form.isupper() and is_misread_acronym(form, self)]
        if not misread or in_capitals(source):
            return []
        return sorted(set(misread) - self.emphasised(source))

    def emphasised(self, source: Sentence) -> set[int]:
        """The positions of the common words that are written in capitals."""
        capitals = [i for i, form in enumerate(source.forms) if form.isupper() and len(form) > 1]
        if not capitals or in_capitals(source) or len(source.words) > MAX_PIECE_WORDS:
            return set()
        words = emphasised(" ".join(source.forms), self)
        return {i for i in capitals if source.words[i] in words}

    def _translate_afresh(self, words: str) -> str:
        sentence = tokenize(words)
        return detokenize(Truecaser(sentence, self._parts.words.forms)(self._decode(sentence)))
