"""A language's function words, plurals and inflections, as far as terms need them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache

from rapidfuzz.distance import Prefix
from Stemmer import Stemmer

from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.text.languages import (
    HAN_SCRIPTS,
    LanguageData,
    function_words,
    is_unspaced,
    language_data,
    primary,
    script_of,
)
from onlinemt.text.negation import negating
from onlinemt.text.scripts import lower, tokens_inside_words
from onlinemt.text.tokens import GLUE, Sentence, tokenize

Words = tuple[str, ...]

# These are set by hand.
SHORT_WORD = 3  # Letters. Without a list of function words, any word this short is one.
LONGEST_ENDING = 3  # Letters. Snowball also strips longer ones, which make another word.
LEAST_COMPOUND_PART = 5  # Letters. Shorter words are part of longer ones by chance.
LONGEST_NEGATION = 5  # Words, as in "no se lo ha dicho".
SHORTEST_STEM, LONGEST_ENDINGS = 3, 12  # Letters.
WORDS_CACHED = 50_000
TEXTS_INDEXED = 4  # All of a source's terms are sought in one translation, and then in the next.
LONGEST_SCANNED = 60  # Words. In a shorter text, an index saves nothing.
_OPTIONAL_MARKS = re.compile("[\u0301\u0640\u064b-\u0652]")  # Of stress, length and Arabic vowels.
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
    return lower(_spelling(form), "")


@lru_cache(WORDS_CACHED)
def spelling_of(term: str) -> Words:
    return tuple(spellings(tokenize(term)))


def words_of(term: str) -> Words:
    """Return a term's `folded` words."""
    return tuple(map(_folded, spelling_of(term)))


class Morphology:
    """Tells content words from function words, and finds or makes the inflections of a term.

    The methods take `folded` words. The rules come from the language's data file and Snowball.

    >>> morphology_of("es").plural(["casco", "de", "protección"])
    ['cascos', 'de', 'protección']
    """

    def __init__(self, language: str, data: LanguageData) -> None:
        self.language, self.data = language, data
        self._function_words = function_words(language)
        self._determiners = frozenset(data.determiners.split())
        self.knows_nouns = language == "en"  # Also those that do not follow an article.
        self.before_verbs = frozenset(data.before_verbs.split())
        self.noun_links = frozenset(data.noun_links.split())
        self.prepositions = frozenset(data.prepositions.split())
        self._not_nouns = frozenset(data.not_nouns.split())
        self._no_plural = frozenset(data.no_plural.split())
        self._plurals = [(re.compile(ending), plural) for ending, plural in data.plurals]
        self._stem = lru_cache(WORDS_CACHED)(_stemmer(language))
        self._prefixes = ["", *data.prefixes.split()]
        self._ending = re.compile("|".join(["", *data.endings.split()]))
        self._stem_changes = [(re.compile(old), new) for old, new in data.stem_changes]
        self.stems = lru_cache(WORDS_CACHED)(self._stems)
        self._index = lru_cache(TEXTS_INDEXED)(self._index_of)
        self._keys = lru_cache(WORDS_CACHED)(self._keys_of)

    def is_content(self, word: str) -> bool:
        """Return whether the token is a content word: no mark, number or function word."""
        if not word.isalnum() or word.isdigit():
            return False
        if self._function_words:
            return word not in self._function_words
        return len(word) > SHORT_WORD or not word.islower()  # Scripts without case are denser.

    def inside_words(self, words: Sequence[str]) -> set[int]:
        """Find the tokens at which no term starts or ends: those inside a word of Thai or its kin.

        Chinese and Japanese have none, since their words are made of shorter ones.
        """
        has_letters = is_unspaced(self.language) and script_of(self.language) not in HAN_SCRIPTS
        return tokens_inside_words(words) if has_letters else set()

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
        has_verb = after.endswith("ed") or not _AUXILIARIES.isdisjoint(
            words[k : k + MAX_PIECE_WORDS]
        )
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
        for start in negating(words, self.language):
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
        if self.data.endings and not self._loose_stems(one).isdisjoint(self._loose_stems(other)):
            return True
        if one == other or one[:1] != other[:1] or not one.isalpha():
            return one == other
        ending = max(len(one), len(other)) - Prefix.similarity(one, other)
        if ending <= LONGEST_ENDING and self._stem(one) == self._stem(other):
            return True
        return self.is_same_but_for_number(one, other)

    def share_stem(self, one: str, other: str) -> bool:
        """Return whether two words are the same but for the prefixes and endings of the data file.

        >>> morphology_of("ru").share_stem("задвижка", "задвижек")
        True
        """
        return one == other or not self.stems(one).isdisjoint(self.stems(other))

    def _loose_stems(self, word: str) -> frozenset[str]:
        """Return the stems of a `folded` word, which no longer shows that its i was a Turkish I."""
        return frozenset(stem.replace("ı", "i") for stem in self.stems(word))

    def _stems(self, word: str) -> frozenset[str]:
        """Return all that a word may be a form of. It is empty if the language lists no endings."""
        if not self.data.endings:
            return frozenset()
        word = lower(_OPTIONAL_MARKS.sub("", word), self.language)
        stems = {word}
        for rest in (word[len(prefix) :] for prefix in self._prefixes if word.startswith(prefix)):
            ends = range(max(SHORTEST_STEM, len(rest) - LONGEST_ENDINGS), len(rest) + 1)
            stems |= {rest[:end] for end in ends if self._ending.fullmatch(rest, end)}
        for old, new in self._stem_changes:
            stems = {old.sub(new, stem) for stem in stems}
        return frozenset(stems)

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
        starts: Iterable[int] = range(len(words) - len(wanted) + 1) if wanted else ()
        if wanted and len(words) > LONGEST_SCANNED:
            starts = [k for k in self._places(wanted[0], tuple(words)) if k in starts]
        for start in starts:
            pairs = ((words[start + k], word) for k, word in enumerate(wanted))
            if all(self._is_compound_of(*pair) or is_form(*pair) for pair in pairs):
                yield start

    def _places(self, word: str, words: Words) -> list[int]:
        """Find where a long text may have a form of the word, without reading all of it again."""
        index, keys = self._index(words), self._keys(word)
        if self._is_compound_of(word, word):
            keys |= {key for key in index if word in key}
        return sorted({place for key in keys for place in index.get(key, ())})

    def _index_of(self, words: Words) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for place, word in enumerate(words):
            for key in self._keys(word):
                index.setdefault(key, []).append(place)
        return index

    def _keys_of(self, word: str) -> frozenset[str]:
        """Return some keys, of which any two forms of a word share one."""
        return self._loose_stems(word) | {word, self._plural(word), self._stem(word)}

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
