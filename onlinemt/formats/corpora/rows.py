"""Splitting CSV and TSV files into cells."""

import csv
from collections.abc import Iterator

from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import File, table_lines

Row = tuple[int, list[str]]  # The number of its first line, and its cells.


def quoted_rows(path: File, delimiter: str) -> Iterator[Row]:
    """Rows as spreadsheets write them: a cell in quotes may hold anything."""
    text = (line.replace("\r", " ") + "\n" for line in table_lines(path))
    reader = csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a quotation mark is out of place or never closed ({error})"
        ) from None


def plain_rows(path: File, delimiter: str) -> Iterator[Row]:
    """Rows as corpora have them: a quotation mark is text."""
    return enumerate((line.split(delimiter) for line in table_lines(path)), 1)


def is_quoted(path: File) -> bool:
    """Whether a file with tabs has a spreadsheet's quoting: it is valid, and there for a reason."""
    needed = False
    try:
        for _, cells in quoted_rows(path, "\t"):
            if any("\t" in cell and "\n" in cell for cell in cells):
                return False  # Two stray quotation marks, with whole rows between them.
            needed = needed or any("\t" in cell or "\n" in cell for cell in cells)
    except InputError:
        return False
    filled = (cell for _, cells in plain_rows(path, "\t") for cell in cells if cell.strip())
    return (
        needed
        or all(cell.startswith('"') for cell in filled)
        or any('""' in cell and cell[0] == '"' for _, row in plain_rows(path, "\t") for cell in row)
    )
