"""Months, eras and times of day, which a right translation may write with other digits or none."""

from functools import cache

import regex

from onlinemt.text.languages import language_data, locale_of

MONTH = r"(?<![0-9.,])(?:1[0-2]|0?[1-9])(?![0-9])"
MONTHS = rf"{MONTH}(?:[\-–~〜～・、]{MONTH}){{0,11}}"  # As in 4～8月.
AFTER_NOON = ("pm", "afternoon", "evening", "night")  # How CLDR's keys for such periods begin.
FIRST_YEAR = "元"  # In place of an era's year 1.


@cache
def numbered_months(language: str) -> regex.Pattern[str]:
    """Return a pattern for the months of a language that numbers them, and so has no names.

    >>> [numbered_months(each).findall("2020年4月1日, tháng 5") for each in ("ja", "vi", "en")]
    [['4月'], ['tháng 5'], []]
    """
    names = locale_of(language).months["format"]
    parts = {names[width][1].partition("1") for width in ("wide", "abbreviated")}
    spellings = (
        " ?".join(filter(None, [regex.escape(before.strip()), MONTHS, regex.escape(after)]))
        for before, digit, after in sorted(parts)
        if digit and (before + after).strip("M0")  # CLDR's root has only "M01".
    )
    return regex.compile("|".join(spellings) or "(?!)", regex.IGNORECASE)


def names_month(text: str, month: int, language: str) -> bool:
    """Return whether the text has this month, by its name or as the language numbers it."""
    if numbers := month_numbers(text, language):
        return month in numbers
    names = locale_of(language).months["format"]["wide"]
    return month in names and names[month].lower() in text.lower()


def month_numbers(text: str, language: str) -> set[int]:
    """Return the months that a text writes with a number, as 4月 is."""
    found = " ".join(numbered_months(language).findall(text))
    return set(map(int, regex.findall("[0-9]+", found)))


def common_year(text: str, start: int, year: int, language: str) -> int | None:
    """Return the Gregorian year, if the number at `start` follows the name of an era.

    >>> common_year("令和3年", 2, 3, "ja")
    2021
    """
    eras = language_data(language).eras.items()
    firsts = (first for name, first in eras if text.endswith((name, f"{name} "), 0, start))
    return next((first + year - 1 for first in firsts), None)


def begins_era(text: str, year: int, language: str) -> bool:
    """Return whether the text has this year as an era's first, which takes no digit."""
    eras = language_data(language).eras.items()
    return any(first == year and name + FIRST_YEAR in text for name, first in eras)


@cache
def afternoon_words(language: str) -> regex.Pattern[str]:
    """Return a pattern for the words that put an hour after noon, as "de la tarde" and 午後 do."""
    names = {
        name
        for widths in locale_of(language).day_periods.values()
        for width in ("wide", "abbreviated")
        for period, name in widths[width].items()
        if period.startswith(AFTER_NOON)
    }
    return regex.compile(r"(?i)(?<!\p{Cased})\L<names>", names=names)
