"""Gets a grid of cells from CSV, TSV, OmegaT's glossaries, Excel's workbooks and JSON lines."""

import csv
import sys
import unicodedata
import warnings
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from typing import Any

import msgspec

from onlinemt.errors import InputError
from onlinemt.formats.aligned import ONE_LANGUAGE
from onlinemt.formats.files import File, extension, lines, open_zip, read_whole
from onlinemt.formats.languages import NotBilingualError, Wanted, common_languages
from onlinemt.formats.pairs import Entry, Reader
from onlinemt.formats.tables import (
    ADVICE,
    BARE,
    Grid,
    Row,
    TableReader,
    find_layout,
    layout_of,
    no_table_error,
    read_header,
    width,
)

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
GLOSSARY_EXTENSIONS = (".txt", ".tab", ".utf8")
GLOSSARY_MARK = "# Glossary in tab-separated format"  # How OmegaT begins a file.
GLOSSARY = BARE._replace(width=sys.maxsize)  # Further columns are comments.
MAX_WORKBOOK_MEGABYTES = 100  # Unpacked.
MAX_CELLS = 5_000_000  # In all sheets. The blank ones before a filled one count too.
MAX_CHARACTERS = 100_000_000  # In all cells. A workbook stores a text once for any number of them.
MAX_KEYS = 1_000  # In all the objects of a file of JSON lines.


def read_delimited(path: File, wanted: Wanted) -> TableReader:
    """Read a text file as a table, split at whichever delimiter gives it a header."""
    first_line = next(lines(path), "")  # A wrong encoding is named before any layout.
    grids = {delimiter: split_at(path, delimiter) for delimiter in DELIMITERS}
    for grid in grids.values():
        if layout := find_layout(grid, wanted):
            return TableReader(grid, layout, wanted)
    if extension(path) in GLOSSARY_EXTENSIONS or first_line.startswith(GLOSSARY_MARK):
        return TableReader(_as_glossary(grids["\t"]), GLOSSARY, wanted)
    return TableReader(grids[_delimiter_without_header(path, grids)], BARE, wanted)


def split_at(path: File, delimiter: str) -> Grid:
    split = _plain_rows if delimiter == "\t" and not _is_quoted(path) else _quoted_rows
    advice = f"put text with {DELIMITERS[delimiter]} in quotation marks"
    return Grid(str(path), partial(split, path, delimiter), advice)


def _as_glossary(grid: Grid) -> Grid:
    """Drop a grid's comments, and check that most rows begin with a term and a translation."""

    def entries() -> Iterator[Row]:
        return (row for row in grid.rows() if not row[1][0].startswith("#"))

    glossary = grid._replace(read=entries)
    sample = [cells for _, cells in glossary.sample()]
    terms = [cells for cells in sample if len(cells) > 1 and any(map(str.isalpha, cells[0]))]
    if 2 * len(terms) < len(sample) or not terms:
        raise NotBilingualError(f"{no_table_error(grid.name)}. If it is prose, {ONE_LANGUAGE}")
    return glossary


def _delimiter_without_header(path: File, grids: dict[str, Grid]) -> str:
    """Return the delimiter that splits the most rows in two."""
    if extension(path) != ".csv":
        if any(len(cells) > 1 for _, cells in grids["\t"].sample()):
            return "\t"
        raise no_table_error(str(path))
    split = {
        mark: sum(width(cells) == 2 for _, cells in grid.sample()) for mark, grid in grids.items()
    }
    if not any(split.values()):
        next(_quoted_rows(path, ","), None)  # Raises if the first row cannot be read at all.
        raise no_table_error(str(path))
    best = [mark for mark, count in split.items() if count == max(split.values())]
    if len(best) > 1:
        names = " or ".join(DELIMITERS[mark] for mark in best)
        raise InputError(f"{path} could be split at {names}: {ADVICE}")
    return best[0]


def _quoted_rows(path: File, delimiter: str) -> Iterator[Row]:
    """Yield rows as spreadsheets write them: a cell in quotes may hold anything."""
    text = (line.replace("\r", " ") + "\n" for line in lines(path))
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


def _plain_rows(path: File, delimiter: str) -> Iterator[Row]:
    """Yield rows as corpora have them: a quotation mark is text."""
    return enumerate((line.split(delimiter) for line in lines(path)), 1)


def _is_quoted(path: File) -> bool:
    """Return whether a TSV file has a spreadsheet's quoting: valid, and there for a reason."""
    needed = False
    try:
        for _, cells in _quoted_rows(path, "\t"):
            if any("\t" in cell and "\n" in cell for cell in cells):
                return False  # Two stray quotation marks, with whole rows between them.
            needed = needed or any("\t" in cell or "\n" in cell for cell in cells)
    except InputError:
        return False

    def filled() -> Iterator[str]:
        return (cell for _, cells in _plain_rows(path, "\t") for cell in cells if cell.strip())

    has_doubled_quote = (cell[0] == '"' and '""' in cell for cell in filled())
    return needed or all(cell[0] == '"' for cell in filled()) or any(has_doubled_quote)


class SpreadsheetReader(Reader):
    """Reads a workbook's sheets that have a header, or if none has, its sheets of two columns."""

    def __init__(self, path: File, wanted: Wanted) -> None:
        sheets = [sheet for sheet in _load_workbook(path) if sheet.sample()]
        self._tables: dict[str, Reader] = {}
        other_languages = {}
        for sheet in sheets:
            try:
                if layout := find_layout(sheet, wanted):
                    self._tables[sheet.name] = TableReader(sheet, layout, wanted)
            except NotBilingualError as error:
                other_languages[sheet.name] = error
        if other_languages and not self._tables:
            raise next(iter(other_languages.values()))
        self._tables = self._tables or {
            sheet.name: TableReader(sheet, BARE, wanted)
            for sheet in sheets
            if any(width(cells) == 2 for _, cells in sheet.sample())
        }
        if not self._tables:
            raise no_table_error(str(path))
        self.languages = common_languages({x: each.languages for x, each in self._tables.items()})
        self.left_out = [
            str(other_languages.get(sheet.name, f"{sheet.name} has no header"))
            for sheet in sheets
            if sheet.name not in self._tables
        ]

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(self._tables.values())


def _load_workbook(path: File) -> list[Grid]:
    data = BytesIO(read_whole(path, MAX_WORKBOOK_MEGABYTES))
    open_zip(data, str(path), MAX_WORKBOOK_MEGABYTES).close()
    try:
        # openpyxl warns of each style and extension that it does not know.
        with warnings.catch_warnings(action="ignore"):
            sheets = _read_sheets(data, str(path))
    except InputError:
        raise
    except Exception as error:  # What openpyxl raises for a damaged file is of any kind.
        raise InputError(f"{path} is not a readable workbook: {error}") from None
    return [Grid(f"{path}, sheet {title}", rows.copy) for title, rows in sheets.items()]


def _read_sheets(data: BytesIO, name: str) -> dict[str, list[Row]]:
    """Read the visible sheets. A formula gives the value that Excel last saved for it."""
    import openpyxl  # It is slow to import, and few commands need it.

    workbook = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
    sheets: dict[str, list[Row]] = {}
    cells = characters = 0
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Other programs than Excel often state them wrongly.
        rows = sheets[sheet.title] = []
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells += len(values) or 1
            if cells > MAX_CELLS:
                raise InputError(f"{name} is over the limit of {MAX_CELLS:,} cells")
            if any(values):
                characters += sum(len(value) for value in values if isinstance(value, str))
                if characters > MAX_CHARACTERS:
                    raise InputError(f"{name} is over the limit of {MAX_CHARACTERS:,} characters")
                rows.append((number, list(map(_cell_text, values))))
    return sheets


def _cell_text(value: object) -> str:
    """Return a cell's text, without the `_x000D_` that Excel writes for a line break's CR."""
    return "" if value is None else str(value).replace("_x000D_", "")


def read_json_lines(path: File, wanted: Wanted) -> TableReader:
    """Read an object on each line, taking the keys for a table's header."""
    keys: dict[str, str] = {}
    for _, record in json_records(path):
        keys |= record
        if len(keys) > MAX_KEYS:
            raise InputError(f"{path} has more than {MAX_KEYS:,} different keys")

    def rows() -> Iterator[Row]:
        for number, record in json_records(path):
            yield number, [record.get(key, "") for key in keys]

    header = read_header(list(keys), wanted)
    if not header.has_sides and len(header.codes) < 2:
        found = ", ".join(list(keys)[:10]) or "none"
        raise NotBilingualError(
            f"{path} needs the keys source and target, or languages; it has {found}"
        )
    layout = layout_of(str(path), header, wanted, len(keys))
    return TableReader(Grid(str(path), rows), layout, wanted)


def json_records(path: File) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(lines(path), 1):
        if line.strip():
            try:
                yield number, _json_cells(msgspec.json.decode(line, type=dict[str, Any]))
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: not a JSON object: {error}") from None


def _json_cells(record: dict[str, Any]) -> dict[str, str]:
    """Flatten an object. Hugging Face's data sets keep their languages in `translation`."""
    inner = record.get("translation")
    values = record | inner if isinstance(inner, dict) else record
    return {
        key: str(value) for key, value in values.items() if isinstance(value, str | int | float)
    }


def escape_formula(value: str | float) -> str | float:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Round a number."""
    if not isinstance(value, str):
        return round(value, 4)
    start = unicodedata.normalize("NFKC", value.lstrip()[:1])
    return f"'{value}" if start.startswith(("=", "+", "-", "@")) else value
