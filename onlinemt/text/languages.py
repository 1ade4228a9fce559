"""Language codes, the rule by which two codes match, and what is known of each language."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import msgspec
from babel import Locale, UnknownLocaleError
from babel.core import get_global
from langcodes import Language, LanguageTagError

from onlinemt.errors import InputError

DATA_FOLDER = files(__package__) / "data"
CODES_CACHED = 1_024
# The scripts that put no spaces between words, by ISO 15924, and a pattern for their characters.
# The tokeniser uses the pattern, so a change here changes the stored formats.
UNSPACED_SCRIPTS = ("Hani", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr")
UNSPACED = "".join(rf"\p{{Script={script}}}" for script in UNSPACED_SCRIPTS)
HAN_SCRIPTS = ("Hans", "Hant", "Jpan")  # These writing systems use the characters of Hani.
MODIFIER_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva"}  # As in sr@latin.
SAME_LANGUAGE = 1  # CLDR's distance between `no` and `nb`. Any two other languages are further.


class LanguagePair(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source or '*'}|{self.target or '*'}"


class UnknownPairError(InputError):
    """No model translates between the languages that were asked for."""


def check_languages(source: str, target: str) -> None:
    for language in source, target:
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_@][A-Za-z0-9]{1,12})*", language):
            raise InputError(f"{language!r} is not a language code, such as en or pt-BR.")
    if normal(source) == normal(target):
        raise InputError(f"The source and the target language are both {source}.")


@lru_cache(CODES_CACHED)
def normal(code: str) -> str:
    """Return a code's usual spelling. Stored profiles have it in their keys, so it cannot change.

    >>> normal("ENG_gb"), normal("ger"), normal("ast")
    ('en-gb', 'de', 'ast')
    """
    language, *details = re.split("[-_]", code.strip().lower())
    if len(language) == 3:
        language = get_global("language_aliases").get(language, language).partition("_")[0]
    return "-".join([language, *details])


@lru_cache(CODES_CACHED)
def primary(code: str) -> str:
    """Return the language alone, to look up its data: `es` for `es_ES` and for `spa`."""
    return normal(code_of_locale(code)).partition("-")[0]


def code_of_locale(locale: str) -> str:
    """Return the language code in the name of a gettext locale.

    >>> code_of_locale("sr_RS.UTF-8@latin"), code_of_locale("de_DE@euro")
    ('sr_Latn_RS', 'de_DE')
    """
    name, _, modifier = locale.partition("@")
    code, script = name.partition(".")[0], MODIFIER_SCRIPTS.get(modifier.lower())
    return re.sub("[-_]|$", rf"_{script}\g<0>", code, count=1) if script else code


def without_region(code: str) -> str:
    """Return a code that accepts any region, but only the script that `code` stands for.

    >>> without_region("es_MX"), without_region("zh-TW"), without_region("zh")
    ('es', 'zh-Hant', 'zh')
    """
    script = script_of(code) if _implies_script(code) else None
    return str(Language.make(primary(code), script=script).simplify_script())


def matches(wanted: str, offered: str) -> bool:
    """Return whether text in `offered` serves someone who asks for `wanted`.

    This is the one rule for comparing codes. The language and the script must be the same, and the
    region may differ. A script that is not stated is CLDR's likeliest, except that a bare language
    asks for any script. An empty code asks for any language.

    >>> matches("zh-TW", "zh-Hant"), matches("zh-TW", "zh"), matches("zh", "zh-TW")
    (True, False, True)
    """
    if not wanted:
        return True
    one, other = (Language.make(_parsed(code).language) for code in (wanted, offered))
    is_known = bool(one.language and other.language)
    if not (one.distance(other) <= SAME_LANGUAGE if is_known else _is_same(wanted, offered)):
        return False
    return not _implies_script(wanted) or script_of(wanted) == script_of(offered)


def agree(one: str, other: str) -> bool:
    """Return whether one code matches the other, and the two name no different regions or variants.

    >>> agree("es", "es_ES"), agree("es-MX", "es_ES")
    (True, False)
    """
    if not (one and other):
        return one == other
    details = ((tag.territory, tag.variants, tag.private) for tag in map(_parsed, (one, other)))
    differ = any(a and b and a != b for a, b in zip(*details, strict=True))
    return not differ and (matches(one, other) or matches(other, one))


def closest(wanted: str, offered: Iterable[str]) -> str | None:
    """Return the first of the codes that match best, if any matches."""
    matching = (code for code in offered if matches(wanted, code))
    return min(matching, key=lambda code: _distance(wanted, code), default=None)


def fits(wanted: LanguagePair, offered: LanguagePair) -> bool:
    """Return whether both languages match."""
    return all(map(matches, wanted, offered))


def closest_pair(offered: Sequence[LanguagePair], source: str, target: str) -> LanguagePair:
    """Return the first of the pairs that match best. The target counts before the source.

    >>> offered = [LanguagePair("en", target) for target in ("es", "pt-PT", "pt-BR")]
    >>> [closest_pair(offered, "en-US", target).target for target in ("es-MX", "pt_br", "pt", "")]
    ['es', 'pt-BR', 'pt-PT', 'es']
    """
    wanted = LanguagePair(source, target)
    fitting = [pair for pair in offered if fits(wanted, pair)]
    if not fitting:
        pairs = " and ".join(map(str, offered))
        raise UnknownPairError(f"This server translates {pairs}, not {wanted!s:.40}.")
    return min(fitting, key=lambda p: (_distance(target, p.target), _distance(source, p.source)))


def _distance(wanted: str, offered: str) -> tuple[int, ...]:
    """Rank a matching code: the same code, the likely script, no region, then a near region."""
    if not wanted or _is_same(wanted, offered):
        return ()
    asked, given = _parsed(wanted), _parsed(offered)
    return (
        asked != given,
        script_of(wanted) != script_of(offered),
        not (asked.territory and asked.territory == given.territory),
        bool(given.territory),
        asked.distance(given) if asked.territory else 0,
    )


def _is_same(one: str, other: str) -> bool:
    return normal(one) == normal(other)


@lru_cache(CODES_CACHED)
def _parsed(code: str) -> Language:
    """Parse a code. Whatever follows the language in a malformed one is kept as a private tag."""
    try:
        return Language.get(code_of_locale(code.strip())).prefer_macrolanguage()
    except LanguageTagError:
        return Language.make(primary(code), private=normal(code).partition("-")[2])


def _implies_script(code: str) -> bool:
    return bool(_parsed(code).script or _parsed(code).territory)


@lru_cache(CODES_CACHED)
def script_of(code: str) -> str | None:
    """Return the script that a code states, or else its likeliest, by ISO 15924."""
    return _parsed(code).maximize().script


def is_unspaced(language: str) -> bool:
    """Return whether the language is written without spaces between words."""
    return script_of(language) in UNSPACED_SCRIPTS + HAN_SCRIPTS


def bleu_tokenizer(language: str) -> str:
    """Name sacrebleu's tokeniser. The one for Japanese needs MeCab, so characters serve instead."""
    if not is_unspaced(language):
        return "13a"
    return "zh" if script_of(language) in ("Hans", "Hant") else "char"


class LanguageData(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What `data/LANGUAGE.toml` adds to CLDR. Words are in lower case, and any field may be absent.

    The lists for terms are separated by spaces. Those for negation are separated by commas, and in
    them `*` stands for any letters and `#` for a number.
    """

    # For names, case, numbers and punctuation.
    titles: frozenset[str] = frozenset()  # What follows one of these is a person's name.
    offices: frozenset[str] = frozenset()  # These follow a title too, and are no names.
    stressed: frozenset[str] = frozenset()  # Short words whose capitals are emphasis.
    capital_words: frozenset[str] = frozenset()  # Words that are always written in capitals.
    capital_nouns: bool = False  # Whether every noun has a capital.
    labels: frozenset[str] = frozenset()  # A number after one of these is no decimal fraction.
    scales: dict[str, int] = {}  # Powers of ten, by names that CLDR does not give.
    range_words: frozenset[str] = frozenset()  # They stand between the ends of a range.
    units: dict[str, str] = {}  # CLDR's units, by names that CLDR does not give.
    eras: dict[str, int] = {}  # The Gregorian year that is each one's first.
    regions: tuple[str, ...] = ()  # Other locales of CLDR whose spellings are read too.
    opening_marks: dict[str, str] = {}  # By the mark that ends the sentence.
    # For terms.
    function_words: str = ""  # Never a term by themselves, nor the edge of a corrected one.
    determiners: str = ""  # Articles and possessives, which open a noun phrase.
    before_verbs: str = ""  # Pronouns and auxiliaries, which a verb follows.
    noun_links: str = ""  # They join the nouns of one term, as in "cepillo de dientes".
    not_nouns: str = ""  # Common adverbs, prepositions and irregular verbs.
    prepositions: str = ""
    plurals: list[tuple[str, str]] = []  # An ending's pattern and replacement. The first one wins.
    no_plural: str = ""  # Words whose plural would be another word.
    head_first: bool = False  # Whether a term's noun comes first, and its adjectives agree with it.
    compounds: bool = False  # Whether a term may be part of a longer word.
    # For the terms of a language whose nouns take cases or clitics. Snowball's stemmers would miss
    # common nouns and join others to verbs.
    prefixes: str = ""
    endings: str = ""  # Patterns for those of nouns and adjectives.
    stem_changes: list[tuple[str, str]] = []  # Patterns and replacements that even out a stem.
    # For negation.
    negations: str = ""  # These must show in a translation. The first is the one for a verb.
    idioms: str = ""  # These hold a negation and negate nothing, as "not only" does.
    implicit: str = ""  # These may translate a negation but need not, as "fail" and "unknown".


@cache
def language_data(language: str) -> LanguageData:
    """Load a language's file. The data is empty for a language that has none."""
    path = DATA_FOLDER / f"{primary(language)}.toml"
    return msgspec.toml.decode(path.read_bytes() if path.is_file() else b"", type=LanguageData)


def function_words(language: str) -> frozenset[str]:
    return frozenset(language_data(language).function_words.split())


def languages_with_data() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in DATA_FOLDER.iterdir())


@cache
def locale_of(language: str) -> Locale:
    """Return CLDR's closest locale, or else its root, which has symbols but no words."""
    for code in code_of_locale(language).replace("-", "_"), primary(language):
        try:
            return Locale.parse(code)
        except (UnknownLocaleError, ValueError):
            continue
    return Locale("root")


def locales_of(language: str) -> list[Locale]:
    """Return the locales whose spellings a text in `language` may use, its own first."""
    return [locale_of(code) for code in (language, *language_data(language).regions)]
