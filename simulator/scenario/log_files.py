"""Finds the fields of a log of post-edits in a table or in JSON lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from onlinemt.errors import InputError
from onlinemt.formats.corpora import json_lines
from onlinemt.formats.corpora.delimited import DELIMITERS, split_at
from onlinemt.formats.corpora.files import extension
from onlinemt.formats.corpora.rows import Row
from onlinemt.formats.corpora.table import SAMPLE_ROWS, Grid, width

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


def field_of(name: str) -> str | None:
    """
    >>> field_of("Post-edit"), field_of("Shown MT"), field_of("Comment")
    ('post_edit', 'mt', None)
    """
    return FIELDS.get(re.sub(r"[\W_]", "", name.lower()))


def is_log(path: Path) -> bool:
    """Whether it has a source and a post-edit in place of a target, and more of a log's fields."""
    if not path.is_file():
        return False
    with suppress(InputError):  # The readers of corpora then say what is wrong with it.
        if extension(path) in JSON_LINES:
            first = islice(json_lines.records(path), SAMPLE_ROWS)
            return any(_names_a_log(record) for _, record in first)
        return extension(path) in TABLES and _find_header(path) is not None
    return False


def records(path: Path) -> Iterator[Record]:
    if extension(path) in JSON_LINES:
        yield from json_lines.records(path)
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
