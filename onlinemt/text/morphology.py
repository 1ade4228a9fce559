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
# For English. In other languages a noun phrase is taken to be the one word after an article.
_VERB_OR_ADVERB = re.compile("(.[^e]ed|(?<!p)(?<!mb|mi|ma)ly|wise)$")  # Not "speed" or "supply".
_S_FORM = re.compile("[^sui]s$")
_AUXILIARIES = frozenset(["is", "are", "was", "were", "has", "have", "do", "will", "can", "must"])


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
        self._determiners = frozenset(data.determiners.split())
        self.knows_nouns = language == "en"  # Also those that do not follow an article.
        self.before_verbs = frozenset(data.before_verbs.split())
        self.noun_links = frozenset(data.noun_links.split())
        self.prepositions = frozenset(data.prepositions.split())
        self._not_nouns = frozenset(data.not_nouns.split())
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

    def is_determiner(self, word: str) -> bool:
        return word in self._determiners

    def noun_phrases(self, words: Sequence[str]) -> Iterator[range]:
        """Guess the runs of nouns and adjectives, from the words around them and their endings.

        >>> words = "the worn gasket leaks hot oil .".split()
        >>> [words[run.start : run.stop] for run in morphology_of("en").noun_phrases(words)]
        [['worn', 'gasket'], ['hot', 'oil']]
        """
        start = None
        for k in range(len(words) + 1):
            is_nominal = k < len(words) and self._is_nominal(words, k, start)
            if start is not None and not is_nominal:
                yield range(start, k)
            start = (k if start is None else start) if is_nominal else None

    def head(self, phrase: range) -> int:
        """Return the position of a noun phrase's noun."""
        return phrase[0 if self.data.head_first else -1]

    def _is_nominal(self, words: Sequence[str], k: int, start: int | None) -> bool:
        """Return whether word `k` opens a noun phrase, or goes on with the one open at `start`."""
        before, word, after = words[k - 1] if k else "", words[k], "".join(words[k + 1 : k + 2])
        if start is not None and "-" in (before, word):
            return self.is_content(after if word == "-" else word)
        if not self.is_content(word) or word in self._not_nouns:
            return False
        if self.is_determiner(before) or len(words) == 1:
            return True
        return self.knows_nouns and self._is_english_nominal(words, k, start)

    def _is_english_nominal(self, words: Sequence[str], k: int, start: int | None) -> bool:
        """Tell a word that follows no article from a verb or an adverb."""
        before, word, after = words[k - 1] if k else "", words[k], "".join(words[k + 1 : k + 2])
        has_object = after in self._determiners - self._not_nouns - {"that", "'s"} | {"all", "it"}
        is_verb = has_object or after == "'t" or before in self.before_verbs
        if is_verb or _VERB_OR_ADVERB.search(word):
            return False
        # A sentence needs a verb: the word in -s after its subject, or else its first word.
        has_verb = after.endswith("ed") or not _AUXILIARIES.isdisjoint(words[k:])
        needs_verb = words[-1] in ".!?" and not has_verb
        if start is not None:
            follows_plural, is_after_subject = _S_FORM.search(before), needs_verb and start == 1
            return not (follows_plural or (is_after_subject and _S_FORM.search(word)))
        if k == 0 and not any(map(_S_FORM.search, words[:2])):
            return not (needs_verb or after in {",", *self.prepositions} - {"of"})
        return not (word.endswith("ing") and before != "of")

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
        return self.is_same_but_for_number(one, other)

    def is_same_but_for_number(self, one: str, other: str) -> bool:
        if one == other or one[:1] != other[:1]:
            return one == other
        return self._plural(one) == other or self._plural(other) == one

    def is_same_noun(self, one: str, other: str) -> bool:
        """Return whether two words are forms of one noun, as "bolso" and "bolsa" are not."""
        has_only_number = self._plurals and not self.data.compounds  # German nouns have cases.
        return (self.is_same_but_for_number if has_only_number else self.is_inflection)(one, other)

    def find(
        self, wanted: Sequence[str], words: Sequence[str], is_form: Callable[[str, str], bool]
    ) -> Iterator[int]:
        """Yield each position in `words` at which `wanted` starts, in the forms of `is_form`."""
        for start in range(len(words) - len(wanted) + 1) if wanted else ():
            pairs = ((words[start + k], word) for k, word in enumerate(wanted))
            if all(self._is_compound_of(*pair) or is_form(*pair) for pair in pairs):
                yield start

    def _is_compound_of(self, word: str, part: str) -> bool:
        return self.data.compounds and len(part) >= LEAST_COMPOUND_PART and part in word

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
