"""Puts a date's day before its month, for a model that knows only that order in the target."""

from functools import cache

import regex

from onlinemt.numbers.reading import HAS_DIGIT, any_of
from onlinemt.text.locales import locale_of


def day_first(text: str, source_language: str, target_language: str) -> str:
    """
    >>> day_first("From October 7th, 2019 to Nov. 3.", "en", "es")
    'From 7 October 2019 to 3 November.'
    """
    if not HAS_DIGIT.search(text) or not _has_day_first(target_language):
        return text
    months, pattern = _months(source_language)
    return pattern.sub(lambda found: f"{found['day']} {months[found['month']]}", text)


@cache
def _has_day_first(language: str) -> bool:
    return regex.search("d.*M", locale_of(language).date_formats["long"].pattern) is not None


@cache
def _months(language: str) -> tuple[dict[str, str], regex.Pattern[str]]:
    """Each month's full name by its names, and a pattern for a month followed by a day."""
    names = locale_of(language).months["format"]
    months = {name: names["wide"][k] for k, name in names["abbreviated"].items()}
    months |= {name: name for name in names["wide"].values()}
    pattern = rf"""(?<!\d\.?\s|\w)(?P<month>{any_of(months)})\.?\ (?P<day>[12]\d|3[01]|0?[1-9])
        (?:st|nd|rd|th)?(?!\w|[\-–:.,/]\d|\ \d{{3}}\b)(?:,(?=\ \d{{4}}\b))?"""
    return months, regex.compile(pattern, regex.VERBOSE)
