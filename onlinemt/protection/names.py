"""Names, letters and acronyms that a model of lower-cased words would take for common words."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple, Protocol

import regex
from babel.core import get_global

from onlinemt.text.languages import language_data, primary
from onlinemt.text.morphology import morphology_of
from onlinemt.text.scripts import lower

# These are set by hand.
LONGEST_ACRONYM = 3  # A longer common word in capitals is taken for emphasis.
TRUSTED_COUNT = 20  # A content word that the corpus has this often is left to the model, as MEP is.

_NAME = r"(?:\p{Lu}['’])?\p{Lu}\p{Ll}\p{L}*+(?:-\p{Lu}\p{Ll}\p{L}*+)?(?!\w)"
_INITIALS = r"(?:\p{Lu}\. ?){1,3}+"
# Two or more capitalised words, or initials and a word.
CAPITALISED = regex.compile(
    rf"(?=\p{{Lu}})(?<![\w.\-])(?:(?P<word>{_NAME})\.? |(?P<word>{_INITIALS})){{1,6}}"
    rf"(?P<word>{_NAME})"
)
LETTER = regex.compile(r"\p{Lu}(?<=[\w,] \(?.)(?=[,;:?!)]|\.?$|\.\s| (?!\p{Lu}\p{Ll}))")
CAPITALS = regex.compile(r"\p{Lu}(?<![\w.\-].)\p{Lu}++(?: (?:\p{Lu} )?\p{Lu}{2,}+)*+(?![\w\-])")
WORD_BEFORE = regex.compile(r"(?r)\p{L}++ ")  # Matches backwards.
DOTTED_WORD = regex.compile(r"\bİ\p{Ll}++")
LOWER_CASE_WORD = regex.compile(r" \p{Ll}")


class CaselessModel(Protocol):
    """A model that reads only lower-cased words, and is asked how it translates them."""

    language: str  # The source language.

    def translate(self, words: str) -> str: ...

    def frequency(self, word: str) -> int:
        """Return how often the word occurs in the model's training corpus."""


class PersonalNames(NamedTuple):
    given: frozenset[str] = frozenset()
    family: frozenset[str] = frozenset()


def names_and_letters(text: str, model: CaselessModel) -> Iterator[tuple[int, int]]:
    """Find people's names that the model would change, and single capital letters."""
    for found in CAPITALISED.finditer(text):
        for start, end in _people(found, model):
            if not _is_copied(text[start:end], model):
                yield start, end
    for found in LETTER.finditer(text):
        if found[0].lower() not in language_data(model.language).capital_words:
            yield found.span()


def _people(found: regex.Match[str], model: CaselessModel) -> Iterator[tuple[int, int]]:
    """Find a name after a title, or initials or a given name with a family name."""
    lists, text = language_data(model.language), found.string
    words, spans = found.captures("word"), found.spans("word")
    for k, word in enumerate(words[:-1]):
        is_title, following = word.lower() in lists.titles, words[k + 1].lower().partition("-")[0]
        if following in lists.offices or following in lists.titles:
            continue
        if not is_title and (text[spans[k][1]] == "." or not _starts_name(word, k, model)):
            continue
        first = last = k + is_title
        while last + 1 < len(words) and text[spans[last][1]] != ".":
            if not ("." in words[last] or _is_family_name(words[last + 1], text, model)):
                break
            last += 1
        if is_title or (last > first and _is_family_name(words[last], text, model)):
            yield spans[first][0], spans[last][1]
            return


def _starts_name(word: str, position: int, model: CaselessModel) -> bool:
    return position == 0 if "." in word else word in personal_names(model.language).given


def _is_family_name(word: str, text: str, model: CaselessModel) -> bool:
    """Accept a listed name, or a word that the model copies, except in a label: "Mark Unread"."""
    if word in personal_names(model.language).family:
        return True
    return LOWER_CASE_WORD.search(text) is not None and _is_copied(word, model)


def _is_copied(words: str, model: CaselessModel) -> bool:
    return f" {words.lower()} " in f" {model.translate(words).lower()} "


def is_misread_acronym(word: str, model: CaselessModel) -> bool:
    """Return whether the model takes these capitals for a common word, as with WHO, IT or CAT."""
    small = word.lower()
    if not (1 < len(word) <= LONGEST_ACRONYM and word.isalpha()):
        return False
    if small in language_data(model.language).stressed or not _is_common(small, model):
        return False
    is_content = morphology_of(model.language).is_content(small)
    return not is_content or model.frequency(small) < TRUSTED_COUNT


def unknown_acronyms(text: str, model: CaselessModel) -> Iterator[tuple[int, int]]:
    """Find the acronyms that the model misreads even with the word before, such as "the"."""
    for found in CAPITALS.finditer(text):
        if is_misread_acronym(found[0], model):
            before = WORD_BEFORE.match(text, 0, found.start())
            if not before or model.translate(before[0] + found[0]).islower():
                yield found.span()


def emphasised(text: str, model: CaselessModel) -> set[str]:
    """Return, in lower case, the common words that the text writes in capitals for emphasis."""
    words, stressed = set[str](), language_data(model.language).stressed
    for found in CAPITALS.finditer(text):
        common = {w for w in found[0].lower().split() if w in stressed or _is_common(w, model)}
        if any(len(word) > LONGEST_ACRONYM or word in stressed for word in common):
            words |= common
    return words


def with_known_dots(text: str, model: CaselessModel) -> str:
    """Write İ as I where the model knows the word best in lower case.

    The tokeniser lowers İ to an i with a second dot, so "İptal" and "iptal" are two words to it.
    """

    def known(word: regex.Match[str]) -> str:
        is_better = model.frequency(lower(word[0], "")) > model.frequency(word[0].lower())
        return "I" + word[0][1:] if is_better else word[0]

    return DOTTED_WORD.sub(known, text) if "İ" in text else text


def _is_common(word: str, model: CaselessModel) -> bool:
    return model.translate(word).islower() and not _is_copied(word, model)


@cache
def personal_names(language: str) -> PersonalNames:
    """Load Faker's lists for the country where most people speak the language, if it has any."""
    likely = get_global("likely_subtags").get(primary(language), "").split("_")
    module = f"faker.providers.person.{likely[0]}_{likely[-1]}"
    if not likely[0] or not find_spec(module):
        return PersonalNames()
    provider = import_module(module).Provider
    return PersonalNames(frozenset(provider.first_names), frozenset(provider.last_names))
