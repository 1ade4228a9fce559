"""JSON lines: an object on each line, whose keys are read as a table's header."""

from collections.abc import Iterator
from typing import Any

import msgspec

from onlinemt.errors import InputError
from onlinemt.formats.corpora.choice import NotBilingualError, Wanted
from onlinemt.formats.corpora.files import File, table_lines
from onlinemt.formats.corpora.header import read_header
from onlinemt.formats.corpora.rows import Row
from onlinemt.formats.corpora.table import Grid, Layout, TableReader, arrange

MAX_KEYS = 1_000


def read_json_lines(path: File, wanted: Wanted) -> TableReader:
    keys: dict[str, str] = {}
    for _, record in records(path):
        keys |= record
        if len(keys) > MAX_KEYS:
            raise InputError(f"{path} has more than {MAX_KEYS:,} different keys")

    def rows() -> Iterator[Row]:
        for number, record in records(path):
            yield number, [record.get(key, "") for key in keys]

    header = read_header(list(keys), wanted)
    if not header.has_sides and len(header.codes) < 2:
        found = ", ".join(list(keys)[:10]) or "none"
        raise NotBilingualError(
            f"{path} needs the keys source and target, or languages; it has {found}"
        )
    layout = arrange(str(path), Layout(header.roles, len(keys)), header, wanted)
    return TableReader(Grid(str(path), rows), layout, wanted)


def records(path: File) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(table_lines(path), 1):
        if line.strip():
            try:
                yield number, cells(msgspec.json.decode(line, type=dict[str, Any]))
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: not a JSON object: {error}") from None


def cells(record: dict[str, Any]) -> dict[str, str]:
    """Hugging Face's data sets keep the languages in an inner object, `translation`."""
    inner = record.get("translation")
    values = record | inner if isinstance(inner, dict) else record
    return {
        key: str(value) for key, value in values.items() if isinstance(value, str | int | float)
    }
