"""Restores the case of lower-cased translations, and works out what a source's capitals mean."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from onlinemt.arrays.hashing import find, sequence_key, word_keys
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based.phrases.table import PhraseTable
from onlinemt.protection.names import emphasised, is_misread_acronym
from onlinemt.text.languages import language_data
from onlinemt.text.marks import in_capitals, openings
from onlinemt.text.scripts import DOTTED_I, has_dotted_capital_i, upper, with_capital
from onlinemt.text.tokens import GLUE, SLOTS, Sentence, detokenize, tokenize

PHRASES_CACHED = 20_000
LETTER_WORDS = set("aeiouyà")  # As capitals in a source, they say nothing of the target's words.


# A word's usual form under the key "word", and exceptions under "before word" and "word  after".
Forms = Mapping[str, str]
# Given a word between its neighbours: how post-edits wrote it, and whether beside one of these.
LearnedForm = Callable[[tuple[str, str, str]], tuple[str, bool]]


def imposed_capitals(sentence: Sentence) -> Sequence[int]:
    """Return the positions whose case is a sentence's or a heading's, and not the word's own."""
    if in_capitals(sentence):
        return range(len(sentence.words))
    return [i for i in openings(sentence.words) if sentence.forms[i].istitle()]


def _freely_cased(sentence: Sentence) -> list[int]:
    imposed = imposed_capitals(sentence)
    return [i for i, word in enumerate(sentence.words) if i not in imposed and word not in SLOTS]


def _contexts(words: Sequence[str], i: int) -> tuple[str, str]:
    before = words[i - 1] if i else ""
    after = words[i + 1] if i + 1 < len(words) else ""
    return f"{words[i]}  {after}", f"{before} {words[i]}"


def _form(forms: Forms, words: Sequence[str], i: int) -> str | None:
    after, before = _contexts(words, i)
    return forms.get(after) or forms.get(before) or forms.get(words[i])


def learn_forms(sentences: list[Sentence]) -> dict[str, str]:
    """Find each word's most frequent form, and the neighbours that usually change it."""
    seen = [(sentence, _freely_cased(sentence)) for sentence in sentences]
    counts = Counter(sentence.forms[i] for sentence, informative in seen for i in informative)
    usual = {form.lower(): form for form, _ in reversed(counts.most_common())}
    varying = {form.lower() for form in counts if form != usual[form.lower()]}
    contexts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (words, forms), informative in seen:
        for i in informative:
            if words[i] in varying:
                for context in _contexts(words, i):
                    contexts[context, words[i]][forms[i]] += 1
    exceptions = {}
    for (context, word), there in contexts.items():
        form, count = there.most_common(1)[0]
        is_set_apart = form.isupper() and GLUE in context  # As in "(DE)", but not in "(de 4".
        if form != usual[word] and not is_set_apart and count + 0.5 > 0.7 * (there.total() + 1.5):
            exceptions[context] = form
    return usual | exceptions


def with_emphasis(
    forms: list[str],
    words: list[str],
    emphasised: set[int],
    links: Sequence[Sequence[int]],
    language: str,
) -> list[str]:
    """Capitalise the words linked to emphasised source words, and unlinked words between them."""
    stressed = {j for i, j in links if i in emphasised}
    plain = {j for _, j in links} - stressed
    for first, second in pairwise(sorted(stressed)):
        if plain.isdisjoint(between := range(first + 1, second)):
            stressed.update(between)
    stressed -= {j for j, word in enumerate(words) if word in SLOTS}
    return [upper(form, language) if j in stressed else form for j, form in enumerate(forms)]


class Truecaser(dict[tuple[str, str, str], str]):
    """Cases the translations of one source.

    A word takes its usual form, unless its neighbours or the source say otherwise. Forms are cached
    by the word and its two neighbours, since an N-best list repeats most of them.

    >>> truecase = Truecaser(tokenize("He lives in Lyon."), {"francia": "Francia"})
    >>> detokenize(truecase(tokenize("vive en lyon, francia.")))
    'Vive en Lyon, Francia.'
    """

    def __init__(
        self,
        source: Sentence,
        forms: Forms,
        source_language: str = "",
        language: str = "",
        learned: LearnedForm | None = None,
    ) -> None:
        self._language, self._target_nouns = language, language_data(language).capital_nouns
        self._learned = learned
        self._forms, self._in_capitals = forms, in_capitals(source)
        self._copied = dict(zip(*source, strict=True))
        self._names = {
            word: source.forms[i]
            for i in _freely_cased(source)
            if (word := source.words[i]) != source.forms[i] and word not in LETTER_WORDS
        }
        if language_data(source_language).capital_nouns:  # There a capital is no sign of a name.
            nouns = [
                word for word, form in self._names.items() if form.istitle() and forms.get(word)
            ]
            self._names = {word: form for word, form in self._names.items() if word not in nouns}
        self._capitalised = [not source.forms[i][0].islower() for i in openings(source.words)]

    def __call__(self, translation: Sentence) -> list[str]:
        """Return the cased forms of a translation whose slots are already filled."""
        words = translation.words
        contexts = zip(["", *words], words, [*words[1:], ""], strict=False)
        result = list(map(self.__getitem__, contexts))
        if "" in result:
            result = [
                form or filled for form, filled in zip(result, translation.forms, strict=True)
            ]
        for sentence, i in enumerate(openings(words) if self._capitalised else ()):
            is_wanted = self._capitalised[min(sentence, len(self._capitalised) - 1)]
            if is_wanted and words[i] not in SLOTS and result[i].islower():
                result[i] = with_capital(result[i], self._language)
        return result

    def __missing__(self, context: tuple[str, str, str]) -> str:
        word = context[1]
        if word in SLOTS:
            form = ""
        elif self._in_capitals:
            form = self._copied.get(word) or upper(self._unknown_form(word), self._language)
        else:
            form = self._names.get(word) or self._known_form(context) or self._unknown_form(word)
        return self.setdefault(context, form)

    def _known_form(self, context: tuple[str, str, str]) -> str:
        """Case a word as a post-edit did in this context, or as the model or any post-edit does."""
        learned, is_in_context = self._learned(context) if self._learned else ("", False)
        return learned if is_in_context else _form(self._forms, context, 1) or learned

    def _unknown_form(self, word: str) -> str:
        """Case a word that has no known form. Most such words are nouns."""
        form = self._copied.get(word) or self._respelled(word)
        is_noun = self._target_nouns and form.islower() and form.isalpha() and len(form) > 3
        return form.capitalize() if is_noun else form

    def _respelled(self, word: str) -> str:
        """Mend a Turkish word that the tokeniser has lowered from İ or I as if it were English."""
        if word[0] != "i" or not has_dotted_capital_i(self._language):
            return word
        dotless = "ı" + word[1:]
        is_dotless = not self._forms.get(word) and (self._forms.get(dotless) or "ı" in word[1:4])
        return dotless if is_dotless else word.replace(DOTTED_I, "i")


class CapitalsReader:
    """Tells a source's acronyms from its emphasised words, by what the phrase table knows."""

    def __init__(
        self,
        table: PhraseTable,
        forms: Forms,
        decode: Callable[[Sentence], Sentence],
        language: str,
    ) -> None:
        self._table, self._forms, self._decode, self.language = table, forms, decode, language
        self._translate = lru_cache(PHRASES_CACHED)(self._translate_afresh)

    def translate(self, words: str) -> str:
        """Translate with the capitals that the model knows, ignoring the source's."""
        return self._translate(words.lower())

    def frequency(self, word: str) -> int:
        """Return how often a lower-cased word occurred in the training corpus."""
        key = sequence_key(word_keys([word]), 0, 1)
        return int(find(self._table.sources, np.array([key]))["count"][0])

    def acronyms(self, source: Sentence) -> list[int]:
        """Return the positions of acronyms that the table would take for common words."""
        forms = enumerate(source.forms)
        misread = [i for i, form in forms if form.isupper() and is_misread_acronym(form, self)]
        if not misread or in_capitals(source):
            return []
        return sorted(set(misread) - self.emphasised(source))

    def emphasised(self, source: Sentence) -> set[int]:
        """Return the positions of the common words that are written in capitals."""
        capitals = [i for i, form in enumerate(source.forms) if form.isupper() and len(form) > 1]
        if not capitals or in_capitals(source) or len(source.words) > MAX_PIECE_WORDS:
            return set()
        words = emphasised(" ".join(source.forms), self)
        return {i for i in capitals if source.words[i] in words}

    def _translate_afresh(self, words: str) -> str:
        sentence = tokenize(words)
        return detokenize(Truecaser(sentence, self._forms)(self._decode(sentence)))
