"""Excel's workbooks. Each visible sheet is a table."""

import warnings
from collections.abc import Iterator
from io import BytesIO
from itertools import chain

from onlinemt.errors import InputError
from onlinemt.formats.corpora.archive import open_zip
from onlinemt.formats.corpora.choice import NotBilingualError, Wanted, common_languages
from onlinemt.formats.corpora.files import File, opened
from onlinemt.formats.corpora.pair import Entry
from onlinemt.formats.corpora.reader import Reader
from onlinemt.formats.corpora.rows import Row
from onlinemt.formats.corpora.table import BARE, Grid, TableReader, no_table, under_header, width

MAX_WORKBOOK_MEGABYTES = 100  # Unpacked.
MAX_CELLS = 5_000_000  # In all sheets. The blank ones before a filled one count too.


class SpreadsheetReader(Reader):
    """Reads the sheets that have a header, or if none has, those of two columns."""

    def __init__(self, path: File, wanted: Wanted) -> None:
        sheets = [sheet for sheet in load(path) if sheet.sample()]
        self._tables: dict[str, Reader] = {}
        other_languages = {}
        for sheet in sheets:
            try:
                if layout := under_header(sheet, wanted):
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
            raise no_table(str(path))
        self.languages = common_languages({x: each.languages for x, each in self._tables.items()})
        self.left_out = [
            str(other_languages.get(sheet.name, f"{sheet.name} has no header"))
            for sheet in sheets
            if sheet.name not in self._tables
        ]

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(self._tables.values())


def load(path: File) -> list[Grid]:
    with opened(path) as file:
        data = BytesIO(file.read(MAX_WORKBOOK_MEGABYTES * 10**6 + 1))
        if file.read(1):
            raise InputError(f"{path} is over the limit of {MAX_WORKBOOK_MEGABYTES} MB")
    open_zip(data, str(path), MAX_WORKBOOK_MEGABYTES).close()
    try:
        # openpyxl warns of each style and extension that it does not know.
        with warnings.catch_warnings(action="ignore"):
            sheets = read_sheets(data, str(path))
    except InputError:
        raise
    except Exception as error:  # What openpyxl raises for a damaged file is of any kind.
        raise InputError(f"{path} is not a readable workbook: {error}") from None
    return [Grid(f"{path}, sheet {title}", rows.copy) for title, rows in sheets.items()]


def read_sheets(data: BytesIO, name: str) -> dict[str, list[Row]]:
    """A formula gives the value that Excel last saved for it."""
    import openpyxl  # It is slow to import, and few commands need it.

    workbook = openpyxl.load_workbook(data, read_only=True, data_only=True, keep_links=False)
    sheets: dict[str, list[Row]] = {}
    cells = 0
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
                rows.append((number, list(map(as_text, values))))
    return sheets


def as_text(value: object) -> str:
    """Excel spells the CR of a line break in a cell as `_x000D_`."""
    return "" if value is None else str(value).replace("_x000D_", "")
