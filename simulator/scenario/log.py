"""Reads a CAT tool's log of post-edits."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from onlinemt.corpora import Pair
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from onlinemt.formats.files import extension
from onlinemt.formats.pairs import tidy
from onlinemt.formats.table_files import DELIMITERS, json_records, split_at
from onlinemt.formats.tables import SAMPLE_ROWS, Grid, Row, width
from streams.events import MAX_NAME_CHARACTERS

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

JSON_LINES, TABLES = (".jsonl", ".ndjson"), (".csv", ".tsv", ".tab", ".txt")
# What each field may be called. Case, spaces and punctuation do not count.
NAMES = {
    "source": "source src sourcetext",
    "post_edit": "postedit postedited postediting pe",
    "mt": "mt shownmt mtshown shown suggestion machinetranslation",
    "translator": "translator user",
    "profile": "profile",
    "document": "document doc",
    "time": "time start timestamp",
    "seconds": "seconds",
}
FIELDS = {name: field for field, names in NAMES.items() for name in names.split()}
REQUIRED = {"source", "post_edit"}
Record = tuple[int, dict[str, str]]  # The number of its line, and its values by their names.


class LoggedSegment(NamedTuple):
    """A row of a log."""

    pair: Pair  # The source and its post-edit.
    translator: str
    profile: str  # Empty where the log names none.
    mt: str  # What the translator was shown, if anything.
    time: float  # When they opened the segment, in seconds.
    seconds: float  # How long they worked on it.


class Log(NamedTuple):
    """The post-edits of one or more log files, with what was left out of them."""

    segments: list[LoggedSegment]  # By time, and else in the files' order.
    skipped: int = 0  # Rows with an empty source or post-edit.
    unused: tuple[str, ...] = ()  # The names of the columns that are none of a log's fields.

    @property
    def has_mt(self) -> bool:
        return any(segment.mt for segment in self.segments)


def read_log(*paths: Path) -> Log:
    """Read some files as one log. Without times, a segment opens when the one before is done."""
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
    """Parse a time into seconds since the epoch, and describe the form that it had.

    Times of two forms, such as with and without a zone, cannot be put in order.
    """
    if (number := _number(text)) is not None and number < 1000 * LATEST_SECONDS:
        return number / 1000 if number > LATEST_SECONDS else number, "a number for a time"
    try:
        moment = datetime.fromisoformat(DOTTED_DATE.sub(r"\3-\2-\1", text).replace("/", "-"))
    except ValueError:
        raise InputError(f"`time` is {text!r:.40}; {TIME_ADVICE}") from None
    clock = "a time with a zone" if moment.tzinfo else "a time without a zone"
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), clock


def field_of(name: str) -> str | None:
    """Return the field that a column's name stands for, if any.

    >>> field_of("Post-edit"), field_of("Shown MT"), field_of("Comment")
    ('post_edit', 'mt', None)
    """
    return FIELDS.get(re.sub(r"[\W_]", "", name.lower()))


def is_log(path: Path) -> bool:
    """Return whether a file's columns are a log's, and not merely those of a corpus."""
    if not path.is_file():
        return False
    with suppress(InputError):  # The readers of corpora then say what is wrong with it.
        if extension(path) in JSON_LINES:
            first = islice(json_records(path), SAMPLE_ROWS)
            return any(_names_a_log(record) for _, record in first)
        return extension(path) in TABLES and _find_header(path) is not None
    return False


def records(path: Path) -> Iterator[Record]:
    """Read the rows of a log file, each with the number of its line."""
    if extension(path) in JSON_LINES:
        yield from json_records(path)
        return
    if not (found := _find_header(path)):
        raise InputError(f"{path} has no header with the columns source, mt and post_edit.")
    grid, (header_line, header) = found
    fields = list(filter(None, map(field_of, header)))
    if twice := [field for field in fields if fields.count(field) > 1]:
        raise InputError(f"{path} has two columns for `{twice[0]}`: rename one.")
    for number, cells in grid.rows():
        if number <= header_line or cells == header:
            continue
        if width(cells) > width(header):
            counts = f"{width(cells)} columns where {width(header)} are expected"
            raise InputError(f"{path}, line {number}: {counts}; {grid.if_too_wide}.")
        yield number, dict(zip(header, cells, strict=False))


def _find_header(path: Path) -> tuple[Grid, Row] | None:
    grids = (split_at(path, delimiter) for delimiter in DELIMITERS)
    headers = ((grid, row) for grid in grids for row in grid.sample() if _names_a_log(row[1]))
    return next(headers, None)


def _names_a_log(names: Iterable[str]) -> bool:
    fields = {field_of(name) or name.strip().lower() for name in names}
    is_more_than_a_corpus = bool(fields & {"mt", "translator", "time", "seconds"})
    return fields >= REQUIRED and is_more_than_a_corpus and "target" not in fields
