"""How numbers, dates and times are written: as CLDR has it, or as a profile's post-edits do."""

from decimal import Decimal
from functools import cache
from itertools import permutations
from typing import NamedTuple

import regex
from babel.numbers import get_group_symbol

from onlinemt.arrays.storable import Storable
from onlinemt.protection.numbers.matching import pair_numbers
from onlinemt.protection.numbers.reading import (
    DATE,
    HAS_DIGIT,
    OCLOCK,
    POWERS,
    TIME,
    Number,
    any_of,
    decimal_marks,
    fields,
    read_numbers,
    scale_name,
)
from onlinemt.text.languages import language_data, locale_of
from onlinemt.text.scripts import zero_in

LEAST_OTHER_POWER = 4  # So 5 million becomes 500万, but 3万 does not become 30 thousand.
SEPARATOR = regex.compile("[^0-9]+")
WORD_BEFORE = regex.compile(r"(?r)(\p{L}++)\.?\s?")  # Matches backwards.


class Amount(NamedTuple):
    """The parts of a number such as 1,200.50."""

    whole: str
    group_mark: str
    decimal_mark: str
    fraction: str

    @classmethod
    def of(cls, number: Number, value: Decimal) -> "Amount":
        """Split a number into its parts. `value` tells if the last separator is a decimal mark."""
        groups, marks = fields(f"0{number.digits}"), SEPARATOR.findall(number.digits)
        groups[0] = groups[0][1:]
        if Decimal("".join(groups)).scaleb(number.power) == value and (value or not marks):
            return cls("".join(groups), "".join(marks[:1]), "", "")
        return cls("".join(groups[:-1]), "".join(marks[:-1][:1]), marks[-1], groups[-1])

    def __str__(self) -> str:
        groups = regex.findall(r"(?r)[0-9]{1,3}", self.whole)[::-1]
        return self.group_mark.join(groups) + self.decimal_mark + self.fraction


class DateFormat(NamedTuple):
    order: tuple[int, ...]  # Of the source's fields.
    separator: str
    width: int  # Of the day and the month. With 0 they stay as the source has them.


class TimeFormat(NamedTuple):
    separator: str
    period: str = ""  # Such as " p. m.", if the clock has 12 hours.


class NumberFormats(Storable):
    """Learns from post-edits how to write numbers, dates and times. The latest post-edit wins.

    With nothing learned, digits stay as they are, and CLDR names a scale and sets the clock.

    >>> formats, source = NumberFormats("en", "es"), "Pay 3,400.25"
    >>> formats.learn("Pay 1,200.50", "Pague 1.200,50")
    >>> formats.learned(source, read_numbers(source, "en")[0])
    '3.400,25'
    """

    _decimal_mark: str
    _group_marks: dict[bool, str]  # By whether there are just four digits.
    _converts_bare: bool  # Whether "3.5" without a unit is taken for a fraction.
    _powers: dict[int, int]  # As 9 to 6, where 3 billion is "3 000 millones".
    _dates: dict[tuple[str, bool], DateFormat]
    _times: dict[bool, TimeFormat]  # By whether the source has a.m. or p.m.
    _gaps: dict[str, str]  # Before each unit's symbol.
    zero: str  # The first of the ten digits that post-edits use, once that is known.

    def __init__(self, source_language: str, target_language: str) -> None:
        self._source_language, self._language = source_language, target_language
        self._labels = language_data(source_language).labels
        self._decimal_mark, self._converts_bare, self.zero = "", True, ""
        locale = locale_of(target_language)
        self._has_own_digits = locale.other_numbering_systems.get("native", "latn") != "latn"
        self._group_marks, self._powers, self._dates, self._times, self._gaps = {}, {}, {}, {}, {}

    def may_learn_from(self, text: str) -> bool:
        """Return quickly whether a source has a format to learn. Most plain digits have none."""
        numbers = read_numbers(text, self._source_language)
        return any(
            self._has_own_digits or n.unit_name or n.suffix or not n.digits.isdigit()
            for n in numbers
        )

    def learn(self, text: str, post_edit: str) -> None:
        """Learn the format of each number that has kept its value in the post-edit."""
        numbers = read_numbers(text, self._source_language)
        for source, target in pair_numbers(numbers, post_edit, self._language).same:
            self.zero = zero_in(post_edit[target.digits_start : target.end])
            if target.unit_name and target.unit == source.unit and target.gap != "-":
                self._gaps[target.unit_name] = target.gap
            if source.is_date:
                self._learn_date(source, target)
            elif source.is_time:
                self._learn_time(source, target)
            elif source.is_sum or target.is_sum:
                continue
            elif isinstance(source.value, Decimal) and source.value in target.readings:
                self._learn_amount(text, source, target, source.value)

    def gap(self, unit_name: str) -> str | None:
        return self._gaps.get(unit_name)

    def learned(self, text: str, number: Number) -> str | None:
        """Write the digits and suffix of a number in `text`, if a post-edit has shown how."""
        if number.is_date:
            return self._date(number)
        if number.is_time:
            style = self._times.get(number.has_period)
            return _time(number, style) if style else None
        if not isinstance(number.value, Decimal) or self._is_label(text, number):
            return None
        if not (self._decimal_mark or number.power in self._powers):
            return None
        if number.power:
            return self._scaled(number.value, self._powers.get(number.power, number.power))
        amount = Amount.of(number, number.value)
        is_kept = number.digits.isdigit() or (_is_bare(number, amount) and not self._converts_bare)
        return None if is_kept else str(self._marked(amount))

    def usual(self, number: Number) -> str:
        """Write the digits and suffix of a source's number, as the target language needs them."""
        if number.has_period:
            pattern = locale_of(self._language).time_formats["short"].pattern
            if "H" in pattern:
                separator = "." if "H.m" in pattern or "." in number.digits else ":"
                return _time(number, TimeFormat(separator))
        elif number.power and isinstance(number.value, Decimal):
            if self.has_scale_of(number):
                count = number.value.scaleb(-number.power)
                return number.digits + scale_name(count, number.power, self._language)
            powers = range(min(number.value.adjusted(), POWERS[-1]), LEAST_OTHER_POWER - 1, -1)
            scaled = (self._scaled(number.value.normalize(), power) for power in (*powers, 0))
            return next(filter(None, scaled))
        return number.digits + number.suffix

    def has_scale_of(self, number: Number) -> bool:
        """Return whether the target language has a word for the number's scale, as 億 has none."""
        return not number.is_sum and bool(scale_name(Decimal(2), number.power, self._language))

    def _is_label(self, text: str, number: Number) -> bool:
        """Return whether the number names a section or a version, as in "Python 3.5"."""
        if number.unit or number.power or number.sign or len(fields(number.digits)) != 2:
            return False
        if len(fields(number.digits)[1]) == 3:
            return False
        if not (before := WORD_BEFORE.match(text, endpos=number.start)):
            return not text[: number.start].strip()
        return before[1].lower() in self._labels or (before.start() > 0 and before[1][0].isupper())

    def _learn_amount(self, text: str, source: Number, target: Number, value: Decimal) -> None:
        if self._is_label(text, source):
            return
        given, written = Amount.of(source, value), Amount.of(target, value)
        if source.power:
            self._powers[source.power] = target.power
        if given.fraction and _is_bare(source, given):
            self._converts_bare = written.decimal_mark != given.decimal_mark
            if not self._converts_bare:
                return
        if len(written.whole) > 3 and (given.group_mark or source.power):
            self._group_marks[len(written.whole) == 4] = mark = written.group_mark
            by_group = {".": ",", ",": "."}.get(mark) or self._decimal_mark
            self._decimal_mark = by_group or decimal_marks(self._language)[0]
        self._decimal_mark = written.decimal_mark or self._decimal_mark

    def _marked(self, amount: Amount) -> Amount:
        decimal = self._decimal_mark or amount.decimal_mark
        usual = get_group_symbol(locale_of(self._language))
        learned = self._group_marks.get(len(amount.whole) == 4, self._group_marks.get(False))
        group = (self._group_marks.get(True) or usual) if learned is None else learned
        if group == decimal:
            group = "." if decimal == "," else ","
        return amount._replace(
            whole=amount.whole or "0",
            group_mark=amount.group_mark and group,
            decimal_mark=amount.decimal_mark and decimal,
        )

    def _scaled(self, value: Decimal, power: int) -> str | None:
        count = value.scaleb(-power)
        if not (name := scale_name(count, power, self._language)) and power:
            return None
        whole, mark, fraction = f"{count:f}".partition(".")
        mark = mark and decimal_marks(self._language)[0]
        group = "" if name[:1].strip() else ","  # 5000万 has no groups, and 5,000 million has.
        return str(self._marked(Amount(whole, group, mark, fraction))) + name

    def _learn_date(self, source: Number, target: Number) -> None:
        if not (found := DATE.fullmatch(target.digits)):
            return
        given, written = fields(source.digits), fields(target.digits)
        orders = [
            order
            for order in permutations(range(3))
            if all(int(given[k]) == int(field) for k, field in zip(order, written, strict=True))
        ]
        if not orders:
            return
        known = self._dates.get(_date_shape(source))
        order = known.order if known and known.order in orders else orders[0]
        widths = {len(field) for field in written if int(field) < 10}
        width = max(widths) if widths else known.width if known else 0
        self._dates[_date_shape(source)] = DateFormat(order, found[2], width)

    def _date(self, number: Number) -> str | None:
        if not (style := self._dates.get(_date_shape(number))):
            return None
        given = fields(number.digits)
        written = [given[k] for k in style.order]
        if int(written[1]) > 12 >= int(given[1]):  # This source has the day first already.
            written[:2] = written[1::-1]
        if style.width:
            year = max(reversed(given), key=len)
            written = [f if f is year else f.lstrip("0").zfill(style.width) for f in written]
        return style.separator.join(written)

    def _learn_time(self, source: Number, target: Number) -> None:
        if OCLOCK.search(target.digits):  # Such a time needs the word that follows it.
            return
        if TIME.fullmatch(target.digits) and (marks := SEPARATOR.findall(target.digits)):
            period = target.suffix if target.has_period and source.has_period else ""
            self._times[source.has_period] = TimeFormat(marks[0], period)


def _is_bare(number: Number, amount: Amount) -> bool:
    return not (number.unit or number.power or number.sign or amount.group_mark)


def _date_shape(number: Number) -> tuple[str, bool]:
    """Return a date's separator, and whether its year comes first."""
    return SEPARATOR.findall(number.digits)[0], len(fields(number.digits)[0]) == 4


def _time(number: Number, style: TimeFormat) -> str:
    hour, minute = next(each for each in number.readings if isinstance(each, tuple))
    if not style.period:
        written = hour if number.has_period else fields(number.digits)[0]
        return f"{written}{style.separator}{minute:02}"
    letter = "p" if hour >= 12 else "a"
    period = regex.sub("[AP]", letter.upper(), regex.sub("[ap]", letter, style.period))
    return f"{hour % 12 or 12}{style.separator}{minute:02}{period}"


def day_first(text: str, source_language: str, target_language: str) -> str:
    """Put each date's day before its month, for a model that knows only the target's order.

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
    """Return the months' full names by their spellings, and a pattern for a month and a day."""
    names = locale_of(language).months["format"]
    months = {name: names["wide"][k] for k, name in names["abbreviated"].items()}
    months |= {name: name for name in names["wide"].values()}
    pattern = rf"""(?<!\d\.?\s|\w)(?P<month>{any_of(months)})\.?\ (?P<day>[12]\d|3[01]|0?[1-9])
        (?:st|nd|rd|th)?(?!\w|[\-–:.,/]\d|\ \d{{3}}\b)(?:,(?=\ \d{{4}}\b))?"""
    return months, regex.compile(pattern, regex.VERBOSE)
