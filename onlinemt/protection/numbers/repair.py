"""Gives a translation its source's numbers, each with its value, sign and unit."""

from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from functools import cache, cached_property

import regex

from onlinemt.protection.numbers.formats import NumberFormats
from onlinemt.protection.numbers.matching import MOST_SEARCHES, pair_numbers
from onlinemt.protection.numbers.reading import (
    BEFORE_SIGN,
    OCLOCK,
    SPACE,
    TECHNICAL_SYMBOLS,
    TENTHS,
    Number,
    any_of,
    dimension,
    fields,
    read_numbers,
    scale_name,
    scale_names,
    unit_name,
    unit_names,
)
from onlinemt.protection.numbers.restated import in_words, is_restated
from onlinemt.text.edits import Edit, Insertions, edited, share_before
from onlinemt.text.scripts import UNSPACED_RUN, with_digits, with_western_digits, zero_in

STEM = 4  # A word that starts with so many letters of a unit's name is taken to name it.
LONGEST_SYMBOL = 3
# A word for a lost 1 counts only this near to its place: "une" is mostly an article.
NEAR_CHARACTERS, NEAR_SHARE = 12, 0.1
PER_UNIT = regex.compile(r"(?:/\p{L}{1,4}\b)++")  # As in mg/kg.
OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Greek}µ]]", regex.V1)
COUNTER = regex.compile(r"[\p{Han}\p{Hangul}つ]")
HYPHENATED_NAME = regex.compile(r"(?r)(\p{Lu}{2,}+)-")  # As in COVID-19. It matches backwards.
SIGN_PLACE = regex.compile(BEFORE_SIGN)
LAST_MARKS = regex.compile(r"\p{P}*+")
ABBREVIATION = regex.compile(r"(?r)\s\p{Ll}\.\Z")  # As "p.", which ends no sentence.
SENTENCE_END = regex.compile(r"""\s*+(?:\Z|\n)|["”»]|\s++\p{Lu}\p{Ll}""")


class SourceNumbers:
    """The numbers of one source, which are simplified for a learner and restored in its answer.

    A learner is shown bare digits, without the sign, and with a time on the target's clock. A scale
    for which the target language has no word is multiplied out.

    >>> numbers = SourceNumbers("It lost -$40 billion by 7:15 p.m.", "en", "es")
    >>> edited(numbers.text, numbers.simplifications())
    'It lost $40 billion by 19:15.'
    >>> numbers.restore("Perdió 40 millones de dólares a las 19:15.")
    'Perdió -40 mil millones de dólares a las 19:15.'
    """

    def __init__(
        self, text: str, source_language: str, target_language: str, exempt: Container[int] = ()
    ) -> None:
        self.text, self.language = with_western_digits(text), target_language
        self.source_language = source_language
        numbers = read_numbers(text, source_language)
        self.numbers = [self._in_full(n) for n in numbers if n.digits_start not in exempt]

    @cached_property
    def _unlearned(self) -> NumberFormats:
        return NumberFormats(self.source_language, self.language)

    def _in_full(self, number: Number) -> Number:
        """Give the start of a range its own scale, if that of the range's end has to change."""
        if not (number.range_power and isinstance(number.value, Decimal)):
            return number
        full = number._replace(
            power=number.range_power, value=number.value.scaleb(number.range_power)
        )
        return full if self.is_multiplied_out(full) else number

    def simplifications(self) -> Iterator[Edit]:
        """Yield the edits that make the source what a learner is shown."""
        for number in self.numbers:
            digits = None
            if number.has_period or self.is_multiplied_out(number):
                digits = self._converted(number)
            elif number.power and not number.suffix[0].isspace():  # As in $3bn.
                name = scale_name(Decimal(2), number.power, self.source_language)
                digits = number.digits + name if name else None
            yield from _simplified(self.text, number, number, digits)

    def is_multiplied_out(self, number: Number) -> bool:
        has_scale = number.power and isinstance(number.value, Decimal)
        return bool(has_scale) and not self._unlearned.has_scale_of(number)

    def _converted(self, number: Number) -> str:
        """Write a time or a scaled number as a learner is to write it."""
        is_plain = self.is_multiplied_out(number)
        return f"{number.value:f}" if is_plain else self._unlearned.usual(number)

    def teaching(self, post_edit: str) -> tuple[list[Edit], list[Edit]]:
        """Return the edits to the source and to a post-edit that make the pair safe to learn.

        Where a value or a unit differs, a placeholder takes its place on both sides.
        """
        pairs = pair_numbers(self.numbers, post_edit, self.language)
        differing = [*pairs.changed, *zip(pairs.lost, pairs.added, strict=False)]
        differing += [pair for pair in pairs.same if Number.has_other_unit(*pair)]
        hidden = {source.start for source, _ in differing}
        in_source = [Edit(n.start, n.unit_end, f"{{{n.start}}}") for n, _ in differing]
        in_target = [Edit(t.start, t.unit_end, f"{{{n.start}}}") for n, t in differing]
        for source, target in pairs.same:
            if source.start not in hidden:
                is_converted = source.has_period or source.power != target.power
                is_converted = is_converted or self.is_multiplied_out(source)
                is_converted = is_converted and not _keeps_own_clock(post_edit, source, target)
                digits = self._converted(source) if is_converted else None
                in_target += _simplified(post_edit, target, source, digits)
        covered = {place for edit in in_source for place in range(edit.start, edit.end)}
        return in_source + [e for e in self.simplifications() if e.start not in covered], in_target

    def restore(
        self, text: str, formats: NumberFormats | None = None, exempt: Sequence[str] = ()
    ) -> str:
        """Give a translation the source's numbers. Those in `exempt` terms are left alone."""
        if not self.numbers:
            return text
        text = self._with_readable_numbers(text)
        pairs = pair_numbers(self.numbers, text, self.language)
        if moves := list(self._symbol_moves(text, pairs.same)):
            text = edited(text, moves)
            pairs = pair_numbers(self.numbers, text, self.language)
        given = {field for each in exempt for field in fields(each)}
        spare = [number for number in pairs.added if not given.issuperset(fields(number.digits))]
        lost = [
            number
            for number in pairs.lost[:MOST_SEARCHES]
            if not is_restated(number, text, self.language, pairs.added)
            and not self._may_go(number, text)
        ]
        lost += pairs.lost[MOST_SEARCHES:]
        repair = Repair(self, text, formats or self._unlearned)
        edits = [edit for pair in pairs.same for edit in repair.of_pair(*pair, is_same=True)]
        for pair in [*pairs.changed, *zip(lost, spare, strict=False)]:
            edits += repair.of_pair(*pair, is_same=False)
        edits += repair.of_lost(lost[len(spare) :])
        zero = (formats and formats.zero) or zero_in(text)
        return edited(text, (edit._replace(text=with_digits(edit.text, zero)) for edit in edits))

    def _may_go(self, number: Number, translation: str) -> bool:
        """Return whether a number is one that a right translation may well leave out.

        Such are a 1 with a counter, which is an article, and the end of a name that is translated.
        """
        if number.digits == "1" and COUNTER.match(self.text, number.end):
            return True
        name = HYPHENATED_NAME.match(self.text, 0, number.start)
        return name is not None and name[1].lower() not in translation.lower()

    def _symbol_moves(self, text: str, pairs: list[tuple[Number, Number]]) -> Iterator[Edit]:
        """Bring each unit's symbol that has strayed back to its number, as in "5, 10 µl µg"."""
        parted = [(s, t) for s, t in pairs if s.unit != t.unit and _is_symbol(s.unit_name)]
        taken = {t.unit_end for s, t in pairs if s.unit == t.unit} if parted else set()
        for source, target in parted[:MOST_SEARCHES]:
            per = PER_UNIT.match(self.text, source.unit_end)
            symbol = source.unit_name + (per[0] if per and per[0] in text else "")
            pattern = rf"(?i) ?(?<![\p{{L}}/]){regex.escape(symbol)}(?![\w'’])"
            stray = next((s for s in regex.finditer(pattern, text) if s.end() not in taken), None)
            if stray and source.unit_name.isalpha():
                taken.add(stray.end())
                yield _removal(text, *stray.span())
                yield Edit(target.end, target.end, source.gap.replace("-", " ") + symbol)

    def _with_readable_numbers(self, text: str) -> str:
        """Mend what would hide a number: spaces in 2016/679, or a scale that was only copied."""
        for number in self.numbers[:MOST_SEARCHES]:
            scale = number.suffix.strip().lower()
            if number.power and scale and scale not in scale_names(self.language):
                copy = rf"(?<![0-9.,]){regex.escape(number.digits + number.suffix)}\b"
                text = regex.sub(copy, self._unlearned.usual(number), text)
        for digits in {number.digits for number in self.numbers[:MOST_SEARCHES]}:
            if digits not in text and not digits.isdigit():
                parts = map(regex.escape, regex.findall(r"[0-9]+|\S", digits))
                text = regex.sub(rf"(?<![0-9]){' ?'.join(parts)}(?![0-9])", digits, text, count=1)
        return text


class Repair:
    """Works out the edits that put right the numbers and units of one translation."""

    def __init__(self, source: SourceNumbers, text: str, formats: NumberFormats) -> None:
        self._source, self._text, self._formats = source, text, formats
        self._language = source.language

    def of_pair(self, source: Number, target: Number, is_same: bool) -> Iterator[Edit]:
        """Rewrite a translation's number so that it has the source's value, sign and unit."""
        written = self._formats.learned(self._source.text, source)
        if written is None or (is_same and _keeps_own_clock(self._text, source, target)):
            is_as_shown = (target.digits + target.suffix).isdigit()
            is_right = is_same and not (is_as_shown and self._source.is_multiplied_out(source))
            written = target.digits + target.suffix if is_right else self._formats.usual(source)
        currency = target.currency
        if currency and source.has_other_unit(target):
            currency = source.currency or unit_name(source.unit, Decimal(1), self._language, True)
        written = _with_stop(self._text, target, written)
        space = " " * bool(source.sign and not SIGN_PLACE.match(self._text, target.start))
        yield Edit(target.start, target.end, space + source.sign + currency + written)
        if source.power and not target.power and not is_same:
            yield from self._stray_scales[:1]
            del self._stray_scales[:1]
        if source.unit and not (currency or TENTHS.match(self._text, target.end)):
            yield from self._of_unit(source, target)

    def of_lost(self, lost: Sequence[Number]) -> Iterator[Edit]:
        """Put back lost numbers in place of their words, or else where the source has them."""
        text, taken = self._source.text, set[tuple[int, int]]()
        for count, number in enumerate(lost):
            share = share_before(number.start, number.end, text)
            written = self._formats.learned(text, number) or self._formats.usual(number)
            written = number.sign + number.currency + written
            if number.unit_name and not (_is_doubtful(number) or self._is_named(number)):
                written += self._gap(number, self._name(number)) + self._name(number)
            spelled = in_words(number, self._text, self._language) if count < MOST_SEARCHES else []
            place, reach = share * len(self._text), NEAR_CHARACTERS + NEAR_SHARE * len(self._text)
            near = {span for span in spelled if number.value != 1 or abs(span[0] - place) < reach}
            if spans := near - taken:
                taken.add(span := min(spans, key=lambda span: abs(span[0] - place)))
                yield Edit(*span, written)
            elif (end := LAST_MARKS.fullmatch(text, number.unit_end)) and self._is_cut_off(end[0]):
                yield Edit(len(self._text), len(self._text), f" {written}{end[0]}")
            else:
                yield self._insertions.at(share, written)

    def _is_cut_off(self, marks: str) -> bool:
        """Return whether the translation stops short of the marks that end the source."""
        lacks_marks = marks[:1] not in self._text[-len(marks) - 1 :]
        return lacks_marks or bool(ABBREVIATION.search(self._text))

    def _of_unit(self, source: Number, target: Number) -> Iterator[Edit]:
        """Give a translation's number the source's unit, and the right space before it."""
        name = target.unit_name
        rest = self._text[target.end : target.end + len(source.unit_name) + 2]
        if target.unit == source.unit:
            gap = self._formats.gap(name)
            if gap is None:
                gap = source.gap if source.gap not in " -" else target.gap
            yield Edit(target.end, target.unit_end, gap + name)
            return
        name = self._name(source)
        if source.has_other_unit(target):
            yield Edit(target.end, target.unit_end, self._gap(source, name) + name)
        elif _hides_unit(source) and source.unit_name not in rest:
            yield Edit(target.end, target.end, self._gap(source, name) + name)
        elif self._is_named(source) or dimension(source.unit) == "duration":
            return  # A duration is often said in other words: "24-hour" may be "daily".
        elif _is_doubtful(source) or not unit_name(source.unit, Decimal(2), self._language):
            return  # Without CLDR's name for the unit, the translation's cannot be recognised.
        elif wrong := self._wrong_names.get(dimension(source.unit)):
            yield Edit(*wrong.pop(0), name)
        elif source.unit_name and regex.match(rf"\W?{regex.escape(source.unit_name)}\b", rest):
            copied = target.end + rest.index(source.unit_name) + len(source.unit_name)
            yield Edit(target.end, copied, f" {name}")
        else:
            yield Edit(target.end, target.end, self._gap(source, name) + name)

    def _name(self, source: Number) -> str:
        """Return the unit's name in the target language. A symbol serves every language."""
        if (name := source.unit_name) and _is_symbol(name):
            return name
        count = source.value if isinstance(source.value, Decimal) else Decimal(2)
        is_short = name == unit_name(source.unit, count, self._source.source_language, True)
        is_symbol = is_short and not UNSPACED_RUN.match(name) and bool(OTHER_SCRIPT.match(name))
        return (
            unit_name(source.unit, count, self._language, is_symbol)
            or name
            or source.currency.strip()
        )

    def _gap(self, source: Number, name: str) -> str:
        if (learned := self._formats.gap(name)) is not None:
            return learned
        return source.gap if name == source.unit_name and source.gap != "-" else " "

    def _is_named(self, source: Number) -> bool:
        """Return whether the translation has the source's unit anywhere."""
        names = [*_names_by_unit(self._language).get(source.unit, ()), self._name(source)]
        return any(name[:STEM].lower() in self._stems for name in names if name.isalpha()) or any(
            name in self._text for name in names if not name.isalpha()
        )

    @cached_property
    def _insertions(self) -> Insertions:
        numbers = read_numbers(self._text, self._language)
        return Insertions(self._text, [(number.start, number.unit_end) for number in numbers])

    @cached_property
    def _stems(self) -> set[str]:
        return {word[:STEM] for word in regex.findall(r"\p{L}+", self._text.lower())}

    @cached_property
    def _wrong_names(self) -> dict[str, list[tuple[int, int]]]:
        """By dimension, where the translation names a unit that no number of the source has."""
        given = {number.unit for number in self._source.numbers}
        wrong: dict[str, list[tuple[int, int]]] = {}
        for found in _long_names(self._language).finditer(self._text):
            if (unit := unit_names(self._language)[" ".join(found[0].split())]) not in given:
                wrong.setdefault(dimension(unit), []).append(found.span())
        return wrong

    @cached_property
    def _stray_scales(self) -> list[Edit]:
        """The edits that remove each word such as "million" that has come away from its number."""
        pattern = rf"(?i)(?<![0-9]{SPACE}?|\w)(?:{any_of(scale_names(self._language))})\b ?"
        ends = {number.end for number in read_numbers(self._text, self._language)}
        strays = regex.finditer(pattern, self._text)
        return [
            Edit(stray.start(), stray.end(), "")
            for stray in strays
            if stray.start() + len(stray[0].rstrip()) not in ends
        ]


def _simplified(text: str, number: Number, source: Number, digits: str | None) -> Iterator[Edit]:
    """Simplify `number` in `text`. It is `source` itself, or what a post-edit has for it."""
    if number.sign and source.sign:
        yield Edit(number.start, number.digits_start, number.currency)
    if digits is not None:
        yield Edit(number.digits_start, number.end, _with_stop(text, number, digits))
    if _hides_unit(source) and number.unit_name:
        yield Edit(number.end, number.unit_end, "")


def _keeps_own_clock(text: str, source: Number, target: Number) -> bool:
    """Return whether words in `text` are part of a translation's time, so that it must stay."""
    if not source.is_time or target.has_period:
        return False
    hour = fields(target.digits)[0]
    is_afternoon = isinstance(source.value, tuple) and source.value[0] == int(hour) + 12
    return is_afternoon or OCLOCK.match(text, target.digits_start + len(hour)) is not None


def _removal(text: str, start: int, end: int) -> Edit:
    """Return the edit that removes a word. The first word hands its capital to the next."""
    if start or not (following := regex.match(r"\s*+(\p{Ll})?", text, pos=end)):
        return Edit(start, end, "")
    letter = following[1] or ""
    return Edit(0, following.end(), letter.upper() if text[0].isupper() else letter)


def _with_stop(text: str, number: Number, written: str) -> str:
    """Add or drop a full stop, since the last one of "p.m." may also end the sentence."""
    if written.endswith("."):
        return written[:-1] if text.startswith(".", number.end) else written
    is_end = number.has_period and number.suffix[-1] == "." and SENTENCE_END.match(text, number.end)
    return f"{written}." if is_end else written


def _is_symbol(name: str) -> bool:
    """Return whether a unit is written as every language may write it, as km is and км is not."""
    is_short = len(name) <= LONGEST_SYMBOL or not name.replace(" ", "").replace("-", "").isalpha()
    return name in TECHNICAL_SYMBOLS or (is_short and not OTHER_SCRIPT.search(name))


def _is_doubtful(number: Number) -> bool:
    """Return whether the unit is one letter that is also a word, as in "2020 г." and "3位"."""
    return len(number.unit_name) == 1 and bool(OTHER_SCRIPT.match(number.unit_name))


def _hides_unit(number: Number) -> bool:
    """Return whether the unit is one that a learner might take apart, such as °C or 公里."""
    name = number.unit_name
    if UNSPACED_RUN.fullmatch(name):  # Each of its characters is a token.
        return dimension(number.unit) != "duration"
    return len(name) > 1 and not regex.fullmatch(r"[\p{L}\p{M}\s\-.]+", name)


@cache
def _names_by_unit(language: str) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, unit in unit_names(language).items():
        names.setdefault(unit, []).extend({name, name.split()[0]} if len(name) > 12 else {name})
    return names


@cache
def _long_names(language: str) -> regex.Pattern[str]:
    names = (name for name in unit_names(language) if len(name) > 1)
    return regex.compile(rf"(?<!\w)(?:{any_of(names)})(?!\w)")
