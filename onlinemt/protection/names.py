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
HAS_CAPITAL = regex.compile(r"\p{Lu}")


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


def acronyms(text: str, language: str, translate: Translate) -> Iterator[tuple[int, int]]:
    """The spans of those that `translate` reads as a common word, as it may read IT."""
    for found in CAPITALS.finditer(text):
        word = found[0].lower()
        if len(word) <= LONGEST_ACRONYM and word not in word_lists(language).stressed:
            before = WORD_BEFORE.match(text, 0, found.start())
            phrases = word, (before[0].lower() if before else "") + word
            if all(word not in (t := translate(p)).split() and t.islower() for p in phrases):
                yield found.span()


def emphasised(text: str, language: str, translate: Translate) -> set[str]:
    """The common words that are written in capitals, in lower case."""
    words = set[str]()
    for found in CAPITALS.finditer(text):
        run = found[0].lower().split()
        common = {word for word in run if not HAS_CAPITAL.search(translate(word))}
        common = {
            word
            for word in common
            if translate(word) != word or word in word_lists(language).stressed
        }
        if any(len(w) > LONGEST_ACRONYM or w in word_lists(language).stressed for w in common):
            words |= common
    return words


@cache
def personal_names(language: str) -> PersonalNames:
    """Faker's lists for the country where most people speak the language, if it has any."""
    likely = get_global("likely_subtags").get(primary(language), "").split("_")
    module = f"faker.providers.person.{likely[0]}_{likely[-1]}"
    if not likely[0] or not find_spec(module):
        return PersonalNames()
    provider = import_module(module).Provider
    return PersonalNames(frozenset(provider.first_names), frozenset(provider.last_names))
