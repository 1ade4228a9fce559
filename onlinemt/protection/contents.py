"""Lists what a translation must keep of a text: its protected spans and its numbers."""

from collections import Counter
from collections.abc import Sequence

from onlinemt.protection.numbers.matching import MOST_SEARCHES, pair_numbers
from onlinemt.protection.numbers.reading import Number, read_numbers
from onlinemt.protection.numbers.restated import in_words, is_restated
from onlinemt.protection.spans import blanked, protected_spans
from onlinemt.protection.typography import plain_forms


def protected_text(text: str) -> list[str]:
    """Return the protected spans of a text, apart from white space.

    >>> protected_text("Run <code>make all</code> on **%d** files in ~/src, e.g. a.out.")
    ['<code>make all</code>', '**', '%d', '**', '~/src', 'a.out']
    """
    text = plain_forms(text)
    pieces = (text[start:end].strip() for start, end, _ in protected_spans(text))
    return [piece for piece in pieces if piece]


def numbers_in(text: str, language: str) -> Sequence[Number]:
    """Return the numbers outside protected text, with their positions in `plain_forms(text)`."""
    return read_numbers(prose(text), language)


def lost_numbers(
    source: str, translation: str, source_language: str, target_language: str
) -> list[Number]:
    """Return the source's numbers whose value, sign or unit the translation lacks in any form.

    >>> [n.digits for n in lost_numbers("2 of 30 miles", "dos de 30 km", "en", "es")]
    ['30']
    """
    if not (numbers := numbers_in(source, source_language)):
        return []
    # Its new neighbours may make a number look like part of a name, as in "2020.como".
    if not (anywhere := set(_lost(numbers, plain_forms(translation), target_language))):
        return []
    return [n for n in _lost(numbers, prose(translation), target_language) if n in anywhere]


def measure_words(
    source: str, post_edit: str, source_language: str, target_language: str
) -> set[str]:
    """Return the source's words for scales, and for the units that the post-edit converted."""
    converted = lost_numbers(source, post_edit, source_language, target_language)
    names = [number.suffix for number in numbers_in(source, source_language)]
    return {word for name in names + [n.unit_name for n in converted] for word in name.split()}


def _lost(numbers: Sequence[Number], text: str, target_language: str) -> list[Number]:
    pairs = pair_numbers(numbers, text, target_language)
    signs = Counter(target.readings for _, target in pairs.same if target.is_negative)
    signs.subtract(target.readings for number, target in pairs.same if number.is_negative)
    changed = [
        number
        for number, target in pairs.same
        if number.has_other_unit(target)
        or (number.is_negative != target.is_negative and signs[target.readings])
    ]
    lost = [
        number
        for count, number in enumerate(pairs.lost)
        if count >= MOST_SEARCHES
        or not (
            in_words(number, text, target_language)
            or is_restated(number, text, target_language, pairs.added)
        )
    ]
    return [*changed, *(number for number, _ in pairs.changed), *lost]


def prose(text: str) -> str:
    """Return the text in plain forms, with its protected spans blanked."""
    text = plain_forms(text)
    return blanked(text, protected_spans(text))
