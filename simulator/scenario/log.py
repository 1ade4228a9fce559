"""Reads a CAT tool's log of post-edits."""

import math
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from onlinemt.corpora import Pair
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from onlinemt.formats.corpora.corpus import tidy
from simulator.scenario.log_files import field_of, is_log, records
from streams.limits import MAX_NAME_CHARACTERS

__all__ = ["Log", "LoggedSegment", "is_log", "read_log"]

NUMBER = re.compile(r"\d*\.?\d+(?:[eE][+-]?\d+)?|\d+,(?!\d{3}$)\d+")  # 1,234 is ambiguous.
TIME_ADVICE = "write it as 2026-01-05T09:00:00"
LATEST_SECONDS = 1e11  # Since the epoch, this is the year 5138. A larger time is in milliseconds.
SPREADSHEET_DAYS = range(36_526, 73_051)  # How spreadsheets number the days from 2000 to 2099.
DOTTED_DATE = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")  # Those who use dots put the day first.
LONGEST = {
    "translator": MAX_NAME_CHARACTERS,
    "profile": MAX_NAME_CHARACTERS,
    "mt": MAX_SEGMENT_CHARACTERS,
}


class LoggedSegment(NamedTuple):
    """A row of a log."""

    pair: Pair  # The source and its post-edit.
    translator: str
    profile: str  # Empty where the log names none.
    mt: str  # What the translator was shown, if anything.
    time: float  # When they opened the segment, in seconds.
    seconds: float  # How long they worked on it.


class Log(NamedTuple):
    segments: list[LoggedSegment]  # By time, and else in the files' order.
    skipped: int = 0  # Rows with an empty source or post-edit.
    unused: tuple[str, ...] = ()  # The names of the columns that are none of a log's fields.

    @property
    def has_mt(self) -> bool:
        return any(segment.mt for segment in self.segments)


def read_log(*paths: Path) -> Log:
    """Some files as one log. Without times, each segment is opened when the one before is done."""
    segments: list[LoggedSegment] = []
    unused: dict[str, None] = {}
    skipped, end, first_clock = 0, 0.0, None
    rows = ((path, *record) for path in paths for record in records(path))
    for path, number, record in rows:
        unused |= {name: None for name in record if name.strip() and not field_of(name)}
        cells = {field: tidy(text) for name, text in record.items() if (field := field_of(name))}
        if not (cells.get("source") and cells.get("post_edit")):
            skipped += 1
            continue
        try:
            time, clock = _time(cells["time"]) if cells.get("time") else (end, "no time")
            if not segments and int(time) in SPREADSHEET_DAYS:
                raise InputError(f"`time` could be a spreadsheet's days or seconds; {TIME_ADVICE}")
            if clock != (first_clock := first_clock or clock):
                raise InputError(f"it has {clock}, and the rows before it have {first_clock}")
            segments.append(_segment(cells, time, path.name.partition(".")[0] or "translator"))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        end = time + segments[-1].seconds
    if not segments:
        raise InputError(f"{paths[0]} has no row with a source and a post-edit.")
    return Log(sorted(segments, key=lambda segment: segment.time), skipped, tuple(unused))


def _segment(cells: dict[str, str], time: float, default_translator: str) -> LoggedSegment:
    for field, limit in LONGEST.items():
        if len(cells.get(field, "")) > limit:
            raise InputError(f"`{field}` has more than {limit:,} characters")
    seconds = _number(cells.get("seconds") or "0")
    if seconds is None or seconds > LATEST_SECONDS:
        raise InputError(f"`seconds` is {cells['seconds']!r:.40}; write a number, such as 4.5")
    return LoggedSegment(
        Pair(cells["source"], cells["post_edit"], cells.get("document", "")),
        cells.get("translator") or default_translator[:MAX_NAME_CHARACTERS],
        cells.get("profile", ""),
        cells.get("mt", ""),
        time,
        seconds,
    )


def _number(text: str) -> float | None:
    value = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.inf
    return value if math.isfinite(value) else None


def _time(text: str) -> tuple[float, str]:
    """Seconds since the epoch, and what kind of time it is. Two kinds cannot be put in order."""
    if (number := _number(text)) is not None and number < 1000 * LATEST_SECONDS:
        return number / 1000 if number > LATEST_SECONDS else number, "a number for a time"
    try:
        moment = datetime.fromisoformat(DOTTED_DATE.sub(r"\3-\2-\1", text).replace("/", "-"))
    except ValueError:
        raise InputError(f"`time` is {text!r:.40}; {TIME_ADVICE}") from None
    clock = "a time with a zone" if moment.tzinfo else "a time without a zone"
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), clock
