"""What follows from a language's code."""

import re

# sacrebleu's own tokenisers for Japanese and Korean need MeCab; characters need nothing.
WITHOUT_SPACES = {"zh": "zh", "ja": "char", "th": "char", "km": "char", "lo": "char", "my": "char"}


def primary(language: str) -> str:
    """The language without its region or script: `es` for `es_ES`."""
    return re.split("[-_]", language.lower())[0]


def bleu_tokenizer(language: str) -> str:
    return WITHOUT_SPACES.get(primary(language), "13a")
