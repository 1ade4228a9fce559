"""Pairs the numbers of a source with those of its translation."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import regex

from onlinemt.protection.numbers.calendar import begins_era, has_numbered_month, names_month
from onlinemt.protection.numbers.reading import (
    SPACE,
    Number,
    any_of,
    fields,
    read_numbers,
    unit_name,
)
from onlinemt.text.edits import Edit, edited
from onlinemt.text.languages import is_unspaced, primary
from onlinemt.text.scripts import with_western_digits

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
# Digits in a word: an ordinal, as "1er" is, an amount of an unknown unit, or the end of a code.
GLUED = regex.compile(r"(?<![\w.,])[0-9][0-9.,]*+(?=\p{Cased}{1,4}\b)|(?<=\p{Cased})[0-9]{3,}+")
NUMERAL = regex.compile("[〇零一二两兩三四五六七八九十百千万萬億亿兆]++")
YEARS = regex.compile(r"[0-9]{4}(?:/[0-9]{4})+")  # Elsewhere they are written with dashes.
PART_OF_DATE = regex.compile(r"[0-9]{1,4}/[0-9]{1,4}")
SEPARATOR = regex.compile(rf"{SPACE}|[,:/]")
MOST_IN_WORDS = 1_000  # A larger number is hardly ever spelled out.
MOST_IN_CHARACTERS = 10**13  # The same, in Chinese and Japanese.
MOST_SEARCHES = 20  # A translation that has lost more numbers is not searched for each in words.


class NumberPairs(NamedTuple):
    """What became of a source's numbers in a translation."""

    same: list[tuple[Number, Number]]  # In value, apart from the sign and the unit.
    changed: list[tuple[Number, Number]]  # The same digits, with another scale or time of day.
    lost: list[Number]
    added: list[Number]


def pair_numbers(sources: Sequence[Number], translation: str, language: str) -> NumberPairs:
    """Pair a source's numbers with a translation's. Equal numbers are paired in their order."""
    if not sources:
        return NumberPairs([], [], [], [])
    written = read_numbers(translation, language)
    if list(map(_spelling, sources)) == list(map(_spelling, written)):  # As it mostly is.
        return NumberPairs(list(zip(sources, written, strict=True)), [], [], [])
    left, free = list(sources), list(_numbers_apart(sources, translation, language))
    same = _pair(left, free, lambda n: [(each, n.unit) for each in _values(n)], _values_with_unit)
    same += _pair(left, free, _values, lambda n: n.readings)
    changed = _pair(left, free, _digits, _digits, lambda *_: True)
    return NumberPairs(same, changed, left, free)


def _spelling(number: Number) -> Hashable:
    return number.digits, number.power, number.unit, number.has_period and number.value


def _values(source: Number) -> list[Hashable]:
    return [source.value, *source.readings - {source.value}]


def _values_with_unit(translated: Number) -> list[Hashable]:
    return [(reading, translated.unit) for reading in translated.readings]


def _digits(number: Number) -> list[Hashable]:
    return ["".join(fields(number.digits))]


def _pair(
    sources: list[Number],
    targets: list[Number],
    source_keys: Callable[[Number], Iterable[Hashable]],
    target_keys: Callable[[Number], Iterable[Hashable]],
    fits: Callable[[Number, Number], bool] = Number.has_value_of,
) -> list[tuple[Number, Number]]:
    """Pair the numbers that share a key and fit, and remove them from both lists."""
    if not (sources and targets):
        return []
    waiting: defaultdict[Hashable, deque[Number]] = defaultdict(deque)
    for target in targets:
        for key in target_keys(target):
            waiting[key].append(target)
    taken: dict[int, tuple[Number, Number]] = {}
    for source in sources:
        for queue in map(waiting.__getitem__, source_keys(source)):
            while queue and queue[0].start in taken:
                queue.popleft()
            if queue and fits(source, queue[0]):
                taken[queue[0].start] = source, queue[0]
                break
    paired = {source.start for source, _ in taken.values()}
    sources[:] = [source for source in sources if source.start not in paired]
    targets[:] = [target for target in targets if target.start not in taken]
    return list(taken.values())


def _numbers_apart(sources: Sequence[Number], text: str, language: str) -> Sequence[Number]:
    """Read a translation's numbers, splitting "5 100" or "2,3" where the source has the parts."""
    numbers = read_numbers(text, language)
    written, values = {n.digits for n in sources}, {n.value for n in sources}
    gaps = [
        Edit(place, place + 1, ";")
        for number in numbers
        if number.digits not in written and values.isdisjoint(number.readings)
        for gap in SEPARATOR.finditer(number.digits)
        if number.digits[: gap.start()] in written or number.digits[gap.end() :] in written
        for place in [number.digits_start + gap.start()]
    ]
    return read_numbers(edited(text, gaps), language) if gaps else numbers


def in_words(number: Number, text: str, language: str) -> list[tuple[int, int]]:
    """Find where `text` spells a whole number out, as "quince" and "XV" do 15."""
    value = number.value
    if not (isinstance(value, Decimal) and number.digits.isdigit()) or number.power:
        return []
    found = _spelled(int(value), language).finditer(text) if value <= MOST_IN_WORDS else ()
    return [each.span() for each in found]


@cache
def _spelled(value: int, language: str, is_ordinal: bool = False) -> regex.Pattern[str]:
    words = any_of(_spellings(value, language, is_ordinal))
    roman = "(?!)" if is_ordinal else _roman(value)
    return regex.compile(rf"(?<![\w\-])(?:(?i:{words})|{roman})(?![\w\-'’])")


def _spellings(value: int, language: str, is_ordinal: bool = False) -> set[str]:
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import NoRuleForNumberError

    if speller := _speller(language):
        purpose = FormatPurpose.ORDINAL if is_ordinal else FormatPurpose.CARDINAL
        with suppress(ValueError, NoRuleForNumberError):  # Some languages lack ordinals.
            return set(speller.format_number(value, purpose).text_by_ruleset.values())
    return set()


def is_restated(number: Number, text: str, language: str) -> bool:
    """Return whether `text` has the number in a word or a date, where it is not read as one."""
    text = with_western_digits(text)
    if number.sign:
        return False
    if not number.suffix and _is_glued(number, text, language):
        return True
    if YEARS.fullmatch(number.digits):
        return f" {' '.join(fields(number.digits))} " in f" {' '.join(fields(text))} "
    if not isinstance(number.value, Decimal) or not number.digits.isdigit():
        return _is_date_in_words(number, text, language)
    if is_unspaced(language) and _is_numeral(int(number.value), text, language):
        return True
    if number.suffix or len(number.digits) > 4:
        return False
    return _is_adjective(number, text, language) or _is_in_date(number, text, language)


def _is_adjective(number: Number, text: str, language: str) -> bool:
    """Return whether `text` spells the number as an ordinal, or with its unit: "four-year"."""
    if (value := int(number.digits)) >= MOST_IN_WORDS:
        return False
    if _spelled(value, language, is_ordinal=True).search(text):
        return True
    unit = unit_name(number.unit, Decimal(1), language) if number.unit and "-" in text else ""
    return bool(unit) and any(f"{each}-{unit}" in text for each in _spellings(value, language))


def _is_glued(number: Number, text: str, language: str) -> bool:
    read = {each.digits_start for each in read_numbers(text, language)}
    glued = (found[0] for found in GLUED.finditer(text) if found.start() not in read)
    return fields(number.digits) in map(fields, glued)


def _is_numeral(value: int, text: str, language: str) -> bool:
    """Return whether Chinese characters spell the value. No spaces set such a word apart."""
    numerals = set(NUMERAL.findall(text)) if value < MOST_IN_CHARACTERS else set()
    return bool(numerals and numerals & _spellings(value, language))


def _is_in_date(number: Number, text: str, language: str) -> bool:
    value = int(number.digits)
    if has_numbered_month(text, value, language) or begins_era(text, value, language):
        return True
    dates = (each for each in read_numbers(text, language) if each.is_date)
    return any(int(field) in number.readings for date in dates for field in fields(date.digits))


def _is_date_in_words(number: Number, text: str, language: str) -> bool:
    if not (number.is_date or (PART_OF_DATE.fullmatch(number.digits) and not number.unit)):
        return False
    parts, figures = list(map(int, fields(number.digits))), {int(f[-4:]) for f in fields(text)}
    return any(
        names_month(text, month, language)
        for k, month in enumerate(parts)
        if figures.issuperset(parts[:k] + parts[k + 1 :])
    )


def _roman(value: int) -> str:
    """Return a pattern for a Roman numeral, as chapters and annexes have."""
    return "X" * (value // 10) + ROMAN_UNITS[value % 10] if 0 < value < 40 else "(?!)"


@cache
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine  # Only a number that seems lost needs it.

    is_known = primary(language) in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(primary(language)) if is_known else None
