"""Reads a CAT tool's log of post-edits, as CSV or as JSON lines."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from onlinemt.corpora import Pair
from onlinemt.corpora.corpus import tidy
from onlinemt.corpora.files import extension, lines
from onlinemt.corpora.rows import Row, is_quoted, plain_rows, quoted_rows
from onlinemt.errors import InputError
from onlinemt.limits import MAX_SEGMENT_CHARACTERS
from streams.limits import MAX_NAME_CHARACTERS

JSON_LINES, TABLES = (".jsonl", ".ndjson"), (".csv", ".tsv", ".tab")
HEADER_ROWS = 50  # How far down a table's header may be.
# What each field may be called. Case, spaces and punctuation do not count.
NAMES = {
    "source": "source src sourcetext",
    "post_edit": "postedit postedited pe",
    "mt": "mt shownmt shown suggestion machinetranslation",
    "translator": "translator user",
    "profile": "profile",
    "document": "document doc",
    "time": "time start timestamp",
    "seconds": "seconds",
}
FIELDS = {name: field for field, names in NAMES.items() for name in names.split()}
NUMBER = re.compile(r"\d+(?:\.\d+|,(?!\d{3}$)\d+)?(?:[eE][+-]?\d+)?")  # 1,234 is ambiguous.
LATEST_SECONDS = 1e11  # Since the epoch, this is the year 5138. A larger time is in milliseconds.

Cells = dict[str, str]  # By field.


class LoggedSegment(NamedTuple):
    """A row of a log."""

    pair: Pair  # The source and its post-edit.
    translator: str
    profile: str  # Empty where the log names none.
    mt: str | None  # What the translator was shown, if the log has that field.
    time: float  # When they opened the segment, in seconds.
    seconds: float  # How long they worked on it.


class Log(NamedTuple):
    segments: list[LoggedSegment]  # By time, and else in the file's order.
    skipped: int  # Rows with an empty source or post-edit.


def is_log(path: Path) -> bool:
    """Whether it is JSON lines, or a table with a source and a post-edit in place of a target."""
    is_table = extension(path) in TABLES and path.is_file()
    return extension(path) in JSON_LINES or (is_table and _find_header(path) is not None)


def read_log(path: Path) -> Log:
    """In a log without times, each segment is opened when the one before it is done."""
    segments: list[LoggedSegment] = []
    skipped, end, first_clock = 0, 0.0, None
    for number, cells in _json_lines(path) if extension(path) in JSON_LINES else _table(path):
        if not (cells["source"] and cells["post_edit"]):
            skipped += 1
            continue
        try:
            time, clock = _time(cells["time"]) if cells.get("time") else (end, "no time")
            if clock != (first_clock := first_clock or clock):
                raise InputError(f"it has {clock}, and the rows before it have {first_clock}")
            segments.append(_segment(cells, time))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        end = time + segments[-1].seconds
    if not segments:
        raise InputError(f"{path} has no row with a source and a post-edit.")
    return Log(sorted(segments, key=lambda segment: segment.time), skipped)


def _segment(cells: Cells, time: float) -> LoggedSegment:
    limits = dict.fromkeys(["translator", "profile"], MAX_NAME_CHARACTERS)
    for field, limit in (limits | {"mt": MAX_SEGMENT_CHARACTERS}).items():
        if len(cells.get(field, "")) > limit:
            raise InputError(f"`{field}` has more than {limit:,} characters")
    seconds = _number(cells.get("seconds") or "0")
    if seconds is None:
        raise InputError(f"`seconds` is {cells['seconds']!r:.40}; write a number, such as 4.5")
    return LoggedSegment(
        Pair(cells["source"], cells["post_edit"], cells.get("document", "")),
        cells.get("translator") or "translator",
        cells.get("profile", ""),
        cells.get("mt"),
        time,
        seconds,
    )


def _number(text: str) -> float | None:
    value = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.inf
    return value if math.isfinite(value) else None


def _time(text: str) -> tuple[float, str]:
    """Seconds since the epoch, and what kind of time it is. Two kinds cannot be put in order."""
    if (number := _number(text)) is not None:
        return number / 1000 if number > LATEST_SECONDS else number, "a number for a time"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"`time` is {text!r:.40}; write it as 2026-01-05T09:00:00") from None
    clock = "a time with a zone" if moment.tzinfo else "a time without a zone"
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), clock


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _cells(record: Mapping[str, object]) -> Cells:
    """The values of the fields that a log has a use for, as text."""
    return {
        FIELDS[_plain(name)]: tidy("" if value is None else str(value))
        for name, value in record.items()
        if _plain(name) in FIELDS
    }


def _json_lines(path: Path) -> Iterator[tuple[int, Cells]]:
    for number, line in enumerate(lines(path), 1):
        if not line.strip():
            continue
        try:
            record = msgspec.json.decode(line, type=dict[str, object])
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        for name, value in record.items():
            if _plain(name) in FIELDS and isinstance(value, list | dict):
                raise InputError(f"{path}, line {number}: `{name}` is not text or a number.")
        cells = _cells(record)
        if missing := [field for field in ("source", "post_edit") if field not in cells]:
            raise InputError(f"{path}, line {number}: there is no `{missing[0]}`.")
        yield number, cells


def _table(path: Path) -> Iterator[tuple[int, Cells]]:
    found = _find_header(path)
    if found is None:
        raise InputError(f"{path} has no header with the columns source and post_edit.")
    header, rows = found
    fields = [FIELDS[name] for name in map(_plain, header) if name in FIELDS]
    if twice := [field for field in fields if fields.count(field) > 1]:
        raise InputError(f"{path} has two columns for `{twice[0]}`: rename one.")
    for number, row in rows:
        if any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{path}, line {number}: {len(row)} columns where {len(header)} are expected; "
                "put the text in quotation marks."
            )
        if row != header and any(map(str.strip, row)):
            yield number, _cells(dict(zip(header, row + [""] * len(header), strict=False)))


def _find_header(path: Path) -> tuple[list[str], Iterator[Row]] | None:
    """A log's header, and the rows after it."""
    for delimiter in ",;\t":
        with suppress(InputError):  # Another delimiter may read it. If none does, it is no log.
            is_plain = delimiter == "\t" and not is_quoted(path)
            split: Callable[[Path, str], Iterator[Row]] = plain_rows if is_plain else quoted_rows
            rows = split(path, delimiter)
            for _, row in islice(rows, HEADER_ROWS):
                names = set(map(_plain, row))
                if {"source", "post_edit"} <= set(map(FIELDS.get, names)) and "target" not in names:
                    return row, rows
    return None
