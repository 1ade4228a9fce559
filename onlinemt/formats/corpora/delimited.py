"""Tables in text files: CSV, TSV and OmegaT's glossaries."""

import sys
from collections.abc import Iterator
from functools import partial

from onlinemt.errors import InputError
from onlinemt.formats.corpora.choice import Wanted
from onlinemt.formats.corpora.files import File, extension, table_lines
from onlinemt.formats.corpora.rows import Row, is_quoted, plain_rows, quoted_rows
from onlinemt.formats.corpora.table import (
    ADVICE,
    BARE,
    Grid,
    TableReader,
    no_table,
    under_header,
    width,
)

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
GLOSSARY_EXTENSIONS = (".txt", ".tab", ".utf8")
GLOSSARY_MARK = "# Glossary in tab-separated format"  # How OmegaT begins a file.
GLOSSARY = BARE._replace(width=sys.maxsize)  # Further columns are comments.


def read_delimited(path: File, wanted: Wanted) -> TableReader:
    first_line = next(table_lines(path), "")  # A wrong encoding is named before any layout.
    grids = {delimiter: split_at(path, delimiter) for delimiter in DELIMITERS}
    for grid in grids.values():
        if layout := under_header(grid, wanted):
            return TableReader(grid, layout, wanted)
    if extension(path) in GLOSSARY_EXTENSIONS or first_line.startswith(GLOSSARY_MARK):
        return TableReader(as_glossary(grids["\t"]), GLOSSARY, wanted)
    return TableReader(grids[bare_delimiter(path, grids)], BARE, wanted)


def split_at(path: File, delimiter: str) -> Grid:
    split = plain_rows if delimiter == "\t" and not is_quoted(path) else quoted_rows
    advice = f"put text with {DELIMITERS[delimiter]} in quotation marks"
    return Grid(str(path), partial(split, path, delimiter), advice)


def as_glossary(grid: Grid) -> Grid:
    """The grid without its comments, if most of its rows begin with a term and a translation."""

    def entries() -> Iterator[Row]:
        return (row for row in grid.rows() if not row[1][0].startswith("#"))

    glossary = grid._replace(read=entries)
    sample = [cells for _, cells in glossary.sample()]
    terms = [cells for cells in sample if len(cells) > 1 and any(map(str.isalpha, cells[0]))]
    if 2 * len(terms) < len(sample) or not terms:
        raise no_table(grid.name)
    return glossary


def bare_delimiter(path: File, grids: dict[str, Grid]) -> str:
    """The delimiter that splits the most rows in two."""
    if extension(path) != ".csv":
        if any(len(cells) > 1 for _, cells in grids["\t"].sample()):
            return "\t"
        raise no_table(str(path))
    split = {
        mark: sum(width(cells) == 2 for _, cells in grid.sample()) for mark, grid in grids.items()
    }
    if not any(split.values()):
        next(quoted_rows(path, ","), None)  # Raises if the first row cannot be read at all.
        raise no_table(str(path))
    best = [mark for mark, count in split.items() if count == max(split.values())]
    if len(best) > 1:
        names = " or ".join(DELIMITERS[mark] for mark in best)
        raise InputError(f"{path} could be split at {names}: {ADVICE}")
    return best[0]
