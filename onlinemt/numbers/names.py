"""A language's names for powers of ten, units and currencies, from CLDR."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from babel import Locale
from babel.numbers import format_compact_decimal, get_currency_name
from babel.units import UnknownUnitError, format_unit

from onlinemt.text.locales import locale_of, locales_of, word_lists

POWERS = range(3, 13)
COUNTS = (1, 2, 5)  # Between them they take the usual plural forms of CLDR's languages.
# CLDR has 270 units, and many are ordinary words too, such as "points" and "items".
UNITS_BY_DIMENSION = {
    "length": "kilometer meter centimeter millimeter micrometer nanometer mile nautical-mile "
    "yard foot inch",
    "area": "square-kilometer square-meter square-mile square-foot hectare acre",
    "volume": "cubic-meter hectoliter liter deciliter centiliter milliliter gallon pint",
    "mass": "tonne kilogram gram milligram microgram pound ounce",
    "speed": "kilometer-per-hour mile-per-hour meter-per-second knot",
    "temperature": "celsius fahrenheit",
    "duration": "year month week day hour minute second millisecond",
    "digital": "terabyte gigabyte megabyte kilobyte byte gigabit megabit kilobit bit",
    "energy": "kilowatt-hour kilocalorie kilojoule",
    "power": "gigawatt megawatt kilowatt watt",
    "electric": "volt ampere milliampere",
    "frequency": "gigahertz megahertz kilohertz hertz",
    "concentr": "percent permille",
}
UNITS = [f"{kind}-{name}" for kind, names in UNITS_BY_DIMENSION.items() for name in names.split()]
# Each currency's symbol, and another of the same name. What their names share is the short name.
CURRENCIES = {"USD": ("$", "CAD"), "EUR": ("€", "EUR"), "GBP": ("£", "EGP"), "JPY": ("¥", "JPY")}
# CLDR's abbreviations that are more often something else, as in "5 in all" and "the 1990s".
AMBIGUOUS = {"in", "s", "a", "d", "t", "j", "M", "A", "B", "p", "an", "as", "o", "pt", "second"}


def dimension(unit: str) -> str:
    return unit.partition("-")[0]


@cache
def scale_names(language: str) -> dict[str, int]:
    """Each name's power of ten. The names are in lower case."""
    names = {
        name.lower(): power
        for locale in locales_of(language)
        for power in POWERS
        for count in COUNTS
        if (name := _scale_name(count, power, locale).strip())
    }
    return names | word_lists(language).scales


def scale_name(count: Decimal, power: int, language: str) -> str:
    """With the space before it. Empty if the language has no name for this power of ten."""
    return _scale_name(1 if count == 1 else 2 if count < 5 else 5, power, locale_of(language))


def _scale_name(count: int, power: int, locale: Locale) -> str:
    written = format_compact_decimal(count * 10**power, format_type="long", locale=locale)
    name = written.removeprefix(str(count))
    is_letter = len(name) == 1 and name.isascii()  # CLDR's root has K and M for want of words.
    return "" if name == written or is_letter or any(map(str.isdigit, name)) else name


@cache
def unit_names(language: str) -> dict[str, str]:
    """Each name's unit, such as `length-mile` or `currency-USD`. Case matters in symbols only."""
    names: dict[str, str] = {}
    for locale in locales_of(language):
        for name, unit in _names_in(locale):
            if name and name not in AMBIGUOUS and not any(c in "0123456789" for c in name):
                names.setdefault(name, unit)
    return names | word_lists(language).units


def _names_in(locale: Locale) -> Iterator[tuple[str, str]]:
    for code, (symbol, _) in CURRENCIES.items():
        names = {_currency_name(code, count, locale) for count in COUNTS}
        names |= {get_currency_name(code, count, locale) for count in COUNTS}
        # In English a "pound" is also a mass, and nothing here can tell which is meant.
        names -= {_unit_name("mass-pound", count, locale) for count in COUNTS}
        yield from ((name, f"currency-{code}") for name in (symbol, code, *sorted(names)))
    for unit in UNITS:
        for count in COUNTS:
            yield _unit_name(unit, count, locale), unit
            yield _unit_name(unit, count, locale, is_symbol=True), unit


def unit_name(unit: str, count: Decimal, language: str, is_symbol: bool = False) -> str:
    """
    >>> unit_name("length-mile", Decimal(30), "es"), unit_name("currency-USD", Decimal(1), "es")
    ('millas', 'dólar')
    """
    locale, sample = locale_of(language), 1 if count == 1 else 2 if count < 5 else 5
    kind, _, code = unit.partition("-")
    if kind == "currency":
        return CURRENCIES[code][0] if is_symbol else _currency_name(code, sample, locale)
    return _unit_name(unit, sample, locale, is_symbol)


def _unit_name(unit: str, count: int, locale: Locale, is_symbol: bool = False) -> str:
    try:
        written = format_unit(count, unit, "short" if is_symbol else "long", locale=locale)
    except UnknownUnitError:
        return ""
    return " ".join(written.replace(str(count), "", 1).split())


def _currency_name(code: str, count: int, locale: Locale) -> str:
    own, other = (get_currency_name(each, count, locale) for each in (code, CURRENCIES[code][1]))
    return " ".join(word for word in own.split() if word in other.split()) or own
