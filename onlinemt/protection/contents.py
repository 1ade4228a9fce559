"""What a text holds that its translation must hold too."""

from collections.abc import Sequence

from onlinemt.numbers.reading import Number, read_numbers
from onlinemt.protection.characters import plain_forms
from onlinemt.protection.spans import blanked, protected_spans


def protected_text(text: str) -> list[str]:
    """Its protected spans, apart from white space.

    >>> protected_text("Run <code>make all</code> on **%d** files in ~/src, e.g. a.out.")
    ['<code>make all</code>', '**', '%d', '**', '~/src', 'a.out']
    """
    text = plain_forms(text)
    pieces = (text[start:end].strip() for start, end, _ in protected_spans(text))
    return [piece for piece in pieces if piece]


def numbers_in(text: str, language: str) -> Sequence[Number]:
    """Those outside protected text. Their positions are those of `plain_forms(text)`."""
    text = plain_forms(text)
    return read_numbers(blanked(text, protected_spans(text)), language)
