"""A language's function words, plurals and inflections, as far as terms need them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import compress

from rapidfuzz.distance import Prefix
from Stemmer import Stemmer

from onlinemt.text.languages import LanguageData, language_data, primary
from onlinemt.text.negation import is_negation
from onlinemt.text.tokens import GLUE, Sentence, tokenize

Words = tuple[str, ...]

# These are set by hand.
SHORT_WORD = 3  # Letters. Without a list of function words, any word this short is one.
LONGEST_ENDING = 3  # Letters. Snowball also strips longer ones, which make another word.
LEAST_COMPOUND_PART = 5  # Letters. Shorter words are part of longer ones by chance.
LONGEST_NEGATION = 5  # Words, as in "no se lo ha dicho".
WORDS_CACHED = 50_000


def spellings(sentence: Sentence) -> list[str]:
    """Return the tokens as they are written, but without glue and with straight apostrophes."""
    return list(map(_spelling, sentence.forms))


def _spelling(form: str) -> str:
    return form.strip(GLUE).replace("’", "'")


def folded(sentence: Sentence) -> list[str]:
    """Return the `spellings` in lower case, by which terms are compared."""
    return list(map(_folded, sentence.forms))


@lru_cache(WORDS_CACHED)
def _folded(form: str) -> str:
    return _spelling(form).lower()


@lru_cache(WORDS_CACHED)
def spelling_of(term: str) -> Words:
    return tuple(spellings(tokenize(term)))


def words_of(term: str) -> Words:
    """Return a term's `folded` words."""
    return tuple(word.lower() for word in spelling_of(term))


class Morphology:
    """Tells content words from function words, and finds or makes the inflections of a term.

    The methods take `folded` words. The rules come from the language's data file and Snowball.

    >>> morphology_of("es").plural(["casco", "de", "protección"])
    ['cascos', 'de', 'protección']
    """

    def __init__(self, language: str, data: LanguageData) -> None:
        self.language, self.data = language, data
        self._function_words = frozenset(data.function_words.split())
        self._no_plural = frozenset(data.no_plural.split())
        self._plurals = [(re.compile(ending), plural) for ending, plural in data.plurals]
        self._stem = lru_cache(WORDS_CACHED)(_stemmer(language))
        self._is_negation = lru_cache(WORDS_CACHED)(partial(is_negation, language=language))

    def is_content(self, word: str) -> bool:
        """Return whether the token is a content word: no mark, number or function word."""
        if not word.isalnum() or word.isdigit():
            return False
        if self._function_words:
            return word not in self._function_words
        return len(word) > SHORT_WORD or not word.islower()  # Scripts without case are denser.

    def frames_noun(self, before: str, after: str) -> bool:
        """Return whether what stands between two words is a whole noun phrase."""
        if not self.data.determiners:
            return True
        is_verb = after.endswith(tuple(self.data.verb_endings.split()))
        return self.is_determiner(before) and (is_verb or not self.is_content(after))

    def is_determiner(self, word: str) -> bool:
        return word in self.data.determiners.split()

    def negations(self, words: Sequence[str]) -> list[range]:
        """Find each negation, with the words after it up to the first content word."""
        found = []
        for start in compress(range(len(words)), map(self._is_negation, words)):
            scope = range(start, min(len(words), start + LONGEST_NEGATION))
            last = next((k for k in scope[1:] if self.is_content(words[k])), scope[-1])
            found.append(range(start, last + 1))
        return found

    def plural(self, words: Sequence[str]) -> list[str]:
        """Return a term's regular plural, or the term itself where no rule fits."""
        end = next((k for k, word in enumerate(words) if self._ends_head(word)), len(words))
        start = 0 if self.data.head_first else max(0, end - 1)
        return [*words[:start], *map(self._plural, words[start:end]), *words[end:]]

    def is_inflection(self, one: str, other: str) -> bool:
        """Return whether two words differ at most in number, gender, case or person."""
        if one == other or one[:1] != other[:1] or not one.isalpha():
            return one == other
        ending = max(len(one), len(other)) - Prefix.similarity(one, other)
        if ending <= LONGEST_ENDING and self._stem(one) == self._stem(other):
            return True
        return self._plural(one) == other or self._plural(other) == one

    def find(self, wanted: Sequence[str], words: Sequence[str]) -> Iterator[int]:
        """Yield each position in `words` at which `wanted` starts, in any inflection."""
        for start in range(len(words) - len(wanted) + 1) if wanted else ():
            if all(self._is_form_of(words[start + k], word) for k, word in enumerate(wanted)):
                yield start

    def _is_form_of(self, word: str, wanted: str) -> bool:
        is_part = self.data.compounds and len(wanted) >= LEAST_COMPOUND_PART and wanted in word
        return is_part or self.is_inflection(word, wanted)

    def _ends_head(self, word: str) -> bool:
        return word in self._function_words and not word.startswith("'")

    def _plural(self, word: str) -> str:
        if word.isalpha() and len(word) > 1 and word not in self._no_plural:
            for ending, plural in self._plurals:
                if ending.search(word):
                    return ending.sub(plural, word, count=1)
        return word


def _stemmer(language: str) -> Callable[[str], str]:
    try:
        return Stemmer(language, 0).stemWord
    except KeyError:  # Snowball has none for it.
        return str


@cache
def morphology_of(language: str) -> Morphology:
    return Morphology(primary(language), language_data(language))
