"""What is known of a language: CLDR's data, and a few short word lists for what CLDR lacks."""

import re
from functools import cache
from importlib.resources import files

import msgspec
from babel import Locale, UnknownLocaleError

from onlinemt.text.languages import primary


class WordLists(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of `word_lists/LANGUAGE.toml`. All words are in lower case."""

    titles: frozenset[str] = frozenset()  # What follows one of these is a person's name.
    offices: frozenset[str] = frozenset()  # These follow a title too, and are no names.
    labels: frozenset[str] = frozenset()  # A number after one of these is no decimal fraction.
    stressed: frozenset[str] = frozenset()  # Short words whose capitals are emphasis.
    capital_words: frozenset[str] = frozenset()  # Words that are always written in capitals.
    capital_nouns: bool = False  # Whether every noun has a capital.
    scales: dict[str, int] = {}  # Powers of ten, by names that CLDR does not give.
    units: dict[str, str] = {}  # CLDR's units, by such names.
    opening_marks: dict[str, str] = {}  # By the mark that ends the sentence.
    regions: tuple[str, ...] = ()  # Other locales of CLDR whose spellings are read too.


@cache
def word_lists(language: str) -> WordLists:
    """Empty for a language that has no file."""
    path = files(__package__) / "word_lists" / f"{primary(language)}.toml"
    return msgspec.toml.decode(path.read_bytes(), type=WordLists) if path.is_file() else WordLists()


@cache
def locale_of(language: str) -> Locale:
    """CLDR's closest locale. Its root, which has symbols but no words, serves unknown languages."""
    for code in re.sub("[-@]", "_", language), primary(language):
        try:
            return Locale.parse(code)
        except (UnknownLocaleError, ValueError):
            continue
    return Locale("root")


def locales_of(language: str) -> list[Locale]:
    """Those whose spellings a text in `language` may use, its own first."""
    return [locale_of(code) for code in (language, *word_lists(language).regions)]
