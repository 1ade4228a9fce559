"""What follows from a language's code."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import msgspec
from babel import Locale, UnknownLocaleError
from babel.core import get_global

from onlinemt.errors import InputError

# sacrebleu's own tokenisers for Japanese and Korean need MeCab; characters need nothing.
WITHOUT_SPACES = {"zh": "zh", "ja": "char", "th": "char", "km": "char", "lo": "char", "my": "char"}


def check_languages(source: str, target: str) -> None:
    for language in source, target:
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_@][A-Za-z0-9]{1,12})*", language):
            raise InputError(f"{language!r} is not a language code, such as en or pt-BR.")
    if normal(source) == normal(target):
        raise InputError(f"The source and the target language are both {source}.")


def primary(language: str) -> str:
    """The language without its region or script: `es` for `es_ES` and for `spa`."""
    return normal(language).partition("-")[0]


@lru_cache(maxsize=1024)
def normal(code: str) -> str:
    """One spelling for all those of a code, with two letters for a language that has them.

    >>> normal("ENG_gb"), normal("ger"), normal("ast")
    ('en-gb', 'de', 'ast')
    """
    language, *details = re.split("[-_]", code.strip().lower())
    if len(language) == 3:
        language = get_global("language_aliases").get(language, language).partition("_")[0]
    return "-".join([language, *details])


def bleu_tokenizer(language: str) -> str:
    return WITHOUT_SPACES.get(primary(language), "13a")


class LanguagePair(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source or '*'}|{self.target or '*'}"


class UnknownPairError(InputError):
    """No model translates between those languages."""


def closest_pair(offered: Sequence[LanguagePair], source: str, target: str) -> LanguagePair:
    """The first of those that fit best. An empty code fits any language.

    A region only chooses between pairs, because some tools add one of their own accord.

    >>> offered = [LanguagePair("en", target) for target in ("es", "pt-PT", "pt-BR")]
    >>> [closest_pair(offered, "en-US", target).target for target in ("es-MX", "pt_br", "pt", "")]
    ['es', 'pt-BR', 'pt-PT', 'es']
    """
    wanted = LanguagePair(source, target)
    fitting = [pair for pair in offered if fits(wanted, pair)]
    if not fitting:
        pairs = " and ".join(map(str, offered))
        raise UnknownPairError(f"This server translates {pairs}, not {wanted!s:.40}.")
    return min(fitting, key=lambda p: (distance(target, p.target), distance(source, p.source)))


def fits(wanted: LanguagePair, offered: LanguagePair) -> bool:
    sides = zip(wanted, offered, strict=True)
    return all(not asked or primary(asked) == primary(given) for asked, given in sides)


def distance(wanted: str, offered: str) -> int:
    """Between two codes of one language: the same variety, one with no region, or another."""
    if not wanted or variety(wanted) == variety(offered):
        return 0
    return 2 if variety(offered) else 1


def variety(language: str) -> list[str]:
    """What follows the language in a code: its script and its region."""
    return normal(language).split("-")[1:]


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
