"""What follows from a language's code."""

import re

from onlinemt.errors import InputError

# sacrebleu's own tokenisers for Japanese and Korean need MeCab; characters need nothing.
WITHOUT_SPACES = {"zh": "zh", "ja": "char", "th": "char", "km": "char", "lo": "char", "my": "char"}


def check_languages(source: str, target: str) -> None:
    for language in source, target:
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_@][A-Za-z0-9]{1,12})*", language):
            raise InputError(f"{language!r} is not a language code, such as en or pt-BR.")
    if source.lower() == target.lower():
        raise InputError(f"The source and the target language are both {source}.")


def primary(language: str) -> str:
    """The language without its region or script: `es` for `es_ES`."""
    return re.split("[-_]", language.lower())[0]


def bleu_tokenizer(language: str) -> str:
    return WITHOUT_SPACES.get(primary(language), "13a")
