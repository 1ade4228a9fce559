"""What follows from a language's code."""

import re
from functools import lru_cache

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
