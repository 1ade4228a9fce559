"""Pairs the numbers of a source with those of its translation."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import regex

from onlinemt.protection.numbers.reading import SPACE, Number, fields, read_numbers
from onlinemt.text.edits import Edit, edited

SEPARATOR = regex.compile(rf"{SPACE}|[,:/]")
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
