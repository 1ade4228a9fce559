"""Names, letters and acronyms that a model of lower-cased words would take for common words."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

import regex
from babel.core import get_global

from onlinemt.languages import primary
from onlinemt.text.locales import word_lists

Translate = Callable[[str], str]  # The model's own translation of a few words.

LONGEST_ACRONYM = 3  # A longer common word in capitals is taken for emphasis.
_NAME = r"(?:\p{Lu}['’])?\p{Lu}\p{Ll}\p{L}*+(?:-\p{Lu}\p{Ll}\p{L}*+)?(?!\w)"
_INITIALS = r"(?:\p{Lu}\.\ ?){1,3}+"
# Two or more capitalised words, or initials and a word.
CAPITALISED = regex.compile(
    rf"(?<![\w.\-])(?=\p{{Lu}})"
    rf"(?:(?P<word>{_NAME})\.?\ |(?P<word>{_INITIALS})){{1,6}}(?P<word>{_NAME})"
)
LETTER = regex.compile(r"(?<=[\w,]\ \(?)\p{Lu}(?=[,;:?!)]|\.?$|\.\s|\ (?!\p{Lu}\p{Ll}))")
CAPITALS = regex.compile(r"(?<![\w.\-])\p{Lu}{2,}+(?:\ (?:\p{Lu}\ )?\p{Lu}{2,}+)*+(?![\w\-])")
WORD_BEFORE = regex.compile(r"(?r)\p{L}++ ")  # Matches backwards.


class PersonalNames(NamedTuple):
    given: frozenset[str] = frozenset()
    family: frozenset[str] = frozenset()


def names_and_letters(text: str, language: str, translate: Translate) -> Iterator[tuple[int, int]]:
    """The spans of people's names and of single capital letters that `translate` would change."""
    for found in CAPITALISED.finditer(text):
        for start, end in _people(found, language):
            if translate(text[start:end]).lower() != text[start:end].lower():
                yield start, end
    for found in LETTER.finditer(text):
        if found[0].lower() not in word_lists(language).capital_words:
            yield found.span()


def _people(found: regex.Match[str], language: str) -> Iterator[tuple[int, int]]:
    """A name follows a title, or starts with initials or a given name."""
    lists, text = word_lists(language), found.string
    words, spans = found.captures("word"), found.spans("word")
    for k, word in enumerate(words[:-1]):
        is_title = word.lower() in lists.titles
        if text[spans[k][1]] == "." and not is_title:
            continue
        last = k + 1
        while last + 1 < len(words) and text[spans[last][1]] != ".":
            last += 1
        if words[k + 1].lower().partition("-")[0] in lists.offices | lists.titles:
            continue
        if is_title:
            yield spans[k + 1][0], spans[last][1]
            return
        if ("." in word and k == 0 and _is_family(words[last], language)) or _is_full_name(
            word, words[last], found.start() > 0 or k > 0, language
        ):
            yield spans[k][0], spans[last][1]
            return


def _is_family(word: str, language: str) -> bool:
    return word in personal_names(language).family


def _is_full_name(first: str, last: str, is_inside: bool, language: str) -> bool:
    """Where a sentence starts, "Mark All" is as likely as a name."""
    return first in personal_names(language).given and (is_inside or _is_family(last, language))


def is_misread_acronym(word: str, language: str, translate: Translate) -> bool:
    """Whether `translate` takes these capitals for a common word, as it may take WHO or IT."""
    lower = word.lower()
    if not (1 < len(word) <= LONGEST_ACRONYM and word.isalpha()):
        return False
    return lower not in word_lists(language).stressed and _is_common(lower, translate)


def unknown_acronyms(text: str, language: str, translate: Translate) -> Iterator[tuple[int, int]]:
    """The spans of the misread acronyms that the word before does not help with, as "the" may."""
    for found in CAPITALS.finditer(text):
        if is_misread_acronym(found[0], language, translate):
            before = WORD_BEFORE.match(text, 0, found.start())
            if not before or translate((before[0] + found[0]).lower()).islower():
                yield found.span()


def emphasised(text: str, language: str, translate: Translate) -> set[str]:
    """The common words that are written in capitals, in lower case."""
    words, stressed = set[str](), word_lists(language).stressed
    for found in CAPITALS.finditer(text):
        common = {w for w in found[0].lower().split() if w in stressed or _is_common(w, translate)}
        if any(len(word) > LONGEST_ACRONYM or word in stressed for word in common):
            words |= common
    return words


def _is_common(word: str, translate: Translate) -> bool:
    """Whether the model knows it as something else than a name."""
    translation = translate(word)
    return translation.islower() and word not in translation.split()


@cache
def personal_names(language: str) -> PersonalNames:
    """Faker's lists for the country where most people speak the language, if it has any."""
    likely = get_global("likely_subtags").get(primary(language), "").split("_")
    module = f"faker.providers.person.{likely[0]}_{likely[-1]}"
    if not likely[0] or not find_spec(module):
        return PersonalNames()
    provider = import_module(module).Provider
    return PersonalNames(frozenset(provider.first_names), frozenset(provider.last_names))
