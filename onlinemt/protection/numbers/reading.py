"""Finds the numbers in a text and what each may mean, with CLDR's names for scales and units."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from babel import Locale
from babel.numbers import format_compact_decimal, get_currency_name, get_decimal_symbol
from babel.units import UnknownUnitError, format_unit

from onlinemt.protection.numbers.calendar import afternoon_words, common_year, numbered_months
from onlinemt.protection.spans import BLANK
from onlinemt.text.languages import language_data, locale_of, locales_of
from onlinemt.text.scripts import with_western_digits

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
# The symbols that laboratories and engineers use, many of which CLDR lacks.
TECHNICAL_SYMBOLS = {
    symbol + base: unit.replace("-", f"-{prefix}")
    for prefixes, bases in (
        (
            {"n": "nano", "µ": "micro", "μ": "micro", "m": "milli"},
            "l volume-liter,L volume-liter,g mass-gram,m length-meter,s duration-second,"
            "mol substance-mole,M molarity-molar,A electric-ampere,V electric-volt,Sv dose-sievert",
        ),
        (
            {"": ""},
            "mol substance-mole,Pa pressure-pascal,psi pressure-psi,dB level-decibel,"
            "rpm rotation-rpm,ppm trace-ppm,IU potency-iu",
        ),
        (
            {"k": "kilo", "M": "mega"},
            "Pa pressure-pascal,N force-newton,J energy-joule,V electric-volt,Ω electric-ohm,"
            "Da mass-dalton,Bq activity-becquerel",
        ),
    )
    for symbol, prefix in prefixes.items()
    for base, unit in map(str.split, bases.split(","))
}
# Each currency's symbol, and another of the same name. What their names share is the short name.
CURRENCIES = {"USD": ("$", "CAD"), "EUR": ("€", "EUR"), "GBP": ("£", "EGP"), "JPY": ("¥", "JPY")}
# CLDR's abbreviations that are more often something else, as in "5 in all" and "the 1990s".
AMBIGUOUS = {"in", "s", "a", "d", "t", "j", "M", "A", "B", "p", "an", "as", "o", "pt", "second"}

# An amount, or the fields of something else: a time's hour and minute, or a date's, sorted.
Value = Decimal | tuple[int, ...]

SPACE = "[ \u00a0\u202f\u2009]"
MINUS = "-−–"
LONGEST_PREFIX = 10  # Characters before a number's first digit, as in `<=-USD .5`.
PERIOD_REACH = 30  # Characters between an hour and its period, as in "de 6 a 8 horas de la tarde".
RANGE_MARKS = {*"-–—~〜～"}
MOST_DIGITS = 25  # Decimal rounds beyond 28. A longer number is compared as text.
TEXTS_CACHED = 16  # Translating, checking and learning one segment read the same few texts.
NUMBERS_CACHED = 4_096
SHORT_SCALES = {"k": 3, "m": 6, "b": 9}  # After a currency's amount, as in $5m.
YEAR_BEFORE = regex.compile(r"(?r)\b(19|20)[0-9]{2}[-–]")  # As in 2019-20. It matches backwards.
HAS_DIGIT = re.compile(r"\d")
FIELD = re.compile("[0-9]+")
BLANK_DIGITS = str.maketrans("0123456789", BLANK * 10)
AMOUNTS = {
    mark: regex.compile(
        rf"([1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}|[0-9]*)(?:[{mark}]([0-9]+))?"
    )
    for mark, group in ((".", f"(?:[,'’]|{SPACE})"), (",", f"(?:[.'’]|{SPACE})"))
}
_HOUR = f"{SPACE}?[時时点點시]{SPACE}?"  # In Japanese, Chinese and Korean.
OCLOCK = regex.compile(f"{_HOUR}(?![間间간])(?P<half>[半반])?")
TIME = regex.compile(
    rf"([01]?[0-9]|2[0-4])(?|(?:[:.]|{SPACE}?h{SPACE}?)([0-5][0-9])|{_HOUR}([0-5]?[0-9]))?"
)
TENTHS = regex.compile("[割折]")  # 3割 is 30%, and 8折 is a price of 80%, or 20% off.
DATE = regex.compile(r"([0-9]{4}|[0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{1,2})")
BEFORE_SIGN = r"""(?<![^\s(\[{=:;"“«'‘*\ufffc])"""  # After anything else a minus is a hyphen.
_SYMBOLS = "".join(symbol for symbol, _ in CURRENCIES.values())
_NUMBER = rf"""
    (?=[-−–+±~≈<>≤≥.0-9{_SYMBOLS}A-Z])
    (?:{BEFORE_SIGN}(?P<sign>[-−–+±~≈≤≥]|[<>]=?-?))?
    (?P<currency>[{_SYMBOLS}]{SPACE}?|\b(?:{"|".join(CURRENCIES)}){SPACE}?)?
    (?:(?<=[{_SYMBOLS}])(?P<sign>[-−]))?
    (?(currency)|(?<![\p{{Cased}}0-9_]|[0-9][.,]))
    (?P<digits>
        [0-9]{{4}}(?:-[0-9]{{1,2}}+){{2}}(?![0-9]) | [0-9]{{1,2}}-[0-9]{{1,2}}-[0-9]{{4}}(?![0-9])
      | (?:[01]?[0-9]|2[0-4]){_HOUR}[0-5]?[0-9](?={SPACE}?[分분])
      | [0-9]{{1,2}}{SPACE}?h{SPACE}?[0-5][0-9](?![0-9])
      | (?:[1-9][0-9]{{0,2}}(?:(?:{SPACE}|['’])[0-9]{{3}}(?![0-9]))++ | [0-9]++
          | (?<![^\s(\-−+])\.[0-9]++) (?:[.,:/][0-9]++)*+
    )
    (?:{SPACE}?(?P<period>(?i:[ap]\.{SPACE}?m\b\.?|[ap]m\b))
        (?<=(?<![0-9.,:/])(?:0?[0-9]|1[0-2])(?:[:.][0-5][0-9])?{SPACE}?[^0-9]{{2,5}})
      | (?!{SPACE}?(?:LIKE_SCALES))
        (?P<scale>(?i:{SPACE}?(?:SCALES)|(?(currency)[kmb]|(?!))))
        (?:(?<=[\p{{Han}}\p{{Hangul}}])                           # As in 1億2000万.
          (?:(?P<more>[0-9][0-9,]{{0,4}}+(?:SCALES)){{1,4}}+(?P<more>[0-9]{{3,4}}+)?
            | (?P<more>[0-9]{{3,4}}+|[0-9],[0-9]{{3}})|(?P<tenths>[0-9])))?
        (?![\p{{Cased}}0-9]))?
    (?:(?P<gap>{SPACE}?|-)(?P<unit>UNITS)(?![\p{{Cased}}0-9²³'’]))?
    (?![\p{{Cased}}0-9_]|(?<=[0-9])[.,][0-9])
"""


class Number(NamedTuple):
    """A number in a text. Its span runs from the sign to the scale, without a unit that follows."""

    start: int
    end: int
    sign: str  # A minus, a plus, or a mark such as `<` or `±`.
    currency: str  # What stands between the sign and the digits.
    digits: str  # With their separators.
    suffix: str  # What follows them: " billion", " p.m." or the "万5000" of 3万5000.
    power: int  # Of ten, by which the suffix multiplies.
    value: Value  # Without the sign, as the text's language reads it.
    readings: frozenset[Value]  # All that it could mean, as where it was copied from a source.
    unit: str  # As CLDR names it, or empty.
    gap: str  # The space before a unit that follows...
    unit_name: str  # ...and that unit as it is written.
    range_power: int = 0  # That of the range's end, where the number starts one: "1 to 2 million".

    @property
    def is_negative(self) -> bool:
        return self.sign != "" and self.sign[-1] in MINUS

    @property
    def has_period(self) -> bool:
        """Whether the number is a time with a.m. or p.m."""
        return self.suffix != "" and not self.power

    @property
    def is_sum(self) -> bool:
        """Whether the number has several parts, as 1億2000万 does."""
        return bool(self.power and FIELD.search(self.suffix))

    @property
    def is_time(self) -> bool:
        return self.has_period or (":" in self.digits and bool(TIME.fullmatch(self.digits)))

    @property
    def is_date(self) -> bool:
        """Whether the number is a day, a month and a year, and no version such as 1.2.10."""
        if not DATE.fullmatch(self.digits):
            return False
        lengths = list(map(len, fields(self.digits)))
        least, middle, _ = sorted(map(int, fields(self.digits)))
        has_year = lengths.count(4) == 1 or ("/" in self.digits and lengths[2] == 2)
        return has_year and 0 < least <= 12 and middle <= 31

    @property
    def digits_start(self) -> int:
        return self.start + len(self.sign) + len(self.currency)

    @property
    def unit_end(self) -> int:
        return self.end + len(self.gap) + len(self.unit_name)

    def has_value_of(self, translated: "Number") -> bool:
        """Return whether a translation's number has this one's value, apart from the sign."""
        is_field = isinstance(translated.value, tuple) or self.digits.isdigit()
        is_field = is_field or self.range_power > 0
        return self.value in translated.readings or (is_field and translated.value in self.readings)

    def has_other_unit(self, translated: "Number") -> bool:
        """Return whether a translation's number measures the same thing in another unit."""
        is_copied = self.unit_name != "" and self.unit_name == translated.unit_name
        is_alike = dimension(self.unit) == dimension(translated.unit)
        return self.unit != translated.unit and is_alike and not is_copied


@lru_cache(TEXTS_CACHED)
def read_numbers(text: str, language: str) -> tuple[Number, ...]:
    """Find the numbers in a text, from left to right.

    >>> [(n.sign, n.value, n.unit) for n in read_numbers("-$1.5 billion at 7:15 p.m.", "en")]
    [('-', Decimal('1.5E+9'), 'currency-USD'), ('', (19, 15), '')]
    """
    if not HAS_DIGIT.search(text):
        return ()
    numbers, done, text = list[Number](), 0, with_western_digits(text)
    text = numbered_months(language).sub(lambda month: month[0].translate(BLANK_DIGITS), text)
    while digit := HAS_DIGIT.search(text, done):  # This skips words far sooner than the pattern.
        if not (
            found := _pattern(language).search(text, max(done, digit.start() - LONGEST_PREFIX))
        ):
            break
        numbers.append(number := _number(found, language))
        if number.power and len(numbers) > 1:
            numbers[-2] = _as_start_of_range(numbers[-2], number, text, language)
        done = found.end()
    return tuple(numbers)


def fields(digits: str) -> list[str]:
    return FIELD.findall(digits)


def amount(digits: str, decimal_mark: str) -> Decimal | None:
    """Read the digits as one number with this decimal mark, or return None if they are not."""
    if len(digits) > MOST_DIGITS or not (found := AMOUNTS[decimal_mark].fullmatch(digits)):
        return None
    return Decimal(f"{''.join(fields(found[1])) or 0}.{found[2] or ''}")


@cache
def decimal_marks(language: str) -> str:
    """Return the language's own decimal mark, and then the other one."""
    return ",." if get_decimal_symbol(locale_of(language)) == "," else ".,"


def any_of(names: Iterable[str]) -> str:
    """Return a pattern for the longest of the names that fits, with any kind of space in it."""
    longest_first = sorted(names, key=lambda name: (-len(name), name))
    escaped = (SPACE.join(map(regex.escape, name.split())) for name in longest_first)
    return "|".join(escaped) or "(?!)"


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    scales, units = scale_names(language), unit_names(language)
    like_scales = [name for name in units if name[0] in scales and name not in scales]  # As 千克.
    names = {"SCALES": any_of(scales), "UNITS": any_of(units), "LIKE_SCALES": any_of(like_scales)}
    pattern = regex.sub("LIKE_SCALES|SCALES|UNITS", lambda found: names[found[0]], _NUMBER)
    return regex.compile(pattern, regex.VERBOSE)


def _number(found: regex.Match[str], language: str) -> Number:
    part = found.groupdict("")
    digits, scale, unit = part["digits"], " ".join(part["scale"].lower().split()), part["unit"]
    power = scale_names(language).get(scale) or SHORT_SCALES.get(scale, 0)
    end = max(map(found.end, ("digits", "period", "scale", "more", "tenths")))
    readings = _readings(digits, power, part["period"][:1].lower(), language)
    if (part["more"] or part["tenths"]) and isinstance(first := readings[0], Decimal):
        tenths = Decimal(part["tenths"] or 0).scaleb(power - 1)  # 3万5 is 35,000.
        readings = (
            sum((_part(each, language) for each in found.captures("more")), first + tenths),
        )
    readings += tuple(_readings_in_context(found, language))
    return Number(
        start=found.start(),
        end=end,
        sign="".join(found.captures("sign")),
        currency=part["currency"],
        digits=digits,
        suffix=found.string[found.end("digits") : end],
        power=power,
        value=readings[0],
        readings=frozenset(readings),
        unit=unit_names(language).get(" ".join((part["currency"] or unit).split()), ""),
        gap=part["gap"],
        unit_name=unit,
    )


def _readings_in_context(found: regex.Match[str], language: str) -> Iterator[Value]:
    """Yield the year, the percentage or the time that its neighbours may make of a number."""
    text, digits = found.string, found["digits"]
    if len(digits) == 2 and (century := YEAR_BEFORE.match(text, 0, found.start())):
        yield Decimal(century[1] + digits)
    whole = int(digits) if digits.isdigit() and len(digits) <= 4 else 0
    if whole and (year := common_year(text, found.start(), whole, language)):
        yield Decimal(year)
    if whole and TENTHS.match(text, found.end("digits")):
        percent = Decimal(whole * 10 if whole < 10 else whole)
        yield from (percent, 100 - percent)
    if not (found["period"] or found["scale"]) and (time := TIME.fullmatch(digits)):
        oclock = OCLOCK.match(text, found.end("digits"))
        hour, minute = int(time[1]), 30 if oclock and oclock["half"] else int(time[2] or 0)
        yield hour, minute
        start, end = max(0, found.start() - PERIOD_REACH), found.end() + PERIOD_REACH
        if hour < 12 and afternoon_words(language).search(text, start, end):
            yield hour + 12, minute


def _as_start_of_range(first: Number, last: Number, text: str, language: str) -> Number:
    """Let a number share the next one's scale, if the two are the ends of a range."""
    link = text[first.end : last.start].strip()
    is_linked = link in RANGE_MARKS or link in language_data(language).range_words
    if not (is_linked and isinstance(first.value, Decimal) and isinstance(last.value, Decimal)):
        return first
    if first.suffix or (scaled := first.value.scaleb(last.power)) >= last.value:
        return first
    return first._replace(range_power=last.power, readings=first.readings | {scaled})


def _part(written: str, language: str) -> Decimal:
    """Return the value of a later part of a sum, such as 2000万."""
    power = scale_names(language).get(written.lstrip("0123456789,"), 0)
    return Decimal("".join(fields(written))).scaleb(power)


@lru_cache(NUMBERS_CACHED)
def _readings(digits: str, power: int, period: str, language: str) -> tuple[Value, ...]:
    """Return every value that the digits could stand for, the likeliest first."""
    readings: list[Value] = []
    if not power and (time := TIME.fullmatch(digits)):
        hour, minute = int(time[1]), int(time[2] or 0)
        if period:
            return ((hour % 12 + 12 * (period == "p"), minute),)
        readings.append((hour, minute))
    amounts = (amount(digits, mark) for mark in decimal_marks(language))
    readings[:0] = [each.scaleb(power) for each in amounts if each is not None]
    if DATE.fullmatch(digits):
        readings.append(tuple(sorted(map(int, fields(digits)))))
    return tuple(readings) or (tuple(map(ord, digits)),)


def dimension(unit: str) -> str:
    return unit.partition("-")[0]


@cache
def scale_names(language: str) -> dict[str, int]:
    """Map a language's names for scales, in lower case, to their powers of ten."""
    names = {
        name.lower(): power
        for locale in locales_of(language)
        for power in POWERS
        for count in COUNTS
        if (name := _scale_name(count, power, locale).strip())
    }
    return names | language_data(language).scales


@lru_cache(NUMBERS_CACHED)
def scale_name(count: Decimal, power: int, language: str) -> str:
    """Return a power of ten's name with the space before it, or "" if the language has none."""
    return _scale_name(1 if count == 1 else 2 if count < 5 else 5, power, locale_of(language))


def _scale_name(count: int, power: int, locale: Locale) -> str:
    written = format_compact_decimal(count * 10**power, format_type="long", locale=locale)
    name = written.removeprefix(str(count))
    is_letter = len(name) == 1 and name.isascii()  # CLDR's root has K and M for want of words.
    return "" if name == written or is_letter or any(map(str.isdigit, name)) else name


@cache
def unit_names(language: str) -> dict[str, str]:
    """Map a language's names and symbols to units, such as `length-mile` or `currency-USD`."""
    names: dict[str, str] = {}
    for locale in locales_of(language):
        for name, unit in _names_in(locale):
            if name and name not in AMBIGUOUS and not any(c in "0123456789" for c in name):
                names.setdefault(name, unit)
    return TECHNICAL_SYMBOLS | names | language_data(language).units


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
    """Return the name or the symbol for `count` of a unit.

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
