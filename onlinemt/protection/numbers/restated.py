"""Finds a number that a translation seems to have lost, where it is written in another way."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import regex

from onlinemt.protection.numbers.calendar import begins_era, month_numbers, names_month
from onlinemt.protection.numbers.reading import (
    NUMBERS_CACHED,
    Number,
    any_of,
    fields,
    read_numbers,
    unit_name,
)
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
MOST_IN_WORDS = 1_000  # A larger number is hardly ever spelled out.
MOST_IN_CHARACTERS = 10**13  # The same, in Chinese and Japanese.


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


@lru_cache(NUMBERS_CACHED)
def _spellings(value: int, language: str, is_ordinal: bool = False) -> frozenset[str]:
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import NoRuleForNumberError

    if speller := _speller(language):
        purpose = FormatPurpose.ORDINAL if is_ordinal else FormatPurpose.CARDINAL
        with suppress(ValueError, NoRuleForNumberError):  # Some languages lack ordinals.
            return frozenset(speller.format_number(value, purpose).text_by_ruleset.values())
    return frozenset()


def is_restated(number: Number, text: str, language: str, added: Sequence[Number]) -> bool:
    """Return whether `text` has the number in a word, or in a date that the source lacks.

    `added` are the numbers of `text` that have no partner in the source.
    """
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
    return _is_adjective(number, text, language) or _is_in_date(number, text, language, added)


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


def _is_in_date(number: Number, text: str, language: str, added: Sequence[Number]) -> bool:
    value = int(number.digits)
    if value in month_numbers(text, language) or begins_era(text, value, language):
        return True
    dates = (each for each in added if each.is_date)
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
