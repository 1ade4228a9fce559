"""What follows from a language's code."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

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
